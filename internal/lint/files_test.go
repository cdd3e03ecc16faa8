package lint

import (
	"fmt"
	"os"
	"strings"
	"testing"
	"testing/fstest"

	"github.com/wheelhouse-operator/wheelhouse/internal/manifestfile"
)

func findingsIn(t *testing.T, files map[string]string) string {
	t.Helper()
	fsys := fstest.MapFS{}
	for name, text := range files {
		fsys[name] = &fstest.MapFile{Data: []byte(text)}
	}
	objects, err := manifestfile.ReadFS(fsys, nil, manifestfile.Options{})
	if err != nil {
		t.Fatal(err)
	}
	return fmt.Sprint(Check(objects, nil, false))
}

func TestAnEncryptedValueIsNotFaultedButItsKeyIs(t *testing.T) {
	text, err := os.ReadFile("../manifestfile/testdata/sops/config.yaml")
	if err != nil {
		t.Fatal(err)
	}
	want := `[a.yaml:16: error: ShturvalServiceConfig shop: spec.verzion: unknown field; did you mean "version"?]`
	if got := findingsIn(t, map[string]string{"a.yaml": string(text)}); got != want {
		t.Errorf("got  %s\nwant %s", got, want)
	}
}

func TestAFindingInAKustomizationNamesTheFileWithTheMistake(t *testing.T) {
	const head = "apiVersion: ops.shturval.tech/v1beta2\nkind: ShturvalRepoConfig\nmetadata: {name: charts}\nspec:\n"
	got := findingsIn(t, map[string]string{
		"base/kustomization.yaml": "resources: [repo.yaml]", "base/repo.yaml": head + "  url: https://charts.example.com\n",
		"prod/kustomization.yaml": "resources: [../base]\npatches: [{path: patch.yaml}]", "prod/patch.yaml": head + "  uri: x\n",
		"test/kustomization.yaml": "resources: [../base]",
	})
	for _, want := range []string{"prod/patch.yaml:5: error: ShturvalRepoConfig charts: spec.uri: unknown field", "base/repo.yaml:3: error: ShturvalRepoConfig charts: metadata.name: is built by both prod and test"} {
		if !strings.Contains(got, want) {
			t.Errorf("got %s, want %q", got, want)
		}
	}
}
