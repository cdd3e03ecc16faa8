package apply

import (
	"encoding/base64"
	"encoding/json"
	"fmt"
	"slices"

	jsonpatch "github.com/evanphx/json-patch/v5"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	utiljson "k8s.io/apimachinery/pkg/util/json"
	"k8s.io/apimachinery/pkg/util/jsonmergepatch"
	"k8s.io/apimachinery/pkg/util/strategicpatch"

	"github.com/wheelhouse-operator/wheelhouse/internal/kube"
)

// mergeKeys are the fields by which Kubernetes tells the items of a list apart, most telling first.
var mergeKeys = []string{"containerPort", "port", "mountPath", "topologyKey", "ip", "name"}

// threeWay returns live with what desired sets, and without what an original
// set and desired does not. Everything else stays.
//
// With byKey, the lists of a built-in kind merge item by item, as Helm does it.
// Without, and for custom kinds, a list is replaced whole.
func threeWay(originals []Object, desired, live Object, byKey bool) (Object, error) {
	var meta strategicpatch.LookupPatchMeta
	if typed, err := kube.Scheme.New(desired.GroupVersionKind()); err == nil && byKey && kube.BuiltIn(desired.GroupVersionKind().Group) {
		if meta, err = strategicpatch.NewPatchMetaFromStruct(typed); err != nil {
			return nil, err
		}
	}
	wanted, err := json.Marshal(desired.Object)
	if err != nil {
		return nil, err
	}
	current, err := json.Marshal(live.Object)
	if err != nil {
		return nil, err
	}
	for _, original := range originals {
		before, err := json.Marshal(original.Object)
		if err != nil {
			return nil, err
		}
		// Items with one key, such as a port for both TCP and UDP, would be merged into each other.
		if meta != nil && !repeatsKey(desired.Object) && !repeatsKey(original.Object) {
			if merged, err := mergeByKey(before, wanted, current, meta); err == nil {
				current = merged
				continue
			}
			// It may have met a field that is newer than this build.
		}
		patch, err := jsonmergepatch.CreateThreeWayJSONMergePatch(before, wanted, current)
		if err == nil {
			current, err = jsonpatch.MergePatch(current, patch)
		}
		if err != nil {
			// The libraries' errors quote whole objects.
			return nil, fmt.Errorf("%s cannot be merged with the live object", kube.RefOf(desired))
		}
	}
	merged := &unstructured.Unstructured{}
	return merged, utiljson.Unmarshal(current, &merged.Object)
}

func mergeByKey(original, desired, live []byte, meta strategicpatch.LookupPatchMeta) ([]byte, error) {
	patch, err := strategicpatch.CreateThreeWayMergePatch(original, desired, live, meta, true)
	if err != nil {
		return nil, err
	}
	return strategicpatch.StrategicMergePatchUsingLookupPatchMeta(live, patch, meta)
}

// repeatsKey reports whether some list holds two items with one merge key.
func repeatsKey(value any) bool {
	switch v := value.(type) {
	case map[string]any:
		for _, item := range v {
			if repeatsKey(item) {
				return true
			}
		}
	case []any:
		seen := map[string]bool{}
		for _, item := range v {
			fields, _ := item.(map[string]any)
			if i := slices.IndexFunc(mergeKeys, func(key string) bool { return fields[key] != nil }); i >= 0 {
				key := fmt.Sprint(fields[mergeKeys[i]])
				if seen[key] {
					return true
				}
				seen[key] = true
			}
		}
		return slices.ContainsFunc(v, repeatsKey)
	}
	return false
}

// forMerge rewrites an object from a manifest so that it can be compared with a live one.
func forMerge(obj Object) {
	kind := obj.GroupVersionKind().GroupKind()
	if kube.BuiltIn(kind.Group) {
		delete(obj.Object, "status")
	}
	for _, field := range []string{"creationTimestamp", "resourceVersion", "uid", "generation", "managedFields"} {
		delete(child(obj.Object, "metadata"), field)
	}
	switch {
	case kind == kube.SecretKind:
		plain, _ := obj.Object["stringData"].(map[string]any)
		for key, value := range plain {
			if text, ok := value.(string); ok {
				child(obj.Object, "data")[key] = base64.StdEncoding.EncodeToString([]byte(text))
				delete(plain, key)
			}
		}
		if len(plain) == 0 {
			delete(obj.Object, "stringData")
		}
	case kind == kube.CRDKind, kind.Group == "admissionregistration.k8s.io", kind.Group == "apiregistration.k8s.io":
		// An empty bundle, or the customary newline, is a place for an injector to fill.
		dropWhere(obj.Object, func(key string, value any) bool {
			return key == "caBundle" && (value == nil || value == "" || value == "Cg==")
		})
	}
}

// dropWhere removes the matching entries of all maps inside a value.
func dropWhere(value any, matches func(key string, value any) bool) {
	switch v := value.(type) {
	case map[string]any:
		for key, item := range v {
			if matches(key, item) {
				delete(v, key)
			} else {
				dropWhere(item, matches)
			}
		}
	case []any:
		for _, item := range v {
			dropWhere(item, matches)
		}
	}
}

// covers reports whether live plainly holds all that desired sets. When it does
// not, the difference may still be one of spelling, which only the server knows.
func covers(live, desired any) bool {
	switch want := desired.(type) {
	case map[string]any:
		have, ok := live.(map[string]any)
		for key, value := range want {
			if !covers(have[key], value) {
				return false
			}
		}
		return ok
	case []any:
		have, ok := live.([]any)
		return ok && slices.EqualFunc(have, want, covers)
	}
	return live == desired
}
