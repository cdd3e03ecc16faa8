package primaryselector

import (
	"context"
	"fmt"
	"slices"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/wheelhouse-operator/wheelhouse/internal/bus"
	"github.com/wheelhouse-operator/wheelhouse/internal/cloudcontrol/primary"
	"github.com/wheelhouse-operator/wheelhouse/internal/kube"
)

func (s selector) gather(ctx context.Context, key bus.Key) (f facts, err error) {
	if f.workload, err = s.readWorkload(ctx, key); err != nil {
		return f, err
	}
	// A primary may have been relabelled out of its workload and still be in the Service.
	if f.pods, err = s.listPods(ctx, key.Namespace, labels.SelectorFromSet(labels.Set{primary.LabelPrimary: "true"})); err != nil {
		return f, err
	}
	members := labels.Everything()
	if f.workload.wantsPrimary() {
		if members, err = metav1.LabelSelectorAsSelector(f.workload.selector); err != nil {
			return f, fmt.Errorf("read the selector of %s: %w", key, err)
		}
		// The choice is made from this one list, which is one moment of the cluster.
		selected, err := s.listPods(ctx, key.Namespace, members)
		if err != nil {
			return f, err
		}
		f.pods = append(slices.DeleteFunc(f.pods, func(pod corev1.Pod) bool { return members.Matches(labels.Set(pod.Labels)) }), selected...)
	}
	if key.Kind == "StatefulSet" {
		return f, nil
	}
	// After the Pods, so that the ReplicaSet of each is there.
	sets, err := s.Kube.Metadata.Resource(appsv1.SchemeGroupVersion.WithResource("replicasets")).Namespace(key.Namespace).
		List(ctx, metav1.ListOptions{LabelSelector: members.String()})
	if err != nil {
		return f, fmt.Errorf("list the ReplicaSets of %s: %w", key, err)
	}
	f.replicaSets = map[types.UID]metav1.Object{}
	for i := range sets.Items {
		f.replicaSets[sets.Items[i].UID] = &sets.Items[i]
	}
	return f, nil
}

func (s selector) readWorkload(ctx context.Context, key bus.Key) (workload, error) {
	w := workload{kind: key.Kind, name: key.Name}
	switch key.Kind {
	case "Deployment":
		d, err := kube.Lookup[appsv1.Deployment](ctx, s.Kube, key.Namespace, key.Name)
		if d == nil {
			return w, err
		}
		w.Object, w.selector = d, d.Spec.Selector
	case "StatefulSet":
		set, err := kube.Lookup[appsv1.StatefulSet](ctx, s.Kube, key.Namespace, key.Name)
		if set == nil {
			return w, err
		}
		w.Object, w.selector, w.updateRevision = set, set.Spec.Selector, set.Status.UpdateRevision
	}
	return w, nil
}

func (s selector) listPods(ctx context.Context, namespace string, selector labels.Selector) ([]corev1.Pod, error) {
	var pods corev1.PodList
	if err := s.Kube.List(ctx, &pods, client.InNamespace(namespace), client.MatchingLabelsSelector{Selector: selector}); err != nil {
		return nil, fmt.Errorf("list the Pods with %s in %s: %w", selector, namespace, err)
	}
	return pods.Items, nil
}
