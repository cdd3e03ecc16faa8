package gitcharts

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"reflect"
	"slices"
	"strings"
	"testing"
	"testing/fstest"
	"time"

	"github.com/wheelhouse-operator/wheelhouse/internal/checkout"
	"github.com/wheelhouse-operator/wheelhouse/internal/helm"
	"github.com/wheelhouse-operator/wheelhouse/internal/helm/chartrepo"
	"github.com/wheelhouse-operator/wheelhouse/internal/kube"
	api "github.com/wheelhouse-operator/wheelhouse/libs/api/v1beta2"
)

// tree is a commit's files. A text that begins with "->" is a link.
type tree map[string]string

func (files tree) commit(t *testing.T) *commit {
	fsys := fstest.MapFS{}
	for name, text := range files {
		fsys[name] = &fstest.MapFile{Data: []byte(text)}
		if target, ok := strings.CutPrefix(text, "->"); ok {
			fsys[name] = &fstest.MapFile{Data: []byte(target), Mode: fs.ModeSymlink}
		}
	}
	c := newCommit(&checkout.Snapshot{FS: fsys}, "charts")
	if err := c.listFolders(); err != nil {
		t.Fatal(err)
	}
	return c
}

func chartYAML(name, version, dependencies string) string {
	return fmt.Sprintf("apiVersion: v2\nname: %s\nversion: %s\ndependencies: [%s]\n", name, version, dependencies)
}

func configMap(name string) string {
	return "apiVersion: v1\nkind: ConfigMap\nmetadata: {name: " + name + "}\n"
}

// supplier has every chart. Its newest version is 1.9.0.
func supplier(asked *[]string) Dependencies {
	return func(_ context.Context, repository string, q chartrepo.Query, _ time.Time) (chartrepo.ResolvedChart, []byte, error) {
		*asked = append(*asked, repository+" "+q.Chart+" "+q.Version)
		if !q.Exact() {
			q.Version = "1.9.0"
		}
		archive, err := files{chartFile: []byte(chartYAML(q.Chart, q.Version, ""))}.archive()
		return chartrepo.ResolvedChart{Version: q.Version, KnownAt: time.Now()}, archive, err
	}
}

func (files tree) pack(t *testing.T) (p packed, archive []byte, asked []string) {
	t.Helper()
	p, archive, err := files.commit(t).pack(t.Context(), "app", supplier(&asked), time.Time{})
	if err != nil {
		t.Fatal(err)
	}
	return p, archive, asked
}

func TestManifestsComeOutAsTheyWentIn(t *testing.T) {
	data := map[string]any{
		"template": `{{ fail "read as a template" }}`, "missing": "<no value>", "documents": "a\n---\nb: c\n", "yes": "no", "octal": "010",
		"odd": "\x7f\u0085\u2028\ufeff\uffff é😀", "z": " space around \n\n",
	}
	text := configMap("a") + "data:\n"
	for key, value := range data {
		text += fmt.Sprintf("  %q: %+q\n", key, value)
	}
	_, archive, _ := tree{"charts/app/a.yaml": text}.pack(t)
	for _, version := range []api.HelmVersion{api.Helm3, api.Helm4} {
		chart, err := helm.Load(archive)
		if err != nil {
			t.Fatal(err)
		}
		result, err := helm.Render(t.Context(), helm.Request{Chart: chart, HelmVersion: version, Release: api.ReleaseReference{Name: "a", Namespace: "a"}})
		if err != nil {
			t.Fatal(err)
		}
		objects, err := kube.Decode(result.Release.Manifest())
		if err != nil || len(objects) != 1 || !reflect.DeepEqual(objects[0].Object["data"], data) {
			t.Errorf("Helm %d gives %s, %v", version, result.Release.Manifest(), err)
		}
	}
}

// A release would be upgraded if this Source changed with a new version of wheelhouse.
func TestTheSameObjectsKeepOneSource(t *testing.T) {
	const want = "git:app:3a7cd3b027d4621f29098c52b785cb53:e510bc4e724ffb6349717020705758a9"
	for _, files := range []tree{
		{"charts/app/all.yaml": configMap("a") + "---\n" + configMap("b")},
		{"charts/app/exported.yaml": strings.Replace(configMap("a"), "name: a", "name: a, resourceVersion: '7', uid: x", 1) + "---\n" + configMap("b")},
		{"charts/app/1.yaml": "\ufeff# b\r\n" + configMap("b"), "charts/app/more/2.yml": configMap("a"), "charts/app/README.md": "text"},
		{"charts/app/kustomization.yaml": "resources: [b.yaml, ../../base]", "charts/app/b.yaml": configMap("b"), "base/kustomization.yaml": "resources: [a.yaml]", "base/a.yaml": configMap("a")},
	} {
		if p, _, _ := files.pack(t); p.source != want {
			t.Errorf("%v has the Source %s, want %s", files, p.source, want)
		}
	}
}

func TestAChartIsPackedAsHelmWouldWithItsDependencies(t *testing.T) {
	files := tree{
		"charts/app/Chart.yaml": chartYAML("app", "1.0.0", `{name: db, version: 1.x, repository: "https://a.test/"}, {name: db, alias: old, version: "*", repository: "https://a.test"},
  {name: common, version: "*", repository: "file://../../lib/common"}, {name: kept, version: 1.x, repository: "https://b.test"}`),
		"charts/app/Chart.lock": `dependencies: [{name: db, version: 1.2.0, repository: "https://a.test/"}, {name: db, version: 0.5.0, repository: "https://a.test"},
  {name: common, version: 0.0.1}, {name: kept, version: 1.0.0, repository: "https://b.test"}]`,
		"charts/app/charts/kept/Chart.yaml": chartYAML("kept", "1.0.0", ""),
		"charts/app/.helmignore":            "\ufeff*.md\r\nci/\r\n", "charts/app/README.md": "->missing", "charts/app/ci/values.yaml": "a: b",
		"charts/app/templates": "->../../shared", "shared/a.yaml": "\ufeff" + configMap("a"),
		"lib/common/Chart.yaml": chartYAML("common", "2.0.0", `{name: cache, version: 1.x, repository: "alias:ours"}`) + "type: library",
	}
	p, archive, asked := files.pack(t)
	if want := []string{"https://a.test db 1.2.0", "https://a.test db 0.5.0", "@ours cache 1.x"}; !slices.Equal(asked, want) || !p.floats || p.version != "1.0.0" {
		t.Errorf("asked for %q and got %+v, want %q", asked, p, want)
	}
	loaded, err := helm.Inspect(archive)
	if err != nil {
		t.Fatal(err)
	}
	var names []string
	for _, file := range loaded.Raw {
		names = append(names, file.Name)
	}
	const want = ".helmignore Chart.lock Chart.yaml charts/common-2.0.0/Chart.yaml charts/common-2.0.0/charts/cache-1.9.0.tgz charts/db-0.5.0.tgz charts/db-1.2.0.tgz charts/kept/Chart.yaml templates/a.yaml"
	if got := strings.Join(names, " "); got != want {
		t.Errorf("the archive holds\n%s, want\n%s", got, want)
	}

	files["charts/app/ci/values.yaml"], files["charts/other/a.yaml"] = "a: c", configMap("a")
	if again, _, _ := files.pack(t); again.source != p.source {
		t.Error("an edit of other files has changed the chart")
	}
	files["lib/common/values.yaml"] = "a: b"
	if again, _, _ := files.pack(t); ContentOf(chartrepo.ResolvedChart{Source: again.source}) == ContentOf(chartrepo.ResolvedChart{Source: p.source}) {
		t.Error("an edit of a file:// dependency has not changed the chart")
	}
}

func TestAFolderThatGivesNoChartSaysWhy(t *testing.T) {
	needs := func(dependency string, more ...string) tree {
		files := tree{"charts/app/Chart.yaml": chartYAML("app", "1.0.0", dependency)}
		for pair := range slices.Chunk(more, 2) {
			files["charts/app/"+pair[0]] = pair[1]
		}
		return files
	}
	const db = `{name: db, version: 2.x, repository: "https://a.test"}`
	for want, files := range map[string]tree{
		`did you mean "apps"?`:           {"charts/apps/a.yaml": configMap("a")},
		"the name of one folder":         {"charts/v1/Chart.yaml": chartYAML("app", "1.0.0", ""), "charts/v2/Chart.yaml": chartYAML("app", "2.0.0", "")},
		"no Chart.yaml and no manifests": {"charts/app/README.md": "text"},
		"charts/app/values.yaml:1":       {"charts/app/values.yaml": "a: b"},
		"also defined at charts/app/a":   {"charts/app/a.yaml": configMap("a"), "charts/app/b.yaml": configMap("a")},
		"charts/app/kustomization.yaml":  {"charts/app/kustomization.yaml": "resources: [../../../outside]"},
		"leaves the repository":          needs(`{name: db, repository: "file://../../../db"}`),
		`in "/db": the path leaves`:      needs(`{name: db, repository: "file:///db"}`),
		"forms a cycle":                  needs(`{name: app, repository: "file://."}`),
		"holds app 1.0.0":                needs(`{name: db, repository: "file://."}`),
		"cannot be the name":             needs(`{name: ../db, repository: "oci://a.test"}`),
		"must begin with https://":       needs(`{name: db, repository: "s3://bucket"}`),
		"charts/ folder lacks":           needs(`{name: db}`),
		"helm dependency update":         needs(db, "Chart.lock", `dependencies: [{name: db, version: 1.0.0, repository: "https://a.test"}]`),
		"has db 1.0.0, but it needs 2.x": needs(db, "charts/db/Chart.yaml", chartYAML("db", "1.0.0", "")),
		"a folder above it":              needs("", "up", "->."),
	} {
		_, _, err := files.commit(t).pack(t.Context(), "app", supplier(new([]string)), time.Time{})
		if !HoldsChangeBack(err, "") || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}

func TestAnOutageOfADependencyMattersOnlyToAChangedFolder(t *testing.T) {
	files := tree{"charts/app/Chart.yaml": chartYAML("app", "1.0.0", `{name: db, version: 1.0.0, repository: "https://ci:s3cret@a.test"}`)}
	deployed, _, _ := files.pack(t)
	down := func(context.Context, string, chartrepo.Query, time.Time) (chartrepo.ResolvedChart, []byte, error) {
		return chartrepo.ResolvedChart{}, nil, errors.New("down")
	}
	for _, changed := range []bool{false, true} {
		_, _, err := files.commit(t).pack(t.Context(), "app", down, time.Time{})
		if err == nil || HoldsChangeBack(err, deployed.source) != changed || strings.Contains(err.Error(), "s3cret") {
			t.Errorf("with the folder changed: %v, got %v", changed, err)
		}
		files["charts/app/values.yaml"] = "a: b"
	}
}
