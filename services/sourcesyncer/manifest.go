package sourcesyncer

import (
	"encoding/base64"
	"encoding/json"
	"maps"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"

	"github.com/wheelhouse-operator/wheelhouse/internal/digest"
	"github.com/wheelhouse-operator/wheelhouse/internal/kube"
	"github.com/wheelhouse-operator/wheelhouse/internal/manifestfile"
	"github.com/wheelhouse-operator/wheelhouse/internal/serviceconfig"
	"github.com/wheelhouse-operator/wheelhouse/internal/sourcesync"
	api "github.com/wheelhouse-operator/wheelhouse/libs/api/v1beta2"
	"github.com/wheelhouse-operator/wheelhouse/libs/api/wheelhouse/v1alpha1"
)

type object = *unstructured.Unstructured

// annotationApplied holds a record, as JSON.
const annotationApplied = "wheelhouse.dev/applied"

// record says which parts of an object came from a Source, so that it can take
// them away again and leave what others have added. It is on the object, and so outlives any status.
type record struct {
	// Object names the object itself. A copy that another controller makes is not the Source's.
	Object string   `json:"object"`
	Labels []string `json:"labels,omitempty"`
	// Annotations has a short digest of each value.
	Annotations map[string]string `json:"annotations,omitempty"`
	// Keys are those of a Secret's or a ConfigMap's data.
	Keys []string `json:"keys,omitempty"`
	// Spec is a digest of the declared spec and of what the server made of it, with its defaults.
	Spec string `json:"spec,omitempty"`
	// Chart is a digest of a service config's chart, if that is a folder of the same commit.
	Chart string `json:"chart,omitempty"`
}

func recordOf(obj object) (r record) {
	if json.Unmarshal([]byte(obj.GetAnnotations()[annotationApplied]), &r) != nil || r.Object != kube.RefOf(obj).String() {
		return record{}
	}
	return r
}

// ownerOf names the Source that has applied an object, or returns "".
func ownerOf(obj object) string {
	if obj == nil || recordOf(obj).Object == "" {
		return ""
	}
	return obj.GetLabels()[v1alpha1.LabelSource]
}

// manifest is an object of a commit, in the form in which the server stores it.
type manifest struct {
	ref                 kube.Ref
	labels, annotations map[string]string
	// fields are all that stand beside apiVersion, kind, metadata and status.
	fields map[string]any
	chart  string
	origin manifestfile.Object
}

var (
	dataFields = []string{"data", "binaryData"}
	// notDeclared are written by wheelhouse or kubectl, and turn up in files that were exported from a cluster.
	notDeclared = []string{
		annotationApplied, serviceconfig.AnnotationCommit, serviceconfig.AnnotationEditedBy, serviceconfig.AnnotationRequestedBy,
		corev1.LastAppliedConfigAnnotation, v1alpha1.LabelSource, api.LabelServiceConfig, corev1.LabelMetadataName,
	}
	// onceOnly are written when a commit changes them. A person's later value stands.
	onceOnly = []string{api.AnnotationApprove, api.AnnotationReconcile}
)

// manifestOf takes an object that has passed the checks.
func manifestOf(obj manifestfile.Object) manifest {
	m := manifest{ref: sourcesync.Stored(kube.RefOf(obj.Unstructured)), labels: obj.GetLabels(), annotations: obj.GetAnnotations(), fields: maps.Clone(obj.Object), origin: obj}
	for _, texts := range []map[string]string{m.labels, m.annotations} {
		maps.DeleteFunc(texts, func(key, _ string) bool {
			return slices.Contains(notDeclared, key) || strings.HasPrefix(key, serviceconfig.ApplyingPrefix)
		})
	}
	if class, _, _ := unstructured.NestedString(m.fields, "spec", "serviceclass"); class != "" {
		delete(m.labels, api.LabelClass) // the spec sets it
	}
	maps.DeleteFunc(m.fields, func(name string, value any) bool {
		return value == nil || slices.Contains([]string{"apiVersion", "kind", "metadata", "status"}, name) || name == "spec" && m.ref.GroupKind() == kube.NamespaceKind
	})
	for _, field := range dataFields {
		data, _, _ := unstructured.NestedMap(m.fields, field)
		for key, value := range data {
			// The server drops the line breaks that base64(1) writes.
			if plain, err := base64.StdEncoding.DecodeString(value.(string)); err == nil && sourcesync.HoldsBase64(m.ref.Kind, field) {
				data[key] = base64.StdEncoding.EncodeToString(plain)
			}
		}
		if data != nil {
			m.fields[field] = data
		}
	}
	if texts, _, _ := unstructured.NestedStringMap(m.fields, "stringData"); m.ref.GroupKind() == kube.SecretKind {
		for key, text := range texts {
			_ = unstructured.SetNestedField(m.fields, base64.StdEncoding.EncodeToString([]byte(text)), "data", key) // data is a map
		}
		delete(m.fields, "stringData")
	}
	return m
}

// onto returns a live object as a Source declares it; live is nil for one that does
// not exist. stored is the spec that a dry run gave, or nil before there was one.
//
// A spec is the commit's alone. Labels, annotations and keys of data that others have added stay.
func (m manifest) onto(live object, source string, stored any) object {
	obj, was := &unstructured.Unstructured{}, record{}
	if live != nil {
		obj, was = live.DeepCopy(), recordOf(live)
	}
	obj.SetGroupVersionKind(m.ref.GroupVersionKind)
	obj.SetNamespace(m.ref.Namespace)
	obj.SetName(m.ref.Name)
	now := record{Object: m.ref.String(), Labels: slices.Sorted(maps.Keys(m.labels)), Chart: m.chart}

	now.Keys = m.layData(obj, was.Keys)
	for name, value := range m.fields {
		if !slices.Contains(dataFields, name) && name != "spec" {
			obj.Object[name] = runtime.DeepCopyJSONValue(value)
		}
	}
	if spec := m.fields["spec"]; m.ref.Group != "" || spec != nil {
		if now.Spec = specDigest(spec, obj.Object["spec"]); now.Spec != was.Spec {
			obj.Object["spec"] = runtime.DeepCopyJSONValue(spec)
			if stored == nil {
				stored = spec
			}
			now.Spec = specDigest(spec, stored)
		}
	}

	labels := map[string]string{}
	maps.Copy(labels, obj.GetLabels())
	maps.DeleteFunc(labels, func(key, _ string) bool { return slices.Contains(was.Labels, key) })
	maps.Copy(labels, m.labels)
	labels[v1alpha1.LabelSource] = source
	obj.SetLabels(labels)

	annotations := map[string]string{}
	maps.Copy(annotations, obj.GetAnnotations())
	now.Annotations = m.layAnnotations(annotations, was.Annotations)
	text, _ := json.Marshal(now) // plain fields always encode
	annotations[annotationApplied] = string(text)
	obj.SetAnnotations(annotations)
	return obj
}

// layData writes the declared keys, removes those that were declared before, and returns the declared ones.
func (m manifest) layData(obj object, before []string) (keys []string) {
	for _, field := range dataFields {
		declared, _ := m.fields[field].(map[string]any)
		keys = slices.AppendSeq(keys, maps.Keys(declared))
	}
	for _, field := range dataFields {
		declared, _ := m.fields[field].(map[string]any)
		live, _ := obj.Object[field].(map[string]any)
		data := map[string]any{}
		maps.Copy(data, live)
		for _, key := range slices.Concat(before, keys) {
			delete(data, key)
		}
		if maps.Copy(data, declared); len(data) > 0 {
			obj.Object[field] = data
		} else {
			delete(obj.Object, field)
		}
	}
	slices.Sort(keys)
	return keys
}

// layAnnotations returns the digests of the declared ones. One that is no longer declared stays if a person has given it another value.
func (m manifest) layAnnotations(live, before map[string]string) (digests map[string]string) {
	short := func(value string) string { return digest.Of(value)[:8] }
	maps.DeleteFunc(live, func(key, value string) bool {
		_, declared := m.annotations[key]
		return !declared && before[key] == short(value)
	})
	digests = map[string]string{}
	for key, value := range m.annotations {
		if digests[key] = short(value); before[key] != digests[key] || !slices.Contains(onceOnly, key) {
			live[key] = value
		}
	}
	return digests
}

func specDigest(declared, stored any) string {
	data, _ := json.Marshal([]any{declared, stored}) // both came from JSON
	return digest.Of(data)[:16]
}

// disowned returns an object without the signs of its Source.
func disowned(live object) object {
	obj := live.DeepCopy()
	unstructured.RemoveNestedField(obj.Object, "metadata", "labels", v1alpha1.LabelSource)
	unstructured.RemoveNestedField(obj.Object, "metadata", "annotations", annotationApplied)
	return obj
}

// decode fills in what fits. The checks and the server have refused what does not.
func decode[T any](fields map[string]any) *T {
	var typed T
	_ = runtime.DefaultUnstructuredConverter.FromUnstructured(fields, &typed)
	return &typed
}
