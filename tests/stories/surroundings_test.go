package stories

import (
	"errors"
	"go/version"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"sigs.k8s.io/yaml"

	"github.com/wheelhouse-operator/wheelhouse/tests/cluster"
)

// The test control plane runs OwnerReferencesPermissionEnforcement, and each service has the chart's role.
func TestCaseOwnerPermissions(t *testing.T) {
	s := together(t, app)
	s.running("@-web", ``)
	s.ssp("@-patch", "@-web", `customvalues: {greeting: patched}`)
	s.gets("SSP @-patch", "metadata.ownerReferences.0.name", "@-web")
	s.gets("ConfigMap @-web", "data.greeting", "patched")

	// An object that comes back from a backup has lost its owner.
	s.apply(vox("Config @", ""))
	s.rendered("@")
	for _, output := range []string{"ConfigMap @-config", "ServiceAccount @-server"} {
		same := s.keeps(output)
		s.patch(output, `metadata: {ownerReferences: null}`)
		s.gets(output, "metadata.ownerReferences.0.name", "@")
		same()
	}
}

func TestCaseOTelVariables(t *testing.T) {
	t.Run("the spans still arrive", func(t *testing.T) {
		received, env := collect(t, "http/json")
		s := alone(t, cluster.Layout{Env: append(env, "OTEL_RESOURCE_ATTRIBUTES=team=shop,", "OTEL_BSP_MAX_QUEUE_SIZE=999999999999999",
			"OTEL_BSP_EXPORT_TIMEOUT=5s", "OTEL_EXPORTER_OTLP_COMPRESSION=zip", "OTEL_TRACES_SAMPLER=most", "OTEL_EXPORTER_OTLP_HEADERS=planted-header",
			"OTEL_EXPORTER_OTLP_TRACES_ENDPOINT=http://me:planted-header@127.0.0.1:port")}, app)
		s.running("@", "")
		s.eventually(func() error {
			if len(received.trace(s.traceID("@"))) == 0 {
				return errors.New("no span has arrived")
			}
			return nil
		})
		log := s.wheelhouse.Logs()
		s.must(s.holds(log, "OTEL_EXPORTER_OTLP_PROTOCOL", "OTEL_RESOURCE_ATTRIBUTES", "OTEL_BSP_MAX_QUEUE_SIZE", "OTEL_BSP_EXPORT_TIMEOUT",
			"OTEL_EXPORTER_OTLP_COMPRESSION", "OTEL_TRACES_SAMPLER", "OTEL_EXPORTER_OTLP_HEADERS", "OTEL_EXPORTER_OTLP_TRACES_ENDPOINT"))
		if strings.Contains(log, "planted-header") {
			t.Errorf("a variable's value is in the log:\n%s", log)
		}
	})
	t.Run("no exporter can be made", func(t *testing.T) {
		dir := t.TempDir()
		writeCertificate(t, dir)
		_, env := collect(t, "http/protobuf")
		s := alone(t, cluster.Layout{Env: append(env, "OTEL_EXPORTER_OTLP_CERTIFICATE="+dir+"/own.crt")}, app)
		s.running("@", "")
		s.must(s.holds(s.wheelhouse.Logs(), "no span is exported"))
	})
}

// go.mod names the oldest Go that can build wheelhouse, which lacks every later security fix.
func TestCaseReleaseToolchain(t *testing.T) {
	read := func(path string) []byte {
		data, err := os.ReadFile(path)
		if err != nil {
			t.Fatal(err)
		}
		return data
	}
	oldest := regexp.MustCompile(`(?m)^go (\S+)$`).FindSubmatch(read("../../go.mod"))[1]
	want := strings.TrimPrefix(version.Lang("go"+string(oldest)), "go") + ".x"
	workflows, _ := filepath.Glob("../../.github/workflows/*") // the pattern is well formed
	setups := 0
	for _, path := range workflows {
		var workflow struct {
			Jobs map[string]struct {
				Steps []struct {
					Uses string
					With map[string]any
				}
			}
		}
		if err := yaml.Unmarshal(read(path), &workflow); err != nil {
			t.Fatal(err)
		}
		for name, job := range workflow.Jobs {
			for _, step := range job.Steps {
				if !strings.HasPrefix(step.Uses, "actions/setup-go@") {
					continue
				}
				// Without check-latest, the action takes whichever patch release the runner has.
				if setups++; step.With["go-version"] != want || step.With["check-latest"] != true {
					t.Errorf("%s: the job %s sets Go up with %v; want go-version: %s and check-latest: true", path, name, step.With, want)
				}
			}
		}
	}
	if setups == 0 {
		t.Error("no workflow sets Go up")
	}
	scripts, _ := filepath.Glob("../../scripts/*.sh")
	makefiles, _ := filepath.Glob("../../make/*.mk")
	for _, path := range slices.Concat(workflows, scripts, makefiles, []string{"../../Makefile", "../../.ci/run"}) {
		if pin := regexp.MustCompile(`(GOTOOLCHAIN\W+go|golang:)1\.\d+\.\d+`).Find(read(path)); pin != nil {
			t.Errorf("%s picks one patch release: %s", path, pin)
		}
	}
}
