package stories

import (
	"fmt"
	"os"
	"slices"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"

	api "github.com/wheelhouse-operator/wheelhouse/libs/api/v1beta2"
	"github.com/wheelhouse-operator/wheelhouse/tests/cluster"
)

var twoExecutors = []string{"watcher,patch-merger,health-prober", "helm-executor", "helm-executor"}

// oneBusy lets only one executor take what start sets off, and returns it with the other running again.
func (s *story) oneBusy(start func()) *cluster.Replica {
	s.Helper()
	executors := s.wheelhouse.Serving("helm-executor")
	s.must(executors[1].Stop())
	start()
	s.revive()
	return executors[0]
}

// sameRepositoryFiles waits until every executor has one repositories.yaml with so many of the story's entries.
func (s *story) sameRepositoryFiles(entries int) {
	s.Helper()
	s.eventually(func() error {
		var contents []string
		for _, executor := range s.wheelhouse.Serving("helm-executor") {
			data, err := os.ReadFile(executor.RepositoryFile())
			if err != nil {
				return err
			}
			contents = append(contents, string(data))
		}
		if got := strings.Count(contents[0], "name: "+s.id); got != entries || len(slices.Compact(contents)) != 1 {
			return fmt.Errorf("want one file with %d entries, got %q", entries, contents)
		}
		return nil
	})
}

func TestEveryReplicaHasTheSameRepositoryFile(t *testing.T) {
	s := alone(t, cluster.Layout{Serve: twoExecutors}, app)
	var adding sync.WaitGroup
	for i := range 20 {
		adding.Go(func() {
			if err := plane.Apply(t.Context(), fmt.Sprintf(
				`{apiVersion: ops.shturval.tech/v1beta2, kind: ShturvalRepoConfig, metadata: {name: %s-%d}, spec: {url: %q}}`, s.id, i, s.repo.URL)); err != nil {
				t.Error(err)
			}
		})
	}
	adding.Wait()
	for i := range 10 {
		s.delete(fmt.Sprint("Repo @-", i))
	}
	s.sameRepositoryFiles(11)
}

func TestCaseLongJob(t *testing.T) {
	ackWait := atFullLength(30*time.Second, 2*time.Second)
	s := alone(t, cluster.Layout{Serve: twoExecutors, Flags: []string{"--ack-wait", ackWait.String(), "--pending-timeout", "3s"}},
		app.With("1.0.0", files{"templates/hook.yaml": hook("pre-upgrade")}))
	s.running("@-web", ``)

	s.decree("pre-upgrade", cluster.Waits)
	s.ssc("@-web", `customvalues: {greeting: first}`)
	s.appears("Job @-web-pre-upgrade")
	// A newer event for the release reaches whichever worker is free, and a wiped bus grants it the lock.
	s.patch("SSC @-web", `metadata: {annotations: {wheelhouse.dev/reconcile: now}}`)
	<-time.After(3 * ackWait) // the time that passes is what is tested
	s.must(s.wheelhouse.NATS.Wipe())
	s.must(s.wheelhouse.NATS.Start(t.Context()))
	s.revive()
	s.running("@-other", ``)
	s.decree("pre-upgrade", cluster.Runs)
	s.ready("@-web")
	s.historyIs("@-web", "1:superseded 2:deployed")
	s.ran("pre-upgrade", 1)

	s.decree("pre-upgrade", cluster.Waits)
	s.oneBusy(func() {
		s.ssc("@-web", `customvalues: {greeting: second}`)
		s.historyIs("@-web", "1:superseded 2:deployed 3:pending-upgrade")
	}).Kill()
	s.decree("pre-upgrade", cluster.Runs)
	s.ready("@-web")
	s.has("ConfigMap @-web", "data.greeting", "second")
}

func TestAWorkerThatLostItsLockWritesNoMore(t *testing.T) {
	s := alone(t, cluster.Layout{Serve: twoExecutors, Flags: impatient},
		app.With("1.0.0", files{"templates/hook.yaml": "{{ if eq .Values.greeting `old` }}" + hook("pre-upgrade") + "{{ end }}"}))
	s.running("@-web", ``)
	s.decree("pre-upgrade", cluster.Waits)
	frozen := s.oneBusy(func() {
		s.ssc("@-web", `customvalues: {greeting: old}`)
		s.appears("Job @-web-pre-upgrade")
	})
	frozen.Signal(syscall.SIGSTOP)
	s.running("@-web", `customvalues: {greeting: new}`)

	s.quietly("@-web", func() {
		s.decree("pre-upgrade", cluster.Runs)
		s.gets("Job @-web-pre-upgrade", "status.succeeded", "1")
		frozen.Signal(syscall.SIGCONT)
		s.eventually(func() error { return s.holds(frozen.Output(), "lost a lock") })
	})
	s.ready("@-web")
	s.has("ConfigMap @-web", "data.greeting", "new")
}

func TestNoOtherReleaseIsWrittenDuringASelfUpdate(t *testing.T) {
	const cooldown = 3 * time.Second
	s := alone(t, cluster.Layout{Serve: twoExecutors, Flags: append([]string{"--self-update-cooldown", cooldown.String()}, impatient...)},
		app, app.With("2.0.0", files{"templates/hook.yaml": hook("pre-install", "pre-upgrade")}))
	defer func() {
		s.patch("SSC "+api.SelfName, `spec: {deletionPolicy: orphan}`)
		s.delete("SSC " + api.SelfName)
		s.goes("SSC " + api.SelfName)
	}()
	s.running("@-web", ``)

	for i, trouble := range []func(holder *cluster.Replica){
		func(*cluster.Replica) {},
		func(*cluster.Replica) {
			s.must(s.wheelhouse.NATS.Wipe())
			s.must(s.wheelhouse.NATS.Start(t.Context()))
		},
		(*cluster.Replica).Kill,
	} {
		s.decree("pre-install", cluster.Waits)
		holder := s.oneBusy(func() {
			s.ssc(api.SelfName, fmt.Sprintf(`{version: 2.0.0, customvalues: {round: %d}}`, i))
			s.eventually(func() error { return s.holds(s.history(api.SelfName), "pending") })
		})
		began := time.Now()
		trouble(holder)
		s.delete("Service @-web")
		s.ssc("@-web", fmt.Sprintf(`customvalues: {round: %d}`, i))
		s.says("SSC @-web", "Install", "WaitingSelfUpdate")
		s.decree("pre-install", cluster.Runs)
		s.ready(api.SelfName)
		s.ready("@-web")

		var ended time.Time
		for _, r := range plane.Audit.Since(began, func(r cluster.Request) bool { return r.Write() && r.Object.Namespace == s.id }) {
			switch {
			case r.Object.Name == api.SelfName:
				ended = r.Ended
			case strings.Contains(r.Object.Name, s.id+"-web") && (ended.IsZero() || r.Began.Sub(ended) < cooldown):
				t.Fatalf("round %d: %s came %s after the self-update's last write", i, r, r.Began.Sub(ended))
			}
		}
	}

	// A change that leaves the release as it is takes no lock.
	before := s.field("SSC "+api.SelfName, "status.selfUpdateUntil")
	s.running(api.SelfName, `{version: 2.0.0, customvalues: {round: 2}, iscritical: true}`)
	s.has("SSC "+api.SelfName, "status.selfUpdateUntil", before)
}
