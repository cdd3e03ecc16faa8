package health

import "k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

// labelQueue is on a Job that Kueue keeps suspended until its turn comes.
const labelQueue = "kueue.x-k8s.io/queue-name"

// assessJob is for a Job of the manifest. One that is shipped suspended is there for a person to start.
func assessJob(job *unstructured.Unstructured) Verdict {
	verdict := AssessRun(job)
	if verdict.Healthy() || verdict.Failed {
		return verdict
	}
	// Its Pods are still being stopped, but the outcome is certain.
	if doomed := conditionOf(job, "FailureTarget"); doomed.holds() {
		return Verdict{Problem: "has failed: " + doomed.why(), Failed: true}
	}
	if Suspended(job) && !Started(job) && job.GetLabels()[labelQueue] == "" {
		return Verdict{}
	}
	return verdict
}

// AssessRun is healthy for a Job or a Pod that has ended well, and failed for one that has
// ended badly. Until a Job says Complete or Failed, its Pods may still run.
func AssessRun(obj *unstructured.Unstructured) Verdict {
	switch failed := conditionOf(obj, "Failed"); {
	case phaseOf(obj) == "Succeeded" || conditionOf(obj, "Complete").holds():
		return Verdict{}
	case phaseOf(obj) == "Failed":
		return Verdict{Problem: join("has failed", text(obj, "status", "reason")), Failed: true}
	case failed.holds():
		return Verdict{Problem: "has failed: " + failed.why(), Failed: true}
	case Suspended(obj):
		return Verdict{Problem: "is suspended, and has not finished"}
	}
	return Verdict{Problem: "has not finished"}
}

// Disrupted reports whether a Pod has failed because the cluster ended it, as when its node ran short of memory or shut down.
func Disrupted(pod *unstructured.Unstructured) bool {
	return phaseOf(pod) == "Failed" && conditionOf(pod, "DisruptionTarget").holds()
}

// Suspended reports whether a Job may start no Pod.
func Suspended(job *unstructured.Unstructured) bool {
	return field(job, "spec", "suspend") == true || field(job, "spec", "parallelism") == int64(0)
}

// Started reports whether a Job shows that it has had a Pod.
func Started(job *unstructured.Unstructured) bool {
	for _, count := range []string{"active", "terminating", "succeeded", "failed"} {
		if number(job, "status", count) > 0 {
			return true
		}
	}
	// A suspension deletes the Pods, and does not count them. With no parallelism, a start time is set all the same.
	return field(job, "status", "startTime") != nil && field(job, "spec", "parallelism") != int64(0)
}

// Expires reports whether a Job is deleted by itself after it has ended.
func Expires(job *unstructured.Unstructured) bool {
	return field(job, "spec", "ttlSecondsAfterFinished") != nil
}
