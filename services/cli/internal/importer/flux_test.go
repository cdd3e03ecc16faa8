package importer

import (
	"slices"
	"strings"
	"testing"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	api "github.com/wheelhouse-operator/wheelhouse/libs/api/v1beta2"
)

func TestFluxSteps(t *testing.T) {
	applied := func(name, group, parent string) *helmRelease {
		return &helmRelease{Metadata: metav1.ObjectMeta{Namespace: "apps", Name: name, Labels: map[string]string{group + "/name": parent, group + "/namespace": "flux"}}}
	}
	steps := strings.Join(fluxSteps([]*helmRelease{
		applied("db", "kustomize.toolkit.fluxcd.io", "all"), applied("cache", "kustomize.toolkit.fluxcd.io", "all"), applied("shop", "helm.toolkit.fluxcd.io", "umbrella"),
	}), "\n")
	rest := steps
	for _, want := range []string{
		"-n flux patch kustomizations.kustomize.toolkit.fluxcd.io/all --field-manager=flux-client-side-apply",
		"-n flux patch helmreleases.helm.toolkit.fluxcd.io/umbrella --field-manager=flux-client-side-apply",
		"-n apps patch helmreleases.helm.toolkit.fluxcd.io/db --field-manager=flux-client-side-apply",
		"kubectl apply",
		`/db -o jsonpath='{.spec.suspend}')" = true && kubectl -n apps delete helmreleases.helm.toolkit.fluxcd.io/db`,
	} {
		var found bool
		if _, rest, found = strings.Cut(rest, want); !found || strings.Count(steps, want) != 1 {
			t.Fatalf("want %q once, and in its turn, in\n%s", want, steps)
		}
	}
}

func TestHelmReleasesIn(t *testing.T) {
	got := helmReleasesIn(`---
{apiVersion: helm.toolkit.fluxcd.io/v2beta2, kind: HelmRelease, metadata: {name: child}}
---
{apiVersion: example.test/v1, kind: HelmRelease, metadata: {name: namesake}}
---
{apiVersion: v1, kind: ConfigMap, metadata: {name: text}, data: {a: "kind: HelmRelease"}}`)
	if !slices.Equal(got, []string{"child"}) {
		t.Errorf("got %v, want child alone", got)
	}
}

func importerWith(mode api.Mode, releases ...string) *importer {
	m := &importer{}
	for _, release := range releases {
		var ssc api.ShturvalServiceConfig
		ssc.Spec.Namespace, ssc.Spec.ReleaseName, _ = strings.Cut(release, "/")
		ssc.Name, ssc.Status.AppliedMode = "of "+release, mode
		m.configs = append(m.configs, ssc)
	}
	return m
}

func TestRestorerOf(t *testing.T) {
	child := &helmRelease{Metadata: metav1.ObjectMeta{Annotations: map[string]string{"meta.helm.sh/release-name": "umbrella", "meta.helm.sh/release-namespace": "apps"}}}
	for _, tt := range []struct {
		mode          api.Mode
		release, want string
	}{
		{api.ModeAuto, "apps/umbrella", "of apps/umbrella"},
		{api.ModeManual, "apps/umbrella", ""},
		{api.ModeAuto, "other/umbrella", ""},
	} {
		if got := importerWith(tt.mode, tt.release).restorerOf(child); got != tt.want {
			t.Errorf("with %s in the mode %s: got %q, want %q", tt.release, tt.mode, got, tt.want)
		}
	}
}

func TestSuccessorOf(t *testing.T) {
	for releases, want := range map[string]string{
		"data/data-db flux/db":    "of flux/db",
		"data/data-db":            "of data/data-db",
		"data/data-db old/old-db": "",
		"other/db":                "",
	} {
		if got := importerWith(api.ModeAuto, strings.Fields(releases)...).successorOf("flux", "db"); got != want {
			t.Errorf("among %s: got %q, want %q", releases, got, want)
		}
	}
}
