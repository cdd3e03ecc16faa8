package stories

import (
	"errors"
	"testing"
	"time"

	api "github.com/wheelhouse-operator/wheelhouse/libs/api/v1beta2"
	"github.com/wheelhouse-operator/wheelhouse/tests/chartserver"
	"github.com/wheelhouse-operator/wheelhouse/tests/cluster"
)

// loseAllButTheRecords leaves of a release what a restore brings back: its records, and no status. With it go some of its objects.
func (s *story) loseAllButTheRecords(name string, objects ...string) {
	s.Helper()
	s.letGo(name)
	for _, object := range objects {
		s.delete(object)
		s.goes(object)
	}
}

func TestCaseRestoreDowngrades(t *testing.T) {
	t.Parallel()
	for name, lose := range map[string]func(*story){
		"a new service config": func(s *story) { s.loseAllButTheRecords("@-web", "Deployment @-web") },
		"a lost status": func(s *story) {
			s.eventually(func() error {
				return s.holds(s.field("Secret sh.helm.release.v1.@-web.v2", "metadata.annotations.wheelhouse~dev/record"), `"healthy":true`)
			})
			s.delete("Deployment @-web")
			s.says("SSC @-web", "Healthy", "ErrorServiceNotHealthy")
			s.patch("SSC @-web", `[{op: remove, path: /status/healthyHelmRevision}]`, "status")
		},
	} {
		t.Run(name, func(t *testing.T) {
			s := together(t, app)
			s.running("@-web", `onFailure: rollback`)
			s.running("@-web", `{onFailure: rollback, customvalues: {tag: v2}}`)
			s.decree("v2", cluster.Waits)
			lose(s)
			s.ssc("@-web", `{onFailure: rollback, timeout: 1s, customvalues: {tag: v2}}`)
			s.says("SSC @-web", "Healthy", "ErrorServiceNotHealthy")
			// Any time to become healthy is up once the record is that old.
			written := time.Now()
			s.eventually(func() error {
				if s.settled("@-web"); time.Since(written) < 3*time.Second {
					return errors.New("the timeout has not passed")
				}
				return nil
			})
			s.decree("v2", cluster.Runs)
			s.ready("@-web")
			s.historyIs("@-web", "1:superseded 2:deployed")
		})
	}
}

func TestCaseRestoreLosesPatches(t *testing.T) {
	s := together(t, app)
	s.exposeAPI()
	s.ssp("@-sale", "@-web", `customvalues: {greeting: sale}`)
	s.running("@-web", ``)
	s.letGo("@-web")
	s.goes("SSP @-sale")
	s.quietly("@-web", func() {
		s.ssc("@-web", ``)
		s.waitsForApproval("@-web", "input that is missing: the patch @-sale")
		s.cli(2, "plan -f -"+viaAPI, `{apiVersion: ops.shturval.tech/v1beta2, kind: ShturvalServicePatch, metadata: {name: "@-sale"},
			spec: {shturvalServiceConfigName: "@-web", customvalues: {greeting: other}}}`).hides("missing", "wheelhouse approve")
		s.ssp("@-sale", "@-web", `customvalues: {greeting: sale}`)
		s.ready("@-web")
	})

	s.letGo("@-web")
	s.goes("SSP @-sale")
	s.ssc("@-web", ``)
	s.approve("@-web", s.waitsForApproval("@-web"))
	s.gets("ConfigMap @-web", "data.greeting", "hello")
}

func TestCaseRestoreStuckOnLookup(t *testing.T) {
	s := together(t, app.With("1.0.0", files{
		"templates/guard.yaml": "# {{ .Capabilities.APIVersions.Has `@.example.test/v1` }}\n" +
			"{{ if and .Release.IsUpgrade (not (lookup `v1` `Secret` `@` .Release.Name)) }}{{ fail `PASSWORDS ERROR` }}{{ end }}",
		"templates/account.yaml": `{apiVersion: v1, kind: ServiceAccount, metadata: {name: "{{ .Release.Name }}", annotations: {helm.sh/hook: pre-install}}}`,
	}))
	s.running("@-db", ``)
	s.running("@-web", `dependency: ["@-db"]`)
	for _, name := range []string{"@-web", "@-db"} {
		s.loseAllButTheRecords(name, "Deployment "+name, "Secret "+name, "ServiceAccount "+name)
	}
	s.apply(widgetCRD(""))
	s.gets(widgetCRDName, "status.conditions.1.status", "True")

	s.decree("v1", cluster.Waits)
	s.ssc("@-db", ``)
	s.ssc("@-web", `dependency: ["@-db"]`)
	s.appears("Deployment @-db")
	s.says("SSC @-web", "Install", "WaitingInstallDependency", "@-db")
	s.lacks("Secret @-web")
	s.decree("v1", cluster.Runs)
	s.ready("@-web")
	s.get("ServiceAccount @-web")
	s.historyIs("@-web", "1:deployed")
	s.historyIs("@-db", "1:deployed")
}

func TestCaseCRDOfAChartDeleted(t *testing.T) {
	t.Parallel()
	own := files{"crds/widget.yaml": widgetCRD(""), "templates/widget.yaml": widget("v1", "w", "")}
	ofSubchart := app.With("1.0.0", files{
		"charts/sub/Chart.yaml": "{apiVersion: v2, name: sub, version: 1.0.0}", "charts/sub/crds/widget.yaml": widgetCRD(""), "templates/widget.yaml": widget("v1", "w", ""),
	})
	ofSubchart.Metadata = "dependencies: [{name: sub, version: 1.0.0}]\n"
	for name, tt := range map[string]struct {
		chart  chartserver.Chart
		byHelm bool
	}{
		"its own":                        {app.With("1.0.0", own), false},
		"a subchart's":                   {ofSubchart, false},
		"a subchart's, in Helm's record": {ofSubchart, true},
	} {
		t.Run(name, func(t *testing.T) {
			s := together(t, tt.chart)
			s.exposeAPI()
			if tt.byHelm {
				s.helm("install @-web --create-namespace " + s.packed(tt.chart))
			}
			s.running("@-web", ``)
			s.returns(widgetCRDName)
			s.appears("Widget w")

			s.running("@-web", `crds: skip`)
			s.delete(widgetCRDName)
			s.goes(widgetCRDName)
			s.settled("@-web")
			s.lacks(widgetCRDName)
			s.cli(2, "plan -f -"+viaAPI, sscFile("@-web", "chart: app\nversion: 1.0.0")).shows("create CustomResourceDefinition")

			// After a restore it needs no repository, unless Helm made the record.
			s.letGo("@-web")
			if !tt.byHelm {
				s.delete("Repo @")
			}
			s.ssc("@-web", ``)
			s.appears("Widget w")
			s.historyIs("@-web", "1:deployed")
		})
	}
}

func TestAHoldComesBackFromABackup(t *testing.T) {
	s := together(t, app)
	const bad = `{onFailure: rollback, timeout: 1s, customvalues: {tag: crashes}}`
	s.running("@-web", `onFailure: rollback`)
	s.ssc("@-web", bad)
	s.says("SSC @-web", "Install", api.ReasonReleaseRollback)
	s.loseAllButTheRecords("@-web", "Deployment @-web")
	s.ssc("@-web", bad)
	s.says("SSC @-web", "Install", api.ReasonReleaseRollback)
	s.says("SSC @-web", "Healthy", "Healthy")
	s.has("Deployment @-web", imagePath, "example.test/app:v1")
	s.returns("Service @-web")
	s.historyIs("@-web", "1:superseded 3:deployed")
}

func TestARestoreThatLacksAnOptionalSourceWaits(t *testing.T) {
	s := together(t, app)
	s.namespace("@")
	s.apply(`{apiVersion: v1, kind: ConfigMap, metadata: {name: extra, namespace: "@"}, data: {values.yaml: "greeting: extra"}}`)
	const spec = `valuesFrom: [{kind: ConfigMap, name: extra, optional: true}]`
	s.running("@-web", spec)
	s.loseAllButTheRecords("@-web", "ConfigMap extra")
	s.ssc("@-web", spec)
	s.waitsForApproval("@-web", "input that is missing: ConfigMap @/extra")
}
