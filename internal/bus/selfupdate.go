package bus

import (
	"context"
	"crypto/rand"
	"fmt"
	"sync"
	"time"

	"github.com/wheelhouse-operator/wheelhouse/internal/kube"
)

const selfUpdateKey = "state"

// SelfUpdateLock keeps wheelhouse's own update apart from all others. Every write to a
// release holds its read side; the self-update holds its write side, and a cool-down follows.
type SelfUpdateLock struct {
	Bus *Bus
	// Cooldown keeps readers out after a writer is done.
	Cooldown time.Duration
	// WriterLease is how long a silent writer is taken to be still at work.
	WriterLease time.Duration
	// MaxWait is how long a waiting writer holds new readers off.
	MaxWait time.Duration
	// Seed reads from Kubernetes until when the lock is closed. A new bucket
	// starts from it.
	Seed func(context.Context) (time.Time, error)
}

// LockHeldError says that the other side holds the lock.
type LockHeldError struct {
	// Retry is when it is worth asking again.
	Retry time.Duration
}

func (*LockHeldError) Error() string { return "the self-update lock is held" }

// Peek returns a LockHeldError if TryRLock would.
func (l *SelfUpdateLock) Peek(ctx context.Context) error {
	return l.admit(ctx, func(*selfUpdateState, time.Time) bool { return false })
}

// TryRLock takes the read side, or returns a LockHeldError.
func (l *SelfUpdateLock) TryRLock(ctx context.Context) (unlock func(), err error) {
	token := rand.Text()
	renew := func(s *selfUpdateState, now time.Time) bool {
		s.addReader(token, now.Add(l.Bus.lockTTL()))
		return true
	}
	if err := l.admit(ctx, renew); err != nil {
		return nil, err
	}
	return l.hold(ctx, renew, func(s *selfUpdateState, _ time.Time) bool {
		delete(s.Readers, token)
		return true
	}), nil
}

// admit applies enter if readers may pass.
func (l *SelfUpdateLock) admit(ctx context.Context, enter func(*selfUpdateState, time.Time) bool) error {
	var closed time.Duration
	err := l.update(ctx, func(s *selfUpdateState, now time.Time) bool {
		closed = s.closedFor(now, l.MaxWait)
		return closed == 0 && enter(s, now)
	})
	if err == nil && closed > 0 {
		// A writer may finish at any moment, and then a cool-down is all that is left.
		return &LockHeldError{Retry: min(closed, max(l.Cooldown, time.Second))}
	}
	return err
}

// TryLock takes the write side, or returns a LockHeldError while readers finish.
// The cool-down begins when unlock is called.
func (l *SelfUpdateLock) TryLock(ctx context.Context) (unlock func(), err error) {
	admitted := false
	err = l.update(ctx, func(s *selfUpdateState, now time.Time) bool {
		admitted = s.admitWriter(now, now.Add(l.WriterLease+l.Cooldown))
		return true
	})
	if err != nil {
		return nil, err
	}
	if !admitted {
		return nil, &LockHeldError{Retry: writerPatience / 10}
	}
	closeFor := func(d time.Duration) func(*selfUpdateState, time.Time) bool {
		return func(s *selfUpdateState, now time.Time) bool {
			s.ClosedUntil = now.Add(d)
			return true
		}
	}
	return l.hold(ctx, closeFor(l.WriterLease+l.Cooldown), closeFor(l.Cooldown)), nil
}

// hold renews an entry until the returned function ends it. Failures are
// ignored: losing the bus aborts no Helm operation, and entries expire.
func (l *SelfUpdateLock) hold(ctx context.Context, renew, end func(*selfUpdateState, time.Time) bool) func() {
	ctx = context.WithoutCancel(ctx)
	alive, done := context.WithCancel(ctx)
	var renewing sync.WaitGroup
	renewing.Go(func() {
		for pause(alive, min(l.Bus.lockTTL(), l.WriterLease)/5) {
			_ = l.update(alive, renew)
		}
	})
	return func() {
		done()
		renewing.Wait()
		_ = l.update(ctx, end)
	}
}

func (l *SelfUpdateLock) update(ctx context.Context, change func(*selfUpdateState, time.Time) bool) error {
	seed := func(ctx context.Context) (selfUpdateState, error) {
		until, err := l.Seed(ctx)
		return selfUpdateState{ClosedUntil: until}, err
	}
	l.Bus.selfUpdateMu.Lock()
	defer l.Bus.selfUpdateMu.Unlock()
	err := l.Bus.withBuckets(ctx, func(ctx context.Context, kv *buckets) error {
		return swap(ctx, kv.selfUpdate, selfUpdateKey, seed, func(s *selfUpdateState) bool {
			now := kube.Now()
			s.dropExpired(now)
			shortened := s.shorten(now, l.Bus.lockTTL(), l.MaxWait+l.WriterLease+l.Cooldown)
			return change(s, now) || shortened
		})
	})
	if err != nil {
		return fmt.Errorf("update the self-update lock: %w", err)
	}
	return nil
}
