package watcher

import (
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
