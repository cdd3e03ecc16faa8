package watcher

import (
	"cmp"
	"context"

	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/apis/meta/internalversion"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
)

// pageSize is how many objects of a list are in memory before those of no interest are dropped.
const pageSize = 250

// wholePageSize is the same for objects with their content, which may be 1 MiB each.
const wholePageSize = 25

// filteredList lists a source page by page, and holds on to what keeps accepts. The
// other objects, however many, take no memory.
type filteredList struct {
	source
	keeps func(metav1.Object) bool
}

// IsWatchListSemanticsUnSupported makes a reflector list, since it would collect all of a streamed list.
func (filteredList) IsWatchListSemanticsUnSupported() bool { return true }

func (f filteredList) ListWithContext(ctx context.Context, _ metav1.ListOptions) (runtime.Object, error) {
	kept := &internalversion.List{}
	keep := func(obj runtime.Object) error {
		if f.keeps(obj.(metav1.Object)) {
			kept.Items = append(kept.Items, obj)
		}
		return nil
	}
	// With a resource version, the server's cache would answer in one piece.
	for next := (metav1.ListOptions{Limit: cmp.Or(f.pageSize, pageSize)}); ; {
		page, err := f.source.ListWithContext(ctx, next)
		if err == nil {
			err = meta.EachListItemWithAlloc(page, keep)
		}
		if err != nil {
			return nil, err
		}
		list := page.(metav1.ListInterface)
		if kept.ResourceVersion, next.Continue = list.GetResourceVersion(), list.GetContinue(); next.Continue == "" {
			return kept, nil
		}
	}
}
