// Package okdp tests charts/okdp-lib-chart with the Helm CLI that is on PATH.
package okdp

import (
	"bytes"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"testing"

	"sigs.k8s.io/yaml"
)

const (
	library   = "../../charts/okdp-lib-chart"
	release   = "demo"
	namespace = "data"
)

// files are a chart's files by path.
type files map[string]string

// object is a rendered document.
type object = map[string]any

func helm(t testing.TB, args ...string) (string, error) {
	t.Helper()
	if _, err := exec.LookPath("helm"); err != nil {
		t.Skip("these tests render with the Helm CLI, and helm is not on PATH")
	}
	var stdout, stderr bytes.Buffer
	cmd := exec.Command("helm", args...)
	cmd.Env = append(os.Environ(), "KUBECONFIG="+os.DevNull, "HELM_REPOSITORY_CONFIG="+filepath.Join(t.TempDir(), "none"))
	cmd.Stdout, cmd.Stderr = &stdout, &stderr
	if err := cmd.Run(); err != nil {
		// An error from tpl quotes its whole text first.
		message := stderr.String() + stdout.String()
		return "", errors.Join(err, errors.New(message[max(0, len(message)-1500):]))
	}
	return stdout.String(), nil
}

func template(t testing.TB, chart string, args ...string) (string, error) {
	t.Helper()
	return helm(t, append([]string{"template", release, chart, "--namespace", namespace}, args...)...)
}

func mustTemplate(t testing.TB, chart string, args ...string) string {
	t.Helper()
	out, err := template(t, chart, args...)
	check(t, err)
	return out
}

func check(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func copyDir(t testing.TB, from, to string) {
	t.Helper()
	check(t, os.CopyFS(to, os.DirFS(from)))
}

func write(t testing.TB, dir string, content files) {
	t.Helper()
	for name, text := range content {
		path := filepath.Join(dir, name)
		check(t, os.MkdirAll(filepath.Dir(path), 0o755))
		check(t, os.WriteFile(path, []byte(text), 0o644))
	}
}

// newChart makes a chart that depends on the library.
func newChart(t testing.TB, content files) string {
	t.Helper()
	dir := t.TempDir()
	copyDir(t, library, filepath.Join(dir, "charts/okdp-lib-chart"))
	write(t, dir, files{"Chart.yaml": "{apiVersion: v2, name: wrapper, version: 1.0.0}"})
	write(t, dir, content)
	return dir
}

// serviceChart copies the chart that calls every helper.
func serviceChart(t testing.TB) string {
	t.Helper()
	dir := t.TempDir()
	copyDir(t, "testdata/service", dir)
	copyDir(t, library, filepath.Join(dir, "charts/okdp-lib-chart"))
	return dir
}

var separator = regexp.MustCompile(`(?m)^---$`)

// objects parses Helm's output, by "Kind/name". A List stands for its items.
func objects(t testing.TB, manifest string) map[string]object {
	t.Helper()
	found := map[string]object{}
	for _, text := range separator.Split(manifest, -1) {
		var document object
		check(t, yaml.Unmarshal([]byte(text), &document))
		items, isList := document["items"].([]any)
		if !isList && document != nil {
			items = []any{document}
		}
		for _, item := range items {
			id := fmt.Sprintf("%v/%v", at(item, "kind"), at(item, "metadata", "name"))
			for found[id] != nil {
				id += "'"
			}
			found[id] = item.(object)
		}
	}
	return found
}

// at follows keys through maps, and gives nil where there is none.
func at(value any, keys ...string) any {
	for _, key := range keys {
		m, _ := value.(object)
		value = m[key]
	}
	return value
}

// difference names the first line at which two values differ as YAML, or is "".
func difference(t testing.TB, got, want any) string {
	t.Helper()
	var lines [2][][]byte
	for i, value := range []any{got, want} {
		data, err := yaml.Marshal(value)
		check(t, err)
		lines[i] = append(bytes.Split(data, []byte("\n")), []byte("(end)"))
	}
	for i := range min(len(lines[0]), len(lines[1])) {
		if !bytes.Equal(lines[0][i], lines[1][i]) {
			before := bytes.Join(lines[0][max(0, i-3):i], []byte("\n"))
			return fmt.Sprintf("after\n%s\n got: %.200s\nwant: %.200s", before, lines[0][i], lines[1][i])
		}
	}
	return ""
}
