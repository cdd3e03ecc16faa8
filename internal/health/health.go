// Package health judges whether an object works. It does no I/O of its own.
//
// Its texts hold no times or counts of attempts, so that they stay the same
// while the cause does.
package health

import (
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"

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

	deployment  = schema.GroupKind{Group: "apps", Kind: "Deployment"}
	statefulSet = schema.GroupKind{Group: "apps", Kind: "StatefulSet"}
	daemonSet   = schema.GroupKind{Group: "apps", Kind: "DaemonSet"}
	volume      = schema.GroupKind{Kind: "PersistentVolume"}
	apiService  = schema.GroupKind{Group: "apiregistration.k8s.io", Kind: "APIService"}
)

// RunsPods reports whether objects of a kind keep Pods, which they find by spec.selector.
func RunsPods(kind schema.GroupKind) bool {
	return kind == Job || kind == schema.GroupKind{Kind: "ReplicationController"} ||
		kind.Group == "apps" && kind.Kind != "ControllerRevision"
}

// Varies reports whether an object of a kind can exist and yet be unhealthy.
func Varies(kind schema.GroupKind) bool {
	switch kind {
	case Pod, Claim, volume, apiService, kube.CRDKind, kube.NamespaceKind:
		return true
	}
	return !kube.BuiltIn(kind.Group) || RunsPods(kind)
}

// Assess judges an object by itself. A claim may turn out healthy once its class is known: see Rules.Assess.
func Assess(obj *unstructured.Unstructured) Verdict {
	switch kind := obj.GroupVersionKind().GroupKind(); {
	case kind == Job:
		return assessJob(obj)
	case kind == Pod && phaseOf(obj) == "Failed":
		return Verdict{Problem: join("has failed", text(obj, "status", "reason")), Failed: true}
	case obj.GetDeletionTimestamp() != nil:
		return Verdict{Problem: "is being deleted"}
	case RunsPods(kind):
		return assessWorkload(obj)
	case kind == Pod:
		if phaseOf(obj) != "Succeeded" && !conditionOf(obj, "Ready").holds() {
			return Verdict{Problem: "is not ready"}
		}
	case kind == Claim:
		return assessClaim(obj)
	case kind == volume:
		if phaseOf(obj) == "Failed" {
			return Verdict{Problem: join("has failed", text(obj, "status", "message")), Failed: true}
		}
	case kind == apiService:
		if available := conditionOf(obj, "Available"); !available.holds() {
			return Verdict{Problem: join("is not available", available.why())}
		}
	case kind == kube.CRDKind || !kube.BuiltIn(kind.Group):
		return assessByConvention(obj)
	}
	return Verdict{}
}

func phaseOf(obj *unstructured.Unstructured) string { return text(obj, "status", "phase") }

// field is the value at a path, or nil.
func field(obj *unstructured.Unstructured, path ...string) any {
	value, _, _ := unstructured.NestedFieldNoCopy(obj.Object, path...)
	return value
}

func text(obj *unstructured.Unstructured, path ...string) string {
	value, _ := field(obj, path...).(string)
	return value
}

func number(obj *unstructured.Unstructured, path ...string) int64 {
	value, _ := field(obj, path...).(int64)
	return value
}

// join puts a colon between two parts, either of which may be empty.
func join(first, second string) string {
	if first == "" || second == "" {
		return first + second
	}
	return first + ": " + second
}
