package stories

import (
	"regexp"
	"strings"
	"testing"

	"github.com/wheelhouse-operator/wheelhouse/internal/serviceconfig"
	api "github.com/wheelhouse-operator/wheelhouse/libs/api/v1beta2"
	"github.com/wheelhouse-operator/wheelhouse/tests/cluster"
)

func TestEveryFlagOfBothHelmsIsKnown(t *testing.T) {
	s := together(t)
	flags := regexp.MustCompile(`(?m)^ +(?:(-\w), )?(--[a-z-]+)  ?`)
	for _, help := range []string{s.helm("upgrade --help"), s.helm4("upgrade --help")} {
		found := flags.FindAllStringSubmatch(help[strings.Index(help, "\nFlags:"):], -1)
		if len(found) < 60 {
			t.Fatalf("only %d flags are in:\n%s", len(found), help)
		}
		for _, names := range found {
			for _, name := range strings.Fields(names[1] + " " + names[2]) {
				_, err := serviceconfig.ParseOptions(&api.ServiceConfigSpec{ExtraArgs: map[string]string{name: "true"}}, serviceconfig.Options{})
				if err != nil && (strings.Contains(err.Error(), "no flag of") || strings.Contains(err.Error(), "not supported")) {
					t.Error(err)
				}
			}
		}
	}
}

func TestCaseExtraargs(t *testing.T) {
	s := together(t, app)
	s.exposeAPI()
	const (
		given = `{greeting: file, list: [a, b], deep: {kept: yes please}}`
		args  = `extraargs: {--set: "greeting=set,list[1]=c,deep.n=7,both=set,tag=null,big=12345678", set-string: "both=007", set-json: 'greeting="json",deep.j={"a":[1]}',
    set-literal: 'text= a,b={c} ', --force: "", cleanup-on-fail: "true", disable-openapi-validation: "true", --install: "", namespace: "@", debug: "true"}`
	)
	s.ssc("@-web", args+"\ncustomvalues: "+given)
	s.says("SSC @-web", "Install", "Installed")
	_, err := plane.Helm(s.Context(), "install", s.id+"-cli", s.packed(app), "--namespace", s.id, "-f", s.tempFile("values.yaml", given),
		"--set", "greeting=set,list[1]=c,deep.n=7,both=set,tag=null,big=12345678", "--set-string", "both=007",
		"--set-json", `greeting="json",deep.j={"a":[1]}`, "--set-literal", "text= a,b={c} ")
	s.must(err)
	s.has("ConfigMap @-web", "data", s.field("ConfigMap @-cli", "data"))
	s.cli(0, "explain @-web"+viaAPI).shows(`greeting extraargs set "set"`, `both extraargs set-string "007"`, `list extraargs set ["a","c"]`)

	s.running("@-web", `extraargs: {set: greeting=edited}`)
	s.has("ConfigMap @-web", "data.greeting", "edited")
	s.quietly("@-web", func() { s.running("@-web", "customvalues: {greeting: edited}\nextraargs: {force: '', hide-notes: ''}") })

	s.ssc("@-web", `extraargs: {set-file: key=/etc/passwd}`)
	s.says("SSC @-web", "Install", "ErrConvertParams", `spec.extraargs["set-file"]`, "spec.valuesFrom")
	s.cli(1, "lint -f -", sscFile("@-web", "chart: app\nextraargs: {set: greeting}")).shows(`spec.extraargs["set"]`, "has no value")
	s.cli(1, "lint -f -", sscFile("@-web", "chart: app\ncustomvalues: {a: text}\nextraargs: {set: a.b=1}")).shows(`spec.extraargs["set"]`)
	s.cli(0, "lint -f -", sscFile("@-web", "chart: app\nextraargs: {namespace: '@', set: a.b=1}"))
}

func TestAnApprovalCoversTheValuesOfExtraargs(t *testing.T) {
	s := together(t, app)
	s.ssc("@-web", `{approval: manual, extraargs: {set: greeting=one}}`)
	s.says("SSC @-web", "Install", "WaitingApproval")
	first := s.field("SSC @-web", "status.pendingPlan")
	s.ssc("@-web", `{approval: manual, extraargs: {set: greeting=two}}`)
	s.says("SSC @-web", "Install", "WaitingApproval")
	if s.field("SSC @-web", "status.pendingPlan") == first {
		t.Fatal("two sets of values have one plan id")
	}
}

func TestForceReplacesObjectsAndLosesNoData(t *testing.T) {
	s := together(t, app.With("1.0.0", files{"templates/claim.yaml": claim("data", ""), "templates/db.yaml": `
apiVersion: apps/v1
kind: StatefulSet
metadata: {name: db}
spec:
  persistentVolumeClaimRetentionPolicy: {whenScaled: Delete}
  selector: {matchLabels: {app: db}}
  template: {metadata: {labels: {app: db}}, spec: {containers: [{name: db, image: "example.test/db:v1"}]}}
  volumeClaimTemplates: [{metadata: {name: disk}, spec: {accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Gi}}}}]
`}))
	s.ssc("@-web", ``)
	s.says("SSC @-web", "Install", "Installed")
	same, address := s.keeps("ConfigMap @-web", "Service @-web", "PersistentVolumeClaim data", "StatefulSet db"), s.field("Service @-web", "spec.clusterIP")
	s.patch("ConfigMap @-web", `{metadata: {annotations: {helm.sh/resource-policy: keep}}, data: {added: by hand}}`)
	s.patch("Secret @-web", `stringData: {added: by an operator}`)
	s.patch("StatefulSet db", `spec: {replicas: 2}`)
	s.patch("Deployment @-web", `spec: {template: {metadata: {annotations: {ignored: stays}}}}`)

	// The chart sets no replicas, so a replacement returns to one.
	s.ssc("@-web", `{extraargs: {force-replace: "true"}, customvalues: {greeting: new}, driftIgnore: [{paths: [/spec/template/metadata/annotations/ignored]}]}`)
	s.approve("@-web", s.waitsForApproval("@-web", "take Pods from StatefulSet @/db"))
	s.says("SSC @-web", "Install", "Installed")
	s.has("ConfigMap @-web", "data.added", "")
	s.has("ConfigMap @-web", "metadata.annotations.helm~sh/resource-policy", "keep")
	s.has("Secret @-web", "data.added", "YnkgYW4gb3BlcmF0b3I=")
	s.has("Service @-web", "spec.clusterIP", address)
	s.has("Deployment @-web", "spec.template.metadata.annotations.ignored", "stays")
	same()

	// Repair goes on merging.
	s.patch("ConfigMap @-web", `data: {added: again, greeting: meddled}`)
	s.gets("ConfigMap @-web", "data.greeting", "new")
	s.has("ConfigMap @-web", "data.added", "again")
}

func TestCleanupOnFailDeletesWhatTheUpgradeMadeButNoData(t *testing.T) {
	s := together(t, app, app.With("2.0.0", files{
		"templates/new.yaml": configMap("new", ""), "templates/claim.yaml": claim("data", ""), "templates/hook.yaml": hook("post-upgrade"),
		"templates/key.yaml": `{apiVersion: v1, kind: Secret, metadata: {name: key}}`,
	}))
	s.running("@-web", ``)
	old := s.keeps("ConfigMap @-web", "Deployment @-web")
	s.decree("post-upgrade", cluster.Waits)
	s.ssc("@-web", `{version: 2.0.0, timeout: 2s, extraargs: {cleanup-on-fail: "true"}}`)
	// The hook runs on, so no retry begins.
	s.says("SSC @-web", "Install", "ErrorUpdateService", "has not finished in time")
	s.lacks("ConfigMap new")
	s.keeps("PersistentVolumeClaim data", "Secret key")()
	old()
	s.decree("post-upgrade", cluster.Runs)
	s.says("SSC @-web", "Install", "Installed")
	s.appears("ConfigMap new")
}

func TestLabelsNotesAndIntegersOfExtraargs(t *testing.T) {
	s := together(t, app.With("1.0.0", files{
		"templates/NOTES.txt": "from the chart", "charts/sub/templates/NOTES.txt": "from the subchart",
		"charts/sub/Chart.yaml": "{apiVersion: v2, name: sub, version: 1.0.0}",
		"templates/kinds.yaml":  configMap("kinds", `all: "{{ kindOf .Values.file }} {{ kindOf .Values.set }} {{ kindOf .Values.json }}"`),
	}))
	const spec = "customvalues: {file: 1}\nextraargs: {set: set=2, set-json: json=3, render-subchart-notes: '', labels: "
	s.running("@-web", spec+"'team=shop,tier=db'}")
	s.has("ConfigMap kinds", "data.all", "float64 int64 float64")
	s.must(s.holds(s.helm("get notes @-web"), "from the chart\nfrom the subchart"))
	s.must(s.holds(s.helm("list -q -l team=shop,tier=db"), "@-web"))

	s.quietly("@-web", func() { s.running("@-web", spec+"'team=web,tier=null'}") })
	s.must(s.holds(s.helm4("list -q -l team=web,!tier"), "@-web"))

	// As with Helm, a label stays until it is set to null.
	s.running("@-web", `extraargs: {labels: stage=live}`)
	s.historyIs("@-web", "1:superseded 2:deployed")
	s.must(s.holds(s.helm("list -q -l team=web,stage=live,!tier"), "@-web"))
	if notes := s.helm("get notes @-web"); strings.Contains(notes, "subchart") {
		t.Errorf("without the key, the notes are %q", notes)
	}
}

func TestDevelTakesPrereleases(t *testing.T) {
	s := together(t, app, app.With("1.1.0-rc.1", nil))
	s.running("@-web", `version: ""`)
	s.has("SSC @-web", "status.currentVersion", "1.0.0")
	s.running("@-web", `{version: "", extraargs: {devel: ""}}`)
	s.has("SSC @-web", "status.currentVersion", "1.1.0-rc.1")
}

func TestCaseHookThatPodsNeed(t *testing.T) {
	s := together(t, app.With("1.0.0", files{"templates/hook.yaml": hook("post-install", "post-upgrade")}))
	s.decree("v1", cluster.Waits)
	s.ssc("@-web", ``)
	s.says("SSC @-web", "Install", "Installing", "to be healthy before the post-install hooks", `extraargs.wait to "false"`)
	s.ssc("@-web", `timeout: 1s`)
	s.says("SSC @-web", "Install", "ErrorInstallService", "before the post-install hooks", `extraargs.wait to "false"`)
	s.ran("post-install", 0)

	s.ssc("@-web", `extraargs: {wait: "false"}`)
	s.says("SSC @-web", "Install", "Installed")
	s.ran("post-install", 1)
	s.ssc("@-web", `{extraargs: {--wait: hookOnly}, customvalues: {greeting: new}}`)
	s.says("SSC @-web", "Install", "Installed")
	s.ran("post-install", 2)
	// Readiness still waits for the Pods.
	s.has("SSC @-web", "status.ready", "false")
	s.decree("v1", cluster.Runs)
	s.ready("@-web")
}
