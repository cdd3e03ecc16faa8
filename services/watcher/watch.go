package watcher

import (
	"context"
	"slices"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/client-go/tools/cache"
)

// handler takes a stream's objects, and need keep none of them.
type handler struct {
	// seen gets an object that was created, changed or deleted.
	seen func(obj metav1.Object, deleted bool)
	// listed gets all objects: at start, and after a gap in the stream.
	listed func(all []metav1.Object)
	// keeps, if set, says which objects listed needs, and may drop the parts that it
	// does not. It runs outside the watcher's lock.
	keeps func(metav1.Object) bool
}

func keepsNone(metav1.Object) bool { return false }

// watchRequired streams for as long as the watcher runs. The watcher is not
// ready until it has answered. It must be called while the watcher starts.
func (w *watcher) watchRequired(from source, to handler) {
	w.unlisted++
	first, listed := true, to.listed
	to.listed = func(all []metav1.Object) {
		listed(all)
		if first {
			first = false
			if w.unlisted--; w.unlisted == 0 {
				close(w.listed)
			}
		}
	}
	w.watch(from, to)
}

// watchShared is watchRequired for the metadata of all objects of a resource. However many
// subjects ask for a resource, it is streamed once.
func (w *watcher) watchShared(resource schema.GroupVersionResource, to handler) {
	if w.shared == nil {
		w.shared = map[schema.GroupVersionResource][]handler{}
	}
	if w.shared[resource] = append(w.shared[resource], to); len(w.shared[resource]) > 1 {
		return
	}
	w.watchRequired(w.metadata(resource, ""), handler{
		keeps: func(obj metav1.Object) bool {
			var handlers []handler
			w.locked(func() { handlers = w.shared[resource] })
			return slices.ContainsFunc(handlers, func(h handler) bool { return h.keeps == nil || h.keeps(obj) })
		},
		seen: func(obj metav1.Object, deleted bool) {
			for _, h := range w.shared[resource] {
				h.seen(obj, deleted)
			}
		},
		listed: func(all []metav1.Object) {
			for _, h := range w.shared[resource] {
				h.listed(all)
			}
		},
	})
}

// watch streams into a handler until stop is called. It retries for ever, so the
// resource need not exist yet.
func (w *watcher) watch(from source, to handler) (stop func()) {
	ctx, stop := context.WithCancel(w.ctx)
	from.ListWatch = guardResumes(from.ListWatch)
	var objects cache.ListerWatcher = from.ListWatch
	if from.large && to.keeps != nil {
		objects = filteredList{from, to.keeps}
	}
	reflector := cache.NewReflectorWithOptions(objects, nil, &store{ctx: ctx, w: w, to: to}, cache.ReflectorOptions{
		Name: from.name, TypeDescription: from.name,
		// The default waits up to a minute after the API server is back.
		Backoff: &wait.Backoff{Duration: 200 * time.Millisecond, Factor: 2, Jitter: 0.5, Steps: 10, Cap: 4 * time.Second},
	})
	w.running.Go(func() { reflector.RunWithContext(ctx) })
	return stop
}

// store is a handler in the shape that a reflector fills.
type store struct {
	ctx context.Context
	w   *watcher
	to  handler
	// version is the newest resource version that the stream has given.
	version string
}

func (s *store) UpdateResourceVersion(version string) { s.version = version }

func (s *store) deliver(do func()) error {
	s.w.locked(func() {
		if s.ctx.Err() == nil {
			do()
		}
	})
	return nil
}

func (s *store) Add(obj any) error { return s.Update(obj) }
func (s *store) Resync() error     { return nil }

func (s *store) Update(obj any) error {
	return s.deliver(func() { s.to.seen(obj.(metav1.Object), false) })
}

func (s *store) Delete(obj any) error {
	return s.deliver(func() { s.to.seen(obj.(metav1.Object), true) })
}

func (s *store) Replace(items []any, version string) error {
	restored := wentBack(s.version, version)
	s.version = version
	all := make([]metav1.Object, len(items))
	for i, item := range items {
		all[i] = item.(metav1.Object)
	}
	return s.deliver(func() {
		if restored {
			// Most streams find this within a few seconds of each other.
			s.w.debounce("restored", 3*time.Second, func() {
				s.w.Log.Warn("etcd went back in time, as after a restore; everything is checked again")
			})
		}
		s.w.catchUp(func() { s.to.listed(all) })
	})
}
