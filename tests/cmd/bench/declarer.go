package main

import (
	"context"
	"sync"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/dynamic"
	"k8s.io/client-go/dynamic/dynamicinformer"
)

// declarer is what the two operators have in common: a release is one custom
// resource, which is done when its Ready condition holds for its generation.
type declarer struct {
	*tracker
	objects  dynamic.NamespaceableResourceInterface
	describe func(release) *unstructured.Unstructured
	declared sync.Map
}

func newDeclarer(ctx context.Context, a *arena, resource schema.GroupVersionResource, describe func(release) *unstructured.Unstructured) (*declarer, error) {
	informer := dynamicinformer.NewFilteredDynamicInformer(a.plane.Client.Dynamic, resource, "", 0, nil, nil).Informer()
	t, err := track(ctx, informer, isReady)
	return &declarer{tracker: t, objects: a.plane.Client.Dynamic.Resource(resource), describe: describe}, err
}

func isReady(obj *unstructured.Unstructured) bool {
	field, _, _ := unstructured.NestedFieldNoCopy(obj.Object, "status", "conditions")
	conditions, _ := field.([]any)
	for _, item := range conditions {
		if c, _ := item.(map[string]any); c["type"] == "Ready" {
			return c["status"] == "True" && c["observedGeneration"] == obj.GetGeneration()
		}
	}
	return false
}

// declare creates or edits the releases' resources, and returns them as written.
func (d *declarer) declare(ctx context.Context, releases []release) ([]metav1.Object, error) {
	written := make([]metav1.Object, len(releases))
	return written, each(len(releases), func(i int) (err error) {
		obj := d.describe(releases[i])
		objects := d.objects.Namespace(obj.GetNamespace())
		if _, exists := d.declared.LoadOrStore(obj.GetName(), true); !exists {
			written[i], err = objects.Create(ctx, obj, metav1.CreateOptions{FieldValidation: metav1.FieldValidationStrict})
			return err
		}
		patch, err := obj.MarshalJSON()
		if err == nil {
			written[i], err = objects.Patch(ctx, obj.GetName(), types.MergePatchType, patch, metav1.PatchOptions{})
		}
		return err
	})
}

func (d *declarer) prepare(ctx context.Context, releases []release) (func() error, error) {
	return func() error {
		written, err := d.declare(ctx, releases)
		if err != nil {
			return err
		}
		return d.await(ctx, written)
	}, nil
}

func resource(apiVersion, kind, namespace, name string, spec map[string]any) *unstructured.Unstructured {
	obj := &unstructured.Unstructured{Object: map[string]any{"apiVersion": apiVersion, "kind": kind, "spec": spec}}
	obj.SetNamespace(namespace)
	obj.SetName(name)
	return obj
}
