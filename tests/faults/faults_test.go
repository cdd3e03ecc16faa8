// Package faults runs wheelhouse as separate processes, two of each, on a
// three-node NATS, breaks things at random while releases are edited, and then
// checks what was recorded against named invariants.
package faults

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"math/rand/v2"
	"slices"
	"strconv"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/nats-io/nats.go"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/wheelhouse-operator/wheelhouse/internal/kube"
	"github.com/wheelhouse-operator/wheelhouse/tests/chartserver"
	"github.com/wheelhouse-operator/wheelhouse/tests/cluster"
	"github.com/wheelhouse-operator/wheelhouse/tests/gitserver"
)

var (
	seeds         = flag.String("seeds", "1", "the seeds to run, separated by commas")
	faultsPerSeed = flag.Int("faults", 100, "the number of faults for each seed")
)

const (
	pendingTimeout = 4 * time.Second
	// versions is how many chart versions the releases cycle through.
	versions = 5
	// enoughForEveryEffect is a number of faults with which each kind must have had its effect.
	enoughForEveryEffect = 300
)

// run is one seed's installation.
type run struct {
	*testing.T
	plane      *cluster.Cluster
	wheelhouse *cluster.Wheelhouse
	repo       *chartserver.Server
	git        *gitserver.Server
	recorder   *recorder
}

func (r *run) must(err error) {
	r.Helper()
	if err != nil {
		r.Fatal(err)
	}
}

func TestInvariantsHoldUnderFaults(t *testing.T) {
	for text := range strings.SplitSeq(*seeds, ",") {
		seed, err := strconv.ParseUint(strings.TrimSpace(text), 10, 64)
		if err != nil {
			t.Fatalf("-seeds: %v", err)
		}
		t.Run("seed "+text, func(t *testing.T) { start(t).suffer(seed) })
	}
}

func start(t *testing.T) *run {
	r := &run{T: t, repo: chartserver.New()}
	var err error
	r.plane, err = cluster.Start(t.Context())
	r.must(err)
	t.Cleanup(r.plane.Stop)
	r.recorder, err = record(t.Context(), r.plane.EtcdURL)
	r.must(err)
	for i := range versions {
		r.repo.Publish(chart.With(fmt.Sprint("1.0.", i), nil))
	}
	r.repo.Start()
	t.Cleanup(func() { r.repo.CloseClientConnections(); r.repo.Close() })
	r.git, err = gitserver.Start(t.TempDir())
	r.must(err)
	t.Cleanup(r.git.Close)
	r.wheelhouse, err = r.plane.StartWheelhouse(t.Context(), cluster.Layout{
		Serve: slices.Concat(cluster.Services, cluster.Services), NATSNodes: 3,
		Flags: []string{"--pending-timeout", pendingTimeout.String(), "--ack-wait", "6s", "--log-level", "debug"},
	})
	r.must(err)
	return r
}

func (r *run) suffer(seed uint64) {
	ctx := r.Context()
	overheard := r.overhear()
	work := &workload{plane: r.plane, random: rand.New(rand.NewPCG(seed, 1))}
	r.must(work.create(ctx, r.repo.URL))
	// A release that is not installed has nothing to lose. The last third is installed under faults.
	r.must(cluster.Eventually(ctx, convergeWithin, func() error { return r.installed(2 * releases / 3) }))
	finishModules, finishCommits := r.meddleWithModules(seed), r.pushCommits(seed)

	person := &person{workload: work, random: rand.New(rand.NewPCG(seed, 4))}
	go person.approve(ctx)
	faults := &injector{plane: r.plane, wheelhouse: r.wheelhouse, repo: r.repo, git: r.git, person: person, random: rand.New(rand.NewPCG(seed, 2))}
	stop, edited := make(chan struct{}), make(chan error, 1)
	go func() { edited <- work.edit(ctx, stop) }()
	began := time.Now()
	err := faults.inject(ctx, *faultsPerSeed)
	close(stop)
	r.must(err)
	r.must(<-edited)

	h := history{calm: time.Now(), texts: map[string]string{}}
	if err := errors.Join(finishCommits(), finishModules(), r.awaitCalm(ctx, work)); err != nil {
		r.Error(err)
	}
	took := time.Since(h.calm)
	h.writes, err = r.recorder.soFar()
	r.must(err)
	h.texts["a bus message"] = overheard()
	for _, replica := range r.wheelhouse.Replicas {
		h.texts[replica.Log] = replica.Output()
		if !replica.Running() || strings.Contains(h.texts[replica.Log], "panic") {
			r.Errorf("%s has ended or panicked:\n%s", replica.Log, replica.Tail(30))
		}
	}
	for _, i := range invariants {
		if err := i.check(h); err != nil {
			r.Errorf("broken: %s: %v%s", i.name, err, h.leadingUpTo(err))
		}
	}

	during, total := h.revisions()
	if during == 0 || !strings.Contains(h.texts["a bus message"], prefix) {
		r.Error("no revision was made, or no message overheard, during the faults, so little was tested")
	}
	r.Logf("%d faults in %s %v; %d edits; %d revisions, %d of them during the faults; %d recoveries; %d writes checked; calm after %s",
		*faultsPerSeed, h.calm.Sub(began).Round(time.Second), faults.counts, work.edits, total, during, strings.Count(r.wheelhouse.Logs(), `"reason":"Recovered"`), len(h.writes), took.Round(100*time.Millisecond))
	r.Logf("%d commits were applied, and the releases from Git had %d writes of a record", strings.Count(r.wheelhouse.Logs(), "Applied the commit"), len(h.gitRecords()))
	effects := h.effects()
	r.Logf("the faults of single releases led to %v", effects)
	for effect, count := range effects {
		if count == 0 && *faultsPerSeed >= enoughForEveryEffect {
			r.Errorf("there were no %s, so little was tested", effect)
		}
	}
	if r.Failed() {
		r.Logf("the faults were (WHEELHOUSE_KEEP_LOGS=1 keeps the logs):\n%s", strings.Join(faults.log, "\n"))
	}
}

// installed returns nil once so many releases have been deployed.
func (r *run) installed(want int) error {
	records, err := r.plane.Client.Metadata.Resource(kube.Secrets).Namespace(namespace).List(r.Context(), metav1.ListOptions{LabelSelector: "owner=helm,status=deployed"})
	if err == nil && len(records.Items) < want {
		err = fmt.Errorf("%d releases are installed, want %d", len(records.Items), want)
	}
	return err
}

// awaitCalm waits until the recording shows every release at its last input.
func (r *run) awaitCalm(ctx context.Context, work *workload) error {
	return cluster.Eventually(ctx, convergeWithin, func() error {
		for i := range releases {
			if _, err := r.plane.Done(ctx, releaseName(i)); err != nil {
				return err
			}
		}
		if err := work.undrifted(ctx); err != nil {
			return err
		}
		writes, err := r.recorder.soFar()
		if err != nil {
			return err
		}
		return converged(history{writes: writes}.facts(), time.Now())
	})
}

// overhear listens to all events and all writes to buckets, and returns a way to get them.
func (r *run) overhear() func() string {
	conn, err := nats.Connect(r.wheelhouse.NATS.URL, nats.MaxReconnects(-1), nats.ReconnectWait(100*time.Millisecond))
	r.must(err)
	r.Cleanup(conn.Close)
	var mu sync.Mutex
	var all strings.Builder
	for _, subject := range []string{"wheelhouse.>", "$KV.>"} {
		_, err := conn.Subscribe(subject, func(m *nats.Msg) {
			mu.Lock()
			defer mu.Unlock()
			fmt.Fprintln(&all, m.Subject, m.Header, string(m.Data))
		})
		r.must(err)
	}
	return func() string {
		mu.Lock()
		defer mu.Unlock()
		return all.String()
	}
}

// revisions counts those that began before the calm, and all.
func (h history) revisions() (during, total int) {
	_, _ = replay(h.facts(), func(f fact, releases map[string]*state) error {
		if releases[f.release].begins(f) {
			if total++; f.at.Before(h.calm) {
				during++
			}
		}
		return nil
	})
	return during, total
}

// effects counts what shows that the faults of single releases were not over before wheelhouse saw them.
func (h history) effects() map[string]int {
	const waits, newRecords, rollbacks, suspensions = "waits for a claim", "records made anew", "rollbacks", "confirmed suspensions"
	counts := map[string]int{waits: 0, newRecords: 0, rollbacks: 0, suspensions: 0}
	_, _ = replay(h.facts(), func(f fact, releases map[string]*state) error {
		switch s := releases[f.release]; {
		case f.kind == judged && f.plan != "" && s.plan == "" && len(s.records) > 0:
			counts[waits]++
		case s.begins(f) && s.running && len(s.records) == 0:
			counts[newRecords]++
		case s.begins(f) && f.rollback():
			counts[rollbacks]++
		case f.kind == judged && f.stopped() && !s.stopped():
			counts[suspensions]++
		}
		return nil
	})
	return counts
}
