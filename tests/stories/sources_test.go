package stories

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	api "github.com/wheelhouse-operator/wheelhouse/libs/api/v1beta2"
	"github.com/wheelhouse-operator/wheelhouse/libs/api/wheelhouse/v1alpha1"
	"github.com/wheelhouse-operator/wheelhouse/tests/cluster"
)

// shopAt is a commit that gives a release one mark through each of its three inputs.
func shopAt(mark string) files {
	return files{
		"shop/config.yaml": configFile("@-shop", `{dependency: ["@-db"], customvalues: {own: `+mark+`}, valuesFrom: [{kind: Secret, name: values}]}`),
		"shop/patch.yaml":  patchFile("@-sale", "@-shop", `customvalues: {patched: `+mark+`}`),
		"shop/secret.yaml": secretFile("values", "values.yaml: 'secret: "+mark+"'"),
	}
}

func (s *story) shopHas(mark string) {
	s.Helper()
	s.must(s.holds(s.field("ConfigMap @-shop", "data.values"), `"own":"`+mark+`"`, `"patched":"`+mark+`"`, `"secret":"`+mark+`"`))
}

// startShop has the Source "@" run a shop that depends on a database.
func (s *story) startShop(spec string) (g *platform, head string) {
	s.Helper()
	s.publish(app)
	g = s.git()
	g.commit("Add the database", files{"repo.yaml": g.repoFile(), "db.yaml": configFile("@-db", ``)})
	head = g.commit("Add the shop", shopAt("one"))
	s.source("@", g.URL, spec)
	s.reaches("@", head)
	return g, head
}

func (s *story) syncerWrites(since time.Time) []cluster.Request {
	return plane.Audit.Since(since, func(r cluster.Request) bool {
		return r.UserAgent == "wheelhouse-source-syncer" && r.Write() && strings.Contains(r.URI+r.Object.Name, s.id)
	})
}

func TestACommitGivesEachReleaseOneRevisionInOrder(t *testing.T) {
	s := together(t)
	g, _ := s.startShop(``)
	s.shopHas("one")
	s.historyIs("@-shop", "1:deployed")

	// The shop must not go ahead on the database's old spec.
	s.decree("slow", cluster.Unschedulable)
	both := shopAt("two")
	both["db.yaml"] = configFile("@-db", `customvalues: {tag: slow}`)
	head := g.push("Move <both> on", both)
	s.sourceSays("@", v1alpha1.ReasonReleasesNotReady, head[:7], "0 of 2 releases")
	s.says("SSC @-shop", "Install", api.ReasonWaitingInstallDependency)
	s.says("SSC @-db", "Ready", api.ReasonErrorServiceNotHealthy)
	s.shopHas("one")
	by := head[:7] + ` by Platform team <platform`
	s.cli(0, "why source/@").shows("source/@ is not ready (ReleasesNotReady)", "@-db is installed, but not healthy", "Last changed by the commit "+by)

	s.decree("slow", cluster.Runs)
	s.cli(0, "wait source/@ --commit "+head[:10]).shows("is ready at the commit " + head[:7])
	s.shopHas("two")
	s.historyIs("@-shop", "1:superseded 2:deployed")
	s.cli(0, "history @-shop").shows("commit "+by, `("Move <both> on")`, "SSP @-sale", "Secret @/values")
	s.cli(0, "status @-shop").shows("Commit: " + by)
	s.cli(0, "status").shows("source/@ " + head[:7] + " 2/2 Ready")
	s.cli(0, "status source/@").shows("Applied: "+by, "Secret @/values")

	// A commit writes to what it changes, and an edit from other hands is no commit's.
	since := time.Now()
	s.reaches("@", g.push("Greet", files{"db.yaml": configFile("@-db", `customvalues: {tag: slow, greeting: hi}`)}))
	for _, write := range s.syncerWrites(since) {
		if write.Object.Name != s.id && write.Object.Name != s.fill("@-db") {
			t.Errorf("a commit that changes the database alone made the request %s", write)
		}
	}
	s.ssp("@-by-hand", "@-shop", `customvalues: {greeting: mine}`)
	s.historyIs("@-shop", "2:superseded 3:deployed")
	if out := s.cli(0, "history @-shop").out; strings.Count(out, "commit ") != 2 {
		t.Errorf("want a commit on two of three changes:\n%s", out)
	}
}

func TestASourceRestoresItsObjectsUntilItIsSuspendedOrDeleted(t *testing.T) {
	s := together(t)
	g, head := s.startShop(``)
	s.patch("SSC @-db", `{metadata: {labels: {team: blue}}, spec: {timeout: 9m}}`)
	s.gets("SSC @-db", "spec.timeout", "")
	s.has("SSC @-db", "metadata.labels.team", "blue")
	s.patch("Secret values", `{metadata: {labels: {wheelhouse.dev/source: null}}, stringData: {theirs: kept}}`)
	s.gets("Secret values", "metadata.labels.wheelhouse~dev/source", "@")
	s.has("Secret values", "data.theirs", "a2VwdA==")
	s.returns("Secret values")
	s.returns("SSP @-sale")
	s.reported("@", "Normal Restored")
	s.returns("SSC @-shop")
	s.ready("@-shop")
	s.shopHas("one")
	s.historyIs("@-shop", "1:deployed")
	s.reaches("@", head)

	s.cli(0, "suspend source/@ --reason incident").shows("Suspended source/@").hides("yet to confirm")
	s.patch("SSC @-db", `spec: {customvalues: {greeting: by-hand}}`)
	next := g.commit("Go on", shopAt("two"))
	s.gets("ConfigMap @-db", "data.greeting", "by-hand")
	s.cli(1, "wait source/@").shows("Suspended: incident", "wheelhouse resume source/@")
	s.has("Source @", "status.appliedCommit", head)
	s.cli(0, "resume source/@")
	s.reaches("@", next)
	s.has("ConfigMap @-db", "data.greeting", "hello")

	kept := s.keeps("SSC @-db", "SSC @-shop", "SSP @-sale", "Secret values", "Repo @")
	s.delete("Source @")
	s.cli(1, "status source/@").shows(`there is no source "@"`)

	// A Source of the same name that lacks them is no reason to delete them.
	g.commit("Start anew", files{"other/empty.yaml": "# nothing yet\n"})
	s.source("@", g.URL, `paths: [other, repo.yaml, db.yaml]`)
	s.sourceSays("@", api.ReasonWaitingApproval, "an earlier source of this name")
	kept()
}

func TestABadCommitChangesNothing(t *testing.T) {
	s := together(t)
	g, good := s.startShop(``)
	kept := s.keeps("SSC @-db", "SSC @-shop", "SSP @-sale", "Secret values")
	stays := func() {
		t.Helper()
		s.has("Source @", "status.appliedCommit", good)
		s.must(s.holds(s.field("SSC @-shop", "spec.customvalues"), "one"))
		kept()
	}
	g.commit("Move on", shopAt("two"))
	for _, bad := range []struct{ file, reason, line, says string }{
		{"a: 1\nb: [\n", v1alpha1.ReasonInvalidManifests, "2", ""},
		{configFile("@-new", `versionn: 1.0.0`), v1alpha1.ReasonInvalidManifests, "10", `did you mean "version"`},
		{"# a comment\napiVersion: apps/v1\nkind: Deployment\nmetadata: {name: web}\n", v1alpha1.ReasonInvalidManifests, "3", "make that folder a release"},
		{secretFile("pin", "pin: 1234"), v1alpha1.ReasonInvalidManifests, "5", "put it in quotes"},
		{secretFile("odd", "'no spaces': hunter2-hunter2"), v1alpha1.ReasonDryRunFailed, "1", "a valid config key"},
		{strings.Replace(secretFile("lost", "a: b"), `"@"`, `"@-nowhere"`, 1), v1alpha1.ReasonDryRunFailed, "1", "add a Namespace"},
	} {
		head := g.push("Add a mistake", files{"bad.yaml": bad.file})
		s.sourceSays("@", bad.reason, head[:7], "bad.yaml:"+bad.line, bad.says)
		s.has("Source @", "status.errors.0.file", "bad.yaml")
		s.has("Source @", "status.errors.0.line", bad.line)
		stays()
	}
	s.cli(1, "wait source/@").shows("will not become ready until a person acts", "Push a commit that corrects it")
	s.cli(0, "why source/@").shows("The cluster stays at the commit " + good[:7])

	outside := filepath.Join(t.TempDir(), "outside.yaml")
	s.must(os.WriteFile(outside, []byte(s.fill(secretFile("stolen", "a: b"))), 0o600))
	s.must(os.Symlink(outside, filepath.Join(g.Dir, "link.yaml")))
	g.push("Link out", files{"bad.yaml": ""})
	s.sourceSays("@", v1alpha1.ReasonInvalidPath, "link.yaml")

	s.must(os.Remove(filepath.Join(g.Dir, "link.yaml")))
	s.must(os.Symlink("renamed", filepath.Join(g.Dir, "base")))
	g.push("Leave a link to a folder that is gone", nil)
	s.sourceSays("@", v1alpha1.ReasonInvalidPath, "base")

	// Meanwhile the commit before is still restored.
	s.patch("SSC @-shop", `spec: {timeout: 9m}`)
	s.gets("SSC @-shop", "spec.timeout", "")
	g.server.Down()
	s.poke("@")
	s.sourceSays("@", v1alpha1.ReasonRemoteUnreachable, "503")
	s.patch("SSP @-sale", `spec: {patchOrder: 7}`)
	s.gets("SSP @-sale", "spec.patchOrder", "")
	g.server.Up()

	for spec, reason := range map[string]string{
		`paths: [shop, ../..]`:    v1alpha1.ReasonInvalidPath,
		`paths: [shop, gone/]`:    v1alpha1.ReasonInvalidPath,
		`ref: {branch: vanished}`: v1alpha1.ReasonRefNotFound,
	} {
		s.source("@", g.URL, spec)
		s.sourceSays("@", reason)
		stays()
	}

	_, err := g.Git("reset", "--hard", good)
	s.must(err)
	rewritten := g.commit("Rewrite", shopAt("three"))
	s.source("@", g.URL, ``)
	s.reaches("@", rewritten)
	s.shopHas("three")
	s.has("Source @", "status.errors", "")
}

func TestPruningWaitsForAPersonWhenMuchIsAtStake(t *testing.T) {
	s := together(t)
	s.publish(persistent)
	g, all := s.git(), files{"ns.yaml": `{apiVersion: v1, kind: Namespace, metadata: {name: "@-extra"}}`, "login.yaml": secretFile("mounted", "a: b")}
	all["repo.yaml"], all["db.yaml"] = g.repoFile(), configFile("@-db", `customvalues: {persistence: true}`)
	for _, name := range []string{"a", "b", "c", "d", "e"} {
		all[name+".yaml"] = configFile("@-"+name, `customvalues: {nothing: true}`)
	}
	head := g.commit("Start", all)
	s.source("@", g.URL, ``)
	s.reaches("@", head)

	kept := s.keeps("SSC @-b", "SSC @-c", "SSC @-d", "SSC @-e", "SSC @-db", "PersistentVolumeClaim @-db-data", "Namespace @-extra")
	head = g.push("Remove one, move one", files{"a.yaml": "", "ns.yaml": "", "b.yaml": "", "moved/b.yml": all["b.yaml"]})
	s.reaches("@", head)
	s.lacks("SSC @-a")
	s.has("Namespace @-extra", "metadata.labels.wheelhouse~dev/source", "")

	for says, changes := range map[string]files{
		"uninstall 4 releases":              {"moved": "", "c.yaml": "", "d.yaml": "", "e.yaml": configFile("@-e", `mode: absent`)},
		"all of the source's releases":      {"moved": "", "c.yaml": "", "d.yaml": "", "e.yaml": "", "db.yaml": "", "repo.yaml": "", "login.yaml": "", "README.md": "Empty"},
		"PersistentVolumeClaim @/@-db-data": {"off.yaml": patchFile("@-off", "@-db", `mode: absent`)},
	} {
		g.push("Remove much", changes)
		s.sourceSays("@", api.ReasonWaitingApproval, says, "wheelhouse approve source/@")
		s.has("Source @", "status.appliedCommit", head)
		_, err := g.Git("reset", "--hard", head)
		s.must(err)
	}
	kept()

	// What the release mounts outlasts it, and an approval is for one commit.
	s.patch("PersistentVolumeClaim @-db-data", `metadata: {finalizers: [example.test/slow]}`)
	g.push("Remove the database", files{"db.yaml": "", "login.yaml": ""})
	s.sourceSays("@", api.ReasonWaitingApproval, "uninstall @-db, which has data")
	first := s.field("Source @", "status.pendingPlan")
	head = g.push("And greet", files{"c.yaml": configFile("@-c", `customvalues: {nothing: true, greeting: hi}`)})
	s.sourceSays("@", api.ReasonWaitingApproval, head[:7])
	s.cli(1, "approve source/@ --plan "+first).shows("the plan that waits is")
	s.cli(1, "approve source/@", "n").shows("uninstall @-db, which has data", "delete Secret @/mounted", "not approved")
	kept()
	s.cli(0, "approve source/@", "y")
	s.sourceSays("@", v1alpha1.ReasonReleasesNotReady, head[:7], "waiting for @-db")
	s.says("SSC @-db", "Uninstall", api.ReasonServiceUninstalling)
	s.has("Secret mounted", "metadata.name", "mounted")
	s.patch("PersistentVolumeClaim @-db-data", `metadata: {finalizers: null}`)
	s.reaches("@", head)
	s.goes("Secret mounted")
}

func TestAnObjectMovesBetweenSourcesInOneCommit(t *testing.T) {
	s := together(t)
	s.publish(app)
	g, namespace := s.git(), `{apiVersion: v1, kind: Namespace, metadata: {name: "@"}}`
	head := g.commit("Start", files{
		"a/repo.yaml": g.repoFile(), "a/ns.yaml": namespace, "a/db.yaml": configFile("@-db", ``), "a/web.yaml": configFile("@-web", ``), "b/ns.yaml": namespace,
		"a/patch.yaml": patchFile("@-old", "@-web", `customvalues: {greeting: patched}`),
	})
	s.source("@", g.URL, `paths: [a]`)
	s.reaches("@", head)
	s.source("@-b", g.URL, `paths: [b]`)
	s.reaches("@-b", head)
	kept := s.keeps("SSC @-web", "Deployment @-web")
	web := configFile("@-web", `customvalues: {greeting: patched}`)
	const owner = "metadata.labels.wheelhouse~dev/source"

	// The Source that loses it looks first. The same commit folds the patch into the spec, which is no change.
	head = g.push("Move there", files{"a/web.yaml": "", "a/patch.yaml": "", "b/web.yaml": web})
	s.reaches("@", head)
	kept()
	s.poke("@-b")
	s.reaches("@-b", head)
	s.has("SSC @-web", owner, "@-b")
	s.lacks("SSP @-old")

	g.push("Copy it back", files{"a/web.yaml": web})
	s.sourceSays("@", v1alpha1.ReasonSourceConflict, "a/web.yaml:1", "is also in the source @-b")

	// The Source that gains it looks first.
	head = g.push("Remove it there", files{"b/web.yaml": ""})
	s.reaches("@", head)
	s.has("SSC @-web", owner, "@")

	// Nobody can tell where it is now.
	g.push("Move it into a broken file", files{"a/web.yaml": "", "b/web.yaml": web + "oops: ["})
	s.sourceSays("@", api.ReasonWaitingApproval, "may have moved to the source @-b")

	// The Source that gains it is new in the same commit.
	s.Cleanup(func() { _, _ = plane.Kubectl(context.Background(), "", "delete", "source", s.fill("@-c")) })
	head = g.push("Give it a source of its own", files{"b/web.yaml": "", "c/web.yaml": web,
		"a/source.yaml": `{apiVersion: wheelhouse.dev/v1alpha1, kind: Source, metadata: {name: "@-c"}, spec: {url: "` + g.URL + `", paths: [c]}}`})
	s.reaches("@", head)
	s.reaches("@-c", head)
	s.has("SSC @-web", owner, "@-c")

	// A Source waits for a release that it only patches.
	head = g.commit("Patch it from elsewhere", files{"b/patch.yaml": patchFile("@-far", "@-db", `customvalues: {tag: later}`)})
	s.decree("later", cluster.Unschedulable)
	s.poke("@-b")
	s.sourceSays("@-b", v1alpha1.ReasonReleasesNotReady, "waiting for @-db")
	s.decree("later", cluster.Runs)
	s.reaches("@-b", head)

	head = g.push("And take it back", files{"a/source.yaml": "", "c": "", "a/web.yaml": web})
	s.reaches("@", head)
	s.lacks("Source @-c")
	kept()
	s.historyIs("@-web", "1:deployed")
}

func TestACommitThatChangesItsSourcesPathsPrunesNothingUnderTheOld(t *testing.T) {
	s := together(t)
	g := s.git()
	self := func(paths string) string {
		return `{apiVersion: wheelhouse.dev/v1alpha1, kind: Source, metadata: {name: "@"}, spec: {url: "` + g.URL + `", interval: 1h, paths: ` + paths + `}}`
	}
	s.namespace("@")
	head := g.commit("Start", files{"a/source.yaml": self("[a]"), "a/moves.yaml": secretFile("moves", "a: b"), "a/goes.yaml": secretFile("goes", "a: b")})
	s.source("@", g.URL, `paths: [a]`)
	s.reaches("@", head)
	kept := s.keeps("Secret moves")
	g.push("Add a folder", files{"a/source.yaml": self("[a, b]"), "a/moves.yaml": "", "a/goes.yaml": "", "b/moves.yaml": secretFile("moves", "a: b")})
	s.goes("Secret goes")
	kept()
}

func TestARenameAndARevertedRemovalKeepTheRelease(t *testing.T) {
	s := together(t)
	s.publish(app)
	g := s.git()
	db, shop := configFile("@-db", ``), configFile("@-shop", `dependency: ["@-db"]`)
	head := g.commit("Start", files{"repo.yaml": g.repoFile(), "db.yaml": db, "shop.yaml": shop})
	s.source("@", g.URL, ``)
	s.reaches("@", head)
	kept := s.keeps("Deployment @-db", "Deployment @-shop")

	g.push("Remove the database", files{"db.yaml": ""})
	s.says("SSC @-db", "Uninstall", api.ReasonWaitingUninstallDependency)
	s.reaches("@", g.push("Take that back, and drop the dependency", files{"db.yaml": db, "shop.yaml": configFile("@-shop", ``)}))
	kept()

	g.commit("Rename the shop", files{"shop.yaml": configFile("@-store", `releaseName: "@-shop"`)})
	s.cli(2, "plan --local --source @ -f "+g.Dir).shows("takes over the release of @-shop")
	s.reaches("@", g.push("Go on", nil))
	s.lacks("SSC @-shop")
	kept()
	s.historyIs("@-db", "1:deployed")
	s.historyIs("@-shop", "1:deployed")
}

func TestNoReleaseActsOnHalfACommitAfterACrash(t *testing.T) {
	received, env := collect(t, "http/protobuf")
	s := alone(t, cluster.Layout{Env: env, Serve: []string{"watcher,patch-merger,helm-executor,health-prober", "source-syncer", "source-syncer"}})
	g, _ := s.startShop(``)
	first := g.push("Move on", shopAt("and-a-half"))
	s.reaches("@", first)

	// The dry run passes, and the write of the Secret fails.
	s.apply(`
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata: {name: "@"}
spec:
  matchConstraints: {resourceRules: [{apiGroups: [""], apiVersions: [v1], operations: [UPDATE], resources: [secrets], resourceNames: [values]}]}
  validations: [{expression: request.dryRun, message: not now}]
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata: {name: "@"}
spec: {policyName: "@", validationActions: [Deny], matchResources: {namespaceSelector: {matchLabels: {kubernetes.io/metadata.name: "@"}}}}`)
	s.eventually(func() error {
		_, err := plane.Kubectl(s.Context(), "", "-n", s.id, "annotate", "--overwrite", "secret", "values", "probe="+time.Now().String())
		return s.holds(fmt.Sprint(err), "not now")
	})
	s.reaches("@", first)
	half := g.push("Move on", shopAt("two"))
	s.sourceSays("@", v1alpha1.ReasonApplyFailed, "is written in part", "not now")
	s.must(s.holds(s.field("SSC @-shop", "spec.customvalues"), "two"))
	s.says("SSC @-shop", "Ready", api.ReasonWaitingSource, half[:7])
	s.cli(0, "why @-shop").shows("wheelhouse why source/@")

	// Whoever comes next finishes that commit, although the remote has moved on to a bad one.
	for _, syncer := range s.wheelhouse.Serving("source-syncer") {
		syncer.Kill()
	}
	s.patch("ConfigMap @-shop", `data: {greeting: drifted}`)
	s.gets("ConfigMap @-shop", "data.greeting", "hello")
	s.settled("@-shop")
	s.historyIs("@-shop", "1:superseded 2:deployed")
	s.askForRollback("@-shop", 1)
	s.eventually(func() error { return s.holds(s.history("@-shop"), "3:deployed") })
	s.shopHas("one")
	s.cli(0, "resume @-shop")
	g.push("Break it", files{"bad.yaml": "a: ["})
	s.kubectl("delete validatingadmissionpolicybinding,validatingadmissionpolicy @")
	s.revive()
	s.gets("Source @", "status.appliedCommit", half)
	s.sourceSays("@", v1alpha1.ReasonInvalidManifests)
	s.ready("@-shop")
	s.shopHas("two")
	if history := s.history("@-shop"); !strings.HasSuffix(history, "4:deployed") {
		t.Errorf("the commit gave more than one revision: %s", history)
	}

	s.eventually(func() error {
		var seen string
		for _, span := range received.trace(s.traceID("@-shop")) {
			seen += span.Name + " " + attribute(span.Attributes, "vcs.ref.head.revision").GetStringValue() + " " + attribute(span.Attributes, "wheelhouse.commit.author").GetStringValue() + "\n"
		}
		return s.holds(seen, "reconcile "+half+" Platform team")
	})
}
