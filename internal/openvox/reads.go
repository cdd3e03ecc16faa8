package openvox

import (
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/validation"

	"github.com/wheelhouse-operator/wheelhouse/libs/api/openvox/v1alpha1"
)

// The core kinds that a Config reads or owns.
const (
	KindSecret         = "Secret"
	KindConfigMap      = "ConfigMap"
	KindServiceAccount = "ServiceAccount"
)

// Ref names an object in a Config's namespace.
type Ref struct{ Kind, Name string }

func refTo(obj *unstructured.Unstructured) Ref {
	return Ref{obj.GetKind(), obj.GetName()}
}

func (r Ref) String() string { return r.Kind + " " + quote(r.Name) }

// APIVersion returns the apiVersion of the object's kind.
func (r Ref) APIVersion() string {
	if r.Kind == KindSecret || r.Kind == KindConfigMap || r.Kind == KindServiceAccount {
		return "v1"
	}
	return v1alpha1.GroupVersion.String()
}

// Resource returns the API resource of a kind that a Config reads or owns.
func Resource(kind string) schema.GroupVersionResource {
	resource, _ := meta.UnsafeGuessKindToResource(schema.FromAPIVersionAndKind(Ref{Kind: kind}.APIVersion(), kind))
	return resource
}

func (r Ref) valid() bool { return len(validation.IsDNS1123Subdomain(r.Name)) == 0 }

// Reads returns the objects that obj names and that a render needs. It skips
// names that no object can have; Render reports those.
func Reads(obj *unstructured.Unstructured) []Ref {
	var refs []Ref
	add := func(kind string, in map[string]any, path ...string) {
		if ref := (Ref{kind, text(in, path...)}); ref.valid() && !slices.Contains(refs, ref) {
			refs = append(refs, ref)
		}
	}
	addAuth := func() {
		add(KindSecret, obj.Object, "spec", "auth", "token", "secretKeyRef", "name")
		add(KindSecret, obj.Object, "spec", "auth", "bearer", "secretKeyRef", "name")
		add(KindSecret, obj.Object, "spec", "auth", "basic", "secretRef", "name")
	}
	addValues := func(list string) {
		value, _, _ := unstructured.NestedFieldNoCopy(obj.Object, "spec", list)
		items, _ := value.([]any)
		for _, item := range items {
			entry, _ := item.(map[string]any)
			add(KindSecret, entry, "valueFrom", "secretKeyRef", "name")
			add(KindConfigMap, entry, "valueFrom", "configMapKeyRef", "name")
		}
	}
	switch obj.GetKind() {
	case v1alpha1.KindConfig:
		add(v1alpha1.KindCertificateAuthority, obj.Object, "spec", "authorityRef")
		add(v1alpha1.KindDatabase, obj.Object, "spec", "databaseRef")
		if text(obj.Object, "spec", "puppet", "externalNodesCommand") == "" {
			add(v1alpha1.KindNodeClassifier, obj.Object, "spec", "nodeClassifierRef")
		}
	case v1alpha1.KindNodeClassifier:
		addAuth()
	case v1alpha1.KindSigningPolicy:
		addValues("csrAttributes")
	case v1alpha1.KindReportProcessor:
		addAuth()
		addValues("headers")
	}
	return refs
}

// attachments lists the kinds that name their target, instead of being named.
var attachments = map[string]struct{ field, target string }{
	v1alpha1.KindSigningPolicy:   {"certificateAuthorityRef", v1alpha1.KindCertificateAuthority},
	v1alpha1.KindReportProcessor: {"configRef", v1alpha1.KindConfig},
}

// AttachmentField returns the path of the field that AttachedTo reads.
func AttachmentField(kind string) string { return "spec." + attachments[kind].field }

// AttachedTo returns the CA of a SigningPolicy, or the Config of a
// ReportProcessor. Other kinds attach to nothing.
func AttachedTo(obj *unstructured.Unstructured) (Ref, bool) {
	a, ok := attachments[obj.GetKind()]
	return Ref{a.target, text(obj.Object, "spec", a.field)}, ok
}

// Writes returns every object that config may own under its present spec,
// whether or not it is needed.
func Writes(config *unstructured.Unstructured) []Ref {
	name := config.GetName()
	refs := []Ref{configMapRef(name), serviceAccountRef(name), encRef(name), reportRef(name)}
	if ca := text(config.Object, "spec", "authorityRef"); autosignRef(ca).valid() {
		refs = append(refs, autosignRef(ca))
	}
	return refs
}

// Shared reports whether several Configs may own an output. That is the policy Secret,
// whose name and content follow from the CA alone.
func (r Ref) Shared() bool {
	return r.Kind == KindSecret && strings.HasSuffix(r.Name, autosignRef("").Name)
}

// WriteEvent returns the reason of the warning event for a failure to write ref.
func WriteEvent(ref Ref) string {
	switch {
	case ref.Kind != KindSecret:
	case ref.Shared():
		return eventAutosignFailed
	case strings.HasSuffix(ref.Name, encRef("").Name):
		return eventENCFailed
	case strings.HasSuffix(ref.Name, reportRef("").Name):
		return eventReportsFailed
	}
	return v1alpha1.ReasonWriteFailed
}

func configMapRef(config string) Ref      { return Ref{KindConfigMap, config + "-config"} }
func serviceAccountRef(config string) Ref { return Ref{KindServiceAccount, config + "-server"} }
func encRef(config string) Ref            { return Ref{KindSecret, config + "-enc"} }
func reportRef(config string) Ref         { return Ref{KindSecret, config + "-report-webhook"} }
func autosignRef(ca string) Ref           { return Ref{KindSecret, ca + "-autosign-policy"} }

// text returns the string at path, or "" if there is anything else.
func text(in map[string]any, path ...string) string {
	value, _, _ := unstructured.NestedString(in, path...)
	return value
}
