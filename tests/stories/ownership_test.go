package stories

import (
	"testing"
)

func TestCaseAdoptRelease(t *testing.T) {
	chart := app.With("1.0.0", files{"templates/hook.yaml": hook("pre-install", "pre-upgrade"), "templates/random.yaml": configMap("random", "key: a{{ randAlpha 8 }} ")})
	s := together(t, chart)
	s.namespace("@")
	s.helm("install legacy " + s.packed(chart) + " --wait --set greeting=mine,replicas=2")
	s.patch("Namespace @", `metadata: {labels: {shturval.tech/system-namespace: "true"}}`)
	const spec = "releaseName: legacy\n"

	s.quietly("@-web", func() { s.running("@-web", spec+`customvalues: {replicas: 2, greeting: mine}`) })
	s.historyIs("legacy", "1:deployed")
	s.ran("legacy", 3)
	s.reported("@-web", "Adopted")
	s.returns("Service legacy")

	s.running("@-web", spec+`customvalues: {replicas: 2}`)
	s.must(s.holds(s.helm("history legacy -o json"), `"revision":1`, `"superseded"`, `"revision":2`))
	s.has("ConfigMap legacy", "data.greeting", "hello")
	s.ran("pre-install", 2)
}

func TestAReleaseOfAnotherChartIsNotTakenOver(t *testing.T) {
	other := app
	other.Name = "database"
	s := together(t, app)
	s.namespace("@")
	s.helm("install @-web " + s.packed(other))
	s.quietly("@-web", func() {
		s.ssc("@-web", ``)
		s.says("SSC @-web", "Install", "ReleaseClaimed", "runs the chart database")
		s.ssc("@-web", `mode: absent`)
		s.says("SSC @-web", "Uninstall", "Uninstalled", "left alone")
	})
}

func TestTheOlderOfTwoClaimsKeepsTheRelease(t *testing.T) {
	s := together(t, app)
	// The older one cannot install yet, and still comes first.
	s.ssc("@-a", `{releaseName: shared, dependency: ["@-gate"], customvalues: {greeting: a}}`)
	s.ssc("@-b", `{releaseName: shared, customvalues: {greeting: b}}`)
	s.says("SSC @-b", "Install", "ReleaseClaimed", "belongs to the service config @-a")
	s.ssc("@-gate", `mode: manual`)
	s.ready("@-a")
	s.settled("@-b")
	s.historyIs("shared", "1:deployed")

	s.patch("SSC @-a", `spec: {deletionPolicy: orphan}`)
	s.delete("SSC @-a")
	s.ready("@-b")
	s.has("ConfigMap shared", "data.greeting", "b")
}

func TestTwoClaimsThatBeganTogetherEndWithOne(t *testing.T) {
	s := together(t, app)
	s.ssc("@-a", `{releaseName: elsewhere, dependency: ["@-missing"]}`)
	s.running("@-b", `{releaseName: shared, customvalues: {greeting: b}}`)
	s.ssc("@-a", `{releaseName: shared}`)
	s.says("SSC @-a", "Install", "ReleaseClaimed")
	// This is where a race leaves them: both have announced, and the younger has made the record.
	s.patch("SSC @-a", `status: {release: {namespace: "@", name: shared}}`, "status")
	s.settled("@-b")

	s.running("@-a", `{releaseName: shared, customvalues: {greeting: a}}`)
	s.says("SSC @-b", "Install", "ReleaseClaimed", "belongs to the service config @-a")
	s.has("ConfigMap shared", "data.greeting", "a")
}

func TestCaseMovedObject(t *testing.T) {
	t.Parallel()
	for name, next := range map[string]string{"upgrade": `version: 2.0.0`, "absent": `mode: absent`} {
		t.Run(name, func(t *testing.T) {
			s := together(t, app.With("1.0.0", files{"templates/moved.yaml": configMap("moved", "owner: a")}), app.With("2.0.0", nil))
			s.running("@-a", ``)
			untouched := s.keeps("ConfigMap moved")
			s.quietly("@-a", func() {
				s.patch("ConfigMap moved", `{metadata: {annotations: {meta.helm.sh/release-name: "@-b"}}, data: {owner: b}}`)
				s.says("SSC @-a", "Sync", "OwnershipConflict", "ConfigMap @/moved", "@/@-b")
				s.ssc("@-a", `customvalues: {greeting: new}`)
				s.says("SSC @-a", "Install", "ErrorUpdateService", "ConfigMap @/moved belongs to the Helm release @/@-b")
			})

			s.ssc("@-a", next)
			if name == "absent" {
				s.says("SSC @-a", "Uninstall", "Uninstalled")
			} else {
				s.ready("@-a")
				s.says("SSC @-a", "Sync", "InSync")
			}
			untouched()
			s.has("ConfigMap moved", "data.owner", "b")
		})
	}
}

func TestCaseNamespaceChange(t *testing.T) {
	t.Parallel()
	for edit, moved := range map[string]string{`namespace: "@-new"`: "@-new/@-web", `releaseName: renamed`: "@/renamed"} {
		t.Run(edit, func(t *testing.T) {
			s := together(t, app)
			s.running("@-web", ``)
			s.quietly("@-web", func() {
				s.ssc("@-web", edit)
				s.says("SSC @-web", "Install", "ReleaseMoved", "@/@-web", moved, "absent")
			})
			s.returns("ConfigMap @-web")

			s.ssc("@-web", "mode: absent\n"+edit)
			s.says("SSC @-web", "Uninstall", "Uninstalled")
			s.lacks("Deployment @-web")
			s.running("@-web", edit)
			s.get("Deployment " + moved)
		})
	}
}

func TestCaseKeepPolicy(t *testing.T) {
	t.Parallel()
	for name, next := range map[string]string{"upgrade": `{version: 2.0.0, dataLoss: allow}`, "absent": `mode: absent`} {
		t.Run(name, func(t *testing.T) {
			s := together(t, app.With("2.0.0", nil), app.With("1.0.0", files{
				"templates/claims.yaml": claim("by-chart", "helm.sh/resource-policy: keep") + "---" + claim("by-hand", "") + "---" + claim("unkept", ""),
			}))
			s.running("@-web", ``)
			s.quietly("@-web", func() {
				s.patch("PersistentVolumeClaim by-hand", `metadata: {annotations: {helm.sh/resource-policy: keep}}`)
			})
			untouched := s.keeps("PersistentVolumeClaim by-chart", "PersistentVolumeClaim by-hand")

			s.ssc("@-web", next)
			if name == "absent" {
				s.says("SSC @-web", "Uninstall", "Uninstalled")
			} else {
				s.ready("@-web")
			}
			s.goes("PersistentVolumeClaim unkept")
			untouched()
		})
	}
}

func TestAMoveTakesItsCRDsAlongAndSparesTheReleaseItMovesOnto(t *testing.T) {
	s := together(t, app, app.With("2.0.0", files{"templates/crd.yaml": widgetCRD("")}))
	s.running("@-web", `version: 2.0.0`)
	s.helm("install there " + s.packed(app))
	untouched := s.keeps(widgetCRDName, "Deployment there")

	s.ssc("@-web", `{mode: absent, releaseName: there}`)
	s.says("SSC @-web", "Uninstall", "Uninstalled")
	s.settled("@-web")
	s.lacks("Deployment @-web")
	s.running("@-web", `{version: 2.0.0, releaseName: there}`)
	untouched()
}

func TestANewConfigOfTheSameNameInheritsNothing(t *testing.T) {
	s := together(t, app)
	s.running("@-db", `deletionPolicy: orphan`)
	s.delete("SSC @-db")
	s.goes("SSC @-db")
	untouched := s.keeps("Deployment @-db")
	s.ssc("@-db", `chart: other`)
	s.says("SSC @-db", "Install", "ReleaseClaimed", "runs the chart app")
	s.ssc("@-db", `reponame: mistyped`)
	s.says("SSC @-db", "Install", "RuntimeRepositoryNotReady")
	s.delete("SSC @-db")
	s.goes("SSC @-db")
	untouched()
}
