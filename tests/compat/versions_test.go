// Package compat holds the working tree to the last release: what a program
// could use keeps working, and what users have stored opens unchanged.
//
// Both versions are black boxes, a binary and a checkout each, so that moving
// the product's code changes nothing here. `make compat` builds the release
// and runs these tests. Without it, only the comparisons' own tests run.
package compat

import (
	"bytes"
	"os"
	"os/exec"
	"path/filepath"
	"testing"

	"sigs.k8s.io/yaml"

	"github.com/wheelhouse-operator/wheelhouse/tests/parts"
)

// version is one side of the comparison.
type version struct {
	source, binary string
}

// versions returns the release and the working tree, or skips the test.
func versions(t *testing.T) (released, current version) {
	t.Helper()
	dir := os.Getenv("WHEELHOUSE_RELEASED")
	if dir == "" {
		t.Skip("this needs a build of the last release; run `make compat`")
	}
	must(t, parts.Ensure(t.Context(), os.Stderr))
	root, err := parts.Root()
	must(t, err)
	binary, err := parts.Wheelhouse(t.Context())
	must(t, err)
	return version{dir, filepath.Join(dir, "bin", "wheelhouse")}, version{root, binary}
}

// run runs a program in the version's checkout, and returns its standard output.
func (v version) run(t *testing.T, program string, args ...string) string {
	t.Helper()
	cmd := exec.CommandContext(t.Context(), program, args...)
	var stderr bytes.Buffer
	cmd.Dir, cmd.Stderr = v.source, &stderr
	out, err := cmd.Output()
	if err != nil {
		t.Fatalf("%s: %v\n%s%s", cmd, err, out, &stderr)
	}
	return string(out)
}

// glob returns the files of the checkout that match, relative to it.
func (v version) glob(t *testing.T, pattern string) []string {
	t.Helper()
	paths, err := filepath.Glob(filepath.Join(v.source, pattern))
	must(t, err)
	for i, path := range paths {
		paths[i], err = filepath.Rel(v.source, path)
		must(t, err)
	}
	return paths
}

func (v version) read(t *testing.T, path string) string {
	t.Helper()
	data, err := os.ReadFile(filepath.Join(v.source, path))
	must(t, err)
	return string(data)
}

// decode reads YAML or JSON.
func decode(t *testing.T, text string) (value any) {
	t.Helper()
	must(t, yaml.Unmarshal([]byte(text), &value))
	return value
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
