package importer

import (
	"strings"
	"testing"

	"sigs.k8s.io/yaml"

	api "github.com/wheelhouse-operator/wheelhouse/libs/api/v1beta2"
)

func TestFluxTestsAreCarriedOverOnlyAsTheyAre(t *testing.T) {
	for _, tt := range []struct {
		spec string
		want api.TestPolicy
		note string
	}{
		{`test: {enable: false}`, "", ""},
		{`test: {enable: true}`, api.TestsRun, ""},
		{`test: {enable: true, timeout: 1m}`, api.TestsRun, "no counterpart for spec.test.timeout"},
		{`test: {enable: true, ignoreFailures: true}`, "", "ignores the failures"},
		{`test: {enable: true}, upgrade: {remediation: {ignoreTestFailures: true}}`, "", "ignores the failures"},
		{`test: {enable: true, ignoreFailures: true}, upgrade: {remediation: {ignoreTestFailures: false}}`, api.TestsRun, ""},
		{`test: {enable: true, filters: [{name: load, exclude: true}]}`, "", "spec.test.filters"},
	} {
		var object map[string]any
		if err := yaml.Unmarshal([]byte("spec: {driftDetection: {mode: enabled}, "+tt.spec+"}"), &object); err != nil {
			t.Fatal(err)
		}
		hr, err := parseHelmRelease(object)
		if err != nil {
			t.Fatal(err)
		}
		c, notes, err := hr.translate()
		if said := strings.Join(notes, "\n"); err != nil || c.spec.Tests != tt.want || !strings.Contains(said, tt.note) || tt.note == "" && said != "" {
			t.Errorf("%s: got %q, %q and %v; want %q and %q", tt.spec, c.spec.Tests, said, err, tt.want, tt.note)
		}
	}
}
