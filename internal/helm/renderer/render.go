package renderer

import (
	"context"
	"encoding/json"
	"errors"
	"time"

	"k8s.io/utils/lru"

	"github.com/wheelhouse-operator/wheelhouse/internal/digest"
	"github.com/wheelhouse-operator/wheelhouse/internal/helm"
)

// render is a job that is ready to be sent. Its Timeout is the one that applies.
type render struct {
	Job
	wire     *helm.WireRequest
	input    string
	timedOut *LimitError
}

func (p *Pool) prepare(job Job) (r *render, err error) {
	r = &render{Job: job, timedOut: timeLimit(job.Timeout, "spec.timeout, which is shorter than --render-timeout")}
	if job.Timeout <= 0 || job.Timeout >= p.limits.Timeout {
		r.Timeout, r.timedOut = p.limits.Timeout, timeLimit(p.limits.Timeout, "--render-timeout")
	}
	if r.FetchSchema == nil {
		r.FetchSchema = helm.FetchSchema
	}
	if r.wire, err = job.Wire(); err != nil {
		return nil, err
	}
	r.input, err = inputDigest(r.Job)
	return r, err
}

// inputDigest covers what a person would change to correct a render.
func inputDigest(job Job) (string, error) {
	data, err := json.Marshal([]any{job.Owner, job.Timeout, job.Chart.Digest, job.HelmVersion, job.Values, job.PostRender, job.SkipCRDs, job.SkipSchemaValidation})
	return digest.Of(data), err
}

// run takes a render through the lanes until it has an outcome.
func (p *Pool) run(ctx context.Context, r *render) (fromChild, error) {
	past, _ := recall[history](p.owners, r.Owner)
	used, slow := recall[rank](p.slowInputs, r.input)
	slow = slow || r.Chart.Size() >= largeChart
	for {
		l, c := p.quick, claim{turn: leeway * past.took}
		if slow {
			l, c = p.large, claim{used, largeTurn(used, r.Chart.Size(), past.took, r.Timeout)}
		} else if past.unfinished {
			c.rank = 1
		}
		reply, took, err := r.attempt(ctx, l, c)
		if err == nil {
			p.owners.Add(r.Owner, history{took: took})
			p.slowInputs.Remove(r.input)
			return reply, nil
		}
		limit, atLimit := errors.AsType[*LimitError](err)
		outgrown := atLimit && limit.memory && l.memory < p.limits.Memory
		switch {
		case ctx.Err() != nil:
			return reply, err
		case errors.Is(err, errEvicted):
			if slow && took >= c.turn {
				used++
			}
		case outgrown, !slow && errors.Is(err, errCrashed):
			// A child that crashed may have been killed while it was idle.
		case atLimit, errors.Is(err, errCrashed):
			p.noteUnfinished(r, past, overLimit)
			return reply, err
		default:
			return reply, err
		}
		slow = true
		p.noteUnfinished(r, past, used)
	}
}

func (p *Pool) noteUnfinished(r *render, past history, used rank) {
	p.owners.Add(r.Owner, history{took: past.took, unfinished: true})
	p.slowInputs.Add(r.input, used)
}

// attempt runs a render once. An error is the child's end, not the chart's own.
func (r *render) attempt(ctx context.Context, l *lane, c claim) (reply fromChild, took time.Duration, err error) {
	ctx, evict := context.WithCancelCause(ctx)
	defer evict(nil)
	t := &ticket{claim: c, evict: evict}
	child, err := l.enter(ctx, t)
	if err != nil {
		l.leave(t, nil)
		return reply, 0, err
	}
	ctx, cancel := context.WithTimeoutCause(ctx, r.Timeout, r.timedOut)
	defer cancel()
	lowering := time.AfterFunc(slowAfter, child.lowerPriority)
	reply, err = child.render(ctx, r.Request, r.wire)
	took = time.Since(t.began)
	if lowered := !lowering.Stop(); lowered || err != nil {
		child.stop()
		child = nil
	}
	l.leave(t, child)
	return reply, took, err
}

func recall[T any](cache *lru.Cache, key string) (value T, found bool) {
	stored, _ := cache.Get(key)
	value, found = stored.(T)
	return value, found
}
