package stories

import (
	"fmt"
	"testing"

	"github.com/wheelhouse-operator/wheelhouse/tests/cluster"
)

func TestCaseHookPhases(t *testing.T) {
	phases := []string{"pre-install", "post-install", "pre-upgrade", "post-upgrade", "pre-delete", "post-delete"}
	hooks := files{"templates/test.yaml": hook("test")}
	for _, phase := range phases {
		hooks["templates/"+phase+".yaml"] = hook(phase)
	}
	s := alone(t, cluster.Layout{}, app.With("1.0.0", hooks))
	ranUpTo := func(n int) {
		s.Helper()
		for i, phase := range phases {
			s.ran(phase, min(max(n-i, 0), 1))
		}
	}

	s.decree("v1", cluster.Waits)
	s.ssc("@-web", ``)
	s.appears("Deployment @-web")
	s.says("SSC @-web", "Install", "Installing")
	ranUpTo(1)
	s.decree("v1", cluster.Runs)
	s.ready("@-web")
	ranUpTo(2)

	s.returns("ConfigMap @-web")
	s.settled("@-web")
	s.quietly("@-web", func() { s.delete("Job @-web-pre-install") }, s.restart)
	ranUpTo(2)

	s.running("@-web", `customvalues: {greeting: new}`)
	ranUpTo(4)
	s.delete("SSC @-web")
	s.goes("SSC @-web")
	ranUpTo(6)
	s.ran("test", 0)
}

func TestCaseHookLeftover(t *testing.T) {
	s := together(t, app.With("1.0.0", files{
		"templates/hook.yaml": job("migrate", "migrate", "helm.sh/hook: pre-upgrade, helm.sh/hook-delete-policy: hook-succeeded"),
	}))
	s.running("@-web", ``)
	s.decree("migrate", cluster.Fails)
	s.ssc("@-web", `customvalues: {greeting: new}`)
	s.says("SSC @-web", "Install", "ErrorUpdateService", "pre-upgrade hook failed", "Job @/@-web-migrate")
	// The old revision is whole, so it is still looked after.
	s.returns("Service @-web")
	s.has("ConfigMap @-web", "data.greeting", "hello")

	s.decree("migrate", cluster.Runs)
	s.ready("@-web")
	s.lacks("Job @-web-migrate")
}

func TestAHookHasATimeout(t *testing.T) {
	s := together(t, app.With("1.0.0", files{"templates/hook.yaml": hook("pre-install")}))
	s.decree("pre-install", cluster.Waits)
	s.ssc("@-web", `extraargs: {timeout: 1s}`)
	s.says("SSC @-web", "Install", "ErrorInstallService", "Job @/@-web-pre-install has not finished in time")
	s.decree("pre-install", cluster.Runs)
	s.running("@-web", ``)
}

func TestAFailingPreDeleteHookDeletesNothing(t *testing.T) {
	s := together(t, app.With("1.0.0", files{"templates/hook.yaml": hook("pre-delete")}))
	s.running("@-web", ``)
	untouched := s.keeps("Deployment @-web")
	s.decree("pre-delete", cluster.Fails)
	s.ssc("@-web", `mode: absent`)
	s.says("SSC @-web", "Uninstall", "ErrorRemoveService", "Job @/@-web-pre-delete", "no-hooks")
	s.running("@-web", ``)
	untouched()
	s.historyIs("@-web", "1:deployed")
}

func TestAHookMayClearTheWayForAnImmutableField(t *testing.T) {
	s := together(t, app.With("1.0.0", files{"templates/hook.yaml": hook("pre-upgrade")}))
	s.running("@-web", ``)
	s.decree("pre-upgrade", cluster.Waits)
	s.ssc("@-web", `customvalues: {selector: other}`)
	s.appears("Job @-web-pre-upgrade")
	s.delete("Deployment @-web") // the hook's work
	s.decree("pre-upgrade", cluster.Runs)
	s.ready("@-web")
	s.historyIs("@-web", "1:superseded 2:deployed")
}

func TestSlowHooksHoldUpNoOtherRelease(t *testing.T) {
	s := alone(t, cluster.Layout{Flags: []string{"--concurrency", "1"}}, app, app.With("2.0.0", files{"templates/hook.yaml": hook("pre-install")}))
	s.decree("pre-install", cluster.Waits)
	for i := range 3 {
		s.ssc(fmt.Sprint("@-slow-", i), `version: 2.0.0`)
		s.appears(fmt.Sprintf("Job @-slow-%d-pre-install", i))
	}
	s.running("@-quick", ``)
	s.returns("ConfigMap @-quick")
}

func TestARetriedInstallKeepsWhatItsHooksStored(t *testing.T) {
	s := together(t, app.With("1.0.0", files{
		"templates/claim.yaml": claim("data", "helm.sh/hook: pre-install"), "templates/hook.yaml": hook("post-install"),
		"templates/login.yaml": `
apiVersion: v1
kind: Secret
metadata: {name: login, annotations: {helm.sh/hook: pre-install, helm.sh/resource-policy: keep}}
stringData: {password: "{{ randAlpha 16 }}"}`,
	}))
	s.decree("post-install", cluster.Waits)
	s.ssc("@-db", ``)
	s.appears("Job @-db-post-install")
	untouched, password := s.keeps("PersistentVolumeClaim data", "Secret login"), s.field("Secret login", "data.password")
	s.decree("post-install", cluster.Fails)
	s.says("SSC @-db", "Install", "ErrorInstallService")
	s.decree("post-install", cluster.Runs)
	s.ready("@-db")
	untouched()
	s.has("Secret login", "data.password", password)
}

func TestAnObjectMayBecomeAHook(t *testing.T) {
	s := together(t, app.With("1.0.0", files{"templates/moved.yaml": configMap("moved", "")}), app.With("2.0.0", files{
		"templates/moved.yaml": `{apiVersion: v1, kind: ConfigMap, metadata: {name: moved, annotations: {helm.sh/hook: pre-upgrade}}}`,
	}))
	s.running("@-web", ``)
	s.running("@-web", `version: 2.0.0`)
	s.get("ConfigMap moved")
}

func TestAHooksLeftoverDoesNotHoldAClaim(t *testing.T) {
	s := together(t, app.With("1.0.0", files{"templates/claim.yaml": claim("data", ""), "templates/hook.yaml": hook("pre-install")}))
	s.running("@-db", ``)
	// Only a Pod on a node protects a claim, and there are no nodes here.
	s.patch("PersistentVolumeClaim data", `metadata: {finalizers: [example.test/in-use]}`)
	s.delete("SSC @-db")
	s.goes("Job @-db-pre-install")
	s.patch("PersistentVolumeClaim data", `metadata: {finalizers: null}`)
	s.goes("SSC @-db")
}
