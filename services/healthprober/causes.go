package healthprober

import (
	"context"
	"fmt"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/wheelhouse-operator/wheelhouse/internal/health"
	"github.com/wheelhouse-operator/wheelhouse/internal/kube"
)

// How many of a workload's Pods and Events are read to find a cause.
const podsRead, eventsRead = 200, 200

// causeOf looks at the Pods behind an object that is not healthy.
func causeOf(ctx context.Context, target kube.Target, obj *unstructured.Unstructured) (string, error) {
	if obj == nil {
		return "", nil
	}
	kind := obj.GroupVersionKind().GroupKind()
	if kind == health.Pod {
		var pod corev1.Pod
		err := runtime.DefaultUnstructuredConverter.FromUnstructured(obj.Object, &pod)
		return health.Diagnose([]corev1.Pod{pod}), err
	}
	if !health.RunsPods(kind) {
		return "", nil
	}

	matching, err := health.PodSelector(obj)
	if err != nil {
		return "", err
	}
	var pods corev1.PodList
	err = target.List(ctx, &pods, client.InNamespace(obj.GetNamespace()), client.MatchingLabelsSelector{Selector: matching}, client.Limit(podsRead),
		// The server's cache will do, since a Pod's next change is an event. A live list reads every Pod of the namespace.
		// With version "0" it would ignore the limit.
		&client.ListOptions{Raw: &metav1.ListOptions{ResourceVersion: "1", ResourceVersionMatch: metav1.ResourceVersionMatchNotOlderThan}})
	if err != nil && !apierrors.IsNotFound(err) {
		return "", fmt.Errorf("list the Pods of %s: %w", kube.RefOf(obj), err)
	}
	cause := health.DiagnoseOf(obj, slices.DeleteFunc(pods.Items, func(pod corev1.Pod) bool { return !health.Controls(obj, &pod) }))
	if cause == "" && health.HidesRefusals(obj) {
		cause = refusalOf(ctx, target, obj)
	}
	return cause, nil
}

// refusalOf says why the server refuses a workload's Pods, or returns "". Events only add to a verdict, so it does without those that it cannot read.
func refusalOf(ctx context.Context, target kube.Target, obj *unstructured.Unstructured) string {
	var events corev1.EventList
	about := client.MatchingFields{"involvedObject.uid": string(obj.GetUID())}
	if target.List(ctx, &events, client.InNamespace(obj.GetNamespace()), about, client.Limit(eventsRead)) != nil {
		return ""
	}
	var refusal corev1.Event
	var created time.Time
	for _, e := range events.Items {
		switch {
		case e.Reason == "FailedCreate" && e.LastTimestamp.After(refusal.LastTimestamp.Time):
			refusal = e
		case e.Reason == "SuccessfulCreate" && e.LastTimestamp.After(created):
			created = e.LastTimestamp.Time
		}
	}
	if created.After(refusal.LastTimestamp.Time) {
		return ""
	}
	return refusal.Message
}
