package bus

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"slices"
	"sync"
	"time"

	"github.com/nats-io/nats.go/jetstream"
)

var errLockLost = errors.New("another worker has taken this worker's lock")

func (b *Bus) lockTTL() time.Duration { return b.opts.AckWait / 2 }

// lock is one held key of the locks bucket. Its value is the holder's random
// token: revisions restart with a new bucket, so they prove nothing.
type lock struct {
	bus        *Bus
	key, token string

	mu        sync.Mutex
	confirmed time.Time
	lost      bool
}

// tryLock returns nil, and no error, when another worker holds the lock.
func (b *Bus) tryLock(ctx context.Context, name string) (*lock, error) {
	l := &lock{bus: b, key: token(name), token: rand.Text(), confirmed: time.Now()}
	held := false
	err := b.withBuckets(ctx, func(ctx context.Context, kv *buckets) error {
		_, err := kv.locks.Create(ctx, l.key, []byte(l.token))
		if held = lostRace(err); held {
			return nil
		}
		return err
	})
	if err != nil {
		return nil, fmt.Errorf("take lock %s: %w", name, err)
	}
	if held {
		return nil, nil
	}
	return l, nil
}

// renew extends the lock, or takes it again if it has expired or was wiped.
// It returns errLockLost once another worker has been seen to hold it.
func (l *lock) renew(ctx context.Context) error {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.lost {
		return errLockLost
	}
	began := time.Now()
	err := l.bus.withBuckets(ctx, func(ctx context.Context, kv *buckets) error {
		entry, err := kv.locks.Get(ctx, l.key)
		switch {
		case errors.Is(err, jetstream.ErrKeyNotFound) && time.Since(l.confirmed) < l.bus.lockTTL():
			_, err = kv.locks.Create(ctx, l.key, []byte(l.token))
		case errors.Is(err, jetstream.ErrKeyNotFound), err == nil && string(entry.Value()) != l.token:
			// After an expiry another worker may have come and gone, so what
			// this one has read is out of date.
			l.lost = true
			return errLockLost
		case err == nil:
			_, err = kv.locks.Update(ctx, l.key, []byte(l.token), entry.Revision())
		}
		return err
	})
	if err == nil {
		l.confirmed = began
	}
	return err
}

// check returns nil if the lock is surely held.
func (l *lock) check(ctx context.Context) error {
	l.mu.Lock()
	sure := !l.lost && time.Since(l.confirmed) < l.bus.lockTTL()/2
	l.mu.Unlock()
	if sure {
		return nil
	}
	return l.renew(ctx)
}

// release frees the lock if it is still this worker's. If that fails, it expires.
func (l *lock) release(ctx context.Context) {
	_ = l.bus.withBuckets(ctx, func(ctx context.Context, kv *buckets) error {
		entry, err := kv.locks.Get(ctx, l.key)
		if err != nil || string(entry.Value()) != l.token {
			return err
		}
		return kv.locks.Delete(ctx, l.key, jetstream.LastRevision(entry.Revision()))
	})
}

// localLocks knows the locks that this process holds, and the events that met
// them. Those are sent again the moment the lock is free, so they need not poll.
type localLocks struct {
	mu      sync.Mutex
	held    map[string]bool
	waiting map[string][]waiter
}

type waiter struct {
	queue       Queue
	event       Event
	traceparent string
}

// enter takes the named lock, or notes the waiter and reports false.
func (l *localLocks) enter(name string, w waiter) bool {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.held == nil {
		l.held, l.waiting = map[string]bool{}, map[string][]waiter{}
	}
	others := slices.DeleteFunc(l.waiting[name], func(o waiter) bool { return o.queue == w.queue && o.event.Key == w.event.Key })
	if l.held[name] {
		l.waiting[name] = append(others, w)
		return false
	}
	l.held[name], l.waiting[name] = true, others
	return true
}

// leave frees the named lock, and returns the waiter that is next.
func (l *localLocks) leave(name string) (next waiter, ok bool) {
	l.mu.Lock()
	defer l.mu.Unlock()
	delete(l.held, name)
	waiting := l.waiting[name]
	if len(waiting) <= 1 {
		delete(l.waiting, name)
	} else {
		l.waiting[name] = waiting[1:]
	}
	if len(waiting) == 0 {
		return waiter{}, false
	}
	return waiting[0], true
}
