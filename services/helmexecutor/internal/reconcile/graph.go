package reconcile

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/watch"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/wheelhouse-operator/wheelhouse/internal/kube"
	"github.com/wheelhouse-operator/wheelhouse/internal/serviceconfig"
	api "github.com/wheelhouse-operator/wheelhouse/libs/api/v1beta2"
)

const (
	// followFor is how long a list of the service configs is kept current.
	followFor = 10 * time.Minute
	// catchUpWithin is how long a watch gets to bring a write, before a list takes its place.
	catchUpWithin = 2 * time.Second
	// versionsKept is how many of a service config's latest versions are recognized.
	versionsKept = 8
	// noVersion has asOf go by the time alone.
	noVersion = ""
)

// graphView lets many removals, or many waits, share one list of the service configs, and follows that with a watch.
//
// A watch may fall behind. But it brings the writes in order, so once it has
// brought one version of a service config, it has brought all that came before.
type graphView struct {
	kube *kube.Client
	// listing is held during a list.
	listing chan struct{}
	latest  atomic.Pointer[followedGraph]
}

func newGraphView(c *kube.Client) *graphView {
	return &graphView{kube: c, listing: make(chan struct{}, 1)}
}

// followedGraph is one list, with the changes since.
type followedGraph struct {
	began time.Time
	// watching ends with the watch.
	watching context.Context
	stop     func()

	mu       sync.Mutex
	graph    serviceconfig.Graph
	versions map[string][]string
	// changed is closed at the next change.
	changed chan struct{}
}

// followed returns the latest list while its watch runs, or else nil.
func (v *graphView) followed() *followedGraph {
	if f := v.latest.Load(); f != nil && f.watching.Err() == nil {
		return f
	}
	return nil
}

// asOf returns a graph that has all that came before one version of a service config, or all that came before a time.
func (v *graphView) asOf(ctx context.Context, name, version string, t time.Time) (serviceconfig.Graph, error) {
	if version == noVersion {
		return v.since(ctx, t)
	}
	// A new list ends the watch before it. To list again for that would end the next one.
	for f, tried := v.latest.Load(), (*followedGraph)(nil); f != tried && f.began.Before(t); f, tried = v.latest.Load(), f {
		if f.await(ctx, name, version) {
			return f.snapshot(), nil
		}
	}
	return v.since(ctx, t)
}

// since returns a graph from a live list that began at a time or later.
func (v *graphView) since(ctx context.Context, t time.Time) (serviceconfig.Graph, error) {
	select {
	case v.listing <- struct{}{}:
		defer func() { <-v.listing }()
	case <-ctx.Done():
		return nil, context.Cause(ctx)
	}
	if f := v.latest.Load(); f != nil && !f.began.Before(t) {
		return f.snapshot(), nil
	}
	f := &followedGraph{began: time.Now(), graph: serviceconfig.Graph{}, versions: map[string][]string{}, changed: make(chan struct{})}
	var list api.ShturvalServiceConfigList
	if err := v.kube.List(ctx, &list); err != nil {
		return nil, fmt.Errorf("list the service configs: %w", err)
	}
	for i := range list.Items {
		f.note(&list.Items[i], false)
	}
	// The watch outlives the handler that has asked.
	f.watching, f.stop = context.WithTimeout(context.Background(), followFor)
	go f.follow(v.kube, list.ResourceVersion)
	if earlier := v.latest.Swap(f); earlier != nil {
		earlier.stop()
	}
	return f.snapshot(), nil
}

// follow is never resumed, since etcd may have been restored meanwhile. The next question lists again.
func (f *followedGraph) follow(c *kube.Client, version string) {
	defer f.stop()
	changes, err := c.Watch(f.watching, &api.ShturvalServiceConfigList{}, &client.ListOptions{Raw: &metav1.ListOptions{ResourceVersion: version}})
	if err != nil {
		return
	}
	defer changes.Stop()
	for change := range changes.ResultChan() {
		ssc, ok := change.Object.(*api.ShturvalServiceConfig)
		if !ok {
			return
		}
		f.note(ssc, change.Type == watch.Deleted)
	}
}

func (f *followedGraph) note(ssc *api.ShturvalServiceConfig, deleted bool) {
	f.mu.Lock()
	defer f.mu.Unlock()
	if deleted {
		delete(f.graph, ssc.Name)
		delete(f.versions, ssc.Name)
	} else {
		versions := append(f.versions[ssc.Name], ssc.ResourceVersion)
		f.graph[ssc.Name], f.versions[ssc.Name] = serviceconfig.NodeOf(ssc), versions[max(len(versions)-versionsKept, 0):]
	}
	close(f.changed)
	f.changed = make(chan struct{})
}

// await reports whether the watch runs, and has brought a version of a service config in time.
func (f *followedGraph) await(ctx context.Context, name, version string) bool {
	ctx, cancel := context.WithTimeout(ctx, catchUpWithin)
	defer cancel()
	for f.watching.Err() == nil && ctx.Err() == nil {
		f.mu.Lock()
		brought, changed := slices.Contains(f.versions[name], version), f.changed
		f.mu.Unlock()
		if brought {
			return true
		}
		select {
		case <-changed:
		case <-f.watching.Done():
		case <-ctx.Done():
		}
	}
	return false
}

// beneath is Graph.Beneath with no promise of its age.
func (f *followedGraph) beneath(known serviceconfig.Graph) serviceconfig.Graph {
	f.mu.Lock()
	defer f.mu.Unlock()
	return f.graph.Beneath(known)
}

func (f *followedGraph) snapshot() serviceconfig.Graph {
	f.mu.Lock()
	defer f.mu.Unlock()
	return maps.Clone(f.graph)
}
