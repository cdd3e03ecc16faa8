package stories

import (
	"context"
	"errors"
	"fmt"
	"io"
	"log"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/wheelhouse-operator/wheelhouse/internal/changewindow"
	api "github.com/wheelhouse-operator/wheelhouse/libs/api/v1beta2"
	"github.com/wheelhouse-operator/wheelhouse/tests/cluster"
)

func init() { apiVersions["ChangeWindow"] = "wheelhouse.dev/v1alpha1" }

const (
	freezeEnds = "2999-01-04T08:00:00Z"
	freeze     = `action: deny, from: "2020-01-01 00:00", until: "` + freezeEnds + `"`
)

// window applies a ChangeWindow for the service configs that the story has labelled.
func (s *story) window(name, spec string) {
	s.Helper()
	s.apply(fmt.Sprintf(`{apiVersion: wheelhouse.dev/v1alpha1, kind: ChangeWindow, metadata: {name: "%s"}, spec: {selector: {matchLabels: {windows: "@"}}, %s}}`, name, spec))
	s.Cleanup(func() {
		_ = plane.Client.Metadata.Resource(changewindow.Resource).Delete(context.Background(), s.fill(name), metav1.DeleteOptions{}) // the story may have deleted it
	})
}

func (s *story) underWindows(names ...string) {
	s.Helper()
	for _, name := range names {
		s.patch("SSC "+name, `metadata: {labels: {windows: "@"}}`)
	}
}

func (s *story) waitsForWindow(name string, parts ...string) {
	s.Helper()
	s.says("SSC "+name, "Install", api.ReasonWaitingChangeWindow, parts...)
}

func TestAWindowOpensByItself(t *testing.T) {
	s := together(t, app)
	s.exposeAPI()
	s.running("@-db", ``)
	s.running("@-shop", `dependency: ["@-db"]`)
	s.underWindows("@-db", "@-shop")
	s.window("@-freeze", freeze)
	s.ssc("@-db", `customvalues: {tag: db2}`)
	s.ssc("@-shop", `{dependency: ["@-db"], customvalues: {tag: shop2}}`)
	s.waitsForWindow("@-db", "The upgrade to app 1.0.0 waits until "+freezeEnds, "denied by the change window @-freeze")
	s.waitsForWindow("@-shop")
	s.has("SSC @-db", "status.ready", "false")
	s.has("SSC @-db", "status.windowWait.until", freezeEnds)
	s.says("ChangeWindow @-freeze", "Ready", "Active", "It denies changes until "+freezeEnds)
	s.gets("ChangeWindow @-freeze", "status.releases", "2")

	// It is repaired with the revision that runs, and what depends on it goes on.
	s.returns("ConfigMap @-db")
	s.has("ConfigMap @-db", "data.values", `{"greeting":"hello","replicas":1,"tag":"v1"}`)
	s.running("@-report", `dependency: ["@-db"]`)
	s.running("@-report", `{dependency: ["@-db"], customvalues: {greeting: new}}`)

	s.cli(0, "status @-db").shows("State: WaitingChangeWindow", "Windows: @-freeze")
	s.cli(0, "why @-db").shows("waits until "+freezeEnds, "it goes by itself", "wheelhouse approve @-db")
	s.cli(2, "plan @-db"+viaAPI).shows("Window: It waits until "+freezeEnds, "--plan "+s.field("SSC @-db", "status.pendingPlan"))
	s.cli(2, "plan -f -"+viaAPI, `{apiVersion: wheelhouse.dev/v1alpha1, kind: ChangeWindow, metadata: {name: "@-freeze"},
		spec: {selector: {matchLabels: {windows: "@"}}, action: deny, from: "2020-01-01 00:00", until: "2020-01-02 00:00"}}`).shows("@-db: upgrade", "@-shop: upgrade").hides("Window:")
	if events := s.events("@-db"); strings.Contains(events, "Warning WaitingChangeWindow") || !strings.Contains(events, "Normal WaitingChangeWindow") {
		t.Errorf("a wait for a window is no warning:\n%s", events)
	}

	// A daily denial, on Kathmandu's clock, that ends in a few seconds. After this edit nothing is touched.
	s.decree("db2", cluster.Waits)
	zone, err := time.LoadLocation("Asia/Kathmandu")
	s.must(err)
	opens := time.Now().Add(5 * time.Second).Truncate(time.Second).In(zone)
	began := opens.Add(-time.Hour).Truncate(time.Minute)
	s.window("@-freeze", fmt.Sprintf(`action: deny, schedule: "%d %d * * *", duration: %s, timeZone: Asia/Kathmandu`, began.Minute(), began.Hour(), opens.Sub(began)))
	s.historyIs("@-db", "1:superseded 2:deployed")
	if made := s.get("Secret sh.helm.release.v1.@-db.v2").GetCreationTimestamp(); made.Time.Before(opens) {
		t.Errorf("the upgrade began at %s, and the window opened at %s", made, opens)
	}
	// The window has opened for both, and they keep their order.
	s.says("SSC @-shop", "Install", api.ReasonWaitingInstallDependency)
	s.historyIs("@-shop", "1:deployed")
	s.decree("db2", cluster.Runs)
	s.ready("@-shop")
	s.has("SSC @-shop", "status.windowWait", "")
	s.says("ChangeWindow @-freeze", "Ready", "Inactive", "It denies changes from")
}

func TestWhatAClosedWindowHoldsAndWhatItDoesNot(t *testing.T) {
	s := together(t, app)
	s.exposeAPI()
	s.window("@-far", `action: allow, from: "`+freezeEnds+`", until: "2999-02-01 00:00"`)
	s.apply(`{apiVersion: ops.shturval.tech/v1beta2, kind: ShturvalServiceConfig, metadata: {name: "@-web", labels: {windows: "@"}},
		spec: {chart: app, version: 1.0.0, namespace: "@", reponame: "@"}}`)
	s.ready("@-web")
	s.patch("SSC @-web", `spec: {customvalues: {greeting: urgent}}`)
	s.waitsForWindow("@-web", "allowed only in the change window @-far")
	s.cli(0, "approve @-web"+viaAPI, "y").shows("outside its change windows")
	s.ready("@-web")
	s.has("ConfigMap @-web", "data.greeting", "urgent")

	// The approval was for that plan alone.
	s.patch("SSC @-web", `spec: {customvalues: {greeting: later}}`)
	s.waitsForWindow("@-web")
	s.askForRollback("@-web", 1)
	s.says("SSC @-web", "Install", api.ReasonReleaseRollback)
	s.has("ConfigMap @-web", "data.greeting", "hello")

	untouched := s.keeps("Deployment @-web")
	s.delete("SSC @-web")
	s.says("SSC @-web", "Uninstall", api.ReasonWaitingChangeWindow, "The uninstall waits until "+freezeEnds)
	s.cli(0, "why @-web").shows("deletionPolicy", "it is uninstalled when its window opens").hides("goes by itself")
	untouched()
	s.cli(0, "approve @-web --plan "+s.field("SSC @-web", "status.pendingPlan"))
	s.goes("SSC @-web")
	s.lacks("Deployment @-web")
}

func TestARevisionOnTrialIsRolledBackWhileTheNextWaitsForAWindow(t *testing.T) {
	s := together(t, app.With("1.0.0", files{"templates/test.yaml": testPod("smoke", "")}))
	const policy = `tests: run, onFailure: rollback`
	s.running("@-web", `{`+policy+`}`)
	s.decree("smoke-v2", cluster.Waits)
	s.ssc("@-web", `{`+policy+`, customvalues: {tag: v2}}`)
	s.says("SSC @-web", "Tested", api.ReasonTesting, "revision 2 are running")
	s.underWindows("@-web")
	s.window("@-freeze", freeze)
	s.ssc("@-web", `{`+policy+`, customvalues: {tag: v3}}`)
	s.waitsForWindow("@-web")
	s.ssc("@-shop", `dependency: ["@-web"]`)
	s.says("SSC @-shop", "Install", api.ReasonWaitingInstallDependency) // it waits for more than a window

	s.decree("smoke-v2", cluster.Fails)
	s.historyIs("@-web", "1:superseded 2:superseded 3:deployed")
	s.has("Deployment @-web", "spec.template.spec.containers.0.image", "example.test/app:v1")
	s.ready("@-shop")
	s.waitsForWindow("@-web")
}

func TestAFailedUpgradeStaysInViewWhileItsWindowIsClosed(t *testing.T) {
	s := together(t, app.With("1.0.0", files{"templates/hook.yaml": hook("post-upgrade")}))
	s.running("@-web", ``)
	s.underWindows("@-web")
	s.decree("post-upgrade", cluster.Waits)
	s.ssc("@-web", `customvalues: {greeting: new}`)
	s.appears("Job @-web-post-upgrade")
	s.window("@-freeze", freeze)
	s.says("ChangeWindow @-freeze", "Ready", "Active")
	s.decree("post-upgrade", cluster.Fails)
	s.says("SSC @-web", "Install", api.ReasonErrorUpdateService, "revision 2 has failed", "waits until "+freezeEnds)
	s.historyIs("@-web", "1:deployed 2:failed")
	s.decree("post-upgrade", cluster.Runs)
	s.delete("ChangeWindow @-freeze")
	s.ready("@-web")
}

func TestAnEditThatWaitsForAWindowStopsNoUpgrade(t *testing.T) {
	s := together(t, app.With("1.0.0", files{"templates/hook.yaml": hook("post-upgrade")}))
	s.running("@-web", ``)
	s.underWindows("@-web")
	s.decree("v2", cluster.Waits)
	s.ssc("@-web", `customvalues: {tag: v2}`)
	s.says("SSC @-web", "Install", api.ReasonUpgrading, "to be healthy")
	s.window("@-freeze", freeze)
	s.says("ChangeWindow @-freeze", "Ready", "Active")
	s.ssc("@-web", `customvalues: {tag: v3}`)
	s.decree("v2", cluster.Runs)
	s.waitsForWindow("@-web")
	s.historyIs("@-web", "1:superseded 2:deployed")
}

func TestAChartInGitThatWaitsForAWindowHoldsNoDependentBack(t *testing.T) {
	s := together(t)
	git := s.chartsInGit()
	git.commit(chartFolder("app", app))
	s.repoConfig("@", `{url: "`+git.URL+`", git: {}}`)
	s.running("@-db", ``)
	s.running("@-shop", `dependency: ["@-db"]`)
	s.underWindows("@-db")
	s.window("@-freeze", freeze)
	s.says("ChangeWindow @-freeze", "Ready", "Active")
	git.push(files{"app/values.yaml": strings.Replace(app.Files["values.yaml"], "hello", "edited", 1)})
	s.waitsForWindow("@-db")
	s.gets("ConfigMap @-shop", "data.greeting", "edited")
	s.has("ConfigMap @-db", "data.greeting", "hello")
}

func TestAWindowThatCannotBeUnderstoodHoldsItsReleases(t *testing.T) {
	s := together(t, app)
	s.running("@-web", ``)
	s.running("@-other", ``)
	s.underWindows("@-web")
	s.window("@-nights", `action: allow, schedule: "TZ=UTC", duration: 24h`)
	s.says("ChangeWindow @-nights", "Ready", "InvalidSpec", "spec.schedule: a zone belongs in spec.timeZone")
	s.ssc("@-web", `customvalues: {greeting: new}`)
	s.waitsForWindow("@-web", "the change window @-nights cannot be understood")
	s.running("@-other", `customvalues: {greeting: new}`)
	s.cli(1, "wait @-web").shows("until a person acts", "Correct or delete the change window")
	s.cli(1, "doctor").shows("the change window @-nights holds its releases at all times")

	// A release that comes back without a status is looked after during the wait too.
	s.letGo("@-web")
	s.apply(`{apiVersion: ops.shturval.tech/v1beta2, kind: ShturvalServiceConfig, metadata: {name: "@-web", labels: {windows: "@"}},
		spec: {chart: app, version: 1.0.0, namespace: "@", reponame: "@", customvalues: {greeting: new}}}`)
	s.waitsForWindow("@-web")
	s.running("@-shop", `dependency: ["@-web"]`)
	s.returns("ConfigMap @-web")
	s.historyIs("@-web", "1:deployed")

	s.patch("ChangeWindow @-nights", `spec: {schedule: "0 2 * * *"}`)
	s.ready("@-web")
	s.has("ConfigMap @-web", "data.greeting", "new")
}

// windowProxy stands between wheelhouse and the API server, and counts or disturbs the executor's reads of windows.
type windowProxy struct {
	lists, windowWatches, crdWatches atomic.Int32
	// silent drops all that the watch of windows would bring, and refusing fails the lists.
	silent, refusing atomic.Bool
}

type silenced struct {
	http.ResponseWriter
	silent *atomic.Bool
}

func (w silenced) Unwrap() http.ResponseWriter { return w.ResponseWriter }

func (w silenced) Write(data []byte) (int, error) {
	if w.silent.Load() {
		return len(data), nil
	}
	return w.ResponseWriter.Write(data)
}

// start returns the path of a kubeconfig.
func (p *windowProxy) start(t *testing.T) string {
	target, err := url.Parse(plane.Client.Config.Host)
	if err != nil {
		t.Fatal(err)
	}
	proxy := httputil.NewSingleHostReverseProxy(target)
	proxy.Transport, proxy.ErrorLog = plane.Client.HTTP.Transport, log.New(io.Discard, "", 0)
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		switch watch, windows := r.URL.Query().Get("watch") == "true", strings.HasSuffix(r.URL.Path, "/changewindows"); {
		case r.UserAgent() != "wheelhouse-helm-executor":
		case windows && watch:
			p.windowWatches.Add(1)
			w = silenced{w, &p.silent}
		case windows && p.refusing.Load():
			http.Error(w, "no lists today", http.StatusInternalServerError)
			return
		case windows:
			p.lists.Add(1)
		case watch && strings.Contains(r.URL.RawQuery, "changewindows"):
			p.crdWatches.Add(1)
		}
		proxy.ServeHTTP(w, r)
	}))
	t.Cleanup(server.Close)
	const text = "{current-context: c, contexts: [{name: c, context: {cluster: c}}], clusters: [{name: c, cluster: {server: %q}}]}"
	return (&story{T: t}).tempFile("kubeconfig", fmt.Sprintf(text, server.URL))
}

func TestWindowsCostOthersNothingAndLetNothingSlip(t *testing.T) {
	if _, err := plane.Kubectl(t.Context(), "", "delete", "crd", "changewindows.wheelhouse.dev"); err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() {
		if t.Failed() {
			_ = plane.InstallCRDs(context.Background()) // for the other stories
		}
	})
	var proxy windowProxy
	s := alone(t, cluster.Layout{NATSNodes: 1, Flags: []string{"--kubeconfig", proxy.start(t), "--take-over-quiet=2s", "--ack-wait=4s"}}, app)
	upgradesForFree := func(where string, watches *atomic.Int32) {
		s.Helper()
		s.eventually(func() error {
			if watches.Load() == 0 {
				return errors.New("the executor does not watch yet")
			}
			return nil
		})
		before := proxy.lists.Load()
		s.running("@-free", `customvalues: {greeting: "`+where+`"}`)
		if lists := proxy.lists.Load() - before; lists != 0 {
			t.Errorf("an upgrade %s took %d lists of windows", where, lists)
		}
	}
	s.running("@-free", ``)
	s.running("@-web", ``)
	s.underWindows("@-web")
	upgradesForFree("without the CRD", &proxy.crdWatches)
	s.must(plane.InstallCRDs(t.Context()))
	upgradesForFree("without a window", &proxy.windowWatches)

	// The executor's watch never learns of the window.
	proxy.silent.Store(true)
	s.window("@-freeze", freeze)
	s.says("ChangeWindow @-freeze", "Ready", "Active")
	upgradesForFree("beside another release's window", &proxy.windowWatches)
	s.ssc("@-web", `customvalues: {greeting: new}`)
	s.waitsForWindow("@-web", freezeEnds)
	proxy.silent.Store(false)

	// It starts with no status to go by, on an empty bus, and cannot read the windows.
	s.must(s.wheelhouse.Stop())
	s.patch("SSC @-web", `[{op: remove, path: /status}]`, "status")
	proxy.refusing.Store(true)
	s.must(errors.Join(s.wheelhouse.NATS.Wipe(), s.wheelhouse.NATS.Start(t.Context())))
	s.revive()
	s.waitsForWindow("@-web", "cannot list the change windows")
	proxy.refusing.Store(false)
	s.annotate("@-web", api.AnnotationReconcile, "now")
	s.waitsForWindow("@-web", freezeEnds)
	s.gets("SSC @-web", "status.changeWindows", `["@-freeze"]`)

	// The window is gone for a moment. Then it is gone for good, and comes back from a backup.
	saved := s.cli(0, "backup").shows("Change windows 1").out
	if strings.Index(saved, "kind: ChangeWindow") > strings.Index(saved, "kind: ShturvalServiceConfig") {
		t.Error("the backup has a service config before its window")
	}
	s.delete("ChangeWindow @-freeze")
	s.waitsForWindow("@-web", "has just been deleted")
	s.window("@-freeze", freeze)
	s.waitsForWindow("@-web", freezeEnds)
	s.historyIs("@-web", "1:deployed")

	s.delete("ChangeWindow @-freeze")
	s.ready("@-web")
	s.has("SSC @-web", "status.changeWindows", "")
	s.cli(0, "restore -f "+s.tempFile("backup.yaml", saved))
	s.says("ChangeWindow @-freeze", "Ready", "Active", freezeEnds)
}
