package stories

import (
	"testing"
	"time"

	"github.com/wheelhouse-operator/wheelhouse/tests/cluster"
)

func TestCaseCRDDeleted(t *testing.T) {
	// The other stories need their CRDs, and a garbage collector that knows them.
	newPlane(t)
	s := alone(t, cluster.Layout{}, app)
	s.ssp("@-patch", "@-web", `customvalues: {greeting: patched}`)
	s.running("@-web", ``)
	s.running("@-db", `iscritical: true`)
	s.settled("@-web")
	since := time.Now()
	for _, crd := range []string{"CRD shturvalservicepatches.ops.shturval.tech", "CRD shturvalserviceconfigs.ops.shturval.tech"} {
		s.delete(crd)
		s.goes(crd)
	}
	if writes := s.writes(since); len(writes) > 0 {
		t.Errorf("deleting the CRDs led to %v", writes)
	}
	s.has("ConfigMap @-web", "data.greeting", "patched")

	s.must(plane.InstallCRDs(t.Context()))
	s.quietly("@-db", func() { s.running("@-db", ``) })
}

func TestCaseForegroundDelete(t *testing.T) {
	s := together(t, app)
	s.ssp("@-patch", "@-db", `customvalues: {greeting: patched}`)
	s.running("@-db", `iscritical: true`)
	s.quietly("@-db", func() {
		s.kubectl("delete ssc @-db --cascade=foreground --wait=false")
		// The garbage collector takes the patch only if it gets there before it has let go of the owner.
		s.kubectl("delete ssp @-patch --ignore-not-found")
		s.says("SSC @-db", "Uninstall", "ServiceIsCritical")
	})
	s.has("ConfigMap @-db", "data.greeting", "patched")
	s.has("SSC @-db", "status.appliedPatches", `["@-patch"]`)
}

func TestCaseLetGo(t *testing.T) {
	s := together(t, app)
	s.running("@-manual", ``)
	s.running("@-orphan", `deletionPolicy: orphan`)
	s.running("@-holder", ``)
	s.ssc("@-loser", `releaseName: "@-holder"`)
	s.says("SSC @-loser", "Install", "ReleaseClaimed")
	s.helm("install @-untaken " + s.packed(app))
	s.ssc("@-untaken", `reponame: nowhere`)
	s.says("SSC @-untaken", "Install", "RuntimeRepositoryNotReady")

	untouched := s.keeps("Deployment @-manual", "Deployment @-orphan", "Deployment @-holder", "Deployment @-untaken")
	s.ssc("@-manual", `mode: manual`)
	for _, name := range []string{"@-manual", "@-orphan", "@-loser", "@-untaken"} {
		s.delete("SSC " + name)
		s.goes("SSC " + name)
	}
	untouched()
	s.historyIs("@-manual", "1:deployed")
}

func TestCaseTeardown(t *testing.T) {
	t.Parallel()
	t.Run("repository first", func(t *testing.T) {
		s := together(t, app, app.With("2.0.0", files{
			"templates/crd.yaml": widgetCRD(""), "templates/ns.yaml": `{apiVersion: v1, kind: Namespace, metadata: {name: "@-own"}}`,
			"templates/inside.yaml": `{apiVersion: v1, kind: ConfigMap, metadata: {name: inside, namespace: "@-own"}}`,
		}))
		s.running("@-a", `version: 2.0.0`)
		s.running("@-b", `dependency: ["@-a"]`)
		s.ssc("@-a", `{version: 2.0.0, dependency: ["@-b"]}`)
		s.says("SSC @-a", "Install", "WaitingInstallDependency", "cycle")
		s.running("@-c", ``)
		untouched := s.keeps(widgetCRDName, "Namespace @-own", "Namespace @")

		s.quietly("@-c", func() {
			s.delete("Repo @")
			s.goes("Repo @")
		})
		s.ready("@-c")
		for _, name := range []string{"@-a", "@-b", "@-c"} {
			s.delete("SSC " + name)
		}
		for _, name := range []string{"@-a", "@-b", "@-c"} {
			s.goes("SSC " + name)
			s.lacks("Deployment " + name)
		}
		s.lacks("ConfigMap @-own/inside")
		untouched()
	})

	t.Run("namespace deleted", func(t *testing.T) {
		s := together(t, app.With("1.0.0", files{
			"templates/role.yaml": `{apiVersion: rbac.authorization.k8s.io/v1, kind: ClusterRole, metadata: {name: "@-role"}}`,
			"templates/hook.yaml": hook("pre-delete"),
		}))
		s.running("@-web", ``)
		s.apply(`{apiVersion: v1, kind: ConfigMap, metadata: {name: hold, namespace: "@", finalizers: [example.test/hold]}}`)
		s.delete("Namespace @")
		s.says("SSC @-web", "UpdateNamespace", "UpdateNamespaceFailed", "terminating")
		s.historyIs("@-web", "")
		s.goes("ConfigMap @-web")
		s.settled("@-web")
		s.quietly("@-web")
		s.says("SSC @-web", "Ready", "ErrorInstallService", "terminating")

		s.delete("SSC @-web")
		s.goes("SSC @-web")
		s.lacks("ClusterRole @-role")
		s.patch("ConfigMap hold", `metadata: {finalizers: null}`)
	})
}

func TestWheelhouseNeverUninstallsItself(t *testing.T) {
	const self = "shturval-services"
	s := alone(t, cluster.Layout{Flags: []string{"--self-update-cooldown=0"}}, app)
	s.running(self, ``)
	untouched := s.keeps("Deployment "+self, "Service "+self)
	s.ssc(self, `mode: absent`)
	s.says("SSC "+self, "Uninstall", "SelfUninstallRefused", "helm uninstall shturval-services -n @")
	s.running(self, ``)
	s.delete("SSC " + self)
	s.goes("SSC " + self)
	untouched()
	s.historyIs(self, "1:deployed")
}
