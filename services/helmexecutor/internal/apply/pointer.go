package apply

import (
	"maps"
	"reflect"
	"slices"
	"strconv"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
)

var (
	escaper   = strings.NewReplacer("~", "~0", "/", "~1")
	unescaper = strings.NewReplacer("~1", "/", "~0", "~")
)

func splitPointer(pointer string) []string {
	steps := strings.Split(pointer, "/")[1:]
	for i := range steps {
		steps[i] = unescaper.Replace(steps[i])
	}
	return steps
}

// valueAt returns the value at a JSON pointer, or nil.
func valueAt(value any, pointer string) any { return descend(value, splitPointer(pointer)) }

func descend(value any, steps []string) any {
	for _, step := range steps {
		switch v := value.(type) {
		case map[string]any:
			value = v[step]
		case []any:
			i, err := strconv.Atoi(step)
			if err != nil || i < 0 || i >= len(v) {
				return nil
			}
			value = v[i]
		default:
			return nil
		}
	}
	return value
}

// copyAt makes target the same as source at a JSON pointer below the root.
func copyAt(target, source map[string]any, pointer string) {
	steps := splitPointer(pointer)
	value := runtime.DeepCopyJSONValue(descend(source, steps))
	last := steps[len(steps)-1]
	switch parent := descend(target, steps[:len(steps)-1]).(type) {
	case map[string]any:
		if parent[last] = value; value == nil {
			delete(parent, last)
		}
	case []any:
		if i, err := strconv.Atoi(last); err == nil && 0 <= i && i < len(parent) && value != nil {
			parent[i] = value
		}
	}
}

// addParents gives target the maps that lead to a JSON pointer in source, where it lacks them.
func addParents(target, source map[string]any, pointer string) {
	steps := splitPointer(pointer)
	for n := 1; n < len(steps); n++ {
		_, isMap := descend(source, steps[:n]).(map[string]any)
		if parent, ok := descend(target, steps[:n-1]).(map[string]any); ok && isMap {
			child(parent, steps[n-1])
		}
	}
}

// differences returns the pointers at which two values differ, as deep as their shapes agree.
func differences(a, b any, at string) []string {
	var found []string
	mapA, isMapA := a.(map[string]any)
	mapB, isMapB := b.(map[string]any)
	listA, isListA := a.([]any)
	listB, isListB := b.([]any)
	switch {
	case isMapA && isMapB:
		keys := slices.AppendSeq(slices.Collect(maps.Keys(mapA)), maps.Keys(mapB))
		slices.Sort(keys)
		for _, key := range slices.Compact(keys) {
			found = append(found, differences(mapA[key], mapB[key], at+"/"+escaper.Replace(key))...)
		}
	case isListA && isListB && len(listA) == len(listB):
		for i := range listA {
			found = append(found, differences(listA[i], listB[i], at+"/"+strconv.Itoa(i))...)
		}
	case !reflect.DeepEqual(a, b):
		found = []string{at}
	}
	return found
}

func deepCopy(fields map[string]any) Object {
	return &unstructured.Unstructured{Object: runtime.DeepCopyJSON(fields)}
}
