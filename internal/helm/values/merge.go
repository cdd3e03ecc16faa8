package values

import "k8s.io/apimachinery/pkg/runtime"

// Overlay merges top into base: maps merge, and everything else replaces. A
// null is kept, so that Helm can remove a chart's default with it.
func Overlay(base, top map[string]any) {
	for key, value := range top {
		table, isTable := value.(map[string]any)
		if under, onTable := base[key].(map[string]any); isTable && onTable {
			Overlay(under, table)
		} else {
			base[key] = runtime.DeepCopyJSONValue(value)
		}
	}
}

// Patch is Overlay, except that a key written as -key removes key. Removals
// come first, so -key beside key replaces a map whole. Lists are copied as they are.
func Patch(base, patch map[string]any) {
	for key := range patch {
		if removes(key) {
			delete(base, key[1:])
		}
	}
	for key, value := range patch {
		if removes(key) {
			continue
		}
		table, isTable := value.(map[string]any)
		if !isTable {
			base[key] = runtime.DeepCopyJSONValue(value)
			continue
		}
		under, onTable := base[key].(map[string]any)
		if !onTable {
			under = map[string]any{}
		}
		Patch(under, table)
		// Removing what is not there leaves no empty map behind.
		if len(under) > 0 || len(table) == 0 {
			base[key] = under
		}
	}
}

func removes(key string) bool { return len(key) > 1 && key[0] == '-' }
