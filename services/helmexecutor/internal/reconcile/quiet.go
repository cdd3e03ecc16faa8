package reconcile

import (
	"context"
	"fmt"
	"maps"
	"sync"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"

	"github.com/wheelhouse-operator/wheelhouse/internal/kube"
	"github.com/wheelhouse-operator/wheelhouse/internal/serviceconfig"
	api "github.com/wheelhouse-operator/wheelhouse/libs/api/v1beta2"
)

// sampleLasts is how long one look at all service configs and patches answers for everybody.
const sampleLasts = 250 * time.Millisecond

// quiet tells how long no service config or patch has been written. It compares
// samples by this process's own clock, and takes them only while somebody asks.
type quiet struct {
	kube   *kube.Client
	period time.Duration

	mu sync.Mutex
	// generations has every object of the last sample, which began at sampled.
	generations map[types.UID]int64
	sampled     time.Time
	// changed is when the last sample that differed from the one before had ended.
	changed time.Time
}

// left is how much longer writes must stay away, or 0.
func (q *quiet) left(ctx context.Context, ssc *api.ShturvalServiceConfig) (time.Duration, error) {
	if q.period == 0 {
		return 0, nil
	}
	q.mu.Lock()
	defer q.mu.Unlock()
	if now := time.Now(); now.Sub(q.sampled) > sampleLasts || q.generations[ssc.UID] < ssc.Generation {
		generations := map[types.UID]int64{}
		for _, resource := range []schema.GroupVersionResource{serviceconfig.Resource, serviceconfig.PatchResource} {
			list, err := q.kube.Metadata.Resource(resource).List(ctx, metav1.ListOptions{})
			if err != nil {
				return 0, fmt.Errorf("list the %s: %w", resource.Resource, err)
			}
			for _, item := range list.Items {
				generations[item.UID] = item.Generation
			}
		}
		if !maps.Equal(generations, q.generations) {
			q.changed = time.Now()
		}
		q.generations, q.sampled = generations, now
	}
	if q.sampled.Sub(q.changed) >= q.period {
		return 0, nil
	}
	return max(time.Until(q.changed.Add(q.period)), sampleLasts), nil
}

// disturb counts as a write.
func (q *quiet) disturb() {
	q.mu.Lock()
	defer q.mu.Unlock()
	q.changed = time.Now()
}
