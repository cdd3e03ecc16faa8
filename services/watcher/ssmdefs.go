package watcher

import (
	"context"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"

	"github.com/wheelhouse-operator/wheelhouse/internal/bus"
	"github.com/wheelhouse-operator/wheelhouse/internal/cloudcontrol/definition"
	"github.com/wheelhouse-operator/wheelhouse/internal/cloudcontrol/ssmdef"
	"github.com/wheelhouse-operator/wheelhouse/internal/kube"
	api "github.com/wheelhouse-operator/wheelhouse/libs/api/v1beta2"
)

// watchSSMDefs is the subject of server-side objects. A kind is watched from
// the first definition that holds it.
func watchSSMDefs(w *watcher) {
	settings := w.Settings.CloudControl
	d := watchDefinitions(w, settings.SSMDefs(), bus.QueueServerSide, func(configMap *corev1.ConfigMap, into *defined) error {
		objects, err := ssmdef.From(configMap, settings.ServerSideKinds)
		for _, obj := range objects {
			into.writes = append(into.writes, kube.RefOf(obj.Unstructured).ID())
		}
		return err
	})
	watched := map[schema.GroupKind]bool{}
	d.moved = func(ref kube.Ref) {
		if watched[ref.GroupKind()] {
			return
		}
		watched[ref.GroupKind()] = true
		w.watch(w.metadataOf(ref.GroupKind().String(), definition.LabelOwner, func(ctx context.Context) (schema.GroupVersionResource, error) {
			served, err := w.Kube.APIs.Since(ctx, time.Now().Add(-5*time.Second))
			if err != nil {
				return schema.GroupVersionResource{}, err
			}
			resource, ok := served.AnyVersion(ref.GroupVersionKind)
			if !ok {
				err = &kube.NotServedError{Kind: ref.GroupVersionKind}
			}
			return resource.GroupVersionResource, err
		}), d.objects(ref, "config-renderer"))
	}
	w.watchShared(kube.Namespaces, summaryCache[string]{}.handler(func(ns metav1.Object) *string {
		if value, ok := ns.GetLabels()[api.LabelSystemNamespace]; ok {
			return &value
		}
		return nil
	}, func(namespace types.NamespacedName, _, _ *string) {
		for name := range d.known {
			if name.Namespace == namespace.Name {
				d.wake(name, related)
			}
		}
	}, nil))
	d.beat(settings.ServerSide.Heartbeat.Duration, d.check)
}
