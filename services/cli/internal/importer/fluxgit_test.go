package importer

import (
	"testing"

	api "github.com/wheelhouse-operator/wheelhouse/libs/api/v1beta2"
)

func TestAGitRefKeepsTheFieldThatFluxGoesBy(t *testing.T) {
	for from, want := range map[fluxGitRef]api.GitRef{
		{}:                                     {Branch: "master"},
		{Branch: "a", Tag: "b"}:                {Tag: "b"},
		{Tag: "b", SemVer: "1.x"}:              {Semver: "1.x"},
		{SemVer: "1.x", Name: "refs/tags/v1"}:  {Tag: "v1"},
		{Name: "refs/heads/release/1"}:         {Branch: "release/1"},
		{Name: "refs/heads/a", Commit: "c0de"}: {Commit: "c0de"},
		{Name: "refs/pull/1/head"}:             {},
	} {
		if got, err := from.translate(); got != want || (err != nil) != (want == api.GitRef{}) {
			t.Errorf("%+v gives %+v, %v; want %+v", from, got, err, want)
		}
	}
}

func TestGitPath(t *testing.T) {
	for folder, want := range map[string]string{"./charts/app": "charts", "charts/app/": "charts", "app": "", "./": "", "deploy/helm": "deploy/helm"} {
		if got := gitPath(folder, "app"); got != want {
			t.Errorf("the chart app in %q has the path %q, want %q", folder, got, want)
		}
	}
}
