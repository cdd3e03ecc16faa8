package serviceconfig

import (
	"strings"

	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	api "github.com/wheelhouse-operator/wheelhouse/libs/api/v1beta2"
)

// TestRequest is the value of the annotation that asks for a run of the tests, or "".
func TestRequest(ssc *api.ShturvalServiceConfig) string {
	return strings.TrimSpace(ssc.Annotations[api.AnnotationTest])
}

// Testing reports whether a run of the tests is under way.
func Testing(ssc *api.ShturvalServiceConfig) bool {
	return ssc.Status.Tests != nil && ssc.Status.Tests.Outcome == api.TestsRunning
}

// RunsHealthy reports whether the deployed revision has been found healthy, and no later one has written objects.
func RunsHealthy(ssc *api.ShturvalServiceConfig) bool {
	s := &ssc.Status
	return s.HelmRevision > 0 && s.JudgedHelmRevision == s.HelmRevision && s.AttemptedHelmRevision <= s.HelmRevision &&
		meta.IsStatusConditionTrue(s.Conditions, api.ConditionHealthy)
}

// Untested reports whether spec.tests holds the deployed revision back, and gives the reason.
func Untested(ssc *api.ShturvalServiceConfig) (Verdict, bool) {
	s := &ssc.Status
	switch tested := meta.FindStatusCondition(s.Conditions, api.ConditionTested); {
	case ssc.Spec.Tests != api.TestsRun:
		return Verdict{}, false
	case tested == nil || s.Tests == nil || s.Tests.HelmRevision != s.HelmRevision:
		return Verdict{Reason: api.ReasonTesting, Message: "The tests have yet to run"}, true
	default:
		return Verdict{Reason: tested.Reason, Message: tested.Message}, tested.Status != metav1.ConditionTrue
	}
}
