package renderer

import (
	"context"
	"errors"
	"slices"
	"sync"
	"time"
)

// errEvicted ends a render whose turn is over.
var errEvicted = errors.New("the render made way for another")

// lane shares a fixed number of children of one size among renders.
type lane struct {
	size      int
	memory    int64
	policy    policy
	idleAfter time.Duration

	mu      sync.Mutex
	waiting []*ticket // by rank
	running []*ticket
	idle    []*child
	// nextEviction calls update when a turn ends.
	nextEviction *time.Timer
}

// ticket is one render's place in a lane.
type ticket struct {
	claim
	evict    context.CancelCauseFunc
	admitted chan struct{}
	// began is zero until the ticket's child is ready.
	began   time.Time
	evicted bool
}

// enter waits for a place and returns a child, which is nil with an error. Either way, leave must follow.
func (l *lane) enter(ctx context.Context, t *ticket) (c *child, err error) {
	t.admitted = make(chan struct{})
	l.update(func() {
		place := slices.IndexFunc(l.waiting, func(other *ticket) bool { return other.rank > t.rank })
		if place < 0 {
			place = len(l.waiting)
		}
		l.waiting = slices.Insert(l.waiting, place, t)
	})
	select {
	case <-ctx.Done():
		return nil, context.Cause(ctx)
	case <-t.admitted:
	}
	if c = l.takeIdle(); c == nil {
		if c, err = startChild(ctx, l.memory); err != nil {
			return nil, err
		}
	}
	l.update(func() { t.began = time.Now() })
	return c, nil
}

// leave gives up a place. The ticket's child has either exited, or is passed as reusable.
func (l *lane) leave(t *ticket, reusable *child) {
	l.update(func() {
		l.waiting, l.running = without(l.waiting, t), without(l.running, t)
		if reusable != nil {
			l.idle = append(l.idle, reusable)
			reusable.idle = time.AfterFunc(l.idleAfter, func() { l.retire(reusable) })
		}
	})
}

// takeIdle prefers the child that was used last, so that a spare one can end.
func (l *lane) takeIdle() *child {
	l.mu.Lock()
	defer l.mu.Unlock()
	if len(l.idle) == 0 {
		return nil
	}
	c := l.idle[len(l.idle)-1]
	l.idle = without(l.idle, c)
	c.idle.Stop()
	return c
}

// retire ends a child if it is still idle. The lock keeps its successor from starting before it is gone.
func (l *lane) retire(c *child) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if slices.Contains(l.idle, c) {
		l.idle = without(l.idle, c)
		c.stop()
	}
}

// update makes a change, and acts on the new state.
func (l *lane) update(change func()) {
	l.mu.Lock()
	defer l.mu.Unlock()
	change()
	for len(l.waiting) > 0 && len(l.running) < l.size {
		next := l.waiting[0]
		l.waiting, l.running = without(l.waiting, next), append(l.running, next)
		close(next.admitted)
	}
	if l.nextEviction != nil {
		l.nextEviction.Stop()
	}
	if wait := l.evictOverdue(); wait != unbounded {
		l.nextEviction = time.AfterFunc(wait, func() { l.update(func() {}) })
	}
}

// evictOverdue ends at most one render for each that waits, and returns how long it is until the next turn is over.
func (l *lane) evictOverdue() time.Duration {
	wanted := len(l.waiting)
	for _, t := range l.running {
		if t.evicted {
			wanted--
		}
	}
	wait := unbounded
	for _, t := range l.running {
		if wanted <= 0 || t.evicted || t.began.IsZero() {
			continue
		}
		turn := l.policy(t.claim, l.waiting[0].claim, len(l.waiting))
		if left := turn - time.Since(t.began); left <= 0 {
			t.evicted = true
			t.evict(errEvicted)
			wanted--
		} else if turn != unbounded {
			wait = min(wait, left)
		}
	}
	return wait
}

func without[T comparable](list []T, item T) []T {
	return slices.DeleteFunc(list, func(other T) bool { return other == item })
}
