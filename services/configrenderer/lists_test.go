package configrenderer

import (
	"slices"
	"sync"
	"testing"
	"testing/synctest"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
)

func TestCallersShareOnlyAListThatBeginsAfterThem(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var (
			lists     = newSharedLists()
			answer    = make(chan struct{})
			selectors []string
			callers   sync.WaitGroup
		)
		ask := func(selector string, wantFetch int) {
			callers.Go(func() {
				got, err := lists.list(t.Context(), collection{"ns", "kind"}, selector, func(selector string) ([]*unstructured.Unstructured, error) {
					selectors = append(selectors, selector)
					numbered := make([]*unstructured.Unstructured, len(selectors))
					<-answer
					return numbered, nil
				})
				if len(got) != wantFetch || err != nil {
					t.Errorf("%s was answered by fetch %d (%v), want %d", selector, len(got), err, wantFetch)
				}
			})
			synctest.Wait()
		}
		ask("a", 1)
		ask("b", 2)
		ask("c", 2)
		answer <- struct{}{}
		synctest.Wait()
		ask("d", 3)
		close(answer)
		callers.Wait()
		if want := []string{"a", "", "d"}; !slices.Equal(selectors, want) {
			t.Errorf("fetched %q, want %q", selectors, want)
		}
	})
}
