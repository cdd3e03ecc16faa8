package healthprober

import (
	"context"
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/wheelhouse-operator/wheelhouse/internal/health"
	"github.com/wheelhouse-operator/wheelhouse/internal/kube"
	"github.com/wheelhouse-operator/wheelhouse/internal/serviceconfig"
	api "github.com/wheelhouse-operator/wheelhouse/libs/api/v1beta2"
)

// podsRead is how many of a workload's Pods are read to find a cause.
const podsRead = 200

// probe reads the objects of a release whose health can vary. That the others
// exist is drift repair's business.
func (p prober) probe(ctx context.Context, ssc *api.ShturvalServiceConfig) findings {
	rules, err := health.Compile(ssc.Spec.HealthChecks)
	if err != nil {
		return findings{unknown: err}
	}
	var unfinished []string
	if ssc.Status.JudgedHelmRevision == ssc.Status.HelmRevision {
		unfinished = ssc.Status.UnfinishedJobs
	}

	target := serviceconfig.Target(p.Kube, ssc)
	var found findings
	var vague []string // shown after the problems whose cause is known
	for _, ref := range kube.ParseInventory(ssc.Status.Inventory) {
		if !rules.Covers(ref.GroupKind()) {
			continue
		}
		obj, err := target.ReadByList(ctx, ref)
		if err != nil {
			return findings{unknown: err, retry: err}
		}
		var verdict health.Verdict
		switch {
		case obj != nil:
			verdict = rules.Assess(obj)
		case ref.GroupKind() != health.Job:
			verdict.Problem = "is missing"
		case slices.Contains(unfinished, ref.Entry()):
			verdict = health.Verdict{Problem: "has gone without completing", Failed: true}
		}
		if verdict.Healthy() {
			continue
		}
		if ref.GroupKind() == health.Job && (verdict.Failed || !health.Expires(obj)) {
			found.unfinishedJobs = append(found.unfinishedJobs, ref.Entry())
		}
		problem := ref.String() + " " + verdict.Problem
		cause, err := causeOf(ctx, target, obj)
		switch {
		case err != nil:
			return findings{unknown: err, retry: err}
		case cause != "":
			found.problems = append(found.problems, problem+": "+cause)
		case verdict.Failed:
			found.problems = append(found.problems, problem)
		default:
			vague = append(vague, problem)
		}
	}
	found.underWay = len(vague) > 0 && len(found.problems)+len(found.unfinishedJobs) == 0
	found.problems = append(found.problems, vague...)
	return found
}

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

	var selector metav1.LabelSelector
	raw, _, _ := unstructured.NestedMap(obj.Object, "spec", "selector")
	if kind.Group == "" { // a ReplicationController has plain labels
		raw = map[string]any{"matchLabels": raw}
	}
	if err := runtime.DefaultUnstructuredConverter.FromUnstructured(raw, &selector); err != nil {
		return "", fmt.Errorf("read the selector of %s: %w", kube.RefOf(obj), err)
	}
	matching, err := metav1.LabelSelectorAsSelector(&selector)
	if err != nil {
		return "", fmt.Errorf("read the selector of %s: %w", kube.RefOf(obj), err)
	}
	var pods corev1.PodList
	err = target.List(ctx, &pods, client.InNamespace(obj.GetNamespace()), client.MatchingLabelsSelector{Selector: matching}, client.Limit(podsRead),
		// The server's cache will do, since a Pod's next change is an event. A live list reads every Pod of the namespace.
		// With version "0" it would ignore the limit.
		&client.ListOptions{Raw: &metav1.ListOptions{ResourceVersion: "1", ResourceVersionMatch: metav1.ResourceVersionMatchNotOlderThan}})
	if err != nil && !apierrors.IsNotFound(err) {
		return "", fmt.Errorf("list the Pods of %s: %w", kube.RefOf(obj), err)
	}
	return health.Diagnose(pods.Items), nil
}
