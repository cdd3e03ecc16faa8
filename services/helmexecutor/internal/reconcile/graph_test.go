package reconcile

import (
	"context"
	"testing"
	"testing/synctest"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/wheelhouse-operator/wheelhouse/internal/serviceconfig"
	api "github.com/wheelhouse-operator/wheelhouse/libs/api/v1beta2"
)

func TestAWaitMovesToTheWatchOfANewerListInsteadOfListingAgain(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		view, written := newGraphView(nil), time.Now()
		view.listing <- struct{}{} // a list of its own would now wait until the deadline
		listed := func(ago time.Duration) *followedGraph {
			f := &followedGraph{began: written.Add(-ago), graph: serviceconfig.Graph{}, versions: map[string][]string{}, changed: make(chan struct{})}
			f.watching, f.stop = context.WithCancel(t.Context())
			view.latest.Store(f)
			return f
		}
		first := listed(time.Minute)
		go func() {
			synctest.Wait()
			second := listed(time.Second)
			first.stop()
			synctest.Wait()
			second.note(&api.ShturvalServiceConfig{ObjectMeta: metav1.ObjectMeta{Name: "db", ResourceVersion: "7"}}, false)
		}()

		ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
		defer cancel()
		graph, err := view.asOf(ctx, "db", "7", written)
		if _, has := graph["db"]; err != nil || !has {
			t.Errorf("asOf = %v, %v; want the graph that the second watch has brought", graph, err)
		}
	})
}
