package stories

import (
	"strings"
	"syscall"
	"testing"

	"github.com/wheelhouse-operator/wheelhouse/tests/cluster"
)

func TestAReleaseLivesAndGoesInOneProcess(t *testing.T) {
	livesAndGoes(alone(t, cluster.Layout{}, app, app.With("1.1.0", nil)))
}

func TestAReleaseLivesAndGoesAcrossProcesses(t *testing.T) {
	livesAndGoes(together(t, app, app.With("1.1.0", nil)))
}

func livesAndGoes(s *story) {
	ssc := s.running("@-web", `customvalues: {greeting: hi, big: 1000000}`)
	if got := ssc.Status; got.CurrentVersion != "1.0.0" || got.CurrentMode != "auto" || got.AppliedMode != "auto" || len(got.Inventory) != 5 {
		s.Fatalf("status = %+v", got)
	}
	for condition, reason := range map[string]string{
		"Ready": "Ready", "Install": "Installed", "Sync": "InSync", "Healthy": "Healthy", "Patch": "Patched", "UpdateNamespace": "Labelled",
	} {
		s.says("SSC @-web", condition, reason)
	}
	s.has("SSC @-web", "metadata.finalizers", `["ops.shturval.tech/finalizer"]`)
	s.has("Namespace @", "metadata.labels.shturval~tech/system-namespace", "true")
	s.has("ConfigMap @-web", "data.greeting", "hi")
	s.must(s.holds(s.helm("list"), "@-web", "deployed", "app-1.0.0"))
	s.must(s.holds(s.helm("get values @-web -o json"), `{"big":1000000,"greeting":"hi"}`))
	s.quietly("@-web")

	s.running("@-web", `{version: 1.1.0, customvalues: {greeting: hi}}`)
	s.has("SSC @-web", "status.currentVersion", "1.1.0")
	s.running("@-web", `{version: 1.1.0, customvalues: {greeting: hey}}`)
	s.has("ConfigMap @-web", "data.greeting", "hey")
	s.historyIs("@-web", "2:superseded 3:deployed")
	s.must(s.holds(s.helm("history @-web"), "superseded", "Upgrade complete"))

	s.patch("ConfigMap @-web", `data: {greeting: edited}`)
	s.gets("ConfigMap @-web", "data.greeting", "hey")
	s.returns("Service @-web")
	s.historyIs("@-web", "2:superseded 3:deployed")
	s.reported("@-web", "Normal Installed", "Normal Upgraded", "Restored /data/greeting of ConfigMap @/@-web", "Created Service @/@-web again")

	s.delete("SSC @-web")
	s.goes("SSC @-web")
	for _, kind := range []string{"Deployment", "Service", "ConfigMap", "Secret", "ServiceAccount"} {
		s.lacks(kind + " @-web")
	}
	s.historyIs("@-web", "")
	s.get("Namespace @")
}

func TestModes(t *testing.T) {
	s := together(t, app, app.With("1.1.0", nil))
	s.running("@-web", `mode: manual`)
	s.lacks("Namespace @")

	s.running("@-web", ``)
	s.quietly("@-web", func() {
		// The edit follows at once, before the new mode can have been merged.
		s.ssc("@-web", `{mode: manual, version: 1.1.0}`)
		s.patch("ConfigMap @-web", `data: {greeting: mine}`)
		s.ready("@-web")
	})
	s.has("SSC @-web", "status.currentMode", "manual")

	s.running("@-web", ``)
	s.gets("ConfigMap @-web", "data.greeting", "hello")
	s.historyIs("@-web", "1:deployed")

	s.ssc("@-web", `mode: absent`)
	s.says("SSC @-web", "Uninstall", "Uninstalled")
	s.says("SSC @-web", "Ready", "Absent")
	s.has("SSC @-web", "status.currentMode", "absent")
	s.has("SSC @-web", "status.currentVersion", "")
	s.lacks("Deployment @-web")

	s.running("@-web", ``)
	s.historyIs("@-web", "1:deployed")
}

func TestACriticalReleaseIsNotRemoved(t *testing.T) {
	s := together(t, app)
	s.running("@-db", `iscritical: true`)
	s.quietly("@-db", func() {
		s.ssc("@-db", `{iscritical: true, mode: absent}`)
		s.says("SSC @-db", "Uninstall", "ServiceIsCritical", "spec.iscritical")
		s.delete("SSC @-db")
		s.says("SSC @-db", "Uninstall", "ServiceIsCritical")
	})
	s.returns("ConfigMap @-db")
	s.patch("SSC @-db", `spec: {iscritical: false}`)
	s.goes("SSC @-db")
	s.lacks("Deployment @-db")
}

func TestTheOlderAPIVersionServesTheSameObjects(t *testing.T) {
	s := together(t, app)
	s.apply(`
apiVersion: ops.shturval.tech/v1beta1
kind: ShturvalServiceConfig
metadata: {name: "@-old"}
spec: {chart: app, namespace: "@", reponame: "@", customvalues: {greeting: old}}
`)
	s.ready("@-old")
	s.has("SSC @-old", "spec.mode", "auto")
	s.must(s.holds(s.kubectl("get ssc.v1beta1.ops.shturval.tech @-old"), "NAMESPACE", "READY", "1.0.0", "true"))
	s.must(s.holds(s.kubectl("explain ssc.spec.iscritical"), "uninstalls the release"))
	s.kubectl("wait --for condition=Ready ssc/@-old")
}

func TestWhatTheHelmCLIChangesIsPutBack(t *testing.T) {
	s := together(t, app)
	s.running("@-web", `customvalues: {greeting: declared}`)

	s.helm("upgrade @-web " + s.packed(app) + " --set greeting=by-hand")
	s.historyIs("@-web", "1:superseded 3:deployed") // the last healthy record stays
	s.has("ConfigMap @-web", "data.greeting", "declared")

	old := s.field("Deployment @-web", "metadata.uid")
	s.helm("uninstall @-web")
	s.historyIs("@-web", "1:deployed")
	s.ready("@-web")
	if now := s.field("Deployment @-web", "metadata.uid"); now == old || now == "" {
		t.Fatalf("the Deployment's UID is %q, want a new one", now)
	}
}

func TestSIGTERMLetsAWriteFinish(t *testing.T) {
	s := alone(t, cluster.Layout{}, app.With("1.0.0", files{"templates/hook.yaml": hook("pre-install")}))
	s.decree("pre-install", cluster.Waits)
	s.ssc("@-web", ``)
	s.appears("Job @-web-pre-install")

	process := s.wheelhouse.Replicas[0]
	process.Signal(syscall.SIGTERM)
	s.eventually(func() error { return s.holds(process.Output(), `"msg":"stopped","service":"watcher"`) })
	s.decree("pre-install", cluster.Runs)
	s.must(process.Wait())
	if got := s.history("@-web"); got != "1:deployed" {
		t.Fatalf("history after the exit = %q", got)
	}
	if strings.Contains(process.Output(), `"level":"ERROR"`) {
		t.Errorf("a clean stop logged an error:\n%s", process.Output())
	}

	s.quietly("@-web", func() {
		s.must(s.wheelhouse.Start(t.Context()))
		s.ready("@-web")
	})
	s.must(process.Probe("/healthz"))
}

func TestChangesMadeWhileWheelhouseWasDownAreFound(t *testing.T) {
	s := alone(t, cluster.Layout{Serve: cluster.Services}, app)
	for _, name := range []string{"@-edited", "@-drifted", "@-deleted", "@-unpatched"} {
		s.ssc(name, ``)
	}
	s.ssp("@-patch", "@-unpatched", `customvalues: {greeting: patched}`)
	for _, name := range []string{"@-edited", "@-drifted", "@-deleted", "@-unpatched"} {
		s.ready(name)
	}

	s.must(s.wheelhouse.Stop())
	s.ssc("@-edited", `customvalues: {greeting: new}`)
	s.ssc("@-created", ``)
	s.delete("ConfigMap @-drifted")
	s.delete("SSC @-deleted")
	s.delete("SSP @-patch")
	s.must(s.wheelhouse.Start(t.Context()))

	s.gets("ConfigMap @-edited", "data.greeting", "new")
	s.ready("@-created")
	s.appears("ConfigMap @-drifted")
	s.goes("SSC @-deleted")
	s.gets("ConfigMap @-unpatched", "data.greeting", "hello")
	s.historyIs("@-drifted", "1:deployed")
}
