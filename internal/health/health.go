// Package health judges whether an object works. It does no I/O.
//
// Its texts hold no times or counts of attempts, so that they stay the same
// while the cause does.
package health

import (
	"cmp"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	kstatus "sigs.k8s.io/cli-utils/pkg/kstatus/status"

	"github.com/wheelhouse-operator/wheelhouse/internal/kube"
)

// Verdict is the state of one object. The zero value is a healthy one.
type Verdict struct {
	// Problem completes a sentence that begins with the object's name.
	Problem string
	// Failed is true when waiting will not help.
	Failed bool
}

// Healthy reports whether there is no problem.
func (v Verdict) Healthy() bool { return v.Problem == "" }

// Kinds that have rules of their own.
var (
	Job   = schema.GroupKind{Group: "batch", Kind: "Job"}
	Pod   = schema.GroupKind{Kind: "Pod"}
	Claim = schema.GroupKind{Kind: "PersistentVolumeClaim"}
)

// RunsPods reports whether objects of a kind keep Pods, which they find by spec.selector.
func RunsPods(kind schema.GroupKind) bool {
	return kind == Job || kind == schema.GroupKind{Kind: "ReplicationController"} ||
		kind.Group == "apps" && kind.Kind != "ControllerRevision"
}

// Varies reports whether an object of a kind can exist and yet be unhealthy.
func Varies(kind schema.GroupKind) bool {
	return !kube.BuiltIn(kind.Group) || RunsPods(kind) || kind == Pod || kind == kube.CRDKind || kind == Claim
}

// Assess follows kstatus, except that a Job must have finished.
func Assess(obj *unstructured.Unstructured) Verdict {
	kind := obj.GroupVersionKind().GroupKind()
	if kind == Job {
		return assessJob(obj)
	}
	if phase, _, _ := unstructured.NestedString(obj.Object, "status", "phase"); kind == Pod && phase == "Failed" {
		return Verdict{Problem: "has failed", Failed: true}
	}
	result, err := kstatus.Compute(obj)
	switch {
	case err != nil:
		return Verdict{Problem: "has a status that cannot be read; judge its kind with spec.healthChecks"}
	case result.Status == kstatus.CurrentStatus:
		return Verdict{}
	case result.Status == kstatus.TerminatingStatus:
		return Verdict{Problem: "is being deleted"}
	case !RunsPods(kind):
		return Verdict{Problem: "is not ready: " + cmp.Or(result.Message, "its status says so")}
	}
	if why, ok := trueCondition(obj, "ReplicaFailure"); ok {
		return Verdict{Problem: "cannot create its Pods: " + why}
	}
	if result.Status == kstatus.FailedStatus {
		return Verdict{Problem: "has passed its progress deadline"}
	}
	return Verdict{Problem: "does not have all its Pods up to date and ready"}
}

func assessJob(job *unstructured.Unstructured) Verdict {
	if why, ok := trueCondition(job, "Failed"); ok {
		return Verdict{Problem: "has failed: " + why, Failed: true}
	}
	_, complete := trueCondition(job, "Complete")
	suspended, _, _ := unstructured.NestedBool(job.Object, "spec", "suspend")
	if complete || suspended {
		return Verdict{}
	}
	return Verdict{Problem: "has not finished"}
}

// trueCondition returns the reason and message of a condition that holds.
func trueCondition(obj *unstructured.Unstructured, kind string) (why string, holds bool) {
	with, err := kstatus.GetObjectWithConditions(obj.Object)
	if err != nil {
		return "", false
	}
	for _, c := range with.Status.Conditions {
		if c.Type == kind && c.Status == "True" {
			return strings.TrimSuffix(c.Reason+": "+c.Message, ": "), true
		}
	}
	return "", false
}

// Expires reports whether a Job is deleted by itself after it has ended.
func Expires(job *unstructured.Unstructured) bool {
	ttl, _, _ := unstructured.NestedFieldNoCopy(job.Object, "spec", "ttlSecondsAfterFinished")
	return ttl != nil
}
