package present

import (
	"cmp"
	"slices"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"

	"github.com/wheelhouse-operator/wheelhouse/internal/health"
	"github.com/wheelhouse-operator/wheelhouse/internal/kube"
	"github.com/wheelhouse-operator/wheelhouse/internal/serviceconfig/overview"
	"github.com/wheelhouse-operator/wheelhouse/internal/serviceconfig/revisions"
	webv1 "github.com/wheelhouse-operator/wheelhouse/proto/wheelhouse/web/v1"
)

// podsSent is how many Pods of a workload are sent.
const podsSent = 20

// Object gives an object's health, and those of its Pods. An object that is a Pod comes as its own only one.
func Object(j overview.Judged, hook bool, pods []corev1.Pod) *webv1.KubeObject {
	o := &webv1.KubeObject{Kind: j.Kind, Namespace: j.Namespace, Name: j.Name, State: kube.Printable(j.State), Hook: hook, Standing: webv1.Standing_STANDING_READY}
	if hook && j.Live != nil {
		j.Verdict = health.AssessRun(j.Live)
		o.State = cmp.Or(j.Verdict.Problem, "has succeeded")
	}
	switch {
	case j.Err != nil:
		o.Standing = webv1.Standing_STANDING_UNSPECIFIED
	case j.Live == nil || j.Verdict.Failed || !j.Verdict.Healthy() && health.Diagnose(pods) != "":
		o.Standing = webv1.Standing_STANDING_FAILING
	case !j.Verdict.Healthy():
		o.Standing = webv1.Standing_STANDING_WORKING
	}
	for i := range pods {
		o.Pods = append(o.Pods, pod(&pods[i]))
	}
	if j.GroupKind() == health.Pod && len(o.Pods) == 1 {
		o.Pods[0].Hook = hook
		return o.Pods[0]
	}
	SortObjects(o.Pods)
	o.Pods, o.MorePods = o.Pods[:min(len(o.Pods), podsSent)], int32(max(len(o.Pods)-podsSent, 0))
	return o
}

// SortObjects puts hooks first, and then what is not healthy.
func SortObjects(objects []*webv1.KubeObject) {
	rank := func(o *webv1.KubeObject) int {
		switch {
		case o.Hook && o.Standing != webv1.Standing_STANDING_READY:
			return -1
		case o.Standing == webv1.Standing_STANDING_READY && o.Pods == nil:
			return int(o.Standing) + 1
		}
		return int(o.Standing)
	}
	slices.SortStableFunc(objects, func(a, b *webv1.KubeObject) int { return cmp.Compare(rank(a), rank(b)) })
}

func pod(p *corev1.Pod) *webv1.KubeObject {
	o := &webv1.KubeObject{Kind: health.Pod.Kind, Namespace: p.Namespace, Name: p.Name, Standing: webv1.Standing_STANDING_WORKING, State: "is not ready"}
	ready := slices.ContainsFunc(p.Status.Conditions, func(c corev1.PodCondition) bool {
		return c.Type == corev1.PodReady && c.Status == corev1.ConditionTrue
	})
	switch stuck := health.Diagnose([]corev1.Pod{*p}); {
	case stuck != "":
		o.Standing, o.State = webv1.Standing_STANDING_FAILING, strings.TrimPrefix(stuck, "Pod "+p.Name+" ")
	case p.Status.Phase == corev1.PodFailed:
		o.Standing, o.State = webv1.Standing_STANDING_FAILING, strings.TrimSuffix("has failed: "+p.Status.Reason, ": ")
	case p.DeletionTimestamp != nil:
		o.State = "is being deleted"
	case p.Status.Phase == corev1.PodSucceeded:
		o.Standing, o.State = webv1.Standing_STANDING_READY, "has succeeded"
	case ready:
		o.Standing, o.State = webv1.Standing_STANDING_READY, "is ready"
	}
	statuses := map[string]corev1.ContainerStatus{}
	for _, status := range slices.Concat(p.Status.InitContainerStatuses, p.Status.ContainerStatuses) {
		statuses[status.Name] = status
	}
	var fine []*webv1.Container
	for _, c := range slices.Concat(p.Spec.InitContainers, p.Spec.Containers) {
		container := &webv1.Container{Name: c.Name, Restarts: statuses[c.Name].RestartCount}
		if statuses[c.Name].Ready {
			fine = append(fine, container)
		} else {
			o.Containers = append(o.Containers, container)
		}
	}
	o.Containers = append(o.Containers, fine...)
	return o
}

// Events are the newest of those about one object.
func Events(events []corev1.Event, limit int) (all []*webv1.Event) {
	when := func(e corev1.Event) time.Time {
		if e.Series != nil {
			return e.Series.LastObservedTime.Time
		}
		return cmp.Or(e.LastTimestamp.Time, e.EventTime.Time, e.CreationTimestamp.Time)
	}
	slices.SortStableFunc(events, func(a, b corev1.Event) int { return cmp.Or(when(b).Compare(when(a)), strings.Compare(b.Name, a.Name)) })
	for _, e := range events[:min(len(events), limit)] {
		all = append(all, &webv1.Event{Warning: e.Type == corev1.EventTypeWarning, Reason: e.Reason, Message: kube.Printable(e.Message), Count: e.Count, Time: Time(when(e))})
	}
	return all
}

// Changes is a release's history, the newest first.
func Changes(release *revisions.Release, changes []revisions.Change) (all []*webv1.Change) {
	for _, c := range slices.Backward(changes) {
		change := &webv1.Change{
			Time: Time(c.Time.Time), Revision: int32(c.Revision), Action: c.Action, Version: c.Version, Outcome: c.Outcome, Message: c.Message,
			Paths: c.Paths, MorePaths: int32(c.MorePaths), Causes: c.DescribeCauses(),
		}
		for _, record := range release.History {
			if c.Kept && record.Revision <= c.Revision-max(c.Attempts, 1) {
				change.DiffFrom = int32(record.Revision)
			}
		}
		_, err := release.Target(c.Revision)
		change.CanReturn = err == nil && c.Revision != release.History.Last().Revision && !HeldAt(release.SSC, c.Revision)
		all = append(all, change)
	}
	return all
}
