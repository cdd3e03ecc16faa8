package watcher

import (
	"context"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/watch"
	"k8s.io/client-go/tools/cache"
)

// source is where a stream's objects come from.
type source struct {
	name string
	*cache.ListWatch
	// large is true if a list may be much more than its handler keeps of it.
	large bool
	// pageSize, unless 0, replaces the usual size of a large list's pages.
	pageSize int64
}

// finder gives the resource for each request.
type finder func(context.Context) (schema.GroupVersionResource, error)

func fixed(resource schema.GroupVersionResource) finder {
	return func(context.Context) (schema.GroupVersionResource, error) { return resource, nil }
}

// whole streams complete objects, as *unstructured.Unstructured.
func (w *watcher) whole(resource schema.GroupVersionResource) source {
	return w.wholeOf(resource.Resource, "", fixed(resource))
}

// wholeOf is whole for the objects that a label selector picks.
func (w *watcher) wholeOf(name, selector string, find finder) source {
	return source{name: name, ListWatch: listWatch(w, selector, find, w.Kube.Dynamic.Resource)}
}

// metadata streams the metadata of the objects that a label selector picks.
func (w *watcher) metadata(resource schema.GroupVersionResource, selector string) source {
	return w.metadataOf(resource.Resource, selector, fixed(resource))
}

func (w *watcher) metadataOf(name, selector string, find finder) source {
	return source{name: name, large: selector == "", ListWatch: listWatch(w, selector, find, w.Kube.Metadata.Resource)}
}

type lister[L runtime.Object] interface {
	List(context.Context, metav1.ListOptions) (L, error)
	Watch(context.Context, metav1.ListOptions) (watch.Interface, error)
}

func listWatch[C lister[L], L runtime.Object](w *watcher, selector string, find finder, client func(schema.GroupVersionResource) C) *cache.ListWatch {
	return &cache.ListWatch{
		ListWithContextFunc: func(ctx context.Context, o metav1.ListOptions) (runtime.Object, error) {
			resource, err := find(ctx)
			if err != nil {
				return nil, err
			}
			o.LabelSelector = selector
			list, err := client(resource).List(ctx, o)
			if apierrors.IsNotFound(err) {
				// The version is no longer served, and the next attempt must find another.
				_, _ = w.Kube.APIs.Since(ctx, time.Now().Add(-time.Second))
			}
			return list, err
		},
		WatchFuncWithContext: func(ctx context.Context, o metav1.ListOptions) (watch.Interface, error) {
			resource, err := find(ctx)
			if err != nil {
				return nil, err
			}
			o.LabelSelector = selector
			return client(resource).Watch(ctx, o)
		},
	}
}
