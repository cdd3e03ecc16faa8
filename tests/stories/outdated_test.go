package stories

import (
	"encoding/json"
	"fmt"
	"net/http"
	"slices"
	"testing"
	"time"

	"google.golang.org/protobuf/encoding/protojson"

	apiv1 "github.com/wheelhouse-operator/wheelhouse/proto/wheelhouse/api/v1"
	"github.com/wheelhouse-operator/wheelhouse/tests/chartserver"
	"github.com/wheelhouse-operator/wheelhouse/tests/cluster"
)

// upgrades is the first release in the JSON of outdated.
func (a answer) upgrades() *apiv1.ReleaseUpgrades {
	a.Helper()
	var list struct{ Items []json.RawMessage }
	a.must(json.Unmarshal([]byte(a.out), &list))
	release := &apiv1.ReleaseUpgrades{}
	a.must(protojson.Unmarshal(list.Items[0], release))
	return release
}

func TestOutdatedListsTheNewestOfEachKindOfVersion(t *testing.T) {
	s := together(t, app)
	s.running("@-web", ``)
	s.running("@-other", ``)
	s.ssc("@-missing", `chart: nothing`)
	s.exposeAPI()
	s.cli(0, "outdated --exit-code @-web"+viaAPI).shows("@-web app 1.0.0 - - -")

	for _, version := range []string{"0.9.0", "1.0.2", "1.0.10", "1.2.0", "1.10.1", "1.11.0-rc.1", "2.0.0", "3.1.0"} {
		s.publish(app.With(version, nil))
	}
	s.eventually(func() error {
		return s.holds(s.cli(0, "outdated @-web"+viaAPI).out, "1.0.10")
	})
	s.cli(2, "outdated --exit-code @-web @-other"+viaAPI).shows("NAME CHART VERSION PATCH MINOR MAJOR @-other app 1.0.0 1.0.10 1.10.1 3.1.0 @-web app 1.0.0 1.0.10 1.10.1 3.1.0")
	if got := s.cli(0, "outdated -o json @-web"+viaAPI).upgrades(); got.Minor.GetVersion() != "1.10.1" || got.Minor.GetPlan() != nil {
		t.Errorf("got %v", got)
	}
	if got := s.repo.Requests(".tgz"); got > 1 {
		t.Errorf("the list took %d downloads", got)
	}
	s.cli(1, "outdated --exit-code @-missing"+viaAPI).shows("it is not installed")
	s.cli(1, "outdated @-wep"+viaAPI).shows(`did you mean "@-web"`)
	s.cli(1, "outdated --kube-version next"+viaAPI).shows("--kube-version", "write it as 1.38")

	s.repo.Intercept(func(w http.ResponseWriter, _ *http.Request, _ http.Handler) { w.WriteHeader(http.StatusBadGateway) })
	s.eventually(func() error { return s.holds(s.cli(0, "outdated @-web"+viaAPI).out, "?", "502 Bad Gateway") })
}

func TestOutdatedInARegistry(t *testing.T) {
	s := together(t)
	url, _ := s.registry(app, app.With("1.0.1+build.5", nil), app.With("2.0.0", nil))
	s.repoConfig("@", "plainHTTP: true\nurl: "+url)
	s.running("@-web", ``)
	s.exposeAPI()
	s.cli(0, "outdated --plan @-web"+viaAPI).shows("@-web app 1.0.0 1.0.1+build.5 - 2.0.0", "from 1.0.0 to 1.0.1+build.5 Objects: 0 to create, 1 to change")
}

func TestOutdatedTriesEachUpgradeAndWritesNothing(t *testing.T) {
	old := app.With("1.0.0", files{
		"values.yaml": app.Files["values.yaml"] + "storage: {size: 1Gi}\nlegacy: {token: ''}\nsettings: {level: info}\n", "templates/data.yaml": claim("data", ""),
		"templates/settings.yaml": configMap("settings", `all: {{ toJson .Values.settings | quote }}, size: {{ .Values.storage.size }}`),
	})
	s := together(t, old, old.With("1.0.1", nil),
		old.With("1.1.0", files{
			"values.yaml": "greeting: hello\ntag: v2\nreplicas: 1\npassword: unset\npersistence: {size: 1Gi}\nsettings: {format: json}\n", "templates/data.yaml": "",
			"templates/settings.yaml": configMap("settings", `all: {{ toJson .Values.settings | quote }}, size: {{ .Values.persistence.size }}`),
		}),
		old.With("2.0.0", files{"values.yaml": old.Files["values.yaml"] + "selector: other\n"}),
	)
	s.namespace("@")
	s.apply(`{apiVersion: v1, kind: Secret, metadata: {name: private, namespace: "@"}, stringData: {values.yaml: "{password: planted-password, legacy: {token: planted-token}}"}}`)
	const spec = "chart: app\nvaluesFrom: [{kind: Secret, name: private}]\ncustomvalues: {storage: {size: 2Gi}, settings: {level: debug}, neverKnown: 1}\n"
	s.ssp("@-pin", "@-web", "version: 1.0.0")
	s.apply(sscFile("@-web", spec))
	s.ready("@-web")
	s.exposeAPI()

	since := time.Now()
	s.cli(3, "outdated --plan --exit-code @-web"+viaAPI).shows(
		"Its version is set by the patch @-pin",
		"from 1.0.0 to 1.0.1 Objects: 0 to create, 1 to change, 0 to delete @-web: from 1.0.0 to 1.1.0 Data loss:",
		"Dropped: the chart no longer has the value storage.size", "Deletes: PersistentVolumeClaim @/", "Restarts: Deployment @/@-web", "Approval: it would wait",
		"field is immutable",
	).hides("planted-")
	said := s.cli(0, "outdated --plan -o json @-web"+viaAPI).hides("planted-").upgrades()
	if want := []string{"legacy.token", "storage.size"}; !slices.Equal(said.Minor.DroppedValues, want) || len(said.Patch.DroppedValues)+len(said.Major.DroppedValues) > 0 {
		t.Errorf("the dropped values are %q, %q and %q; want %q for the minor version alone", said.Patch.DroppedValues, said.Minor.DroppedValues, said.Major.DroppedValues, want)
	}
	if writes := plane.Audit.Since(since, func(r cluster.Request) bool {
		return r.Write() && (s.concerns(r) || r.Object.Name == s.fill("@-web")) && r.UserAgent == "wheelhouse-helm-executor"
	}); len(writes) > 0 {
		t.Fatalf("it wrote %v", writes)
	}

	s.ssp("@-pin", "@-web", "version: 2.0.0")
	s.says("SSC @-web", "Install", "ErrorUpdateService", "field is immutable")
	s.ssp("@-pin", "@-web", "version: 1.1.0")
	s.says("SSC @-web", "Install", "WaitingApproval", "PersistentVolumeClaim")
}

func TestOutdatedSaysWhatBlocksAKubernetesUpgrade(t *testing.T) {
	// It is a test hook, since this cluster does not serve the beta version.
	deviceClass := func(apiVersion string) files {
		return files{"templates/class.yaml": "apiVersion: " + apiVersion + "\nkind: DeviceClass\nmetadata: {name: gpu, annotations: {helm.sh/hook: test}}\n"}
	}
	needing := func(version, kubeVersion string, more files) chartserver.Chart {
		chart := app.With(version, more)
		chart.Metadata = fmt.Sprintf("kubeVersion: %q\n", kubeVersion)
		return chart
	}
	beta, stable := deviceClass("resource.k8s.io/v1beta1"), deviceClass("resource.k8s.io/v1")
	chooses := deviceClass(`resource.k8s.io/v1{{ if semverCompare "<1.36-0" .Capabilities.KubeVersion.Version }}beta1{{ end }}`)
	s := together(t,
		needing("1.0.0", "<1.36.0-0", nil), needing("1.1.0", ">=1.30.0-0", beta), app.With("1.1.1", files{"templates/fail.yaml": `{{ fail "set the new value" }}`}),
		app.With("1.1.2", files{"templates/class.yaml": beta["templates/class.yaml"], "templates/broken.yaml": "{metadata: {name: no-kind}}"}),
		needing("1.2.0", "<1.41.0-0", stable), needing("1.3.0", "<1.41.0-0", chooses), needing("2.0.0", ">=1.41.0-0 <1.43.0-0", stable),
	)
	for name, version := range map[string]string{"@-capped": "1.0.0", "@-beta": "1.1.0", "@-fine": "1.2.0", "@-chooses": "1.3.0"} {
		s.running(name, "version: "+version)
	}
	s.exposeAPI()
	check := func(code int, args string) answer {
		return s.cli(code, "outdated --exit-code --kube-version "+args+viaAPI)
	}

	check(2, "1.35 @-capped @-beta").shows("KUBERNETES 1.35.0", "2.0.0 ok @-capped", "1.3.0 2.0.0 ok").hides("Blocks")
	check(2, "1.35 -n @").shows("@-capped app", "@-fine app")
	check(0, "1.35 -n @-none").shows("No such release")
	check(1, "1.4 @-capped").shows("Kubernetes 1.4 is older than")
	check(3, "v1.37.1 @-capped").shows("blocks, needs 1.1.0", `Blocks: The chart's kubeVersion is "<1.36.0-0"`)
	check(3, "1.38 @-capped @-beta @-fine").shows(
		"@-beta app 1.1.0 1.1.2 1.3.0 2.0.0 blocks, needs 1.2.0", "@-capped app 1.0.0 - 1.3.0 2.0.0 blocks, needs 1.2.0", "@-fine app 1.2.0 - 1.3.0 2.0.0 ok",
		"DeviceClass gpu uses resource.k8s.io/v1beta1, which Kubernetes 1.38 removes", "rendered with its values: 1.1.1, 1.1.2")
	check(3, "1.38 @-chooses").shows("blocks, needs 1.3.0", "The same version does without")
	check(3, "1.41 @-fine").shows("blocks, needs 2.0.0", "cannot be installed on v1.")
	check(3, "1.43 @-fine").shows("no version on offer would do")
}
