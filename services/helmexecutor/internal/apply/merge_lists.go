package apply

import (
	"cmp"
	"fmt"
	"reflect"
	"slices"
	"strconv"

	"github.com/wheelhouse-operator/wheelhouse/internal/kube"
)

// itemID tells the items of one list apart.
type itemID struct {
	key string
	// variant is what else Kubernetes goes by, and is set only where the key repeats.
	variant string
	// nth counts the items that are alike in both, such as a variable that is set twice.
	nth int
}

func (m merger) list(at place, original, desired, live []any) []any {
	if m.overrules(at.pointer) {
		return desired
	}
	if at.has("merge") {
		if ids, ok := identify(at.patch.GetPatchMergeKey(), original, desired, live); ok {
			return m.keyedList(at, original, desired, live, ids[0], ids[1], ids[2])
		}
	}
	if !reflect.DeepEqual(original, desired) || m.clears(at.pointer, m.live) {
		return desired
	}
	// The chart has not changed this list, so an item that holds all that the chart sets stays as it is.
	merged, unused := withAdditions(desired, live)
	// Whether an added item may stay is for drift repair to say, which knows the contested fields.
	if m.upgrade && !kube.BuiltIn(m.kind.Group) && len(live) == len(desired)+unused && unused > 0 {
		return live
	}
	return merged
}

// withAdditions replaces each desired item by the live one that is closest to it, if one
// covers it, and counts the live items that are left.
func withAdditions(desired, live []any) (merged []any, unused int) {
	merged = slices.Clone(desired)
	open := make([]int, len(desired))
	for i := range open {
		open[i] = i
	}
	// A plain item is covered by many, a stranger's among them. So the fullest choose first, and each takes the plainest.
	slices.SortStableFunc(open, func(a, b int) int { return countLeaves(desired[b]) - countLeaves(desired[a]) })
	left := slices.Clone(live)
	slices.SortStableFunc(left, func(a, b any) int { return countLeaves(a) - countLeaves(b) })
	for _, i := range open {
		if j := slices.IndexFunc(left, func(have any) bool { return covers(have, desired[i]) }); j >= 0 {
			merged[i] = left[j]
			left = slices.Delete(left, j, j+1)
		}
	}
	return merged, len(left)
}

func countLeaves(value any) (count int) {
	switch v := value.(type) {
	case map[string]any:
		for _, item := range v {
			count += countLeaves(item)
		}
	case []any:
		for _, item := range v {
			count += countLeaves(item)
		}
	}
	return max(count, 1)
}

// keyedList merges item by item. The chart's items come in its order, and each
// foreign one stays in front of the item that followed it.
func (m merger) keyedList(at place, original, desired, live []any, was, want, have []itemID) []any {
	wasAt, wantAt, haveAt := positions(was), positions(want), positions(have)
	var foreign []int
	for i, id := range have {
		_, dropped := wasAt[id]
		// A second item with the key of one of the chart's would override it.
		if _, wanted := wantAt[itemID{key: id.key, variant: id.variant}]; !dropped && !wanted {
			foreign = append(foreign, i)
		}
	}
	merged := make([]any, 0, len(desired)+len(foreign))
	for i, item := range desired {
		if j, exists := haveAt[want[i]]; exists {
			for ; len(foreign) > 0 && foreign[0] < j; foreign = foreign[1:] {
				merged = append(merged, live[foreign[0]])
			}
			var before any
			if k, known := wasAt[want[i]]; known {
				before = original[k]
			}
			item = m.value(place{at.pointer + "/" + strconv.Itoa(len(merged)), at.fields, at.patch}, before, item, live[j])
		}
		merged = append(merged, item)
	}
	for _, i := range foreign {
		merged = append(merged, live[i])
	}
	return merged
}

func positions(ids []itemID) map[itemID]int {
	at := make(map[itemID]int, len(ids))
	for i, id := range ids {
		at[id] = i
	}
	return at
}

// identify names the items of several versions of one list. Without a merge
// key, an item is its own name. It returns false if an item lacks the key.
func identify(mergeKey string, lists ...[]any) ([][]itemID, bool) {
	ids, repeated := make([][]itemID, len(lists)), map[string]bool{}
	for n, list := range lists {
		seen := map[string]bool{}
		for _, item := range list {
			if mergeKey != "" {
				item = descend(item, []string{mergeKey})
			}
			if item == nil {
				return nil, false
			}
			key := fmt.Sprint(item)
			repeated[key], seen[key] = repeated[key] || seen[key], true
			ids[n] = append(ids[n], itemID{key: key})
		}
	}
	for n, list := range lists {
		count := map[itemID]int{}
		for i, id := range ids[n] {
			if repeated[id.key] {
				protocol, _ := valueAt(list[i], "/protocol").(string)
				spread, _ := valueAt(list[i], "/whenUnsatisfiable").(string)
				id.variant = cmp.Or(protocol, spread, "TCP")
				ids[n][i] = itemID{id.key, id.variant, count[id]}
				count[id]++
			}
		}
	}
	return ids, true
}
