package importer

import (
	"cmp"
	"context"
	"encoding/base64"
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strconv"
	"strings"
	"time"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/wheelhouse-operator/wheelhouse/internal/helm"
	"github.com/wheelhouse-operator/wheelhouse/internal/kube"
	"github.com/wheelhouse-operator/wheelhouse/internal/serviceconfig"
	api "github.com/wheelhouse-operator/wheelhouse/libs/api/v1beta2"
)

const argoHook = "argocd.argoproj.io/hook"

// protect renders a chart as wheelhouse will, and makes the install leave alone
// what would harm a running release: its Secrets, what the chart draws at random,
// and the annotations by which it restarts Pods. It returns notes on what it found.
func (m *importer) protect(ctx context.Context, app *application, c *candidate, chart *helm.Chart) (notes []string, err error) {
	objects, err := m.render(ctx, c, chart, api.Helm3)
	if c.spec.HelmVersion = api.Helm3; err != nil {
		var under4 error
		if objects, under4 = m.render(ctx, c, chart, api.Helm4); under4 != nil {
			return nil, fmt.Errorf("its chart cannot be rendered: %w", err)
		}
		c.spec.HelmVersion = api.Helm4
	}
	again, err := m.render(ctx, c, chart, c.spec.HelmVersion)
	if err != nil {
		return nil, fmt.Errorf("its chart cannot be rendered: %w", err)
	}

	var hooks, created []kube.Ref
	for i, obj := range objects {
		ref := kube.RefOrPattern(obj)
		ref.Namespace = cmp.Or(ref.Namespace, c.release.Namespace)
		if _, isHook := obj.GetAnnotations()[argoHook]; isHook {
			hooks = append(hooks, ref)
			continue
		}
		live, err := m.kube.Read(ctx, ref)
		if err != nil {
			return nil, err
		}
		if live == nil {
			created = append(created, ref)
			continue
		}
		twin := obj
		if i < len(again) && kube.RefOf(again[i]) == kube.RefOf(obj) {
			twin = again[i]
		}
		if paths := fieldsToKeep(obj, twin, live); paths != nil {
			c.spec.DriftIgnore = append(c.spec.DriftIgnore, api.DriftIgnore{Paths: paths, Target: selectorOf(ref.Group, ref.Kind, live.GetNamespace(), ref.Name)})
			notes = append(notes, fmt.Sprintf("the chart would give %s other content at %s, so spec.driftIgnore keeps what runs. "+
				"An upgrade writes such a field again if the chart draws it at random: give a password in the values before that", kube.RefOf(live), kube.JoinFirstFew(paths, ", ")))
		}
	}
	if hooks != nil {
		// For Helm these are ordinary objects, so a finished Job would be created again.
		c.spec.PostRender = &api.PostRender{Hooks: api.HooksSkip, Patches: []api.KustomizePatch{{
			Patch: "$patch: delete\napiVersion: v1\nkind: Any\nmetadata: {name: any}\n", Target: &api.Selector{AnnotationSelector: argoHook},
		}}}
		notes = append(notes, "spec.postRender drops the hooks that only Argo CD knows ("+kube.JoinRefs(hooks)+"); give them helm.sh/hook in the chart if they are to run")
	}
	if created != nil {
		notes = append(notes, "its chart has objects that do not run, and would create them: "+kube.JoinRefs(created))
	}
	if left := leftBehind(app, objects); left != nil {
		notes = append(notes, "Argo CD manages objects that the chart does not have, which will belong to no release: "+kube.JoinFirstFew(left, ", "))
	}
	return notes, nil
}

// render returns the objects of an install that are no Helm hooks. Templates can look at the cluster.
func (m *importer) render(ctx context.Context, c *candidate, chart *helm.Chart, version api.HelmVersion) ([]*unstructured.Unstructured, error) {
	served, err := m.kube.APIs.Since(ctx, time.Time{})
	if err != nil {
		return nil, err
	}
	given, err := serviceconfig.WithSetFlags(&c.spec, c.values)
	if err != nil {
		return nil, err
	}
	integers, _ := serviceconfig.WithSetFlags(&c.spec, nil) // they have just been applied
	result, err := helm.Render(ctx, helm.Request{
		Chart: chart, Release: c.release, Revision: 1, Install: true, HelmVersion: version, Values: given, SetValues: integers,
		KubeVersion: served.Version, APIs: served.Names, SkipCRDs: c.spec.CRDs == api.CRDsSkip,
		SkipSchemaValidation: c.spec.ExtraArgs["skip-schema-validation"] != "", Lookup: helm.LookupIn(m.kube.AsTarget()),
	})
	if err != nil {
		return nil, err
	}
	objects, err := kube.Decode(result.Release.Manifest())
	return append(objects, result.CRDs...), err
}

// fieldsToKeep takes an object from two renders, and from the cluster. It returns JSON pointers.
func fieldsToKeep(obj, twin, live *unstructured.Unstructured) []string {
	wanted, running := fieldsOf(obj), fieldsOf(live)
	again, isSecret := fieldsOf(twin), obj.GroupVersionKind().GroupKind() == kube.SecretKind
	var paths []string
	for _, path := range slices.Sorted(maps.Keys(wanted)) {
		now, runs := running[path]
		sensitive := isSecret && strings.HasPrefix(path, "/data/") || strings.HasPrefix(path, "/spec/template/metadata/annotations/")
		if runs && (!reflect.DeepEqual(wanted[path], again[path]) || sensitive && !reflect.DeepEqual(wanted[path], now)) {
			paths = append(paths, path)
		}
	}
	return paths
}

// fieldsOf returns the scalars of an object by their JSON pointers. A Secret's are as the server stores them.
func fieldsOf(obj *unstructured.Unstructured) map[string]any {
	fields, escape := map[string]any{}, strings.NewReplacer("~", "~0", "/", "~1").Replace
	var collect func(path string, value any)
	collect = func(path string, value any) {
		switch v := value.(type) {
		case map[string]any:
			for key, item := range v {
				collect(path+"/"+escape(key), item)
			}
		case []any:
			for i, item := range v {
				collect(path+"/"+strconv.Itoa(i), item)
			}
		default:
			fields[path] = value
		}
	}
	collect("", obj.Object)
	if plain, ok := obj.Object["stringData"].(map[string]any); ok && obj.GroupVersionKind().GroupKind() == kube.SecretKind {
		for key, value := range plain {
			fields["/data/"+escape(key)] = base64.StdEncoding.EncodeToString(fmt.Append(nil, value))
		}
	}
	return fields
}

// leftBehind names the objects of an Application that are not among the chart's.
func leftBehind(app *application, objects []*unstructured.Unstructured) (left []string) {
	rendered := map[string]bool{}
	for _, obj := range objects {
		rendered[obj.GetKind()+" "+obj.GetName()] = true
	}
	for _, r := range app.Status.Resources {
		if name := r.Kind + " " + r.Name; !r.Hook && !rendered[name] {
			left = append(left, name)
		}
	}
	return left
}
