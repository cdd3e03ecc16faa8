package manifestfile

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"testing/fstest"
)

func configMap(name string) string {
	return "apiVersion: v1\nkind: ConfigMap\nmetadata:\n  name: " + name + "\ndata:\n  a: b\n"
}

func summary(objects []Object) string {
	var all []string
	for _, obj := range objects {
		all = append(all, obj.GetName()+"@"+obj.Source)
	}
	return strings.Join(all, " ")
}

var platform = files{
	".sops.yaml": "creation_rules: []", ".github/ci.yaml": "on: push", "README.md": "?", "empty/README.md": "?",
	"apps/a.yaml": configMap("a"), "apps/chart/Chart.yaml": "name: chart", "apps/chart/templates/x.yaml": "{{ x }}",
	"base/Kustomization": "resources: [my b é.yaml]", "base/my b é.yaml": "# b\n" + configMap("b"), "base/unlisted.yaml": "?",
	"component/kustomization.yml": "kind: Component\nresources: [c.yaml]", "component/c.yaml": configMap("c"),
	"unused/kustomization.yaml": "kind: Component\nnamePrefix: x",
	"none/kustomization.yaml":   "resources: []",
	"patches/b.yaml":            configMap("b") + "  patched: yes-it-is\n",
	"prod/kustomization.yaml": crlf(`apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
namePrefix: prod-
resources: [../base/]
components: [../component]
patches:
- path: ../patches/b.yaml
- {path: annotate.yaml, target: {name: b}}
configMapGenerator:
- {name: generated, literals: [a=b], options: {disableNameSuffixHash: true}}
transformers: [suffix.yaml]
`),
	"prod/annotate.yaml": "- op: add\n  path: /metadata/annotations\n  value: {team: shop}\n",
	"prod/suffix.yaml":   "{apiVersion: builtin, kind: SuffixTransformer, metadata: {name: s}, suffix: '-1', fieldSpecs: [{path: metadata/name}]}",
}

func TestPathsNameFilesFoldersAndKustomizations(t *testing.T) {
	const a, b = "a@apps/a.yaml:1", "b@base/my b é.yaml:2"
	const prod = "prod-b-1@base/my b é.yaml:2 prod-generated-1@prod/kustomization.yaml:10 prod-c-1@component/c.yaml:1"
	for _, tt := range []struct {
		paths []string
		want  string
	}{
		{nil, a + " " + prod},
		{[]string{""}, a + " " + prod},
		{[]string{".", "./"}, a + " " + prod},
		{[]string{"./apps", "apps/", "base/../apps/a.yaml"}, a},
		{[]string{"base"}, b},
		{[]string{"prod/kustomization.yaml", "prod"}, prod},
		{[]string{"base", "prod"}, b + " " + prod},
		{[]string{"empty", "none"}, ""},
	} {
		if got := summary(platform.read(t, Options{}, tt.paths...)); got != tt.want {
			t.Errorf("%q gave\n%s, want\n%s", tt.paths, got, tt.want)
		}
	}

	built := platform.read(t, Options{}, "prod")
	if got := fmt.Sprint(built[0].Object["metadata"], built[1].Object["metadata"]); got != "map[annotations:map[team:shop] name:prod-b-1] map[name:prod-generated-1]" {
		t.Errorf("metadata = %s", got)
	}
	for want, path := range map[string][]any{"patches/b.yaml:7": {"data", "patched"}, "base/my b é.yaml:5": {"metadata", "name"}, "base/my b é.yaml:6": {"data", "missing"}} {
		if file, line := built[0].Locate(path...); fmt.Sprintf("%s:%d", file, line) != want {
			t.Errorf("%v is at %s:%d, want %s", path, file, line, want)
		}
	}
}

func TestOnDiskAnOverlayReachesItsBase(t *testing.T) {
	dir := t.TempDir()
	if err := errors.Join(os.CopyFS(dir, platform.fs()), os.Symlink("../apps", filepath.Join(dir, "empty", "link"))); err != nil {
		t.Fatal(err)
	}
	t.Chdir(filepath.Join(dir, "prod"))
	objects, err := Read([]string{".", "../empty"}, nil)
	if want := "prod-b-1@../base/my b é.yaml:2 prod-generated-1@kustomization.yaml:10 prod-c-1@../component/c.yaml:1 a@../empty/link/a.yaml:1"; summary(objects) != want {
		t.Errorf("got %s and %v, want %s", summary(objects), err, want)
	}
	if err := os.Symlink(".", filepath.Join(dir, "apps", "loop")); err != nil {
		t.Fatal(err)
	}
	if _, err := Read([]string{"../apps"}, nil); !strings.Contains(fmt.Sprint(err), "a link that forms a loop") {
		t.Errorf("error = %v", err)
	}
}

func TestWhatCannotBeReadIsAnErrorWithTheWayOut(t *testing.T) {
	for path, want := range map[string]string{
		"..": "..: leaves the root", "apps/../../x": "apps/../../x: leaves the root", "/apps": "/apps: leaves the root",
		"nowhere": "nowhere: file does not exist", "-": "-: file does not exist", "component": "is a Component", "apps/chart": "is a Helm chart",
	} {
		if objects, err := ReadFS(platform.fs(), []string{"apps", path}, Options{}); objects != nil || !strings.Contains(fmt.Sprint(err), want) {
			t.Errorf("%s: error = %v, want %q", path, err, want)
		}
	}

	const url, remote, builtin = "http://127.0.0.1:1/hunter2", "a remote file or base is not fetched", "{apiVersion: builtin, metadata: {name: x}, "
	inline := func(config string) string { return "transformers: ['" + builtin + config + "}']" }
	for text, want := range map[string]string{
		"namespace: x\nresources:\n- a.yaml\n- " + url: "k/kustomization.yaml:4: resources: " + remote,
		"resources: ['git@127.0.0.1:team/hunter2']":    remote,
		"bases: ['ssh://127.0.0.1:1/team/hunter2']":    remote,
		"components: ['file:///nowhere/hunter2']":      remote,
		"patches: [{path: '" + url + "'}]":             remote,
		"patchesJson6902: [{path: '" + url + "'}]":     remote,
		"patchesStrategicMerge: ['" + url + "']":       remote,
		"replacements: [{path: '" + url + "'}]":        remote,
		"crds: ['" + url + "']":                        remote,
		"configurations: ['" + url + "']":              remote,
		"openapi: {path: '" + url + "'}":               remote,
		"validators: ['" + url + "']":                  remote,

		"secretGenerator: [{name: x, files: ['k=" + url + "']}]":                        remote,
		"configMapGenerator: [{name: x, env: '" + url + "'}]":                           remote,
		inline(`kind: PatchTransformer, PATH: "` + url + `"`):                           remote,
		inline(`kind: ReplacementTransformer, replacements: [{path: "` + url + `"}]`):   remote,
		inline(`kind: PatchStrategicMergeTransformer, paths: ["` + url + `"]`):          remote,
		inline("kind: HelmChartInflationGenerator"):                                     "declare a service config",
		"generators: ['{apiVersion: viaduct.ai/v1, kind: ksops, metadata: {name: x}}']": "ksops is a plugin",
		"resources: [a.yaml]\npatches: [{patch: 'password: hunter2'}]":                  "unable to parse",

		"helmCharts: [{name: x}]":                           "declare a service config",
		"resources: [../../x]":                              "../../x leaves the root",
		"resources: [/etc]":                                 "/etc leaves the root",
		"resources: [gone.yaml]":                            "k/gone.yaml: file does not exist",
		"resources: [.]":                                    "includes itself",
		"resources: [../plain]":                             "plain: the folder has 0 Kustomization files",
		"resources: [../plain/bad.yaml]":                    "plain/bad.yaml: line 1: not valid YAML",
		"resources: [a.yaml, a.yaml]":                       "already registered id: ConfigMap.v1.[noGrp]/a",
		"resourses: [a.yaml]":                               `unknown field "resourses"`,
		"# nothing\n":                                       "is empty",
		"secretGenerator: [{name: x, literals: [hunter2]}]": "literal 1 has no key",
	} {
		_, err := ReadFS(files{"k/kustomization.yaml": text, "k/a.yaml": configMap("a"), "plain/bad.yaml": "a: b: hunter2"}.fs(), []string{"k"}, Options{})
		if got := fmt.Sprint(err); !strings.HasPrefix(got, "k/kustomization.yaml") || !strings.Contains(got, want) || strings.Contains(got, "hunter2") || strings.Contains(got, preparedSuffix) {
			t.Errorf("%s\nerror = %v, want %q and no value", text, err, want)
		}
	}
}

type linkError struct{ error }

// refusing fails for one name, as a checkout does for a link that leaves it.
type refusing struct {
	files fs.FS
	name  string
}

func (r refusing) Open(name string) (fs.File, error) {
	if name == r.name {
		return nil, &fs.PathError{Op: "open", Path: name, Err: linkError{errors.New("leaves the checkout")}}
	}
	return r.files.Open(name)
}

func TestAnErrorOfTheFileSystemStaysReachable(t *testing.T) {
	fsys := platform.fs()
	fsys["apps/link"] = &fstest.MapFile{Mode: fs.ModeSymlink, Data: []byte("../empty")}
	for _, name := range []string{".", "apps", "apps/a.yaml", "apps/link", "base/Kustomization", "base/my b é.yaml", "patches/b.yaml", "prod/suffix.yaml"} {
		if _, err := ReadFS(refusing{fsys, name}, nil, Options{}); !errors.As(err, &linkError{}) {
			t.Errorf("%s: error = %v", name, err)
		}
	}
}

func TestAReadIsBounded(t *testing.T) {
	big := "#" + strings.Repeat("x", MaxTotalBytes/3)
	doubling := files{"0/kustomization.yaml": "resources: []"}
	for i := range 20 {
		doubling[fmt.Sprintf("%d/kustomization.yaml", i+1)] = fmt.Sprintf("resources: [../%d, ../%[1]d]", i)
	}
	for want, tree := range map[string]files{
		"more than 64 MiB":          {"kustomization.yaml": "configMapGenerator: [{name: a, files: [a=big, b=big, c=big]}]", "big": big},
		"more than 20000 objects":   {"a.json": "[" + strings.Repeat(`{"apiVersion":"v1","kind":"A"},`, MaxObjects) + `{"apiVersion":"v1","kind":"A"}]`},
		"go into one Kustomization": doubling,
	} {
		if _, err := ReadFS(tree.fs(), nil, Options{}); !strings.Contains(fmt.Sprint(err), want) {
			t.Errorf("error = %.300v, want %q", err, want)
		}
	}
}

func BenchmarkRead1000Configs(b *testing.B) {
	tree, resources := files{}, "namePrefix: prod-\nresources:\n"
	for i := range 1000 {
		name := fmt.Sprintf("releases/%d.yaml", i)
		tree[name] = strings.Replace(sample(b, "plain/config.yaml"), "name: shop", fmt.Sprint("name: shop-", i), 1)
		resources += "- ../" + name + "\n"
	}
	tree["kustomization/kustomization.yaml"] = resources
	dir := b.TempDir()
	if err := os.CopyFS(dir, tree.fs()); err != nil {
		b.Fatal(err)
	}
	for _, path := range []string{"releases", "kustomization"} {
		b.Run(path, func(b *testing.B) {
			for b.Loop() {
				if objects, err := ReadFS(os.DirFS(dir), []string{path}, Options{}); len(objects) != 1000 {
					b.Fatal(len(objects), err)
				}
			}
		})
	}
}
