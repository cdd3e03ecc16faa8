package revisions

import (
	"context"
	"reflect"
	"slices"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"

	"github.com/wheelhouse-operator/wheelhouse/internal/helm/values"
	"github.com/wheelhouse-operator/wheelhouse/internal/kube"
	"github.com/wheelhouse-operator/wheelhouse/internal/objectdiff"
	"github.com/wheelhouse-operator/wheelhouse/internal/redact"
	"github.com/wheelhouse-operator/wheelhouse/internal/serviceconfig"
	apiv1 "github.com/wheelhouse-operator/wheelhouse/proto/wheelhouse/api/v1"
)

// Diff is how two revisions differ.
type Diff struct {
	FromVersion, ToVersion string
	// Values is a unified diff.
	Values         string
	Objects, Hooks []*apiv1.ObjectChange
}

// Diff compares two kept revisions.
func (r *Release) Diff(ctx context.Context, from, to int) (Diff, error) {
	a, err := r.Find(from)
	if err != nil {
		return Diff{}, err
	}
	b, err := r.Find(to)
	if err != nil {
		return Diff{}, err
	}
	both, err := r.load(ctx, a, b)
	if err != nil {
		return Diff{}, err
	}
	return r.diff(both[0], both[1]), nil
}

func (r *Release) diff(a, b *revision) Diff {
	m := r.masksOf(a, b)
	asObject := func(rev *revision) *unstructured.Unstructured {
		return &unstructured.Unstructured{Object: map[string]any{"values": rev.values}}
	}
	return Diff{
		FromVersion: a.version, ToVersion: b.version, Values: objectdiff.Of(asObject(a), asObject(b), m.value),
		Objects: changes(a.objects, b.objects, m.text), Hooks: changes(a.hooks, b.hooks, m.text),
	}
}

// masks hide the secrets of some revisions.
type masks struct {
	// text finds a secret anywhere in a text. value also hides a Helm value that is too short for that.
	text, value func(string) string
}

func (r *Release) masksOf(all ...*revision) masks {
	public, secret := map[string]bool{}, map[string]bool{}
	layers := []*runtime.RawExtension{r.SSC.Spec.CustomValues, r.SSC.Status.AppliedCustomValues}
	for _, p := range r.Patches {
		layers = append(layers, p.Spec.CustomValues)
	}
	for _, field := range layers {
		layer, _ := serviceconfig.Values(field) // without it, more is masked
		values.Strings(layer, func(text string) { public[text] = true })
	}
	set, _ := serviceconfig.WithSetFlags(&r.SSC.Spec, nil)
	values.Strings(set, func(text string) { public[text] = true })

	noted := redact.With(context.Background())
	note := func(text string) {
		redact.Note(noted, text)
		secret[text] = text != "" && !public[text]
	}
	for _, rev := range all {
		for _, obj := range slices.Concat(rev.objects, rev.hooks) {
			if obj.GroupVersionKind().GroupKind() == kube.SecretKind {
				redact.NoteSecret(noted, obj.Object)
			}
		}
		for _, text := range rev.body.Secrets {
			note(text)
		}
		if !rev.Metadata.KnowsSecrets {
			values.Strings(rev.values, func(text string) {
				if !public[text] {
					note(text)
				}
			})
		}
	}
	mask := func(text string) string { return redact.Text(noted, text) }
	return masks{text: mask, value: func(text string) string {
		if secret[text] {
			return "***"
		}
		return mask(text)
	}}
}

// byID indexes objects. Of two with one name, the later counts.
func byID(objects []*unstructured.Unstructured) map[kube.Ref]*unstructured.Unstructured {
	index := map[kube.Ref]*unstructured.Unstructured{}
	for _, obj := range objects {
		index[refOf(obj).ID()] = obj
	}
	return index
}

// changes lists the objects that differ. As in a plan, one that is deleted is given by name alone.
func changes(before, after []*unstructured.Unstructured, mask func(string) string) (all []*apiv1.ObjectChange) {
	old, now := byID(before), byID(after)
	add := func(obj *unstructured.Unstructured, operation apiv1.Operation, diff string, restarts bool) {
		all = append(all, &apiv1.ObjectChange{Object: refOf(obj).String(), ApiVersion: obj.GetAPIVersion(), Operation: operation, Diff: diff, Restarts: restarts})
	}
	for _, obj := range after {
		switch was := old[refOf(obj).ID()]; {
		case now[refOf(obj).ID()] != obj:
		case was == nil:
			add(obj, apiv1.Operation_OPERATION_CREATE, objectdiff.Of(nil, obj, mask), false)
		case !reflect.DeepEqual(was.Object, obj.Object):
			add(obj, apiv1.Operation_OPERATION_CHANGE, objectdiff.Of(was, obj, mask), objectdiff.Restarts(was, obj))
		}
	}
	for _, obj := range before {
		if id := refOf(obj).ID(); now[id] == nil && old[id] == obj {
			add(obj, apiv1.Operation_OPERATION_DELETE, "", false)
		}
	}
	return all
}
