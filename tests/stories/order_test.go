package stories

import (
	"net/http"
	"testing"

	"github.com/wheelhouse-operator/wheelhouse/tests/cluster"
)

func TestDependenciesInstallInOrder(t *testing.T) {
	s := together(t, app)
	s.ssc("@-shop", `dependency: ["@-db"]`)
	s.says("SSC @-shop", "Install", "WaitingInstallDependency", `"@-db", which does not exist`)

	s.decree("slow", cluster.Waits)
	s.ssc("@-db", `customvalues: {tag: slow}`)
	s.says("SSC @-db", "Healthy", "ErrorServiceNotHealthy", "Deployment @/@-db")
	s.says("SSC @-shop", "Install", "WaitingInstallDependency", "@-db, which is not ready")
	s.settled("@-shop")
	s.lacks("Deployment @-shop")

	s.decree("slow", cluster.Runs)
	s.ready("@-shop")
}

func TestManualSatisfiesADependentAndAbsentDoesNot(t *testing.T) {
	s := together(t, app)
	s.ssc("@-db", `mode: absent`)
	s.ssc("@-shop", `dependency: ["@-db"]`)
	s.says("SSC @-shop", "Install", "WaitingInstallDependency", "@-db, which is absent")
	s.ssc("@-db", `mode: manual`)
	s.ready("@-shop")
}

func TestACycleIsSpelledOut(t *testing.T) {
	s := together(t, app)
	s.ssc("@-a", `dependency: ["@-b"]`)
	s.ssc("@-b", `dependencyclass: ["@-base"]`)
	s.ssc("@-c", `{serviceclass: "@-base", dependency: ["@-a"]}`)
	s.says("SSC @-a", "Install", "WaitingInstallDependency", "cycle: @-a -> @-b -> @-c -> @-a")
	s.says("SSC @-b", "Install", "WaitingInstallDependency", "cycle: @-b -> @-c -> @-a -> @-b")

	s.ssc("@-c", `serviceclass: "@-base"`)
	s.ready("@-a")
}

func TestOneReadyMemberOfAClassIsEnough(t *testing.T) {
	s := together(t, app)
	s.ssc("@-shop", `dependencyclass: ["@-sql"]`)
	s.says("SSC @-shop", "Install", "WaitingInstallDependency", `the class "@-sql", which no other`)
	s.ssc("@-broken", `{serviceclass: "@-sql", customvalues: {tag: crashes}}`)
	s.says("SSC @-shop", "Install", "WaitingInstallDependency", "none is ready (@-broken)")
	s.running("@-good", `serviceclass: "@-sql"`)
	s.has("SSC @-good", "metadata.labels.shturval~tech/class", "@-sql")
	s.ready("@-shop")

	s.delete("SSC @-broken")
	s.goes("SSC @-broken")
	s.delete("SSC @-good")
	s.says("SSC @-good", "Uninstall", "WaitingUninstallDependency", "@-shop")
	s.running("@-next", `serviceclass: "@-sql"`)
	s.goes("SSC @-good")

	s.running("@-next", ``)
	s.has("SSC @-next", "metadata.labels.shturval~tech/class", "")
}

func TestCaseUpgradeOrder(t *testing.T) {
	t.Parallel()
	for name, bump := range map[string]func(*story){
		"by its spec": func(s *story) { s.patch("SSC @-a", `spec: {customvalues: {tag: slow}}`) },
		"by a patch":  func(s *story) { s.ssp("@-bump", "@-a", `customvalues: {tag: slow}`) },
		"by a Secret": func(s *story) { s.patch("Secret values", `stringData: {values.yaml: "tag: slow"}`) },
	} {
		t.Run(name, func(t *testing.T) {
			s := together(t, app)
			s.namespace("@")
			s.apply(`{apiVersion: v1, kind: Secret, metadata: {name: values, namespace: "@"}, stringData: {values.yaml: ""}}`)
			s.ssc("@-a", `valuesFrom: [{kind: Secret, name: values}]`)
			s.running("@-b", `dependency: ["@-a"]`)

			s.decree("slow", cluster.Waits)
			bump(s)
			s.ssc("@-b", `{dependency: ["@-a"], customvalues: {greeting: new}}`)
			s.says("SSC @-a", "Healthy", "ErrorServiceNotHealthy")
			s.says("SSC @-b", "Install", "WaitingInstallDependency", "@-a")
			s.settled("@-b")
			s.historyIs("@-b", "1:deployed")

			s.decree("slow", cluster.Runs)
			s.ready("@-b")
			s.has("ConfigMap @-b", "data.greeting", "new")
		})
	}
}

func TestCaseDeleteOrder(t *testing.T) {
	t.Parallel()
	for name, remove := range map[string]func(*story, string){
		"deleted": func(s *story, name string) { s.delete("SSC " + name) },
		"absent":  func(s *story, name string) { s.patch("SSC "+name, `spec: {mode: absent}`) },
	} {
		t.Run(name, func(t *testing.T) {
			s := together(t, app)
			s.ssc("@-a", ``)
			s.running("@-b", `dependency: ["@-a"]`)
			untouched := s.keeps("Deployment @-a")

			remove(s, "@-a")
			s.says("SSC @-a", "Uninstall", "WaitingUninstallDependency", "@-b")
			untouched()

			// One of B's objects lingers, so B is not fully removed.
			s.patch("ConfigMap @-b", `metadata: {finalizers: [example.test/hold]}`)
			remove(s, "@-b")
			s.says("SSC @-b", "Uninstall", "ServiceUninstalling", "ConfigMap @/@-b")
			s.settled("@-a")
			untouched()

			s.patch("ConfigMap @-b", `metadata: {finalizers: null}`)
			s.goes("Deployment @-a")
			s.historyIs("@-a", "")
		})
	}
}

func TestOneRefreshUpgradesRangesInOrder(t *testing.T) {
	base := app.With("1.0.0", files{"README.md": "@"})
	base.Name = "base"
	s := together(t, app, base)
	s.ssc("@-a", `{chart: base, version: 1.x}`)
	s.running("@-b", `{version: 1.x, dependency: ["@-a"]}`)

	download := make(chan struct{})
	s.repo.Intercept(func(w http.ResponseWriter, r *http.Request, next http.Handler) {
		if r.URL.Path == "/base-1.1.0.tgz" {
			select {
			case <-download:
			case <-t.Context().Done():
			}
		}
		next.ServeHTTP(w, r)
	})
	s.publish(app.With("1.1.0", nil), base.With("1.1.0", nil))
	s.requestRefresh("@")
	s.says("SSC @-b", "Install", "WaitingInstallDependency", "@-a, which has yet to move to version 1.1.0")
	close(download)
	s.gets("SSC @-b", "status.currentVersion", "1.1.0")
	s.has("SSC @-a", "status.currentVersion", "1.1.0")
}
