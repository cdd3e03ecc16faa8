package watcher

import (
	"context"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/client-go/tools/cache"
)

// sink takes a stream's objects, and need keep none of them.
type sink struct {
	// seen gets an object that was created, changed or deleted.
	seen func(obj metav1.Object, deleted bool)
	// listed gets all objects: at start, and after a gap in the stream.
	listed func(all []metav1.Object)
	// keeps, if set, says which objects listed needs, and may drop the parts that it
	// does not. It runs outside the watcher's lock.
	keeps func(metav1.Object) bool
}

func keepsNone(metav1.Object) bool { return false }

// need follows a stream for as long as the watcher runs. The watcher is not
// ready until it has answered. It must be called while the watcher starts.
func (w *watcher) need(from source, to sink) {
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
	w.follow(from, to)
}

// follow streams into a sink until stop is called. It retries for ever, so the
// resource need not exist yet.
func (w *watcher) follow(from source, to sink) (stop func()) {
	ctx, stop := context.WithCancel(w.ctx)
	var objects cache.ListerWatcher = from.ListWatch
	if from.large && to.keeps != nil {
		objects = sieve{from, to.keeps}
	}
	reflector := cache.NewReflectorWithOptions(objects, nil, &store{ctx, w, to}, cache.ReflectorOptions{
		Name: from.name, TypeDescription: from.name,
		// The default waits up to a minute after the API server is back.
		Backoff: &wait.Backoff{Duration: 200 * time.Millisecond, Factor: 2, Jitter: 0.5, Steps: 10, Cap: 4 * time.Second},
	})
	w.running.Go(func() { reflector.RunWithContext(ctx) })
	return stop
}

// store is a sink in the shape that a reflector fills.
type store struct {
	ctx context.Context
	w   *watcher
	to  sink
}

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

func (s *store) Replace(items []any, _ string) error {
	all := make([]metav1.Object, len(items))
	for i, item := range items {
		all[i] = item.(metav1.Object)
	}
	return s.deliver(func() { s.w.catchUp(func() { s.to.listed(all) }) })
}

// mirror keeps a summary of each object of a stream.
type mirror[T any] map[types.NamespacedName]*T

func nameOf(obj metav1.Object) types.NamespacedName {
	return types.NamespacedName{Namespace: obj.GetNamespace(), Name: obj.GetName()}
}

// sink fills the mirror. summarize returns nil for an object that is of no
// interest. change gets nil for "did not exist" and for "is gone", and runs
// after the mirror is updated. relisted, which may be nil, runs after each list.
func (m mirror[T]) sink(summarize func(metav1.Object) *T, change func(name types.NamespacedName, was, is *T), relisted func()) sink {
	put := func(name types.NamespacedName, is *T) {
		was := m[name]
		if is == nil {
			delete(m, name)
		} else {
			m[name] = is
		}
		if was != nil || is != nil {
			change(name, was, is)
		}
	}
	return sink{
		keeps: func(obj metav1.Object) bool { return summarize(obj) != nil },
		seen: func(obj metav1.Object, deleted bool) {
			if deleted {
				put(nameOf(obj), nil)
			} else {
				put(nameOf(obj), summarize(obj))
			}
		},
		listed: func(all []metav1.Object) {
			present := make(map[types.NamespacedName]bool, len(all))
			for _, obj := range all {
				present[nameOf(obj)] = true
				put(nameOf(obj), summarize(obj))
			}
			for name := range m {
				if !present[name] {
					put(name, nil)
				}
			}
			if relisted != nil {
				relisted()
			}
		},
	}
}

// typed adapts a summary of a Go type to a stream of whole objects.
func typed[O, T any](w *watcher, summarize func(*O) *T) func(metav1.Object) *T {
	return func(obj metav1.Object) *T {
		var into O
		if err := runtime.DefaultUnstructuredConverter.FromUnstructured(obj.(*unstructured.Unstructured).Object, &into); err != nil {
			w.Log.Error("ignoring an object that does not fit its type", "object", nameOf(obj).String(), "error", err)
			return nil
		}
		return summarize(&into)
	}
}
