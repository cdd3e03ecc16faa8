package vendoring

import (
	"fmt"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"testing"
)

func vendor(dir string, opts Options) error {
	charts, err := Fetch(dir, opts)
	if err == nil {
		_, err = Install(dir, charts)
	}
	return err
}

func snapshot(t *testing.T, dir string) tree {
	t.Helper()
	files, err := readTree(dir)
	must(t, err)
	return files
}

func TestVendorsFromEachKindOfRepository(t *testing.T) {
	web := archive(t, "web", "1.0.0",
		"templates/a.yaml", "a", "templates/secret.yaml", "s", "templates/secret.yaml.keep", "k",
		"charts/db-2.0.0.tgz", archive(t, "db", "2.0.0"),
		"charts/common-3.0.0.tgz", archive(t, "common", "3.0.0", "templates/_c.tpl", "c"))
	content := map[string]string{
		"/repo/index.yaml": fmt.Sprintf("entries: {web: [{version: 2.0.0, urls: [no.tgz]}, {version: 1.0.0, urls: [web.tgz], digest: %q}]}", digest(web)),
		"/repo/web.tgz":    web,
	}
	publish(content, "job", "0.4.0", archive(t, "job", "0.4.0"))
	host, opts := serve(t, content)
	root := t.TempDir()
	writeFiles(t, root,
		"local/Chart.yaml", chartYAML("local", `"1.10"`), "local/.helmignore", "*.bak", "local/a.bak", "",
		"wrapper/vendor/front/old.yaml", "", "wrapper/vendor/gone/Chart.yaml", "", "wrapper/vendor/notes.txt", "",
		"wrapper/vendor.yaml", "\uFEFF"+strings.ReplaceAll(fmt.Sprintf(`---
---
charts:
  - {name: front, chart: web, repository: "https://%[1]s/repo/", version: 1.0.0, drop: [charts/db/, ./templates/secret.yaml]}
  - {name: job, repository: "oci://%[1]s/charts/", version: "0.4.0", drop: null}
  - {name: local, repository: "file://../local/", version: 1.10}
---
`, host), "\n", "\r\n"))

	must(t, vendor(filepath.Join(root, "wrapper"), opts))
	want := []string{
		"front/Chart.yaml", "front/charts/common/Chart.yaml", "front/charts/common/templates/_c.tpl",
		"front/templates/a.yaml", "front/templates/secret.yaml.keep",
		"job/Chart.yaml", "local/.helmignore", "local/Chart.yaml", "notes.txt",
	}
	if got := snapshot(t, filepath.Join(root, "wrapper/vendor")).paths(); !slices.Equal(got, want) {
		t.Errorf("vendor/ holds %q, want %q", got, want)
	}
}

func TestFailedRunChangesNothing(t *testing.T) {
	content := map[string]string{"/repo/index.yaml": `entries:
  web:
    - {version: 1.0.0, urls: [good.tgz]}
    - {version: 2.0.0, urls: [good.tgz], digest: abc}
    - {version: 3.0.0, urls: [good.tgz]}
    - {version: 4.0.0, urls: [escaping.tgz]}
    - {version: 5.0.0, urls: [index.yaml]}
    - {version: 6.0.0, urls: [clashing.tgz]}`,
		"/repo/good.tgz":     archive(t, "web", "1.0.0"),
		"/repo/escaping.tgz": archive(t, "web", "4.0.0", "../../../escaped", "x"),
		"/repo/clashing.tgz": archive(t, "web", "6.0.0", "a", "file", "a/b", "below a file"),
	}
	host, opts := serve(t, content)
	web := fmt.Sprintf(`name: web, repository: "https://%s/repo", `, host)
	tests := []struct{ name, entry, want string }{
		{"unknown key", web + "version: 1.0.0, alias: w", `charts[1], line 3: unknown key "alias"`},
		{"no version", web, "version is required"},
		{"range", web + "version: ^1.0.0", "must be exact"},
		{"name is a path", "name: ../web, repository: file://x, version: 1.0.0", "must be one directory name"},
		{"name twice", "name: First, repository: file://x, version: 1.0.0", "used twice"},
		{"plain HTTP", "name: web, repository: 'http://charts.invalid', version: 1.0.0", "starts with https://"},
		{"password in the address", "name: web, repository: 'https://a:b@" + host + "', version: 1.0.0", "must hold no credentials"},
		{"source under vendor", "name: web, repository: file://vendor/first, version: 1.0.0", "is inside vendor/"},
		{"no such path", "name: web, repository: file://none, version: 1.0.0", "relative to the wrapper"},
		{"another chart", "name: web, repository: file://first, version: 1.0.0", "holds chart first, not web"},
		{"drop leaves the chart", web + "version: 1.0.0, drop: [a/../b]", "with no '..'"},
		{"drop is absolute", web + "version: 1.0.0, drop: [/a]", "must be a path within the chart"},
		{"drop is text", web + "version: 1.0.0, drop: a", "must be a list"},
		{"drop is missing", web + "version: 1.0.0, drop: [Chart]", "has no such path"},
		{"unknown chart", web + "version: 1.0.0, chart: other", "has no chart other"},
		{"unknown version", web + "version: 9.0.0", "has no version 9.0.0"},
		{"wrong digest", web + "version: 2.0.0", "does not have the digest"},
		{"wrong content", web + "version: 3.0.0", `holds version "1.0.0"`},
		{"archive leaves the chart", web + "version: 4.0.0", "unpack the chart"},
		{"no archive", web + "version: 5.0.0", "unpack the chart"},
		{"cannot be written", web + "version: 6.0.0", "write chart web"},
		{"login is for another repository", "name: web, repository: 'https://" + host + "/other', version: 1.0.0", "401"},
		{"unknown tag", "name: web, repository: 'oci://" + host + "/charts', version: 1.0.0", "check repository and version"},
	}
	for _, tt := range tests {
		t.Run(tt.name, func(t *testing.T) {
			root := t.TempDir()
			dir := filepath.Join(root, "wrapper")
			writeFiles(t, dir, "first/Chart.yaml", chartYAML("first", "1.0.0"), "vendor/first/Chart.yaml", "old", "vendor/web/Chart.yaml", "old",
				"vendor.yaml", "charts:\n- {name: first, repository: file://first, version: 1.0.0}\n- {"+tt.entry+"}")
			before := snapshot(t, root)
			if err := vendor(dir, opts); err == nil || !strings.Contains(err.Error(), tt.want) {
				t.Errorf("error = %v, want %q", err, tt.want)
			}
			if after := snapshot(t, root); !reflect.DeepEqual(after, before) {
				t.Errorf("files changed; now %q", after.paths())
			}
		})
	}
}

func TestFailedRenameIsTakenBack(t *testing.T) {
	dir := t.TempDir()
	writeFiles(t, dir, "a", "kept")
	undone, err := moveAll([]move{{dir + "/a", dir + "/b"}, {dir + "/none", dir + "/a"}})
	if got := snapshot(t, dir).paths(); err == nil || !undone || !slices.Equal(got, []string{"a"}) {
		t.Errorf("moveAll() = %v, %v and left %q", undone, err, got)
	}
}

func TestLinksAreNotWrittenThrough(t *testing.T) {
	for link, refused := range map[string]bool{"vendor": true, "vendor/web": false} {
		dir, elsewhere := t.TempDir(), t.TempDir()
		writeFiles(t, elsewhere, "precious", "")
		must(t, os.MkdirAll(filepath.Dir(filepath.Join(dir, link)), 0o755))
		must(t, os.Symlink(elsewhere, filepath.Join(dir, link)))
		_, err := Install(dir, []Chart{{Name: "web", files: tree{"Chart.yaml": nil}}})
		if got := snapshot(t, elsewhere).paths(); (err != nil) != refused || !slices.Equal(got, []string{"precious"}) {
			t.Errorf("with a link at %s: error %v, and its target holds %q", link, err, got)
		}
	}
}

func TestCheckNamesEachDifference(t *testing.T) {
	dir := t.TempDir()
	chart := func(name string) Chart {
		return Chart{name, "1.0.0", tree{"Chart.yaml": []byte(chartYAML(name, "1.0.0")), "a": nil, "b": nil}}
	}
	charts := []Chart{chart("edited"), chart("old")}
	_, err := Install(dir, charts)
	must(t, err)
	if got, err := Check(dir, charts); got != nil || err != nil {
		t.Fatalf("Check() after Install = %q, %v", got, err)
	}

	writeFiles(t, dir+"/vendor", "edited/a", "x", "edited/c", "", "old/Chart.yaml", chartYAML("old", "0.9.0"), "stale/Chart.yaml", "")
	must(t, os.Remove(dir+"/vendor/edited/b"))
	got, err := Check(dir, append(charts, chart("absent")))
	must(t, err)
	want := []string{
		"vendor/edited/a differs from the upstream file", "vendor/edited/b is missing", "vendor/edited/c should not be there",
		"vendor/old is version 0.9.0, not 1.0.0", "vendor/absent is missing", "vendor/stale is not in vendor.yaml",
	}
	if !slices.Equal(got, want) {
		t.Errorf("Check() = %q, want %q", got, want)
	}
}

func TestWarnings(t *testing.T) {
	chart := Chart{Name: "up", files: tree{
		"charts/db/Chart.yaml":     []byte("name: db"),
		"charts/lib/Chart.yaml":    []byte("{name: lib, type: library}"),
		"templates/tests/pod.yaml": []byte("helm.sh/hook: test"),
		"values.yaml":              []byte(`id: "{{ uuidv4 }}"`),
		"templates/a.yaml": []byte(`# lookup in prose, {{ .Values.lookup }} {{ $now := "randAlpha" }}
{{/* {{ lookup }}
helm.sh/hook: pre-delete */}}
key: {{ default "}}"
  (randAlphaNum 8) }}
{{- if (lookup "v1" "Secret" "" "").data }}{{ now }}
  "helm.sh/hook": pre-install, post-delete # why
  helm.sh/hook-weight: "1"
  # helm.sh/hook: test
  helm.sh/hook: "pre-upgrade,post-upgrade"
  helm.sh/hook: {{ .Values.hook }}
`),
	}}
	want := []string{
		"vendor/up/charts/db/Chart.yaml:1: an application subchart",
		"vendor/up/templates/a.yaml:5: randAlphaNum is random",
		"vendor/up/templates/a.yaml:6: lookup makes",
		"vendor/up/templates/a.yaml:6: now makes",
		`vendor/up/templates/a.yaml:7: hook "post-delete"`,
		"vendor/up/templates/a.yaml:11: this hook is computed",
		"vendor/up/values.yaml:1: uuidv4 is random",
	}
	if got := chart.Warnings(); !slices.EqualFunc(got, want, strings.HasPrefix) {
		t.Errorf("Warnings() =\n%s\nwant\n%s", strings.Join(got, "\n"), strings.Join(want, "\n"))
	}
}
