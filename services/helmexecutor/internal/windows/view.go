// Package windows tells the executor which change windows bear on a release, and writes their status.
//
// Whether a window is open is always decided from a live list. A release that no
// window selects is spared that request, if two things agree that none does: a
// watch that is known to be running, and the release's own status. A window is
// not Ready until the status of each of its releases names it, so from then on
// not even a watch that has silently fallen behind lets a change through.
package windows

import (
	"context"
	"errors"
	"slices"
	"sync/atomic"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/watch"
	"k8s.io/client-go/dynamic"

	"github.com/wheelhouse-operator/wheelhouse/internal/changewindow"
	"github.com/wheelhouse-operator/wheelhouse/internal/kube"
	api "github.com/wheelhouse-operator/wheelhouse/libs/api/v1beta2"
)

// relistEvery bounds how long a watch that has gone silent is believed.
const relistEvery = 10 * time.Minute

// View follows the cluster's windows.
type View struct {
	kube *kube.Client
	// known is nil unless a watch is keeping it current.
	known atomic.Pointer[[]changewindow.Window]
}

// NewView makes a View that reads live until Run has caught up.
func NewView(c *kube.Client) *View { return &View{kube: c} }

// For returns the cluster's windows as they are now, or none if none selects the service config.
func (v *View) For(ctx context.Context, ssc *api.ShturvalServiceConfig) ([]changewindow.Window, error) {
	selects := func(w changewindow.Window) bool { return w.Selects(ssc) }
	if known := v.known.Load(); known != nil && len(ssc.Status.ChangeWindows) == 0 && !slices.ContainsFunc(*known, selects) {
		return nil, nil
	}
	return changewindow.List(ctx, v.kube)
}

// Run keeps the view current until ctx ends. It needs no bus.
func (v *View) Run(ctx context.Context) {
	for ctx.Err() == nil {
		err := v.follow(ctx, v.kube.Dynamic.Resource(changewindow.Resource), "", func(found []unstructured.Unstructured) bool {
			windows := make([]changewindow.Window, len(found))
			for i, item := range found {
				windows[i] = changewindow.Decode(item.Object)
			}
			v.known.Store(&windows)
			return true
		})
		if apierrors.IsNotFound(err) {
			// There can be no window before there is a CRD.
			_ = v.follow(ctx, v.kube.Dynamic.Resource(kube.CRDs), "metadata.name="+changewindow.Resource.GroupResource().String(), func(found []unstructured.Unstructured) bool {
				if len(found) == 0 {
					v.known.Store(new([]changewindow.Window))
				}
				return len(found) == 0
			})
		}
		select {
		case <-ctx.Done():
		case <-time.After(time.Second):
		}
	}
}

// follow shows the objects to goOn after each change, until that returns false or the watch ends. Nothing is known afterwards.
func (v *View) follow(ctx context.Context, objects dynamic.ResourceInterface, fields string, goOn func([]unstructured.Unstructured) bool) error {
	defer v.known.Store(nil)
	ctx, cancel := context.WithTimeout(ctx, relistEvery)
	defer cancel()
	list, err := objects.List(ctx, metav1.ListOptions{FieldSelector: fields})
	if err != nil {
		return err
	}
	changes, err := objects.Watch(ctx, metav1.ListOptions{FieldSelector: fields, ResourceVersion: list.GetResourceVersion()})
	if err != nil {
		return err
	}
	defer changes.Stop()
	for found := list.Items; goOn(found); {
		change := <-changes.ResultChan()
		obj, ok := change.Object.(*unstructured.Unstructured)
		if !ok || change.Type == watch.Error {
			return errors.New("the watch ended")
		}
		found = slices.DeleteFunc(found, func(old unstructured.Unstructured) bool { return old.GetName() == obj.GetName() })
		if change.Type != watch.Deleted {
			found = append(found, *obj)
		}
	}
	return nil
}
