package notifier

import (
	"encoding/json"
	"fmt"
	"strings"
	"testing"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/wheelhouse-operator/wheelhouse/internal/kube"
	"github.com/wheelhouse-operator/wheelhouse/internal/notify"
	"github.com/wheelhouse-operator/wheelhouse/internal/serviceconfig"
	"github.com/wheelhouse-operator/wheelhouse/internal/serviceconfig/overview"
	api "github.com/wheelhouse-operator/wheelhouse/libs/api/v1beta2"
	"github.com/wheelhouse-operator/wheelhouse/libs/api/wheelhouse/v1alpha1"
)

const (
	crashing = "Deployment ns/x does not have all its Pods up to date and ready: Pod x-1 is in a crash loop (CrashLoopBackOff) in container app"
	starting = "Deployment ns/x does not have all its Pods up to date and ready"
)

// world is a cluster, a clock and one Notifier. Its ledger is stored and read again between any two looks, as after a restart.
type world struct {
	testing.TB
	facts
	spec   notify.Spec
	git    *notify.Receiver
	now    time.Time
	next   time.Time
	stored []byte
	// refusing makes the receiver take nothing.
	refusing bool
	sent     []notify.Message
}

func newWorld(t testing.TB, written v1alpha1.NotifierSpec) *world {
	spec, err := notify.ParseSpec(written)
	if err != nil {
		t.Fatal(err)
	}
	w := &world{TB: t, spec: spec, now: time.Date(2026, 3, 1, 12, 0, 0, 0, time.UTC), stored: pack([]byte(`{"entries":{}}`))}
	w.Snapshot, w.repairs = overview.New(nil, nil), map[string][]repair{}
	if spec.SetsCommitStatuses() {
		if w.git, err = notify.NewReceiver(spec, map[string][]byte{"url": []byte("https://git.example.test"), "token": []byte("t")}); err != nil {
			t.Fatal(err)
		}
	}
	return w
}

type change func(*api.ShturvalServiceConfig)

// set makes a release ready at revision 1, and then changes it.
func (w *world) set(name string, changes ...change) {
	ssc := &api.ShturvalServiceConfig{ObjectMeta: metav1.ObjectMeta{Name: name}, Spec: api.ServiceConfigSpec{Namespace: "ns", RepoName: "charts"}}
	ssc.Status = api.ServiceConfigStatus{AppliedMode: api.ModeAuto, CurrentVersion: "1.0.0", HelmRevision: 1, JudgedHelmRevision: 1, HealthyHelmRevision: 1}
	for _, kind := range []string{api.ConditionInstall, api.ConditionHealthy} {
		serviceconfig.SetCondition(ssc, kind, true, kind, "")
	}
	for _, change := range changes {
		change(ssc)
	}
	ssc.Status.Ready = serviceconfig.Readiness(ssc).Ready
	w.Configs[name] = ssc
}

func unhealthy(message string) change {
	return func(ssc *api.ShturvalServiceConfig) {
		serviceconfig.SetCondition(ssc, api.ConditionHealthy, false, api.ReasonErrorServiceNotHealthy, message)
	}
}

func install(reason string) change {
	return func(ssc *api.ShturvalServiceConfig) {
		serviceconfig.SetCondition(ssc, api.ConditionInstall, false, reason, "because of "+reason)
	}
}

func revision(n int, version string) change {
	return func(ssc *api.ShturvalServiceConfig) {
		ssc.Status.HelmRevision, ssc.Status.JudgedHelmRevision, ssc.Status.CurrentVersion = n, n, version
	}
}

func needs(names ...string) change {
	return func(ssc *api.ShturvalServiceConfig) { ssc.Spec.Dependency = names }
}

func labelled(key, value string) change {
	return func(ssc *api.ShturvalServiceConfig) { metav1.SetMetaDataLabel(&ssc.ObjectMeta, key, value) }
}

func upgrading(ssc *api.ShturvalServiceConfig) {
	kube.SetCondition(&ssc.Status.Conditions, 0, api.ConditionInstall, metav1.ConditionUnknown, api.ReasonUpgrading, "")
}

func outsideWindow(ssc *api.ShturvalServiceConfig) {
	install(api.ReasonWaitingChangeWindow)(ssc)
	ssc.Status.WindowWait = &api.WindowWait{}
}

// tested gives the deployed revision tests that have not passed.
func tested(reason string) change {
	return func(ssc *api.ShturvalServiceConfig) {
		ssc.Spec.Tests, ssc.Status.Tests = api.TestsRun, &api.TestRun{HelmRevision: ssc.Status.HelmRevision}
		serviceconfig.SetCondition(ssc, api.ConditionTested, false, reason, "because of "+reason)
	}
}

func noStatus(ssc *api.ShturvalServiceConfig) { ssc.Status = api.ServiceConfigStatus{} }

var (
	failing = install(api.ReasonErrorUpdateService)
	waiting = install(api.ReasonWaitingInstallDependency)
)

// source puts the one Source at two commits, with the reason of its condition Ready. Without one, it has no conditions.
func (w *world) source(applied, latest, reason string) {
	s := v1alpha1.Source{ObjectMeta: metav1.ObjectMeta{Name: "git"}, Spec: v1alpha1.SourceSpec{URL: "https://git.example.test/team/platform"}}
	s.Status.AppliedCommit, s.Status.LatestCommit = applied, latest
	set := func(kind string, holds bool) {
		kube.SetCondition(&s.Status.Conditions, 0, kind, kube.StatusOf(holds), reason, "because of "+reason)
	}
	if reason == v1alpha1.ReasonReleasesNotReady {
		s.Status.NotReady = []string{"patched"}
	}
	if reason != "" {
		set(v1alpha1.ConditionFetched, reason != v1alpha1.ReasonRemoteUnreachable && reason != v1alpha1.ReasonCommitNotVerified)
		set(v1alpha1.ConditionApplied, applied == latest)
	}
	w.sources = []v1alpha1.Source{s}
}

func (w *world) look() {
	p := &planner{facts: &w.facts, spec: w.spec, ledger: unpack(w.stored), now: w.now, notifier: "n",
		options: options{cluster: "prod", pageURL: "https://page.example.test", alertRefresh: time.Minute}}
	if w.git != nil {
		p.planCommits(w.git)
	} else {
		p.planChanges()
	}
	for _, d := range p.due {
		if w.sent = append(w.sent, d.messages...); !w.refusing {
			d.done()
		}
	}
	data, err := json.Marshal(p.ledger)
	if err != nil {
		w.Fatal(err)
	}
	w.next, w.stored = p.next, pack(data)
}

// after looks now, and then only when the planner has asked for it. It checks all that is sent within a time.
func (w *world) after(d time.Duration, want ...string) {
	w.Helper()
	w.sent = nil
	var got []string
	for end := w.now.Add(d); ; w.now = w.next {
		before := len(w.sent)
		w.look()
		for _, m := range w.sent[before:] {
			switch {
			case m.Commit != nil:
				got = append(got, fmt.Sprint(m.Commit.Hash, " ", m.Commit.State))
			case w.spec.Alerts() && !m.Ends.After(w.now):
				got = append(got, fmt.Sprint(m.Name, " ", m.Event, " ends"))
			default:
				got = append(got, fmt.Sprint(m.Name, " ", m.Event))
			}
		}
		if w.next.IsZero() || w.next.After(end) {
			w.now = end
			break
		}
	}
	if strings.Join(got, ", ") != strings.Join(want, ", ") {
		w.Fatalf("within %s: sent %q, want %q", d, got, want)
	}
}

// said checks the last message.
func (w *world) said(parts ...string) {
	w.Helper()
	text := fmt.Sprintf("%+v", w.sent[len(w.sent)-1])
	for _, part := range parts {
		if !strings.Contains(text, part) {
			w.Errorf("%q is not in %s", part, text)
		}
	}
}
