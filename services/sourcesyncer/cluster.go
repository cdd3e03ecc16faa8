package sourcesyncer

import (
	"context"
	"fmt"
	"sync"

	"golang.org/x/sync/errgroup"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/client-go/tools/pager"

	"github.com/wheelhouse-operator/wheelhouse/internal/kube"
	"github.com/wheelhouse-operator/wheelhouse/internal/serviceconfig/overview"
	"github.com/wheelhouse-operator/wheelhouse/internal/sourcesync"
	"github.com/wheelhouse-operator/wheelhouse/internal/stateful"
	api "github.com/wheelhouse-operator/wheelhouse/libs/api/v1beta2"
	"github.com/wheelhouse-operator/wheelhouse/libs/api/wheelhouse/v1alpha1"
)

// parallel is how many requests of one Source are under way at once.
const parallel = 8

// cluster is what the cluster holds that bears on a commit.
type cluster struct {
	// objects are those that the commit declares, and those that the Source has applied.
	objects map[kube.Ref]object
	// releases and sources are all of the cluster's.
	releases *overview.Snapshot
	sources  map[string]*v1alpha1.Source
}

func readCluster(ctx context.Context, c *kube.Client, source string, declared map[kube.Ref]bool) (*cluster, error) {
	var (
		mu      sync.Mutex
		found   = &cluster{objects: map[kube.Ref]object{}, sources: map[string]*v1alpha1.Source{}}
		configs []api.ShturvalServiceConfig
		patches []api.ShturvalServicePatch
	)
	add := func(obj object) {
		mu.Lock()
		defer mu.Unlock()
		unstructured.RemoveNestedField(obj.Object, "metadata", "managedFields") // an update without them keeps them
		switch ref := kube.RefOf(obj); ref.GroupKind() {
		case configKind:
			configs = append(configs, *decode[api.ShturvalServiceConfig](obj.Object))
		case patchKind:
			patches = append(patches, *decode[api.ShturvalServicePatch](obj.Object))
		case sourceKind:
			found.sources[ref.Name] = decode[v1alpha1.Source](obj.Object)
		}
		if ref := kube.RefOf(obj); declared[ref] || ownerOf(obj) == source {
			delete(obj.Object, "status") // an update cannot change it
			found.objects[ref] = obj
		}
	}

	err := each(ctx, sourcesync.Kinds(), func(ctx context.Context, kind sourcesync.Kind) error {
		options := metav1.ListOptions{}
		if !listedWhole(kind) {
			options.LabelSelector = v1alpha1.LabelSource + "=" + source
		}
		pages := pager.New(func(ctx context.Context, o metav1.ListOptions) (runtime.Object, error) {
			return c.Dynamic.Resource(kind.Resource).List(ctx, o)
		})
		pages.PageSize, pages.PageBufferSize = 250, 1
		err := pages.EachListItemWithAlloc(ctx, options, func(item runtime.Object) error {
			add(item.(object))
			return nil
		})
		// A kind without its CRD has no objects. The dry run refuses a commit that declares one.
		if err != nil && !apierrors.IsNotFound(err) {
			return fmt.Errorf("list the %s: %w", kind.Resource.Resource, err)
		}
		return nil
	})
	if err != nil {
		return nil, err
	}
	var unlabelled []kube.Ref
	for ref := range declared {
		if kind, _ := sourcesync.KindOf(ref.GroupKind()); found.objects[ref] == nil && !listedWhole(kind) {
			unlabelled = append(unlabelled, ref)
		}
	}
	err = each(ctx, unlabelled, func(ctx context.Context, ref kube.Ref) error {
		obj, err := c.Read(ctx, ref)
		if obj != nil {
			add(obj)
		}
		return err
	})
	found.releases = overview.New(configs, patches)
	return found, err
}

// listedWhole is true for the kinds of which a cluster has few objects but wheelhouse's own.
func listedWhole(kind sourcesync.Kind) bool { return kind.Custom() && !kind.Namespaced }

// readData names the objects of a release that hold data. One that cannot be read counts as such.
func readData(ctx context.Context, c *kube.Client, ssc *api.ShturvalServiceConfig) (data []string) {
	for _, ref := range kube.ParseInventory(ssc.Status.Inventory) {
		if stateful.IsStorage(ref.GroupKind()) {
			data = append(data, ref.String())
		} else if stateful.MayAskForStorage(ref.GroupKind()) {
			if obj, err := c.ReadByList(ctx, ref); err != nil {
				data = append(data, ref.String()+", which could not be read")
			} else if obj != nil && stateful.AsksForStorage(obj) {
				data = append(data, ref.String())
			}
		}
	}
	return data
}

// each stops at the first error.
func each[T any](ctx context.Context, items []T, do func(context.Context, T) error) error {
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(parallel)
	for _, item := range items {
		group.Go(func() error {
			if err := ctx.Err(); err != nil {
				return err
			}
			return do(ctx, item)
		})
	}
	return group.Wait()
}
