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

	"github.com/wheelhouse-operator/wheelhouse/tests/chartserver"
	"github.com/wheelhouse-operator/wheelhouse/tests/cluster"
)

var (
	seeds         = flag.String("seeds", "1", "the seeds to run, separated by commas")
	faultsPerSeed = flag.Int("faults", 20, "the number of faults for each seed")
)

const (
	pendingTimeout = 4 * time.Second
	// versions is how many chart versions the releases cycle through.
	versions = 5
)

// run is one seed's installation.
type run struct {
	*testing.T
	plane      *cluster.Cluster
	wheelhouse *cluster.Wheelhouse
	repo       *chartserver.Server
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
	finishModules := r.meddleWithModules(seed)

	faults := &injector{plane: r.plane, wheelhouse: r.wheelhouse, repo: r.repo, random: rand.New(rand.NewPCG(seed, 2))}
	stop, edited := make(chan struct{}), make(chan error, 1)
	go func() { edited <- work.edit(ctx, stop) }()
	err := faults.inject(ctx, *faultsPerSeed)
	close(stop)
	r.must(err)
	r.must(<-edited)

	h := history{calm: time.Now(), texts: map[string]string{}}
	if err := errors.Join(finishModules(), r.awaitCalm(ctx, work)); err != nil {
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
			r.Errorf("broken: %s: %v", i.name, err)
		}
	}

	during, total := h.revisions()
	if during == 0 || !strings.Contains(h.texts["a bus message"], prefix) {
		r.Error("no revision was made, or no message overheard, during the faults, so little was tested")
	}
	r.Logf("%d faults %v; %d edits; %d revisions, %d of them during the faults; %d recoveries; %d writes checked; calm after %s",
		*faultsPerSeed, faults.counts, work.edits, total, during, strings.Count(r.wheelhouse.Logs(), `"reason":"Recovered"`), len(h.writes), took.Round(100*time.Millisecond))
	if r.Failed() {
		r.Logf("the faults were (WHEELHOUSE_KEEP_LOGS=1 keeps the logs):\n%s", strings.Join(faults.log, "\n"))
	}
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
