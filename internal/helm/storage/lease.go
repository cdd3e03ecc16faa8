package storage

import (
	"context"
	"crypto/rand"
	"errors"
	"strings"
	"sync"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"github.com/wheelhouse-operator/wheelhouse/internal/kube"
	"github.com/wheelhouse-operator/wheelhouse/internal/kube/fence"
)

const (
	slowestHeartbeat = 15 * time.Second
	// finishFor is how long the last write of an operation is tried while the API server is away.
	finishFor = 30 * time.Second
)

var errLeaseLost = errors.New("another worker has recovered the release, or its record is gone")

var (
	// process begins the token of every operation of this process.
	process = rand.Text()[:12] + "."
	// running holds the tokens of those that have not ended.
	running sync.Map
)

// DeadIn is how long until the operation on a busy record counts as dead: zero
// or less if it does now. This process need not wait to know of its own. now is kube.Now.
func (s Store) DeadIn(r *Record, now time.Time) time.Duration {
	if _, alive := running.Load(r.Holder); !alive && strings.HasPrefix(r.Holder, process) {
		return 0
	}
	if r.Holder == "" && !r.Foreign {
		return 0 // it has come back from a backup, which leaves the holder out
	}
	return r.lastAlive(now).Add(s.PendingTimeout).Sub(now)
}

// Lease is the right to work on a release. It lasts while the record carries its token.
type Lease struct {
	store    Store
	record   *Record
	token    string
	cancel   context.CancelCauseFunc
	renewing sync.WaitGroup

	mu        sync.Mutex
	confirmed time.Time
}

// Begin writes a record, new or just read, with a token that it keeps alive.
//
// From here on the record guards the operation, not the lock on the bus. So the
// returned context outlives a shutdown and the loss of the bus, and ends only
// when the lease does. Its writes are withheld once the lease may have lapsed.
func (s Store) Begin(ctx context.Context, r *Record, body Body) (context.Context, *Lease, error) {
	if ctx.Err() != nil {
		return nil, nil, context.Cause(ctx)
	}
	l := &Lease{store: s, record: r, token: process + rand.Text()[:12], confirmed: time.Now()}
	r.Holder = l.token
	running.Store(l.token, true)
	write := s.Save
	if r.meta.UID == "" {
		write = s.create
	}
	// A write that is given up halfway may still leave a pending record.
	if err := write(context.WithoutCancel(ctx), r, body); err != nil {
		running.Delete(l.token)
		return nil, nil, err
	}
	ctx, l.cancel = context.WithCancelCause(fence.With(context.WithoutCancel(ctx), nil))
	l.renewing.Go(func() {
		beat := time.NewTicker(min(s.PendingTimeout/5, slowestHeartbeat))
		defer beat.Stop()
		for {
			select {
			case <-ctx.Done():
				return
			case <-beat.C:
				_ = l.beat(ctx) // the next write finds out
			}
		}
	})
	return fence.With(ctx, l.check), l, nil
}

func (l *Lease) holds() kube.PatchOp {
	return kube.PatchOp{Op: "test", Path: annotationPath(annotationHolder), Value: l.token}
}

func annotationPath(name string) string {
	return "/metadata/annotations/" + strings.ReplaceAll(name, "/", "~1")
}

// lapsed reports whether a write was refused because the record lacks the token.
func lapsed(err error) bool { return apierrors.IsInvalid(err) || apierrors.IsNotFound(err) }

func (l *Lease) beat(ctx context.Context) error {
	now := time.Now()
	_, err := l.store.patch(ctx, l.record.Revision, []kube.PatchOp{
		l.holds(), {Op: "add", Path: annotationPath(annotationHeartbeat), Value: kube.Now().UTC().Format(time.RFC3339Nano)},
	})
	if lapsed(err) {
		l.cancel(errLeaseLost)
		return errLeaseLost
	}
	if err == nil {
		l.mu.Lock()
		defer l.mu.Unlock()
		l.confirmed = now
	}
	return err
}

func (l *Lease) check(ctx context.Context) error {
	l.mu.Lock()
	sure := time.Since(l.confirmed) < l.store.PendingTimeout/2
	l.mu.Unlock()
	if sure {
		return nil
	}
	return l.beat(ctx)
}

// SaveMetadata writes the record's metadata, for what a worker that takes over must know.
func (l *Lease) SaveMetadata(ctx context.Context) error {
	return l.store.save(ctx, l.record, Body{}, l.holds())
}

// Finish writes the record's status and metadata, and the parts of body that are set, and frees it.
func (l *Lease) Finish(ctx context.Context, body Body) error {
	l.record.Holder = ""
	ctx, cancel := context.WithTimeout(fence.With(context.WithoutCancel(ctx), nil), finishFor)
	defer cancel()
	for {
		err := l.store.save(ctx, l.record, body, l.holds())
		if lapsed(err) {
			return errLeaseLost
		}
		if err == nil || ctx.Err() != nil {
			return err
		}
		select {
		case <-ctx.Done():
		case <-time.After(finishFor / 60):
		}
	}
}

// Close ends the lease and its context. A record that was not finished is recovered later.
func (l *Lease) Close() {
	l.cancel(context.Canceled)
	l.renewing.Wait()
	running.Delete(l.token)
}
