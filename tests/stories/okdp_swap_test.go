package stories

import (
	"encoding/json"
	"io/fs"
	"os"
	"testing"

	"github.com/wheelhouse-operator/wheelhouse/libs/contracts"
	"github.com/wheelhouse-operator/wheelhouse/tests/chartserver"
)

// withOKDPLibrary is a chart that carries okdp-lib-chart.
func withOKDPLibrary(t *testing.T, version string, own files) chartserver.Chart {
	library := os.DirFS("../../charts/okdp-lib-chart")
	err := fs.WalkDir(library, ".", func(path string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() {
			return err
		}
		content, err := fs.ReadFile(library, path)
		own["charts/okdp-lib-chart/"+path] = string(content)
		return err
	})
	if err != nil {
		t.Fatal(err)
	}
	return chartserver.Chart{Name: "app", Version: version, Files: own}
}

func TestCaseOKDPKeywords(t *testing.T) {
	s := together(t)
	s.repo.Publish(withOKDPLibrary(t, "1.0.0", files{"templates/contracts.yaml": `
apiVersion: v1
kind: ConfigMap
metadata: {name: contracts}
data: {all: {{ include "okdp.contracts" . | quote }} }`}))
	s.repoConfig("@", "url: "+s.repo.URL)
	s.running("@", "")
	var inChart map[string]map[string]any
	s.must(json.Unmarshal([]byte(s.field("ConfigMap contracts", "data.all")), &inChart))

	for name, want := range map[string]string{
		"hive":            `[true,"catalog","pi pi-table",["thriftUri"]]`,
		"iceberg-catalog": `[true,"catalog","pi pi-database",["internalUri","uri"]]`,
		"trino":           `[true,"query-engine","pi pi-server",["internalUri","uri","url"]]`,
		"s3":              `[true,"storage","pi pi-box",["internalUrl","apiUrl"]]`,
		"database-server": `[true,"database","pi pi-database",null]`,
	} {
		var inGo map[string]any
		data, err := contracts.FS.ReadFile(name + ".schema.json")
		s.must(err)
		s.must(json.Unmarshal(data, &inGo))
		for _, schema := range []map[string]any{inChart[name], inGo} {
			if got := asJSON([]any{schema["x-okdp-external"], schema["x-okdp-category"], schema["x-okdp-icon"], schema["x-okdp-endpoint-from"]}); got != want {
				s.Errorf("%s has %s, want %s", name, got, want)
			}
		}
	}
}

// The chart names its component after the template's folder, as JupyterHub's does.
func TestCaseOKDPSwap(t *testing.T) {
	const hub = `{{- $component := .Template.Name | dir | base }}
apiVersion: apps/v1
kind: Deployment
metadata: {name: hub}
spec:
  selector: {matchLabels: {component: {{ $component }} } }
  template:
    metadata: {labels: {component: {{ $component }} } }
    spec: {containers: [{name: hub, image: "hub:v1"}]}
`
	s := together(t)
	swapped := withOKDPLibrary(t, "2.0.0", files{
		"vendor/hub/Chart.yaml":                    "{apiVersion: v2, name: hub, version: 1.0.0}",
		"vendor/hub/templates/hub/deployment.yaml": hub,
		"templates/hub.yaml":                       `{{ include "okdp.vendor.render" (dict "ctx" . "chart" "hub") }}`,
	})
	s.publish(chartserver.Chart{Name: "app", Version: "1.0.0", Files: files{"templates/wrapper/hub.yaml": hub}})
	s.repo.Publish(swapped)
	s.repoConfig("@", "url: "+s.repo.URL)
	s.running("@", "")
	unchanged := s.keeps("Deployment hub")

	// The manual's two checks.
	s.exposeAPI()
	s.cli(3, "plan -f -"+viaAPI, `{apiVersion: ops.shturval.tech/v1beta2, kind: ShturvalServiceConfig, metadata: {name: "@"},
		spec: {chart: app, version: 2.0.0, namespace: "@", reponame: "@"}}`).shows("spec.selector", "immutable")
	manifest := s.helm("template @ " + s.tempFile("swapped.tgz", string(swapped.Archive())))
	if _, err := plane.Kubectl(s.Context(), manifest, "apply", "--namespace", s.id, "--dry-run=server", "-f", "-"); err == nil || s.holds(err.Error(), "immutable") != nil {
		s.Fatalf("the dry run gives %v", err)
	}

	s.ssc("@", "version: 2.0.0")
	s.says("SSC @", "Install", "ErrorUpdateService", "spec.selector", "immutable")
	unchanged()
	s.delete("Deployment hub")
	s.gets("SSC @", "status.currentVersion", "2.0.0")
	s.has("Deployment hub", "spec.selector.matchLabels.component", "hub")
}
