package stories

import (
	"testing"

	"github.com/wheelhouse-operator/wheelhouse/tests/chartserver"
	"github.com/wheelhouse-operator/wheelhouse/tests/cluster"
)

// It runs alone, since another story imports all HelmReleases of the cluster.
func TestFluxReleasesFromGitMoveInUntouched(t *testing.T) {
	s := alone(t, cluster.Layout{})
	git := s.chartsInGit()
	git.server.RequireToken("git-token")
	s.publish(app)
	s.repo.Intercept(requireLogin)
	shop := chartserver.Chart{Name: "shop", Version: "1.0.0", Metadata: `dependencies: [{name: app, version: 1.0.0, repository: "` + s.repo.URL + `"}]`, Files: files{}}
	git.commit(chartFolder("charts/app", app), chartFolder("deploy/helm", shop))
	s.apply(fluxCRD("helm", "v2", "HelmRelease", "helmreleases"))
	s.apply(fluxCRD("source", "v1", "HelmRepository", "helmrepositories"))
	s.apply(fluxCRD("source", "v1", "GitRepository", "gitrepositories"))
	s.namespace("@")
	// With the reconcileStrategy Revision, Flux adds the commit to the version.
	s.helm("install @-web " + s.packed(app.With("1.0.0+0123456789ab", nil)))
	s.helm("install @-old " + s.packed(app.With("1.0.0", files{"templates/service.yaml": ""})))
	s.helm("install @-shop " + s.packed(shop.With("1.0.0", chartFolder("charts/app", app))))
	release := func(name, folder string) string {
		return "\n---\n" + `{apiVersion: helm.toolkit.fluxcd.io/v2, kind: HelmRelease, metadata: {name: "@-` + name + `", namespace: "@"},
  spec: {chart: {spec: {chart: "` + folder + `", reconcileStrategy: Revision, sourceRef: {kind: GitRepository, name: "@"}}}}}`
	}
	s.eventually(func() error {
		return plane.Apply(s.Context(), s.fill(`
{apiVersion: v1, kind: Secret, metadata: {name: git, namespace: "@"}, stringData: {username: ci, password: git-token}}
---
{apiVersion: v1, kind: Secret, metadata: {name: charts, namespace: "@"}, stringData: {username: robot$a+b, password: planted-password}}
---
{apiVersion: source.toolkit.fluxcd.io/v1, kind: HelmRepository, metadata: {name: "@-charts", namespace: "@"}, spec: {url: "`+s.repo.URL+`", secretRef: {name: charts}}}
---
{apiVersion: source.toolkit.fluxcd.io/v1, kind: GitRepository, metadata: {name: "@", namespace: "@"}, spec: {url: "`+git.URL+`", ref: {branch: main}, secretRef: {name: git}}}`+
			release("web", "./charts/app")+release("old", "charts/app")+release("shop", "deploy/helm")))
	})
	defer s.kubectl("-n @ delete helmreleases --all")

	s.cli(0, "import flux -n @ @-old").shows("it will be upgraded, since its chart in Git")
	imported := s.cli(0, "import flux -n @ @-web @-shop").shows("path: charts", "path: deploy/helm", "name: @-charts").hides("upgraded", "git-token")
	s.takesOver(imported, map[string]string{"@-web": "@-web", "@-shop": "@-shop"})
	git.commit(chartFolder("charts/app", app.With("1.1.0", nil)))
	s.requestRefresh(s.field("SSC @-web", "spec.reponame"))
	s.gets("ConfigMap @-web", "data.version", "1.1.0")
}
