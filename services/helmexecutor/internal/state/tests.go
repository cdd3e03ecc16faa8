package state

import (
	"fmt"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/wheelhouse-operator/wheelhouse/internal/helm/storage"
	"github.com/wheelhouse-operator/wheelhouse/internal/serviceconfig"
	api "github.com/wheelhouse-operator/wheelhouse/libs/api/v1beta2"
)

// TestVerdict is Passed, Failed or Aborted once a revision has had its test under spec.tests: run, and otherwise "".
func TestVerdict(ssc *api.ShturvalServiceConfig, record *storage.Record) api.TestOutcome {
	run := record.Metadata.Tests
	if ssc.Spec.Tests != api.TestsRun || run.Early || run.Outcome == api.TestsRunning || run.Outcome == api.TestsStopped {
		return ""
	}
	return run.Outcome
}

// NextTestRun returns the run that is to begin on the deployed revision, if one is. It does no I/O.
func NextTestRun(ssc *api.ShturvalServiceConfig, deployed *storage.Record) (_ storage.TestRun, due bool) {
	last, healthy := deployed.Metadata.Tests, serviceconfig.RunsHealthy(ssc)
	if request := serviceconfig.TestRequest(ssc); request != "" && request != last.Request {
		return storage.TestRun{Outcome: api.TestsRunning, Request: request, Early: !healthy}, true
	}
	due = ssc.Spec.Tests == api.TestsRun && healthy && last.Outcome != api.TestsRunning && TestVerdict(ssc, deployed) == ""
	return storage.TestRun{Outcome: api.TestsRunning, Request: last.Request}, due
}

// Tested is the condition of that name, under spec.tests: run.
func Tested(ssc *api.ShturvalServiceConfig, deployed *storage.Record) (_ metav1.ConditionStatus, reason, message string) {
	run := deployed.Metadata.Tests
	switch verdict := TestVerdict(ssc, deployed); {
	case verdict == api.TestsPassed && run.Count == 0:
		return metav1.ConditionTrue, api.ReasonNoTests, deployed.TestMessage()
	case verdict == api.TestsPassed:
		return metav1.ConditionTrue, api.ReasonTestsPassed, deployed.TestMessage()
	case verdict == api.TestsFailed:
		return metav1.ConditionFalse, api.ReasonTestsFailed, deployed.TestMessage()
	case verdict == api.TestsAborted:
		return metav1.ConditionFalse, api.ReasonTestsAborted, deployed.TestMessage()
	case run.Outcome == api.TestsRunning:
		return metav1.ConditionUnknown, api.ReasonTesting, deployed.TestMessage()
	}
	return metav1.ConditionUnknown, api.ReasonTesting, fmt.Sprintf("The tests of revision %d begin once it is healthy", deployed.Revision)
}
