package stories

import (
	"fmt"
	"strings"
	"testing"

	"github.com/wheelhouse-operator/wheelhouse/tests/chartserver"
	"github.com/wheelhouse-operator/wheelhouse/tests/cluster"
)

// forHelm4 renders under Helm 4 alone, and bilingual renders differently under the two.
var (
	bilingual = app.With("1.0.0", files{
		"values.yaml":         app.Files["values.yaml"] + "limits: {cpu: null, memory: 1Gi}\n",
		"templates/helm.yaml": configMap("helm", `major: {{ (semver .Capabilities.HelmVersion.Version).Major | quote }}, limits: {{ keys .Values.limits | sortAlpha | join " " }}`),
	})
	forHelm4 = bilingual.With("1.0.0", files{"templates/new.yaml": configMap("new", `greeting: {{ mustToYaml .Values.greeting }}`)})
)

func TestCaseHelm4Takeover(t *testing.T) {
	s := together(t, forHelm4)
	s.helm4("install @ --create-namespace " + s.packed(forHelm4))
	s.cli(0, "import helm -n @ --repo "+s.repo.URL).shows("helmVersion: 4")
	s.running("@", "")
	s.historyIs("@", "1:deployed")
	s.has("SSC @", "status.helmVersion", "4")
	s.cli(0, "status @").shows("app 1.0.0, rendered by Helm 4")

	others := []string{"ConfigMap helm", "ConfigMap new", "ConfigMap @", "Service @", "Deployment @"}
	content := func() (all string) {
		for _, object := range others {
			all += s.field(object, "data") + s.field(object, "spec") + s.field(object, "metadata.labels") + "\n"
		}
		return all
	}
	before := content()
	s.running("@", "customvalues: {password: another}")
	s.historyIs("@", "1:superseded 2:deployed")
	s.secretHolds("@", "password", "another")
	if after := content(); after != before {
		t.Errorf("a new password changed\n%sinto\n%s", before, after)
	}
	s.has("ConfigMap helm", "data", `{"limits":"memory","major":"4"}`)
}

func TestCaseHelm4HandBack(t *testing.T) {
	s := together(t, forHelm4)
	chart := s.packed(forHelm4)
	s.helm4("install @ --create-namespace --labels team=shop " + chart)
	s.running("@", "")
	s.patch("ConfigMap @", "data: {greeting: drifted}")
	s.gets("ConfigMap @", "data.greeting", "hello")
	s.running("@", "customvalues: {greeting: ours, replicas: 2}")
	s.letGo("@")

	s.must(s.holds(s.helm4("get metadata @"), "REVISION: 2", "team=shop", "server-side apply"))
	s.helm4("upgrade @ " + chart + " --set greeting=theirs,replicas=3")
	s.has("ConfigMap @", "data.greeting", "theirs")
	s.must(s.holds(s.helm4("get metadata @"), "REVISION: 3", "team=shop", "server-side apply"))
	s.helm4("rollback @ 2")
	s.has("ConfigMap @", "data.greeting", "ours")
}

func TestAReleaseGoesBackToHelm3WithItsLabels(t *testing.T) {
	s := together(t, bilingual)
	s.helm("install @ --create-namespace --labels team=shop " + s.packed(bilingual))
	s.running("@", "customvalues: {greeting: ours}")
	s.has("SSC @", "status.helmVersion", "3")
	s.letGo("@")
	s.helm("upgrade @ " + s.packed(bilingual) + " --set greeting=theirs")
	s.must(s.holds(s.helm("list --selector team=shop --output json"), `"revision":"3"`))
}

func TestAReleaseSwitchesBetweenTheHelms(t *testing.T) {
	s := together(t, bilingual, forHelm4.With("2.0.0", nil))
	s.exposeAPI()
	s.running("@", "")
	s.has("ConfigMap helm", "data", `{"limits":"cpu memory","major":"3"}`)
	s.ssc("@", "version: 2.0.0")
	s.says("SSC @", "Install", "ErrorUpdateService", "Helm 4 would render it (set spec.helmVersion to 4)", `"mustToYaml" not defined`)
	s.running("@", "")

	switched := sscFile("@", "chart: app\nversion: 1.0.0\nhelmVersion: 4")
	s.cli(2, "plan -f -"+viaAPI, switched).shows("It switches from Helm 3 to Helm 4", "- limits: cpu memory", "+ limits: memory")
	s.upgradesAsPlanned("@", switched)
	s.has("SSC @", "status.helmVersion", "4")
	s.cli(0, "explain @ limits"+viaAPI).hides("limits.cpu")

	// Without the field, it keeps the Helm of its deployed record.
	s.running("@", "customvalues: {greeting: again}")
	s.has("SSC @", "spec.helmVersion", "")
	s.has("ConfigMap helm", "data.major", "4")
	s.must(s.holds(s.helm4("get metadata @"), "REVISION: 3", "client-side apply"))
	s.running("@", "helmVersion: 3")
	s.has("ConfigMap helm", "data.major", "3")

	// A rollback returns to the Helm of its revision, and holds there.
	s.cli(0, "rollback @ 3 --yes")
	s.says("SSC @", "Install", "ReleaseRollback", "on request")
	s.settled("@")
	s.has("ConfigMap helm", "data.major", "4")
	s.has("SSC @", "status.helmVersion", "4")
}

func TestAChangeThatIsUndoneSwitchesNoHelm(t *testing.T) {
	s := together(t, bilingual)
	s.running("@", "")
	byHand := "upgrade @ " + s.packed(bilingual) + " --set greeting=theirs"
	s.helm4(byHand)
	s.gets("SSC @", "status.helmRevision", "3")
	s.has("ConfigMap helm", "data.major", "3")
	s.has("SSC @", "status.helmVersion", "3")

	// Under manual mode the person is in charge, and so is their Helm.
	s.ssc("@", "mode: manual")
	s.gets("SSC @", "status.currentMode", "manual")
	s.helm4(byHand)
	s.running("@", "mode: auto")
	s.has("ConfigMap @", "data.greeting", "hello")
	s.has("ConfigMap helm", "data.major", "4")
}

func TestTheFlagPicksTheHelmOfANewReleaseAlone(t *testing.T) {
	s := alone(t, cluster.Layout{Flags: []string{"--helm-version=4", "--take-over-quiet=0"}}, bilingual)
	s.helm("install @-old --create-namespace " + s.packed(app))
	s.running("@-old", "customvalues: {greeting: edited}")
	s.has("SSC @-old", "status.helmVersion", "3")
	s.running("@-new", "namespace: \"@-b\"")
	s.has("ConfigMap @-b/helm", "data.major", "4")
}

func TestCaseChartAPIV3(t *testing.T) {
	future := app.With("1.0.0", files{"Chart.yaml": "apiVersion: v3\nname: app\nversion: 1.0.0\n"})
	s := together(t, future)
	if _, err := plane.Helm4(s.Context(), "template", s.packed(future)); err == nil {
		t.Fatal("the Helm 4 CLI now takes such a chart")
	}
	s.helm("template " + s.packed(future))
	s.ssc("@", "helmVersion: 4")
	s.says("SSC @", "Install", "ErrorInstallService", `apiVersion "v3"`, "set spec.helmVersion to 3")
	s.running("@", "helmVersion: 3")
}

// Helm 3 does not know the kinds of webhooks, and so sorts them among the custom resources, by name.
func TestEachHelmInstallsInItsOwnOrder(t *testing.T) {
	ordered := chartserver.Chart{Name: "app", Version: "1.0.0", Files: files{
		"templates/all.yaml": `{apiVersion: admissionregistration.k8s.io/v1, kind: ValidatingWebhookConfiguration, metadata: {name: {{ .Release.Name }} }}
---
{apiVersion: coordination.k8s.io/v1, kind: Lease, metadata: {name: {{ .Release.Name }} }}`,
	}}
	s := together(t, ordered)
	for version, first := range map[int]string{3: "Lease", 4: "Validating"} {
		ssc := s.running(fmt.Sprint("@-", version), fmt.Sprint("helmVersion: ", version))
		if inventory := ssc.Status.Inventory; !strings.Contains(inventory[0], first) {
			t.Errorf("Helm %d installs %v", version, inventory)
		}
	}
}
