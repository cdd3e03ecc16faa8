package objectdiff

import (
	"fmt"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
)

// conceal masks two values side by side, in place where they are maps or lists. What differed still differs.
func conceal(a, b any, mask func(string) string) {
	sideBySide(a, b, func(a, b any) (any, any) {
		shownA, shownB := scalar(a, mask), scalar(b, mask)
		if replacedBySecret(a, b, mask) {
			// The old value may be a secret that nothing knows any more.
			old, now := strings.Split(fmt.Sprint(shownA), "\n"), strings.Split(fmt.Sprint(shownB), "\n")
			for i, line := range old {
				if !slices.Contains(now, line) {
					old[i] = hidden
				}
			}
			shownA = strings.Join(old, "\n")
		}
		if text, isText := shownA.(string); isText && shownB == text && a != b {
			return text + " (before)", text + " (after)"
		}
		return shownA, shownB
	})
}

// FormerSecrets returns the lines that an object had where it now has a secret.
func FormerSecrets(before, after *unstructured.Unstructured, mask func(string) string) (found []string) {
	sideBySide(essence(before), essence(after), func(a, b any) (any, any) {
		if replacedBySecret(a, b, mask) {
			now := strings.Split(fmt.Sprint(b), "\n")
			found = append(found, slices.DeleteFunc(strings.Split(fmt.Sprint(a), "\n"), func(line string) bool { return slices.Contains(now, line) })...)
		}
		return a, b
	})
	return found
}

func replacedBySecret(a, b any, mask func(string) string) bool {
	return maskable(a) && maskable(b) && a != b && scalar(b, mask) != b
}

func maskable(value any) bool {
	switch value.(type) {
	case string, int64, float64:
		return true
	}
	return false
}

func scalar(value any, mask func(string) string) any {
	if !maskable(value) {
		return value
	}
	if text := fmt.Sprint(value); mask(text) != text {
		return mask(text)
	}
	return value
}

// sideBySide replaces each value within two others by what change makes of it
// and its counterpart, which is nil where there is none.
func sideBySide(a, b any, change func(a, b any) (any, any)) (any, any) {
	mapA, _ := a.(map[string]any)
	mapB, _ := b.(map[string]any)
	for key := range mapA {
		var other any
		if mapA[key], other = sideBySide(mapA[key], mapB[key], change); other != nil {
			mapB[key] = other
		}
	}
	for key := range mapB {
		if _, shared := mapA[key]; !shared {
			_, mapB[key] = sideBySide(nil, mapB[key], change)
		}
	}
	listA, _ := a.([]any)
	listB, _ := b.([]any)
	partners, added := pair(listA, listB)
	for i, j := range partners {
		if j < 0 {
			listA[i], _ = sideBySide(listA[i], nil, change)
		} else {
			listA[i], listB[j] = sideBySide(listA[i], listB[j], change)
		}
	}
	for _, j := range added {
		_, listB[j] = sideBySide(nil, listB[j], change)
	}
	return change(a, b)
}

// pair gives each item of a its counterpart's position in b, or -1, and then
// the positions that are left. Items of one name go together, and the rest in order.
func pair(a, b []any) (partners, left []int) {
	named, taken := map[string][]int{}, make([]bool, len(b))
	for j, item := range b {
		named[nameOf(item)] = append(named[nameOf(item)], j)
	}
	partners = slices.Repeat([]int{-1}, len(a))
	for i, item := range a {
		if name := nameOf(item); name != "" && len(named[name]) > 0 {
			partners[i], named[name] = named[name][0], named[name][1:]
			taken[partners[i]] = true
		}
	}
	for j := range b {
		if !taken[j] {
			left = append(left, j)
		}
	}
	for i := range partners {
		if partners[i] < 0 && len(left) > 0 {
			partners[i], left = left[0], left[1:]
		}
	}
	return partners, left
}

// nameOf is the name of an item such as a container or a variable, or of an argument up to its "=".
func nameOf(item any) string {
	if fields, isMap := item.(map[string]any); isMap {
		item = fields["name"]
	}
	text, _ := item.(string)
	name, _, _ := strings.Cut(text, "=")
	return name
}
