package watcher

import (
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/types"
)

// summaryCache keeps a summary of each object of a stream.
type summaryCache[T any] map[types.NamespacedName]*T

func nameOf(obj metav1.Object) types.NamespacedName {
	return types.NamespacedName{Namespace: obj.GetNamespace(), Name: obj.GetName()}
}

// handler fills the cache. summarize returns nil for an object that is of no
// interest. change gets nil for "did not exist" and for "is gone", and runs
// after the cache is updated. relisted, which may be nil, runs after each list.
// A summary that holds a generation or a version needs it: after a restore of
// etcd, the same number may stand for other content.
func (m summaryCache[T]) handler(summarize func(metav1.Object) *T, change func(name types.NamespacedName, was, is *T), relisted func()) handler {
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
	return handler{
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
