package apply

import (
	"encoding/base64"
	"slices"

	"github.com/wheelhouse-operator/wheelhouse/internal/kube"
)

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
			} else if value == nil {
				child(obj.Object, "data")[key] = nil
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
	case nil:
		return true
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
