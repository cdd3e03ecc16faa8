package notifier

import (
	"fmt"
	"math/rand/v2"
	"testing"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/wheelhouse-operator/wheelhouse/internal/serviceconfig/overview"
	api "github.com/wheelhouse-operator/wheelhouse/libs/api/v1beta2"
	"github.com/wheelhouse-operator/wheelhouse/libs/api/wheelhouse/v1alpha1"
)

const second, minute, hour = time.Second, time.Minute, time.Hour

var chat = v1alpha1.NotifierSpec{Type: v1alpha1.NotifierSlack}

func TestTroubleIsToldOnceItLastsAndItsEndOnlyThen(t *testing.T) {
	w := newWorld(t, chat)
	for range 20 {
		w.set("db", unhealthy(crashing))
		w.after(29 * second)
		w.set("db")
		w.after(second)
	}
	w.set("db", unhealthy(crashing))
	w.after(30*second, "db unhealthy")
	w.said("crash loop", "kubectl -n ns logs --previous", "https://page.example.test/#/releases/db")
	w.after(24 * hour)
	for range 20 {
		w.set("db")
		w.after(29 * second)
		w.set("db", unhealthy(starting))
		w.after(minute)
	}
	w.set("db")
	w.after(hour, "db recovered")
	w.set("db", unhealthy(crashing))
	w.after(hour, "db unhealthy")
	w.set("db", unhealthy(crashing), revision(2, "1.1.0"))
	w.after(hour, "db unhealthy")
	w.set("db", revision(3, "1.2.0"))
	w.after(hour, "db upgraded", "db recovered")
}

func TestEachStateHasItsEvent(t *testing.T) {
	for reason, want := range map[string][]string{
		api.ReasonErrorUpdateService: {"db failed", "db recovered"},
		api.ReasonVerificationFailed: {"db failed", "db recovered"},
		api.ReasonReleaseRollback:    {"db rolledBack", "db recovered"},
		api.ReasonWaitingApproval:    {"db waitingApproval"},

		api.ReasonWaitingChangeWindow: nil, api.ReasonWaitingSource: nil, api.ReasonWaitingSelfUpdate: nil, api.ReasonReleaseAborted: nil, api.ReasonProgressing: nil,
	} {
		t.Run(reason, func(t *testing.T) {
			w := newWorld(t, chat)
			w.set("db", install(reason))
			w.after(hour, want[:min(len(want), 1)]...)
			w.set("db")
			w.after(hour, want[min(len(want), 1):]...)
		})
	}
}

func TestASlowRolloutIsNoOutage(t *testing.T) {
	w := newWorld(t, chat)
	w.set("db")
	w.after(hour)
	w.set("db", revision(2, "2.0.0"), unhealthy(starting))
	w.after(4 * minute)
	w.set("db", revision(2, "2.0.0"))
	w.after(hour, "db upgraded")
	w.said("from 1.0.0 to 2.0.0")
	w.set("db", revision(3, "3.0.0"), unhealthy(starting))
	w.after(5*minute, "db unhealthy")
	w.set("db", revision(4, "2.0.0"), install(api.ReasonReleaseRollback))
	w.after(0, "db rolledBack")
	w.set("db", revision(4, "2.0.0"))
	w.after(hour, "db recovered")
}

func TestTroubleThatKeepsChangingIsStillTold(t *testing.T) {
	w := newWorld(t, chat)
	for range 10 {
		w.set("db", failing)
		w.after(14 * second)
		w.set("db", install(api.ReasonErrorInstallService))
		w.after(14 * second)
	}
	w.set("db", failing)
	w.after(20*second, "db failed")
}

func TestNoWaitHidesAnOutageOrItsEnd(t *testing.T) {
	w := newWorld(t, chat)
	w.set("db", outsideWindow, unhealthy(crashing))
	w.after(hour, "db unhealthy")
	w.said("crash loop")
	w.set("db", outsideWindow)
	w.after(hour, "db recovered")
}

func TestARetryDoesNotRestartTheClock(t *testing.T) {
	w := newWorld(t, v1alpha1.NotifierSpec{Type: "slack", For: "5m"})
	attempt := func(want ...string) {
		w.set("db", failing)
		w.after(50*second, want...)
		w.set("db", upgrading)
		w.after(20 * second)
	}
	for range 4 {
		attempt()
	}
	attempt("db failed")
	attempt()
	w.set("db")
	w.after(hour, "db recovered")
	attempt()
}

func TestTroubleThatAnOutageHidIsNotToldAgain(t *testing.T) {
	for _, c := range []struct {
		reason, told       string
		afterOutage, atEnd []string
	}{
		{api.ReasonErrorUpdateService, "db failed", nil, []string{"db recovered"}},
		{api.ReasonReleaseRollback, "db rolledBack", nil, []string{"db recovered"}},
		{api.ReasonWaitingApproval, "db waitingApproval", []string{"db recovered"}, nil},
	} {
		t.Run(c.reason, func(t *testing.T) {
			w := newWorld(t, chat)
			w.set("db", install(c.reason))
			w.after(hour, c.told)
			for range 2 {
				w.set("db", install(c.reason), unhealthy(crashing))
				w.after(hour, "db unhealthy")
				w.set("db", install(c.reason))
				w.after(hour, c.afterOutage...)
			}
			w.set("db")
			w.after(hour, c.atEnd...)
			w.set("db", install(c.reason))
			w.after(hour, c.told)
		})
	}
}

func TestAFailedTestIsToldForEachRevisionAndBehindAWindow(t *testing.T) {
	w := newWorld(t, chat)
	for _, reason := range []string{api.ReasonTesting, api.ReasonTestsAborted} {
		w.set("db", tested(reason))
		w.after(hour)
	}
	w.set("db", tested(api.ReasonTestsFailed))
	w.after(hour, "db failed")
	w.said("because of TestsFailed", "wheelhouse test db --logs")
	w.set("db", tested(api.ReasonTestsFailed), outsideWindow)
	w.after(hour)
	w.set("db", revision(2, "1.0.0"), tested(api.ReasonTestsFailed), outsideWindow)
	w.after(hour, "db failed")
	w.said("Reason:TestsFailed", "wheelhouse test db --logs")
	w.set("db", revision(3, "1.0.0"), tested(api.ReasonTestsFailed))
	w.after(hour, "db failed")
}

func TestAWindowRaisesAnAlertOnlyIfItWillNeverOpen(t *testing.T) {
	w := newWorld(t, v1alpha1.NotifierSpec{Type: v1alpha1.NotifierAlertmanager})
	w.set("db", outsideWindow)
	w.set("app", needs("db"), waiting)
	w.after(24 * hour)
	w.set("db", outsideWindow, func(ssc *api.ShturvalServiceConfig) { ssc.Status.WindowWait.NeedsPerson = true })
	w.after(30*second, "db failed")
	w.said("Correct or delete the change window")
	w.set("db", outsideWindow)
	w.after(hour, "db failed ends")
}

func TestReleasesThatAwaitTheSameAreExplainedOnce(t *testing.T) {
	w, asked := newWorld(t, chat), 0
	for i := range 20 {
		w.set(fmt.Sprint("app", i), needs("db"), waiting)
	}
	why := w.Explainer()
	g := &grouping{snapshot: w.Snapshot, waits: map[string]wait{}, why: func(name string) overview.Cause { asked++; return why(name) }}
	for name, ssc := range w.Configs {
		if fault := g.waitOf(&observation{name: name, ssc: ssc}).fault; fault != "db does not exist" || asked != 1 {
			t.Fatalf("%s waits because %q, and why has been asked %d times", name, fault, asked)
		}
	}
}

func TestOneRootCauseIsOneMessage(t *testing.T) {
	twenty := func(w *world, changes ...change) {
		for i := range 20 {
			w.set(fmt.Sprintf("app%02d", i), changes...)
		}
	}
	t.Run("dependents that wait or crash", func(t *testing.T) {
		w := newWorld(t, chat)
		twenty(w, needs("db"), unhealthy(crashing))
		w.set("db", unhealthy(crashing))
		w.set("top", needs("app07"), waiting)
		w.after(hour, "db unhealthy")
		w.said("app00 app01", "app19 top]")
		w.set("db")
		w.after(4*minute, "db recovered")
		twenty(w, needs("db"))
		w.set("app03", needs("db"), unhealthy(crashing))
		w.set("top", needs("app07"))
		w.after(hour, "app03 unhealthy")
	})
	t.Run("a root that is not selected", func(t *testing.T) {
		w := newWorld(t, v1alpha1.NotifierSpec{Type: "slack", Selector: &metav1.LabelSelector{MatchLabels: map[string]string{"team": "shop"}}})
		twenty(w, needs("db"), waiting, labelled("team", "shop"))
		w.set("db", failing)
		w.set("other", failing)
		w.after(hour, "db failed")
		twenty(w, needs("db"), labelled("team", "shop"))
		w.set("db", revision(2, "2.0.0"))
		w.after(hour, "db recovered")
	})
	t.Run("a dependency that does not exist", func(t *testing.T) {
		w := newWorld(t, chat)
		twenty(w, needs("db"), waiting)
		w.after(hour, "app00 failed")
		w.said("db does not exist", "app19")
		w.set("aaa", needs("db"), waiting)
		w.after(hour)
	})
	t.Run("a status that lags behind a ready dependency", func(t *testing.T) {
		w := newWorld(t, chat)
		w.set("db")
		w.set("app", needs("db"), waiting)
		w.set("top", needs("app"), waiting)
		w.after(hour)
	})
	t.Run("a repository", func(t *testing.T) {
		w := newWorld(t, chat)
		twenty(w, install(api.ReasonRuntimeRepositoryNotReady))
		w.set("top", needs("app07"), waiting)
		w.after(hour, "app00 failed")
		w.said("top]")
	})
	t.Run("cycles", func(t *testing.T) {
		w := newWorld(t, chat)
		w.set("a", needs("b"), waiting)
		w.set("b", needs("a"), waiting)
		w.set("c", needs("d"), unhealthy(crashing))
		w.set("d", needs("c"), unhealthy(crashing))
		w.after(hour, "a failed", "c unhealthy")
	})
	t.Run("a dependency that is on its way", func(t *testing.T) {
		w := newWorld(t, chat)
		twenty(w, needs("db"), waiting)
		w.set("db", install(api.ReasonProgressing))
		w.after(hour)
	})
	t.Run("a failed upgrade explains no crash", func(t *testing.T) {
		w := newWorld(t, chat)
		w.set("app", needs("db"), unhealthy(crashing))
		w.set("db", failing)
		w.after(hour, "app unhealthy", "db failed")
	})
}

func TestARestoreRepeatsNothingAndForgetsNothing(t *testing.T) {
	w := newWorld(t, chat)
	steps := func() { w.set("db", failing); w.set("web", revision(7, "1.0.0")) }
	steps()
	w.after(hour, "db failed")
	clear(w.Configs)
	w.after(20 * minute)
	w.set("db", noStatus)
	w.set("web", noStatus)
	w.after(20 * minute)
	steps()
	w.after(hour)
	w.set("db")
	w.after(hour, "db recovered")

	clear(w.Configs)
	w.after(2 * hour)
	if w.look(); len(unpack(w.stored).Entries) != 0 {
		t.Errorf("deleted releases are kept: %s", unpack(w.stored).stored)
	}
}

func TestOnlyWhatWasDeliveredCountsAsTold(t *testing.T) {
	w := newWorld(t, chat)
	w.refusing = true
	w.set("db", failing)
	w.after(minute, "db failed")
	first := w.sent[0].ID
	if w.after(minute, "db failed"); w.sent[0].ID != first {
		t.Error("a retry has another ID")
	}
	w.refusing = false
	w.set("db")
	w.after(hour)
	w.set("db", failing)
	if w.after(minute, "db failed"); w.sent[0].ID == first {
		t.Error("a new failure has the ID of an old one")
	}
}

func TestEventsPickWhatIsTold(t *testing.T) {
	w := newWorld(t, v1alpha1.NotifierSpec{Type: "slack", Events: []v1alpha1.NotifierEvent{"failed", "recovered"}})
	w.set("db", unhealthy(crashing))
	w.after(hour)
	w.set("db", revision(2, "2.0.0"))
	w.after(hour)
	w.set("db", revision(2, "2.0.0"), unhealthy(crashing), failing)
	w.after(hour, "db failed")
}

func TestRepairsAreFolded(t *testing.T) {
	w := newWorld(t, chat)
	repaired := func(what string) { w.repairs["db"] = append([]repair{{stampOf(w.now), what}}, w.repairs["db"]...) }
	repaired("before the Notifier")
	w.now = w.now.Add(minute)
	w.set("db")
	w.after(minute)
	repaired("one")
	w.after(second, "db driftRepaired")
	repaired("two")
	w.after(second)
	repaired("three")
	w.after(hour, "db driftRepaired")
	w.said("Causes:[three two]")
}

func TestASourcesFailureIsToldAndItsReleasesAreNot(t *testing.T) {
	w := newWorld(t, chat)
	w.source("a", "a", "ReleasesNotReady")
	w.after(hour)
	w.source("a", "b", "InvalidManifests")
	w.after(hour, "git sourceFailed")
	w.said("because of InvalidManifests", "Push a commit that corrects it", "/#/sources/git")
	w.source("a", "c", "InvalidManifests")
	w.after(hour, "git sourceFailed")
	w.source("a", "d", "WaitingApproval")
	w.after(hour, "git waitingApproval")
	w.source("d", "d", "Ready")
	w.after(hour, "git recovered")
}

func TestAnAlertIsRefreshedWhileItFiresAndThenEnded(t *testing.T) {
	w := newWorld(t, v1alpha1.NotifierSpec{Type: v1alpha1.NotifierAlertmanager})
	w.set("db", failing)
	w.after(30*second, "db failed")
	w.after(2*minute, "db failed", "db failed")
	w.set("db", revision(2, "2.0.0"), unhealthy(crashing))
	w.after(30*second, "db failed ends", "db unhealthy")
	w.set("db", revision(3, "3.0.0"))
	w.after(hour, "db unhealthy ends")

	for _, end := range []func(){func() { w.set("db", outsideWindow) }, func() { clear(w.Configs) }} {
		w.set("db", failing)
		w.after(30*second, "db failed")
		end()
		w.after(hour, "db failed ends")
	}
}

func TestACommitGetsEachStatusOnce(t *testing.T) {
	w := newWorld(t, v1alpha1.NotifierSpec{Type: v1alpha1.NotifierGitea})
	ours := labelled(v1alpha1.LabelSource, "git")
	w.set("other", failing)
	w.source("", "a", "")
	w.after(hour, "a pending")
	w.source("a", "a", "ReleasesNotReady")
	w.set("app", ours, needs("db"), waiting)
	w.set("db", unhealthy(crashing))
	w.after(29 * second)
	w.after(hour, "a failure")
	w.said("db is unhealthy: Deployment")
	w.set("app", ours)
	w.source("a", "a", "Ready")
	w.after(hour, "a success")
	for range 3 {
		w.source("a", "a", "ReleasesNotReady")
		w.set("app", ours, unhealthy(crashing))
		w.after(20 * second)
		w.source("a", "a", "Ready")
		w.set("app", ours)
		w.after(minute)
	}
	for _, passing := range []string{"ReleasesNotReady", "RemoteUnreachable", "VerificationFailed", "", "Ready"} {
		w.source("a", "a", passing)
		w.after(hour)
	}
	w.source("a", "b", "InvalidManifests")
	w.after(hour, "b pending", "b failure")
	w.source("a", "c", "WaitingApproval")
	w.after(hour, "c pending")
}

func TestWhateverHappensARecoveryFollowsAFailureAndNoneIsLeftUntold(t *testing.T) {
	states := [][]change{nil, nil, {failing}, {unhealthy(crashing)}, {unhealthy(starting)}, {waiting}, {noStatus}, {install(api.ReasonProgressing)}}
	for seed := range uint64(20) {
		random, w, owed := rand.New(rand.NewPCG(seed, 0)), newWorld(t, chat), map[string]bool{}
		set := func(i int, changes []change) {
			w.set(fmt.Sprint("r", i), append([]change{needs(fmt.Sprint("r", random.IntN(4)))}, changes...)...)
		}
		step := func(d time.Duration) {
			w.sent, w.now = nil, w.now.Add(d)
			w.look()
			for _, m := range w.sent {
				if m.Event == v1alpha1.EventRecovered && !owed[m.Name] {
					t.Fatalf("seed %d: %s recovered from nothing", seed, m.Name)
				}
				owed[m.Name] = m.Event != v1alpha1.EventRecovered
			}
		}
		for range 60 {
			set(random.IntN(4), states[random.IntN(len(states))])
			step(time.Duration(random.IntN(40)) * second)
		}
		for i := range 4 {
			set(i, nil)
		}
		w.set("r0", failing)
		step(0)
		step(hour)
		if !owed["r0"] || owed["r1"] || owed["r2"] || owed["r3"] {
			t.Errorf("seed %d: the receiver takes %v to be failing, want r0 alone", seed, owed)
		}
	}
}

func TestTheLedgerOfTenThousandFailingReleasesFitsAConfigMap(t *testing.T) {
	w, random := newWorld(t, chat), rand.New(rand.NewPCG(1, 0))
	for range 10000 {
		w.set(fmt.Sprintf("release-%016x", random.Uint64()), failing, revision(1+random.IntN(500), fmt.Sprint("1.", random.IntN(100), ".0")), func(ssc *api.ShturvalServiceConfig) {
			ssc.Spec.Namespace, ssc.Spec.Version = ssc.Name, ssc.Name
		})
	}
	w.look()
	w.now = w.now.Add(minute)
	w.look()
	if t.Logf("%d KiB", len(w.stored)>>10); len(w.sent) != 10000 || len(w.stored) > maxStored/2 {
		t.Errorf("%d messages, and a ledger of %d bytes", len(w.sent), len(w.stored))
	}
}
