// Package renderer renders charts in child processes of the same binary, where
// a template that loops or allocates without end fails alone.
//
// A render starts in the quick lane, whose children have little memory. One that
// outgrows that, or its turn while others wait, is killed and starts again in
// the large lane, whose one child has the full limit. So the children's memory
// has a fixed sum, and slow charts wait only for each other.
//
// A child has no credentials: the parent serves its lookups and downloads.
// Nothing that a child prints is passed on, and no child outlives its parent.
package renderer

import (
	"context"
	"errors"
	"runtime"
	"sync"
	"time"

	"k8s.io/utils/lru"

	"github.com/wheelhouse-operator/wheelhouse/internal/helm"
)

const (
	// idleAfter is how long a child waits for another render.
	idleAfter = 5 * time.Second
	// slowAfter is how long a render has the same share of the CPU as its parent.
	slowAfter = time.Second
	// remembered is how many owners, and how many slow inputs, a pool keeps in mind.
	remembered = 4096
)

var errClosed = errors.New("the process is shutting down")

// Job is one render.
type Job struct {
	// Owner is the name of the service config.
	Owner string
	// Timeout is the service config's own, or 0. It applies if it is shorter than the pool's.
	Timeout time.Duration
	helm.Request
}

// Pool runs renders. It has no children while there are none.
type Pool struct {
	limits       Limits
	quick, large *lane
	// owners holds a history by Job.Owner.
	owners *lru.Cache
	// slowInputs holds the rank in the large lane, by inputDigest, of what did not finish in the quick one.
	slowInputs *lru.Cache

	closed context.Context
	close  context.CancelFunc
	// rendering is held for reading by each render.
	rendering sync.RWMutex
}

// history is how an owner's renders went.
type history struct {
	// took is the time of the last one that finished.
	took time.Duration
	// unfinished is true if a later one was evicted or ran into a limit.
	unfinished bool
}

// NewPool returns a pool, which must be closed. The program must call ServeIfChild.
func NewPool(limits Limits) *Pool {
	p := &Pool{
		limits: limits, owners: lru.New(remembered), slowInputs: lru.New(remembered),
		quick: &lane{size: min(quickChildren, runtime.NumCPU()), memory: min(quickMemory, limits.Memory), policy: quickPolicy, idleAfter: idleAfter},
		large: &lane{size: 1, memory: limits.Memory, policy: largePolicy, idleAfter: idleAfter},
	}
	p.closed, p.close = context.WithCancel(context.Background())
	return p
}

// Close ends all renders, and returns when the children are gone.
func (p *Pool) Close() {
	p.close()
	p.rendering.Lock()
	defer p.rendering.Unlock()
	for _, l := range []*lane{p.quick, p.large} {
		for c := l.takeIdle(); c != nil; c = l.takeIdle() {
			c.stop()
		}
	}
}

// Render gives what helm.Render would, or a *LimitError. When ctx ends, it kills
// the child and returns ctx.Err(). Waiting for a child does not count against the
// timeout. A render may start more than once, and then repeats its lookups.
func (p *Pool) Render(ctx context.Context, job Job) (helm.Result, error) {
	p.rendering.RLock()
	defer p.rendering.RUnlock()
	if p.closed.Err() != nil {
		return helm.Result{}, errClosed
	}
	untilClosed, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	defer context.AfterFunc(p.closed, func() { cancel(errClosed) })()

	r, err := p.prepare(job)
	if err != nil {
		return helm.Result{}, err
	}
	reply, err := p.run(untilClosed, r)
	switch {
	case ctx.Err() != nil:
		return helm.Result{}, ctx.Err()
	case err != nil:
		return helm.Result{}, err
	case reply.TooLarge:
		return helm.Result{}, resultLimit()
	case reply.Result == nil:
		return helm.Result{}, errors.New(reply.Error)
	default:
		return reply.Result.Result(job.Request)
	}
}
