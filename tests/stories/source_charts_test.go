package stories

import (
	"maps"
	"testing"

	api "github.com/wheelhouse-operator/wheelhouse/libs/api/v1beta2"
	"github.com/wheelhouse-operator/wheelhouse/libs/api/wheelhouse/v1alpha1"
	"github.com/wheelhouse-operator/wheelhouse/tests/cluster"
)

func TestChartsInASourcesRepositoryComeWithTheirCommit(t *testing.T) {
	s := together(t)
	s.exposeAPI()
	g := s.git()
	// The chart is found by the name in its Chart.yaml, which is not that of its folder.
	webAt := func(version, greeting string) files {
		all := chartFolder("charts/web", app.With(version, nil))
		all["prod/web.yaml"] = configFile("@-web", `{version: "", customvalues: {greeting: `+greeting+`}}`)
		return all
	}
	database := func(tag string) string {
		return `{apiVersion: apps/v1, kind: Deployment, metadata: {name: db}, spec: {selector: {matchLabels: {app: db}},
  template: {metadata: {labels: {app: db}}, spec: {containers: [{name: db, image: "example.test/db:` + tag + `"}]}}}}`
	}
	first := files{
		"prod/repo.yaml":               manifestFile(api.KindRepoConfig, "@", `{url: "`+g.URL+`", git: {path: charts}}`),
		"prod/db.yaml":                 configFile("@-db", `{chart: db, version: ""}`),
		"charts/db/kustomization.yaml": "resources: [../../base]",
		"base/kustomization.yaml":      "resources: [db.yaml]",
		"base/db.yaml":                 database("v1"),
	}
	maps.Copy(first, webAt("1.0.0", "one"))
	head := g.commit("Add the platform", first)
	s.source("@", g.URL, "paths: [prod]")
	s.reaches("@", head)
	s.has("Repo @", "spec.git.ref.commit", head)

	// A chart and its values give one revision.
	s.reaches("@", g.push("Change the chart and its values", webAt("2.0.0", "two")))
	s.has("ConfigMap @-web", "data.version", "2.0.0")
	s.has("ConfigMap @-web", "data.greeting", "two")
	s.historyIs("@-web", "1:superseded 2:deployed")

	// The Source is ready for a commit to a chart alone only once that chart runs.
	head = g.push("Change the chart alone", webAt("3.0.0", "two"))
	s.reaches("@", head)
	s.has("ConfigMap @-web", "data.version", "3.0.0")
	s.cli(0, "history @-web").shows("commit " + head[:7])

	s.decree("stuck", cluster.Waits)
	head = g.push("Change a base alone", files{"base/db.yaml": database("stuck")})
	s.gets("Deployment db", "spec.template.spec.containers.0.image", "example.test/db:stuck")
	s.sourceSays("@", v1alpha1.ReasonReleasesNotReady, head[:7], "waiting for @-db")
	s.decree("stuck", cluster.Runs)
	s.reaches("@", head)
	s.cli(0, "history @-db").shows("commit " + head[:7])

	// A commit elsewhere moves the pin, and upgrades nothing.
	head = g.push("Add a note", files{"README.md": "text"})
	s.reaches("@", head)
	s.gets("Repo @", "status.commit", head)
	s.settled("@-web")
	s.settled("@-db")
	s.historyIs("@-web", "2:superseded 3:deployed")
	s.historyIs("@-db", "1:superseded 2:deployed")

	// A plan says what the Source then does.
	const because = "because it would uninstall all of the source's releases (@-db, @-web)"
	gone := files{"prod/db.yaml": "", "prod/web.yaml": ""}
	s.cli(2, "plan --source @ -f "+s.checkout(first, gone)+viaAPI).shows("would wait for `wheelhouse approve source/@`", because)
	g.push("Remove the releases", gone)
	s.sourceSays("@", api.ReasonWaitingApproval, because)
}
