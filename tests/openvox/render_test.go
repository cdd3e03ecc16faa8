// Package openvox_test gives rendered files to the programs that read them in
// production: Puppet's parsers, Java's regular expressions and puppetserver.
package openvox_test

import (
	"encoding/json"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"testing"

	"github.com/wheelhouse-operator/wheelhouse/internal/manifestfile"
	"github.com/wheelhouse-operator/wheelhouse/internal/openvox/review"
)

type fields = map[string]any

func object(kind, name string, spec fields) fields {
	return fields{"apiVersion": "openvox.voxpupuli.org/v1alpha1", "kind": kind, "metadata": fields{"name": name}, "spec": spec}
}

func config(spec fields) fields {
	spec["image"] = fields{"repository": "example.com/openvox", "tag": "9"}
	return object("Config", "site", spec)
}

// render returns the files of all outputs of the one Config among objects.
func render(t *testing.T, objects ...fields) (map[string]string, error) {
	t.Helper()
	text, err := json.Marshal(objects)
	must(t, err)
	parsed, err := manifestfile.Parse("test.json", text)
	must(t, err)
	results, err := review.Render(t.Context(), parsed, review.Request{Namespace: "puppet", ShowSecrets: true})
	if err != nil {
		return nil, err
	}
	files := map[string]string{}
	for _, output := range results[0].Outputs {
		maps.Copy(files, output.Files)
	}
	return files, nil
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func writeFile(t *testing.T, path, content string) {
	t.Helper()
	must(t, os.MkdirAll(filepath.Dir(path), 0o755))
	must(t, os.WriteFile(path, []byte(content), 0o700))
}

// need skips the test unless command succeeds. With WHEELHOUSE_REQUIRE_PUPPET
// set, as in CI, it fails the test instead.
func need(t *testing.T, debianPackages string, command ...string) {
	t.Helper()
	err := exec.CommandContext(t.Context(), command[0], command[1:]...).Run()
	if err == nil {
		return
	}
	if os.Getenv("WHEELHOUSE_REQUIRE_PUPPET") != "" {
		t.Fatalf("needs Debian's %s: %v", debianPackages, err)
	}
	t.Skipf("needs Debian's %s: %v", debianPackages, err)
}
