package watcher

import (
	"cmp"
	"context"
	"fmt"
	"strconv"
	"strings"
	"testing"

	"k8s.io/apimachinery/pkg/apis/meta/internalversion"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/client-go/tools/cache"
)

func TestAFilteredListKeepsWhatMattersOfEveryPage(t *testing.T) {
	const total = 4*pageSize + 1
	pages := func(_ context.Context, o metav1.ListOptions) (runtime.Object, error) {
		if o.ResourceVersion != "" || o.Limit != pageSize {
			t.Fatalf("the server would not page %+v", o)
		}
		first, _ := strconv.Atoi(cmp.Or(o.Continue, "0"))
		page := &metav1.PartialObjectMetadataList{ListMeta: metav1.ListMeta{ResourceVersion: "7"}}
		for i := first; i < min(first+pageSize, total); i++ {
			page.Items = append(page.Items, metav1.PartialObjectMetadata{ObjectMeta: metav1.ObjectMeta{Name: strconv.Itoa(i)}})
		}
		if first+pageSize < total {
			page.Continue = strconv.Itoa(first + pageSize)
		}
		return page, nil
	}
	s := filteredList{source{ListWatch: &cache.ListWatch{ListWithContextFunc: pages}}, func(obj metav1.Object) bool {
		return strings.HasSuffix(obj.GetName(), "000") || obj.GetName() == "3"
	}}
	answer, err := s.ListWithContext(t.Context(), metav1.ListOptions{ResourceVersion: "0"})
	if err != nil {
		t.Fatal(err)
	}
	list := answer.(*internalversion.List)
	got := fmt.Sprint(list.ResourceVersion, list.Continue, ":")
	for _, obj := range list.Items {
		got += " " + obj.(metav1.Object).GetName()
	}
	if want := "7: 3 1000"; got != want {
		t.Errorf("got %q, want %q", got, want)
	}
}
