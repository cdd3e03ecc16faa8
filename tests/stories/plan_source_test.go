package stories

import (
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"
	"testing/fstest"
	"time"

	"github.com/wheelhouse-operator/wheelhouse/tests/chartserver"
	"github.com/wheelhouse-operator/wheelhouse/tests/cluster"
)

// checkout writes files to a new folder. An empty one is left out.
func (s *story) checkout(layers ...files) string {
	s.Helper()
	tree, dir := fstest.MapFS{}, s.TempDir()
	for _, layer := range layers {
		for name, text := range layer {
			if tree[name] = (&fstest.MapFile{Data: []byte(s.fill(text))}); text == "" {
				delete(tree, name)
			}
		}
	}
	s.must(os.CopyFS(dir, tree))
	return dir
}

// sopsSecret is the Secret sops-values in the story's namespace, as the real sops encrypted it.
func (s *story) sopsSecret() string {
	data, err := os.ReadFile("testdata/sops/secret.yaml")
	s.must(err)
	return strings.Replace(string(data), "NAMESPACE", `"@"`, 1)
}

func chartOf(name string, content files) chartserver.Chart {
	return chartserver.Chart{Name: name, Version: "1.0.0", Files: content}
}

func TestAKindThatADependencyBringsIsUnchecked(t *testing.T) {
	s := together(t, app,
		chartOf("in-crds", files{"crds/widget.yaml": widgetCRD("size: {type: integer}")}),
		chartOf("in-templates", files{"templates/widget.yaml": widgetCRD("size: {type: integer, maximum: {{ .Values.most | default 5 }} }")}),
		chartOf("user", files{"templates/widget.yaml": `{{ if not (.Capabilities.APIVersions.Has "@.example.test/v1/Widget") }}{{ fail "no widgets here" }}{{ end }}
` + widget("v1", "mine", "size: {{ .Values.size | default 1 }} ")}),
		chartOf("blind-user", files{"templates/widget.yaml": widget("v1", "mine", "size: 1")}),
		chartOf("guest", files{"templates/config.yaml": `{apiVersion: v1, kind: ConfigMap, metadata: {name: guest, namespace: "@-host"}}`}))
	s.exposeAPI()
	s.namespace("@")
	const plan, unchecked = "plan -f -" + viaAPI, "create Widget @/mine (the server cannot check this yet)"
	// The dependent comes first by name.
	user, middle := sscFile("@-a", "chart: user\ndependency: ['@-m']"), sscFile("@-m", "chart: app\ndependency: ['@-z']")
	for _, chart := range []string{"in-crds", "in-templates"} {
		s.cli(2, plan, user, middle, sscFile("@-z", "chart: "+chart)).shows(unchecked, "It waits for @-m").hides("Refused", "is not in this plan")
	}
	s.cli(2, plan, sscFile("@-a", "chart: user\ndependencyclass: ['@-crds']"), sscFile("@-z", "chart: in-crds\nserviceclass: '@-crds'")).shows(unchecked)
	// Without the dependency, nothing says that the CRD comes first.
	s.cli(3, plan, sscFile("@-a", "chart: blind-user"), sscFile("@-0", "chart: in-crds")).shows("install its CRD first")
	s.cli(3, plan, sscFile("@-a", "chart: blind-user\ndependency: ['@-z']"), sscFile("@-z", "chart: app")).shows("install its CRD first")
	// What a release brings is not known if its values are not.
	s.cli(2, plan, sscFile("@-a", "chart: blind-user\ndependency: ['@-z']"), sscFile("@-z", "chart: in-crds\nvaluesFrom: [{kind: Secret, name: sops-values}]"), s.sopsSecret()).
		shows("@-a: install @/@-a, unchecked", "that @-z may bring")

	host := strings.Replace(sscFile("@-z", "chart: app"), `namespace: "@"`, `namespace: "@-host"`, 1)
	s.cli(2, plan, sscFile("@-a", "chart: guest\ndependency: ['@-z']"), host).shows("create ConfigMap @-host/guest (the server cannot check this yet)")
	s.cli(3, plan, sscFile("@-a", "chart: guest"), host).shows(`namespaces "@-host" not found`)

	// A CRD that stays as it is still judges, and one that changes does not.
	crds := sscFile("@-z", "chart: in-templates")
	s.apply(strings.Join([]string{user, middle, crds}, "---\n"))
	s.ready("@-a")
	bigger := user + "  customvalues: {size: 20}\n"
	s.cli(3, plan, bigger, crds).shows("change Widget @/mine (refused)")
	s.cli(2, plan, bigger, crds+"  customvalues: {most: 50}\n").shows("change Widget @/mine (the server cannot check this yet)")
}

func TestAPlanNeverUsesThePlaceholdersOfAnEncryptedFile(t *testing.T) {
	s := together(t, app)
	s.exposeAPI()
	s.namespace("@")
	web := sscFile("@-web", "chart: app\nvaluesFrom: [{kind: Secret, name: sops-values, key: password, targetPath: password}]")
	dir := s.checkout(files{
		"base/kustomization.yaml": "resources: [web.yaml, secret.yaml]", "base/web.yaml": web, "base/secret.yaml": s.sopsSecret(), ".sops.yaml": "creation_rules: []",
		"prod/kustomization.yaml": "resources: [../base]\npatches: [{target: {kind: ShturvalServiceConfig}, patch: '[{\"op\": \"add\", \"path\": \"/spec/version\", \"value\": \"1.0.0\"}]'}]",
	})
	plan := "plan -f " + dir + "/prod" + viaAPI
	s.cli(0, "lint -f "+dir).shows("Objects: 2, errors: 0")
	s.cli(0, "graph -f "+dir+"/prod").shows("@-web")

	const unchecked = `It needs the key "password" of Secret @/sops-values, which is encrypted in the files and not in the cluster yet`
	s.cli(2, plan).shows("@-web: install @/@-web, unchecked", unchecked, "base/secret.yaml:1: Secret @/sops-values is encrypted, and was not checked").hides("Refused")
	s.cli(2, plan+" -o markdown").shows("| install | | | unchecked |", "is encrypted, and was not checked")
	s.apply(`{apiVersion: v1, kind: Secret, metadata: {name: sops-values, namespace: "@"}, stringData: {values.yaml: "{}"}}`)
	s.cli(2, plan).shows(unchecked)

	s.apply(`{apiVersion: v1, kind: Secret, metadata: {name: sops-values, namespace: "@"}, stringData: {values.yaml: "{}", password: from-the-cluster, old: x}}`)
	s.apply(web + "  version: 1.0.0\n")
	s.ready("@-web")
	s.cli(0, plan).shows("@-web: no change", "It is planned with the cluster's Secret @/sops-values. The encrypted file was not checked")
	// The file's keys can be read, so one that it has dropped is missed.
	s.cli(3, "plan -f -"+viaAPI, strings.Replace(web, "key: password", "key: old", 1), s.sopsSecret()).shows(`has no key "old"`)

	withLogin := []string{
		s.sopsSecret(), strings.Replace(sscFile("@-new", "chart: app"), `reponame: "@"`, `reponame: "@-private"`, 1),
		`{apiVersion: ops.shturval.tech/v1beta2, kind: ShturvalRepoConfig, metadata: {name: "@-private"}, spec: {url: "` + s.repo.URL + `", secretRef: {name: sops-values, namespace: "@"}}}`,
	}
	s.delete("Secret sops-values")
	s.cli(2, "plan -f -"+viaAPI, withLogin...).shows("@-new: install @/@-new, unchecked")
}

func sourceFile(name, url, spec string) string {
	return fmt.Sprintf(`{apiVersion: wheelhouse.dev/v1alpha1, kind: Source, metadata: {name: %q}, spec: {url: %q, %s}}`, name, url, spec)
}

func TestAPlanForASourceShowsWhatTheFilesLack(t *testing.T) {
	s := together(t, app, chartOf("db", files{"templates/claim.yaml": claim("data", "")}),
		chartOf("guest", files{"templates/config.yaml": `{apiVersion: v1, kind: ConfigMap, metadata: {name: guest, namespace: "@-new"}}`}))
	s.exposeAPI()
	commit := files{
		"prod/namespace.yaml": `{apiVersion: v1, kind: Namespace, metadata: {name: "@"}}`,
		"prod/web.yaml":       sscFile("@-web", "chart: app\nvaluesFrom: [{kind: Secret, name: values, optional: true}]"),
		"prod/db.yaml":        sscFile("@-db", "chart: db"),
		"prod/patch.yaml":     `{apiVersion: ops.shturval.tech/v1beta2, kind: ShturvalServicePatch, metadata: {name: "@-more"}, spec: {shturvalServiceConfigName: "@-web", customvalues: {replicas: 2}}}`,
		"prod/values.yaml":    `{apiVersion: v1, kind: Secret, metadata: {name: values, namespace: "@"}, stringData: {values.yaml: "greeting: top-secret"}}`,
		"prod/unused.yaml":    `{apiVersion: v1, kind: ConfigMap, metadata: {name: unused, namespace: "@"}}`,
		"team/README.md":      "The team's releases.",
		"elsewhere/pod.yaml":  `{apiVersion: v1, kind: Pod, metadata: {name: outside-the-paths}}`,
	}
	g := s.git()
	url, head := g.URL, g.commit("Add the platform", commit)
	s.source("@", url, "paths: [prod]")
	s.reaches("@", head)
	plan := func(change files) string { return "plan --source @ -f " + s.checkout(commit, change) + viaAPI }

	since := time.Now()
	s.cli(0, plan(nil)).shows("@-db: no change", "@-web: no change").hides("deleted", "passed over")
	noDB := files{"prod/db.yaml": ""}
	s.cli(2, plan(noDB)).shows("@-db: uninstall @/@-db", "Data loss: It would delete PersistentVolumeClaim @/data", "ShturvalServiceConfig @-db is no longer in the files, and is deleted")
	s.cli(2, plan(noDB)+" -o markdown").shows("| uninstall | ` 1.0.0 ` | 1 to delete | **data loss** |", "### About the files")
	s.cli(2, plan(files{"prod/patch.yaml": ""})).shows("@-web: upgrade", "- replicas: 2 + replicas: 1", "@-db: no change")
	s.cli(2, plan(files{"prod/values.yaml": ""})).shows("@-web: upgrade", "change ConfigMap @/@-web").hides("top-secret")
	s.cli(3, plan(files{"prod/values.yaml": "", "prod/web.yaml": strings.Replace(commit["prod/web.yaml"], ", optional: true", "", 1)})).shows("there is no Secret @/values")
	s.cli(2, plan(files{"prod/unused.yaml": ""})+" -o json").shows("ConfigMap @/unused is no longer in the files, and is deleted")
	s.cli(0, plan(files{"prod/namespace.yaml": ""})).shows("Namespace @ is no longer in the files, and stays")
	s.cli(2, plan(files{"prod/guest.yaml": sscFile("@-guest", "chart: guest"), "prod/new.yaml": `{apiVersion: v1, kind: Namespace, metadata: {name: "@-new"}}`})).shows("create ConfigMap @-new/guest")

	// A move: within the paths, out of them, and to a Source that the commit or the cluster has.
	s.cli(0, plan(files{"prod/db.yaml": "", "prod/data/db.yaml": commit["prod/db.yaml"]}))
	moved := files{"prod/db.yaml": "", "team/db.yaml": commit["prod/db.yaml"]}
	s.cli(2, plan(moved)).shows("@-db: uninstall")
	moved["prod/team.yaml"] = sourceFile("@-team", url, "paths: [team], ref: {branch: other}")
	s.cli(2, plan(moved)).shows("@-db: uninstall")
	moved["prod/team.yaml"] = sourceFile("@-team", url, "paths: [team]")
	s.cli(0, plan(moved)).shows("ShturvalServiceConfig @-db moves to the Source @-team").hides("uninstall")
	moved["prod/team.yaml"] = sourceFile("@", url, "paths: [prod, team]")
	s.cli(0, plan(moved)).shows("change the Source's own paths", "@-db: no change")
	if writes := s.writes(since); slices.ContainsFunc(writes, func(r cluster.Request) bool { return r.Object.Resource != "sources" }) {
		t.Fatalf("a plan wrote %v", writes)
	}
	s.source("@-team", url+"/", "paths: [team]")
	delete(moved, "prod/team.yaml")
	s.cli(0, plan(moved)).shows("moves to the Source @-team")
	moved["team/db.yaml"] += "a: b: c"
	s.cli(2, plan(moved)).shows("Deletions wait for approval, since the objects may have moved to the Source @-team, which cannot be read: team/db.yaml: line")

	// An error is never an empty set.
	s.cli(1, "plan --source @ -f "+s.checkout(commit)+"/prod"+viaAPI).shows("prod: no such file", "-f is taken as the root of the checkout").hides("uninstall")
	s.cli(1, plan(files{"prod/pod.yaml": commit["elsewhere/pod.yaml"]})).shows("prod/pod.yaml:1: error: Pod outside-the-paths", "would apply nothing of this commit")
	s.cli(1, plan(files{"prod/db.yaml": commit["prod/db.yaml"] + "  verzion: x\n"})).shows("prod/db.yaml:8: error", `did you mean "version"`)
	s.cli(1, plan(files{"prod/secret.yaml": s.sopsSecret()})).shows("is encrypted, and the Source has no key")
	s.cli(1, "plan --source @-nowhere-yet -f "+s.checkout(commit)+viaAPI).shows(`the cluster has no Source "@-nowhere-yet"`)
	s.cli(1, "plan --source @ -f -"+viaAPI).shows("the root folder of the checkout")
	linked := s.checkout(commit)
	s.must(os.Symlink(s.saved("outside.yaml", sscFile("@-outside", "chart: app")), linked+"/prod/link.yaml"))
	s.cli(1, "plan --source @ -f "+linked+viaAPI).shows("prod/link.yaml: path escapes")

	// The plans come true. A service config goes before the patch that keeps its release from being touched.
	s.reaches("@", g.push("Drop the patch", files{"prod/patch.yaml": ""}))
	s.has("Deployment @-web", "spec.replicas", "1")
	commit["prod/patch.yaml"] = patchFile("@-hands-off", "@-db", "mode: manual")
	g.push("Leave the database alone", commit)
	s.gets("SSC @-db", "status.currentMode", "manual")
	both := files{"prod/db.yaml": "", "prod/patch.yaml": ""}
	s.cli(2, plan(both)).shows("@-db: no change", "so it is deleted").hides("uninstall")
	g.push("Let the database go", both)
	s.goes("SSC @-db")
	s.historyIs("@-db", "1:deployed")
}

func TestAPlanForASourceReadsItsOwnChartsAtThePushedCommit(t *testing.T) {
	s := together(t)
	s.exposeAPI()
	g := s.git()
	head := g.commit("Add a release", files{
		"prod/repo.yaml":          manifestFile("ShturvalRepoConfig", "@", "{url: '"+g.URL+"', git: {path: charts}}"),
		"prod/web.yaml":           sscFile("@-web", "chart: web"),
		"charts/web/setting.yaml": configMap("setting", "colour: red"),
	})
	s.source("@", g.URL, "paths: [prod]")
	s.reaches("@", head)
	_, err := g.Git("switch", "-c", "proposal")
	s.must(err)
	proposal := g.commit("Change the colour", files{"charts/web/setting.yaml": configMap("setting", "colour: blue")})

	plan := "plan --source @ -f " + g.Dir + viaAPI
	s.cli(0, plan).shows("@-web: no change", "an edit of them here does not show; push it, and pass --commit")
	s.cli(2, plan+" --commit "+proposal).shows("- colour: red + colour: blue").hides("does not show")
	s.cli(1, plan+" --commit "+proposal[:7]).shows("all 40 hex digits")
	s.has("ConfigMap setting", "data.colour", "red")
}
