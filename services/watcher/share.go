package watcher

import (
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
)

// share is need for the metadata of all objects of a resource. However many
// subjects ask for a resource, it is streamed once.
func (w *watcher) share(resource schema.GroupVersionResource, to sink) {
	if w.shared == nil {
		w.shared = map[schema.GroupVersionResource][]sink{}
	}
	if w.shared[resource] = append(w.shared[resource], to); len(w.shared[resource]) > 1 {
		return
	}
	w.need(w.metadata(resource, ""), sink{
		keeps: func(obj metav1.Object) bool {
			var sinks []sink
			w.locked(func() { sinks = w.shared[resource] })
			return slices.ContainsFunc(sinks, func(s sink) bool { return s.keeps == nil || s.keeps(obj) })
		},
		seen: func(obj metav1.Object, deleted bool) {
			for _, s := range w.shared[resource] {
				s.seen(obj, deleted)
			}
		},
		listed: func(all []metav1.Object) {
			for _, s := range w.shared[resource] {
				s.listed(all)
			}
		},
	})
}
