package health

import "k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

// podCounts are a workload's numbers, whatever its kind calls them.
type podCounts struct {
	wanted, existing, ready int64
	// available have been ready for spec.minReadySeconds.
	available int64
	// updated run the current template, and toUpdate is how many must.
	updated, toUpdate int64
}

func countPods(obj *unstructured.Unstructured) podCounts {
	status := func(name string) int64 { return number(obj, "status", name) }
	c := podCounts{
		wanted: number(obj, "spec", "replicas"), existing: status("replicas"),
		ready: status("readyReplicas"), available: status("availableReplicas"), updated: status("updatedReplicas"),
	}
	switch obj.GroupVersionKind().GroupKind() {
	case deployment:
		c.toUpdate = c.wanted
	case statefulSet:
		c.toUpdate = c.wanted - number(obj, "spec", "updateStrategy", "rollingUpdate", "partition")
	case daemonSet:
		c = podCounts{
			wanted: status("desiredNumberScheduled"), existing: status("currentNumberScheduled"),
			ready: status("numberReady"), available: status("numberAvailable"), updated: status("updatedNumberScheduled"),
		}
		c.toUpdate = c.wanted
	}
	if paused(obj) || onDelete(obj) {
		c.toUpdate = 0 // old Pods stay until a person acts
	}
	return c
}

func paused(obj *unstructured.Unstructured) bool { return field(obj, "spec", "paused") == true }

func onDelete(obj *unstructured.Unstructured) bool {
	return text(obj, "spec", "updateStrategy", "type") == "OnDelete"
}

// assessWorkload asks for every Pod to be available, whatever maxUnavailable allows during a rollout.
// It does not read the template, which the watcher drops.
func assessWorkload(obj *unstructured.Unstructured) Verdict {
	c := countPods(obj)
	seen := number(obj, "status", "observedGeneration") == obj.GetGeneration()
	// A Deployment that is paused halfway keeps its surge.
	rolledOut := seen && c.updated >= c.toUpdate && (c.existing <= c.wanted || paused(obj))
	refusal := conditionOf(obj, "ReplicaFailure")
	switch {
	case rolledOut && c.available >= c.wanted:
		return Verdict{}
	case seen && refusal.holds():
		return Verdict{Problem: "cannot create its Pods: " + refusal.why()}
	case seen && c.ready >= max(c.wanted, c.existing) && c.available < c.ready && number(obj, "spec", "minReadySeconds") > 0:
		return Verdict{Problem: "has Pods that have not been ready for spec.minReadySeconds"}
	case paused(obj):
		return Verdict{Problem: "is paused, and does not have all its Pods ready"}
	case onDelete(obj):
		return Verdict{Problem: "does not have all its Pods ready, and under OnDelete replaces none by itself"}
	case seen && conditionOf(obj, "Progressing").reason == "ProgressDeadlineExceeded":
		return Verdict{Problem: "has passed its progress deadline"}
	}
	return Verdict{Problem: "does not have all its Pods up to date and ready"}
}

// HoldsUpHooks reports whether post hooks wait for an object to be healthy. As with Helm 3's --wait, they pass
// over a paused Deployment and a StatefulSet under OnDelete, whose Pods may need such a hook to become ready.
func HoldsUpHooks(obj *unstructured.Unstructured) bool {
	kind := obj.GroupVersionKind().GroupKind()
	return (kind != deployment || !paused(obj)) && (kind != statefulSet || !onDelete(obj))
}

// HidesRefusals reports whether a workload lacks a Pod and is starting none, and is of a
// kind whose controller says in an Event alone that the server refuses its Pods.
func HidesRefusals(obj *unstructured.Unstructured) bool {
	switch obj.GroupVersionKind().GroupKind() {
	case Job:
		return !Suspended(obj) && !conditionOf(obj, "Failed").holds() && number(obj, "status", "active") == 0
	case statefulSet, daemonSet:
		c := countPods(obj)
		return c.existing < c.wanted && c.ready >= c.existing
	}
	return false
}
