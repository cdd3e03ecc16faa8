package stories

import (
	"testing"

	"github.com/wheelhouse-operator/wheelhouse/tests/cluster"
)

func TestHealthFollowsThePodsBothWays(t *testing.T) {
	s := together(t, app)
	s.running("@-web", ``)
	for fate, cause := range map[cluster.Fate]string{
		cluster.CannotPull:    `cannot pull the image "example.test/app:v1"`,
		cluster.Crashes:       "crash loop",
		cluster.Unschedulable: "unschedulable: 0/3 nodes are available",
	} {
		s.decree("v1", cluster.Waits)
		s.says("SSC @-web", "Healthy", "ErrorServiceNotHealthy", "Deployment @/@-web")
		s.has("SSC @-web", "status.ready", "false")
		// This changes the Pod, but not its Deployment.
		s.decree("v1", fate)
		s.says("SSC @-web", "Healthy", "ErrorServiceNotHealthy", "Deployment @/@-web", "Pod @-web-", cause)
		s.says("SSC @-web", "Ready", "ErrorServiceNotHealthy", cause)
		s.decree("v1", cluster.Runs)
		s.ready("@-web")
	}
	s.historyIs("@-web", "1:deployed")
}

func TestAFailedJobStaysAFailureAfterItIsCleanedUp(t *testing.T) {
	s := together(t, app.With("1.0.0", files{"templates/job.yaml": job("migrate", "{{ .Values.job }}", "")}))
	s.ssc("@-web", `{customvalues: {job: fails}, postRender: {patches: [{target: {kind: Job}, patch: '[{op: add, path: /spec/ttlSecondsAfterFinished, value: 3600}]'}]}}`)
	s.says("SSC @-web", "Healthy", "ErrorServiceNotHealthy", "Job @/@-web-migrate has failed: BackoffLimitExceeded")
	s.delete("Job @-web-migrate")
	s.says("SSC @-web", "Healthy", "ErrorServiceNotHealthy", "Job @/@-web-migrate has gone without completing")
	s.running("@-web", `customvalues: {job: works}`)
}

func TestHealthChecksJudgeACustomKind(t *testing.T) {
	s := together(t, app.With("1.0.0", files{"crds/widget.yaml": widgetCRD(""), "templates/widget.yaml": widget("v1", "w", "size: 1")}))
	checks := func(current string) string {
		return `healthChecks: [{apiVersion: "@.example.test/v1", kind: Widget, failed: "status.phase == 'Broken'", current: "` + current + `"}]`
	}
	s.ssc("@-web", checks("status.phase =="))
	s.says("SSC @-web", "Healthy", "ErrorCheckServiceHealth", "spec.healthChecks[0].current")
	s.ssc("@-web", checks("status.phase == 'Up' && spec.size == 1"))
	s.says("SSC @-web", "Healthy", "ErrorServiceNotHealthy", "Widget @/w is not current yet")
	s.patch("Widget w", `status: {phase: Broken}`, "status")
	s.says("SSC @-web", "Healthy", "ErrorServiceNotHealthy", "Widget @/w has failed")
	s.patch("Widget w", `status: {phase: Up}`, "status")
	s.ready("@-web")
	s.historyIs("@-web", "1:deployed")
}
