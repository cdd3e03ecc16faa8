package stories

import (
	"encoding/base64"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/wheelhouse-operator/wheelhouse/tests/chartserver"
	"github.com/wheelhouse-operator/wheelhouse/tests/cluster"
	"github.com/wheelhouse-operator/wheelhouse/tests/gitserver"
)

// chartsInGit is a story's Git repository, which the RepoConfig "@" reads.
type chartsInGit struct {
	*gitserver.Repo
	server *gitserver.Server
	s      *story
}

func (s *story) chartsInGit() chartsInGit {
	server, err := gitserver.Start(s.TempDir())
	s.must(err)
	s.Cleanup(server.Close)
	repo, err := server.NewRepo("charts")
	s.must(err)
	return chartsInGit{repo, server, s}
}

// chartFolder is a chart's files under a path.
func chartFolder(path string, chart chartserver.Chart) files {
	all := files{path + "/Chart.yaml": fmt.Sprintf("apiVersion: v2\nname: %s\nversion: %s\n%s", chart.Name, chart.Version, chart.Metadata)}
	for name, text := range chart.Files {
		all[path+"/"+name] = text
	}
	return all
}

func (g chartsInGit) commit(changes ...files) string {
	g.s.Helper()
	all := files{}
	for _, changed := range changes {
		for name, text := range changed {
			all[name] = text
		}
	}
	hash, err := g.Commit("Change the charts", all)
	g.s.must(err)
	return hash
}

// push commits, and waits until the commit is on offer.
func (g chartsInGit) push(changes ...files) {
	g.s.Helper()
	hash := g.commit(changes...)
	g.s.requestRefresh("@")
	g.s.gets("Repo @", "status.commit", hash)
}

func TestOnlyAChangeOfAChartInGitUpgradesIt(t *testing.T) {
	s := together(t)
	git := s.chartsInGit()
	// The folder's name is not the chart's.
	first := git.commit(chartFolder("charts/web", app), files{"charts/README.md": "text"})
	s.namespace("@")
	login := git.server.SSHLogin()
	s.apply(fmt.Sprintf(`{apiVersion: v1, kind: Secret, metadata: {name: git, namespace: "@"}, data: {identity: %s, known_hosts: %s}}`,
		base64.StdEncoding.EncodeToString(login["identity"]), base64.StdEncoding.EncodeToString(login["known_hosts"])))
	s.repoConfig("@", `{url: "`+strings.Replace(git.SSHURL, "git@", "", 1)+`", git: {path: ./charts/}, secretRef: {name: git, namespace: "@"}, interval: 1h}`)
	s.running("@-web", `{chart: web, version: ""}`)
	s.says("Repo @", "Ready", "Ready", "Charts at commit "+first[:7]+": 1")
	s.quietly("@-web", func() { git.push(files{"charts/other/a.yaml": "broken", "README.md": "text"}) })

	git.push(files{"charts/web/values.yaml": strings.Replace(app.Files["values.yaml"], "hello", "edited", 1)})
	s.gets("ConfigMap @-web", "data.greeting", "edited")
	s.has("ConfigMap @-web", "data.version", "1.0.0")
	s.ready("@-web")

	// New values do not meet the old chart, although nothing has announced the commit.
	git.commit(chartFolder("charts/web", app.With("2.0.0", nil)))
	s.running("@-web", `{chart: web, version: "", customvalues: {greeting: both}}`)
	s.gets("ConfigMap @-web", "data.greeting", "both")
	s.has("ConfigMap @-web", "data.version", "2.0.0")
	s.historyIs("@-web", "2:superseded 3:deployed")

	_, err := git.Git("reset", "--hard", first)
	s.must(err)
	git.push()
	s.gets("SSC @-web", "status.currentVersion", "1.0.0")
	s.ready("@-web")

	listings, fetches, written := git.server.Listings(), git.server.Fetches(), s.field("Repo @", "status")
	s.requestRefresh("@")
	s.eventually(func() error { return s.holds(fmt.Sprint(git.server.Listings() > listings), "true") })
	s.settled("@-web")
	if got := git.server.Listings() - listings; got != 1 || git.server.Fetches() != fetches {
		t.Errorf("an unchanged remote cost %d listings and %d fetches", got, git.server.Fetches()-fetches)
	}
	s.has("Repo @", "status", written)
}

func TestTroubleInGitLeavesTheReleaseRunning(t *testing.T) {
	s := together(t)
	git := s.chartsInGit()
	git.commit(chartFolder("charts/app", app), files{"charts/other/README.md": "text"})
	s.repoConfig("@", `{url: "`+git.URL+`", git: {path: charts, ref: {branch: main}}}`)
	s.running("@-web", ``)
	kept := s.keeps("Deployment @-web", "ConfigMap @-web")

	git.push(files{"charts/app": ""})
	s.says("SSC @-web", "Install", "ErrorUpdateService", `no chart "app" in the folder "charts"`)
	s.returns("Service @-web")
	git.push(chartFolder("charts/app", app.With("1.1.0", nil)))
	s.says("SSC @-web", "Install", "ErrorUpdateService", "is version 1.1.0", "leave it out")
	s.must(os.Symlink("../../../outside", filepath.Join(git.Dir, "charts/app/link")))
	git.push(chartFolder("charts/app", app))
	s.says("SSC @-web", "Install", "ErrorUpdateService", "charts/app/link", "leaves the checkout")
	git.push(files{"charts/app/link": ""})
	s.ready("@-web")

	good := s.field("Repo @", "status.commit")
	git.commit(files{"charts": ""})
	s.requestRefresh("@")
	s.says("Repo @", "Ready", "ErrorCheckHelmRepo", `has no folder "charts"`)
	git.server.Down()
	s.requestRefresh("@")
	s.says("Repo @", "Ready", "ErrorCheckHelmRepo", "503")
	s.has("Repo @", "status.commit", good)
	s.settled("@-web")
	s.ready("@-web")
	s.historyIs("@-web", "1:deployed")
	kept()
}

func TestManifestsAndKustomizationsInGitAreReleases(t *testing.T) {
	s := together(t)
	git := s.chartsInGit()
	deployment := func(tag string) string {
		return `{apiVersion: apps/v1, kind: Deployment, metadata: {name: db}, spec: {selector: {matchLabels: {app: db}},
  template: {metadata: {labels: {app: db}}, spec: {containers: [{name: db, image: "example.test/db:` + tag + `"}]}}}}`
	}
	alert := func(text string) string {
		return "{apiVersion: v1, kind: ConfigMap, metadata: {name: alerts}, data: {rule: '" + text + "'}}"
	}
	git.commit(files{
		"base/kustomization.yaml": "resources: [db.yaml]", "base/db.yaml": deployment("v1"),
		"db/kustomization.yaml": "{resources: [../base], namePrefix: prod-}",
		"alerts/a.yaml":         alert("{{ $labels.pod }} <no value>"),
		"alerts/more.yaml":      s.fill(`{apiVersion: v1, kind: Service, metadata: {name: old}, spec: {ports: [{port: 80}]}}` + "\n---\n" + `{apiVersion: v1, kind: Namespace, metadata: {name: "@"}}`),
	})
	s.repoConfig("@", `{url: "`+git.URL+`", git: {}}`)
	s.running("@-db", `{chart: db, version: ""}`)
	s.running("@-alerts", `{chart: alerts, version: "", dependency: ["@-db"]}`)
	s.has("ConfigMap alerts", "data.rule", "{{ $labels.pod }} <no value>")
	s.patch("ConfigMap alerts", `data: {rule: drifted}`)
	s.gets("ConfigMap alerts", "data.rule", "{{ $labels.pod }} <no value>")

	// A branch can be planned before it is merged.
	_, err := git.Git("checkout", "-b", "next")
	s.must(err)
	next := git.commit(files{"base/db.yaml": deployment("stuck"), "alerts/a.yaml": alert("second"), "alerts/more.yaml": s.fill(`{apiVersion: v1, kind: Namespace, metadata: {name: "@"}}`)})
	s.exposeAPI()
	s.cli(2, "plan -f -"+viaAPI, `{apiVersion: ops.shturval.tech/v1beta2, kind: ShturvalRepoConfig, metadata: {name: "@"}, spec: {url: "`+git.URL+`", git: {ref: {branch: next}}}}`).
		shows("example.test/db:stuck", "second", "Service")

	// One commit changes both, and the dependent waits for its dependency's health.
	s.decree("stuck", cluster.Waits)
	_, err = git.Git("push", "origin", "next:main")
	s.must(err)
	s.requestRefresh("@")
	s.gets("Repo @", "status.commit", next)
	s.gets("Deployment prod-db", "spec.template.spec.containers.0.image", "example.test/db:stuck")
	s.says("SSC @-alerts", "Install", "WaitingInstallDependency", "@-db")
	s.historyIs("@-alerts", "1:deployed")
	s.decree("stuck", cluster.Runs)
	s.gets("ConfigMap alerts", "data.rule", "second")
	s.goes("Service old")
}

func TestDependenciesOfAChartInGitUseTheirOwnLogins(t *testing.T) {
	s := together(t)
	git := s.chartsInGit()
	git.server.RequireToken("git-token")
	s.publish(app, app.With("1.1.0", nil))
	s.repo.Intercept(requireLogin)
	umbrella := chartserver.Chart{Name: "shop", Version: "1.0.0",
		Metadata: `dependencies: [{name: app, version: 1.x, repository: "` + s.repo.URL + `/"}, {name: common, version: "*", repository: "file://../lib/common"}]`,
		Files: files{
			"Chart.lock":          `dependencies: [{name: app, version: 1.0.0, repository: "` + s.repo.URL + `/"}]`,
			"templates/shop.yaml": "apiVersion: v1\nkind: ConfigMap\nmetadata: {name: shop}\ndata: {word: {{ include \"word\" . }} }\n",
		},
	}
	common := func(word string) files {
		return chartFolder("lib/common", chartserver.Chart{Name: "common", Version: "1.0.0", Metadata: "type: library", Files: files{"templates/_word.tpl": `{{ define "word" }}` + word + `{{ end }}`}})
	}
	git.commit(chartFolder("shop", umbrella), common("one"))
	s.repoConfig("@", `{url: "`+git.URL+`", git: {}, username: ci, password: git-token}`)
	s.ssc("@-shop", `chart: shop`)
	s.says("SSC @-shop", "Install", "ErrorInstallService", "the dependency app", "ShturvalRepoConfig with that URL", "401")

	s.repoConfig("@-charts", `{username: robot$a+b, password: planted-password, url: "`+s.repo.URL+`"}`)
	s.ready("@-shop")
	s.has("ConfigMap @-shop", "data.version", "1.0.0")
	git.push(common("two"))
	s.gets("ConfigMap shop", "data.word", "two")
	git.push(files{"shop/Chart.lock": ""})
	s.gets("ConfigMap @-shop", "data.version", "1.1.0")
}

func TestADependencyOfAChartInGitMustBeSignedIfItsRepositoryAsks(t *testing.T) {
	s := together(t)
	git, team := s.chartsInGit(), s.publisher("Platform")
	s.publishSigned("1.0.0", team.sign(app))
	s.publish(app.With("2.0.0", nil))
	s.trust(map[string][]byte{"pubring.gpg": team.publicKey})
	s.repoConfig("@-charts", verifyByHelm+"url: "+s.repo.URL)
	needing := func(version string) files {
		return chartFolder("shop", chartserver.Chart{Name: "shop", Version: "1.0.0", Metadata: `dependencies: [{name: app, version: ` + version + `, repository: "alias:` + s.id + `-charts"}]`})
	}
	git.commit(needing("1.0.0"))
	s.repoConfig("@", `{url: "`+git.URL+`", git: {}}`)
	s.running("@-shop", `chart: shop`)
	git.push(needing("2.0.0"))
	s.says("SSC @-shop", "Install", "VerificationFailed", "the dependency app")
	s.historyIs("@-shop", "1:deployed")
}

func TestARepositoryInGitIsCheckedWhenWrittenAndCanAskForSignatures(t *testing.T) {
	s := together(t)
	git := s.chartsInGit()
	url := `url: "` + git.URL + `", `
	for spec, want := range map[string]string{
		url + "git: {path: a/../../b}":                                  "without ..",
		url + "git: {ref: {tag: a, branch: b}}":                         "only one of",
		url + "git: {ref: {commit: abc1234}}":                           "40 hex digits",
		url + "git: {}, insecure: true":                                 "does not apply to Git",
		url + "git: {}, verify: {provider: helm, secretRef: {name: a}}": "use git.verify",
		`url: "file:///srv/a.git", git: {}`:                             "url must begin",
	} {
		err := plane.Apply(s.Context(), s.fill(`{apiVersion: ops.shturval.tech/v1beta2, kind: ShturvalRepoConfig, metadata: {name: "@"}, spec: {`+spec+`}}`))
		s.must(s.holds(fmt.Sprint(err), want))
	}
	git.commit(chartFolder("app", app))
	s.namespace("@")
	s.apply(`{apiVersion: v1, kind: Secret, metadata: {name: signers, namespace: "@"}}`)
	s.repoConfig("@", `{`+url+`git: {verify: {secretRef: {name: signers, namespace: "@"}}}}`)
	s.says("Repo @", "Ready", "ErrorCheckHelmRepo", "no public key")
	_, key, _ := strings.Cut(git.server.KnownHosts()[0], " ")
	s.patch("Secret signers", fmt.Sprintf(`stringData: {key: %q}`, key))
	s.says("Repo @", "Ready", "ErrorCheckHelmRepo", "is not signed")
}

// Each replica has a checkout of its own, and neither may take a release back to an older one.
func TestTwoExecutorsAgreeOnAChartInGit(t *testing.T) {
	s := alone(t, cluster.Layout{Serve: twoExecutors})
	git := s.chartsInGit()
	git.commit(chartFolder("app", app))
	s.repoConfig("@", `{url: "`+git.URL+`", git: {}, interval: 1h}`)
	s.running("@-web", `version: ""`)
	for i := range 3 {
		version := fmt.Sprintf("1.%d.0", i+1)
		git.commit(chartFolder("app", app.With(version, nil)))
		// New values make one replica see a commit that no status announces.
		s.running("@-web", fmt.Sprintf(`{version: "", customvalues: {greeting: "%d"}}`, i))
		s.gets("ConfigMap @-web", "data.version", version)
		s.settled("@-web")
	}
	s.historyIs("@-web", "3:superseded 4:deployed")

	git.server.Down()
	s.quietly("@-web", s.restart, func() { s.says("Repo @", "Ready", "ErrorCheckHelmRepo", "503") })
	s.ready("@-web")
}
