package faults

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"syscall"
	"time"

	"github.com/wheelhouse-operator/wheelhouse/tests/chartserver"
	"github.com/wheelhouse-operator/wheelhouse/tests/cluster"
	"github.com/wheelhouse-operator/wheelhouse/tests/gitserver"
)

// Faults come in two streams. Those of single releases never stop. Those of the
// installation come in bursts: little gets done during one, so without a pause
// a patch would be back, or a release resumed, before any worker had looked.
const (
	releaseFaultEvery      = 400 * time.Millisecond
	installationFaultEvery = 450 * time.Millisecond
	burst, betweenBursts   = 10 * time.Second, 10 * time.Second
)

// fault is one thing going wrong for a while.
type fault struct {
	kind string
	// target is what it strikes. A target suffers one fault at a time.
	target      string
	lasts       time.Duration
	begin, heal func() error
}

// injector draws faults from a seed. They overlap, so their effects differ from run to run.
type injector struct {
	plane      *cluster.Cluster
	wheelhouse *cluster.Wheelhouse
	repo       *chartserver.Server
	git        *gitserver.Server
	person     *person
	random     *rand.Rand

	counts map[string]int
	log    []string
}

func (in *injector) draw(ctx context.Context) fault {
	upTo := func(d time.Duration) time.Duration { return time.Duration(in.random.Int64N(int64(d))) }
	// The services that make many writes for one change are struck most.
	replicas := in.wheelhouse.Replicas
	switch in.random.IntN(6) {
	case 0, 1, 2:
		replicas = in.wheelhouse.Serving("helm-executor")
	case 3:
		replicas = in.wheelhouse.Serving("source-syncer")
	}
	replica := replicas[in.random.IntN(len(replicas))]
	bus := in.wheelhouse.NATS
	n := in.random.IntN(len(bus.Nodes))
	node := bus.Nodes[n]
	signal := func(s syscall.Signal) func() error { return func() error { replica.Signal(s); return nil } }
	serve := func(kind string, front chartserver.Middleware) fault {
		return fault{kind, "repository", upTo(6 * time.Second),
			func() error { in.repo.Intercept(front); return nil }, func() error { in.repo.Intercept(nil); return nil }}
	}

	switch roll := in.random.IntN(100); {
	case roll < 38:
		return fault{"kill a service", filepath.Base(replica.Log), upTo(time.Second), func() error {
			replica.Kill()
			return os.RemoveAll(filepath.Join(replica.Dir, "charts")) // as a new Pod would have it
		}, replica.Start}
	case roll < 58:
		return fault{"pause a service", filepath.Base(replica.Log), upTo(2 * pendingTimeout), signal(syscall.SIGSTOP), signal(syscall.SIGCONT)}
	case roll < 68:
		return fault{"kill a NATS node", "bus", upTo(2 * time.Second), func() error { node.Kill(); return nil }, node.Start}
	case roll < 74:
		return fault{"wipe a NATS node", "bus", upTo(2 * time.Second), func() error { node.Kill(); return os.RemoveAll(bus.Stores[n]) }, node.Start}
	case roll < 77:
		return fault{"restart all of NATS", "bus", upTo(time.Second), func() error { bus.Kill(); return nil }, func() error { return bus.Start(ctx) }}
	case roll < 80:
		return fault{"wipe all of NATS", "bus", upTo(time.Second), bus.Wipe, func() error { return bus.Start(ctx) }}
	case roll < 81:
		return fault{"restart the API server", "api", 0, func() error { return in.plane.RestartAPIServer(ctx) }, func() error { return nil }}
	case roll < 85:
		return fault{"take Git down", "git", upTo(4 * time.Second), func() error { in.git.Down(); return nil }, func() error { in.git.Up(); return nil }}
	case roll < 92:
		return serve("slow the repository", func(w http.ResponseWriter, r *http.Request, next http.Handler) {
			select {
			case <-time.After(7 * time.Second):
				next.ServeHTTP(w, r)
			case <-r.Context().Done():
			}
		})
	}
	status := []int{http.StatusOK, http.StatusInternalServerError, http.StatusUnauthorized}[in.random.IntN(3)]
	return serve("make the repository wrong", func(w http.ResponseWriter, r *http.Request, _ http.Handler) {
		w.WriteHeader(status)
		if strings.HasSuffix(r.URL.Path, ".tgz") {
			_, _ = w.Write(chartserver.App.Archive())
		} else {
			fmt.Fprint(w, "<html>maintenance</html>")
		}
	})
}

// inject causes so many faults, and returns when all have healed.
func (in *injector) inject(ctx context.Context, faults int) error {
	var running sync.WaitGroup
	var busy sync.Map
	failures := make([]error, faults)
	in.counts = map[string]int{}
	began := time.Now()
	installation, release := time.Tick(installationFaultEvery), time.Tick(releaseFaultEvery)
	for i := 0; i < faults; {
		var f fault
		select {
		case <-installation:
			if time.Since(began)%(burst+betweenBursts) > burst {
				continue
			}
			f = in.draw(ctx)
		case <-release:
			for range releases {
				f = in.person.draw(ctx)
				if _, taken := busy.Load(f.target); !taken {
					break
				}
			}
		}
		if _, taken := busy.LoadOrStore(f.target, true); taken {
			continue
		}
		in.counts[f.kind]++
		in.log = append(in.log, fmt.Sprintf("%s %s (%s) for %s", time.Now().Format("15:04:05.000"), f.kind, f.target, f.lasts.Round(time.Millisecond)))
		failure := &failures[i]
		running.Go(func() {
			defer busy.Delete(f.target)
			err := f.begin()
			<-time.After(f.lasts)
			*failure = errors.Join(err, f.heal())
		})
		i++
	}
	running.Wait()
	return errors.Join(failures...)
}
