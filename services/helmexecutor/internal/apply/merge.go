package apply

import (
	"maps"
	"reflect"
	"slices"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/strategicpatch"

	"github.com/wheelhouse-operator/wheelhouse/internal/kube"
)

// merger makes Helm's three-way merge. Kubernetes' strategic merge patch fails
// for a whole object over one repeated key or one unknown field, so only its
// knowledge of the types is used.
type merger struct {
	retry
	// upgrade is false for a repair.
	upgrade bool
	// serverSide follows server-side apply where that differs from Helm 3.
	serverSide bool

	kind schema.GroupKind
	live Object
}

// place is a field of the object, with what its Go type says about merging it.
type place struct {
	// pointer is where the field is in the result.
	pointer string
	// fields is nil where the type is not known: in a custom resource, or in a field newer than this build.
	fields strategicpatch.LookupPatchMeta
	patch  strategicpatch.PatchMeta
}

// below returns the place of a field. For a list, its type is that of the items.
func (p place) below(key string, value any) place {
	next := place{pointer: p.pointer + "/" + escaper.Replace(key)}
	if p.fields == nil {
		return next
	}
	lookup := p.fields.LookupPatchMetadataForStruct
	if _, isList := value.([]any); isList {
		lookup = p.fields.LookupPatchMetadataForSlice
	}
	if fields, patch, err := lookup(key); err == nil {
		next.fields, next.patch = fields, patch
	}
	return next
}

func (p place) has(strategy string) bool {
	return slices.Contains(p.patch.GetPatchStrategies(), strategy)
}

// goType is nil if it is not known.
func (p place) goType() reflect.Type {
	typed, _ := p.fields.(strategicpatch.PatchMetaFromStruct)
	return typed.T
}

// threeWay returns live with what desired sets, and without what an original
// set and desired does not. Everything else stays.
func (m merger) threeWay(originals []Object, desired, live Object) Object {
	m.kind, m.live = desired.GroupVersionKind().GroupKind(), live
	root := place{fields: strategicpatch.PatchMetaFromStruct{T: reflect.TypeFor[metav1.PartialObjectMetadata]()}}
	if typed, err := kube.Scheme.New(desired.GroupVersionKind()); err == nil && kube.BuiltIn(m.kind.Group) {
		root.fields = strategicpatch.PatchMetaFromStruct{T: reflect.TypeOf(typed).Elem()}
	}
	merged := live.Object
	for _, original := range originals {
		merged = m.table(root, original.Object, desired.Object, merged)
	}
	return deepCopy(merged)
}

// value merges one field that desired sets. It changes none of its arguments, and its result may share parts with them.
func (m merger) value(at place, original, desired, live any) any {
	switch want := desired.(type) {
	case map[string]any:
		was, _ := original.(map[string]any)
		if have, ok := live.(map[string]any); ok && !at.has("replace") {
			return m.table(at, was, want, have)
		}
		// To Helm 3 a null in a new map means no entry, but the server makes a zero of it.
		if !m.serverSide && !m.keepsEmptyKeys(at) {
			want = deepCopy(want).Object
			dropWhere(want, func(_ string, value any) bool { return value == nil })
		}
		return want
	case []any:
		was, _ := original.([]any)
		have, _ := live.([]any)
		return m.list(at, was, want, have)
	}
	return desired
}

func (m merger) table(at place, original, desired, live map[string]any) map[string]any {
	merged := maps.Clone(live)
	for key, have := range live {
		if _, wanted := desired[key]; wanted {
			continue
		}
		field := at.below(key, have)
		was, dropped := original[key]
		switch {
		case dropped:
			if merged[key] = m.remains(field, was, have); merged[key] == nil {
				delete(merged, key)
			}
		// The members of a union, such as a volume's sources, exclude each other.
		case at.has("retainKeys") && len(desired) > 0, m.clears(field.pointer, m.live):
			delete(merged, key)
		}
	}
	for key, want := range desired {
		was, known := original[key]
		switch {
		case want != nil:
			merged[key] = m.value(at.below(key, want), was, want, live[key])
		case known && was == nil && live[key] != nil && !at.has("retainKeys"):
			// A null that was there before only leaves the field unset.
			if m.clears(at.below(key, nil).pointer, m.live) {
				delete(merged, key)
			}
		case m.keepsEmptyKeys(at) || m.serverSide && at.goType() == reflect.TypeFor[map[string]string]():
			merged[key] = "" // as an install makes it
		case m.serverSide && at.goType() == reflect.TypeFor[corev1.ResourceList]():
			merged[key] = "0"
		default:
			if merged[key] = m.remains(at.below(key, live[key]), was, live[key]); merged[key] == nil {
				delete(merged, key)
			}
		}
	}
	dropStaleDefaults(at.goType(), original, desired, merged)
	return merged
}

// keepsEmptyKeys reports whether a null in a map stands for an empty string. Helm reads an object's own
// labels and annotations so, and Pods may need a key of a Secret or a ConfigMap even when it is empty.
func (m merger) keepsEmptyKeys(at place) bool {
	switch at.pointer {
	case "/metadata/labels", "/metadata/annotations":
		return true
	case "/data", "/binaryData":
		return m.kind == kube.SecretKind || m.kind == schema.GroupKind{Kind: "ConfigMap"}
	}
	return false
}

// remains returns what is left of a field that the chart has dropped, or nil.
// Helm 3 leaves nothing. Server-side apply leaves the entries and items that others have added.
func (m merger) remains(at place, original, live any) any {
	if !m.serverSide || at.goType() == nil {
		return nil
	}
	switch have := live.(type) {
	case map[string]any:
		was, _ := original.(map[string]any)
		// A struct has defaults in it, and a selector is one value.
		if at.goType().Kind() == reflect.Map && !atomicMap(at.pointer) {
			if left := m.table(at, was, nil, have); len(left) > 0 {
				return left
			}
		}
	case []any:
		was, _ := original.([]any)
		if left := m.list(at, was, nil, have); len(left) > 0 {
			return left
		}
	}
	return nil
}

func atomicMap(pointer string) bool {
	steps := splitPointer(pointer)
	return slices.Contains([]string{"selector", "nodeSelector", "matchLabels"}, steps[len(steps)-1])
}
