package stories

import (
	"errors"
	"strings"
	"testing"

	"github.com/wheelhouse-operator/wheelhouse/tests/chartserver"
	"github.com/wheelhouse-operator/wheelhouse/tests/cluster"
)

// withOperator has, while the value operator is set, an operator and a Widget that only it can let go.
func withOperator(more files) chartserver.Chart {
	return app.With("1.0.0", files{
		"crds/widget.yaml": widgetCRD(""),
		"templates/operator.yaml": "{{ if .Values.operator }}" + workload("Deployment", "manager", "") + "---\n" + configMap("manager", "") + `{{ end }}
---
{{ if and .Values.operator (not .Values.noWidget) }}
apiVersion: "@.example.test/v1"
kind: Widget
metadata: {name: w, finalizers: [example.test/cleanup]}
spec: {size: 1}
{{ end }}`,
	}).With("1.0.0", more)
}

// operatorRuns installs withOperator, and returns a check that the operator is still there.
func (s *story) operatorRuns() (check func()) {
	s.Helper()
	s.running("@-web", `customvalues: {operator: true}`)
	return s.keeps("Deployment manager", "ConfigMap manager")
}

func (s *story) awaitsTheWidget() {
	s.Helper()
	s.says("SSC @-web", "Prune", "WaitingFinalizers", "Widget @/w (example.test/cleanup)", "Deployment @/manager")
}

func (s *story) operatorGoesAfterTheWidget() {
	s.Helper()
	s.patch("Widget w", `metadata: {finalizers: null}`)
	s.goes("Deployment manager")
	s.goes("ConfigMap manager")
	s.eventually(func() error {
		if conditions := s.field("SSC @-web", "status.conditions"); strings.Contains(conditions, `"Prune"`) {
			return errors.New("the condition Prune is still there: " + conditions)
		}
		return nil
	})
}

func TestCaseDroppedWithItsOperator(t *testing.T) {
	t.Parallel()
	t.Run("by an upgrade", func(t *testing.T) {
		s := together(t, withOperator(nil))
		s.exposeAPI()
		stays := s.operatorRuns()
		s.cli(2, "plan -f -"+viaAPI, sscFile("@-web", "chart: app\nversion: 1.0.0")).shows("Deployment @/manager", "Widget @/w goes first")
		s.running("@-web", ``)
		stays()
		s.awaitsTheWidget()
		s.cli(0, "why @-web").shows("Widget @/w", "remove the finalizers")
		s.cli(0, "status").shows("WaitingFinalizers")
		s.cli(0, "plan -f -"+viaAPI, sscFile("@-web", "chart: app\nversion: 1.0.0")).shows("once Widget @/w")

		// The wait holds up no edit, and outlives it.
		s.running("@-web", `customvalues: {greeting: later}`)
		s.awaitsTheWidget()
		stays()
		s.operatorGoesAfterTheWidget()
		s.reported("@-web", "Pruned", "Deployment @/manager")
		s.historyIs("@-web", "2:superseded 3:deployed")
	})
	t.Run("by a rollback", func(t *testing.T) {
		s := together(t, withOperator(files{"templates/webhook.yaml": `{{ if .Values.operator }}
{apiVersion: admissionregistration.k8s.io/v1, kind: ValidatingWebhookConfiguration, metadata: {name: "@"}}{{ end }}`}))
		s.running("@-web", ``)
		stays := s.operatorRuns()
		s.appears("ValidatingWebhookConfiguration @")
		s.askForRollback("@-web", 1)
		s.says("SSC @-web", "Install", "ReleaseRollback")
		s.lacks("ValidatingWebhookConfiguration @")
		stays()
		s.awaitsTheWidget()
		s.operatorGoesAfterTheWidget()
	})
	t.Run("before a hook", func(t *testing.T) {
		s := together(t, withOperator(files{"templates/hook.yaml": hook("post-upgrade")}))
		stays := s.operatorRuns()
		s.ssc("@-web", ``)
		s.says("SSC @-web", "Install", "Upgrading", "waiting for the deletion of Widget @/w")
		s.ssc("@-web", `customvalues: {greeting: later}`)
		s.gets("ConfigMap @-web", "data.greeting", "later")
		stays()
		s.ran("post-upgrade", 0)
		s.operatorGoesAfterTheWidget()
		s.ready("@-web")
		s.ran("post-upgrade", 1)
	})
	t.Run("in two steps", func(t *testing.T) {
		s := together(t, withOperator(nil))
		stays := s.operatorRuns()
		s.running("@-web", `customvalues: {operator: true, noWidget: true}`)
		s.running("@-web", ``)
		stays()
		s.awaitsTheWidget()
		s.operatorGoesAfterTheWidget()
	})
	t.Run("and wanted again", func(t *testing.T) {
		s := together(t, withOperator(nil))
		stays := s.operatorRuns()
		s.running("@-web", ``)
		s.ssc("@-web", `customvalues: {operator: true}`)
		s.unhealthy("@-web", "Widget @/w is being deleted")
		s.patch("Widget w", `metadata: {finalizers: null}`)
		s.ready("@-web")
		s.settled("@-web")
		stays()
	})
	t.Run("and then uninstalled", func(t *testing.T) {
		s := together(t, withOperator(nil))
		stays := s.operatorRuns()
		s.running("@-web", ``)
		s.ssc("@-web", `mode: absent`)
		s.says("SSC @-web", "Uninstall", "ServiceUninstalling", "Widget @/w")
		stays()
		s.operatorGoesAfterTheWidget()
	})
}

func TestPruningGoesOnAfterACrash(t *testing.T) {
	s := alone(t, cluster.Layout{Flags: impatient}, withOperator(files{"templates/hook.yaml": hook("post-upgrade")}))
	stays := s.operatorRuns()
	s.ssc("@-web", ``)
	s.says("SSC @-web", "Install", "Upgrading", "waiting for the deletion of Widget @/w")
	s.crash()
	// The hook waits for a finalizer no longer than the timeout.
	s.ssc("@-web", `timeout: 5s`)
	s.revive()
	s.ready("@-web")
	s.awaitsTheWidget()
	s.crash()
	stays()
	s.patch("SSC @-web", `status: {conditions: null}`, "status")
	s.revive()
	s.awaitsTheWidget()
	s.operatorGoesAfterTheWidget()
}
