package bus

import (
	"context"
	"crypto/rand"
	"fmt"
	"sync"
	"time"
)

const gateKey = "state"

// Gate is the self-update lock. Every write to a release holds its read side;
// the update of wheelhouse itself holds its write side, and a cool-down follows.
type Gate struct {
	Bus *Bus
	// Cooldown keeps readers out after a writer is done.
	Cooldown time.Duration
	// WriterLease is how long a silent writer is taken to be still at work.
	WriterLease time.Duration
	// MaxWait is how long a waiting writer holds new readers off.
	MaxWait time.Duration
	// Seed reads from Kubernetes until when the gate is closed. A new bucket
	// starts from it.
	Seed func(context.Context) (time.Time, error)
}

// GateClosedError says that the other side holds the gate.
type GateClosedError struct {
	// Retry is when it is worth asking again.
	Retry time.Duration
}

func (*GateClosedError) Error() string { return "the self-update lock is held" }

// Peek returns a GateClosedError if Enter would.
func (g *Gate) Peek(ctx context.Context) error {
	return g.admit(ctx, func(*gateState, time.Time) bool { return false })
}

// Enter takes the read side, or returns a GateClosedError.
func (g *Gate) Enter(ctx context.Context) (leave func(), err error) {
	token := rand.Text()
	renew := func(s *gateState, now time.Time) bool {
		s.addReader(token, now.Add(g.Bus.lockTTL()))
		return true
	}
	if err := g.admit(ctx, renew); err != nil {
		return nil, err
	}
	return g.hold(ctx, renew, func(s *gateState, _ time.Time) bool {
		delete(s.Readers, token)
		return true
	}), nil
}

// admit applies enter if readers may pass.
func (g *Gate) admit(ctx context.Context, enter func(*gateState, time.Time) bool) error {
	var closed time.Duration
	err := g.update(ctx, func(s *gateState, now time.Time) bool {
		closed = s.closedFor(now, g.MaxWait)
		return closed == 0 && enter(s, now)
	})
	if err == nil && closed > 0 {
		// A writer may finish at any moment, and then a cool-down is all that is left.
		return &GateClosedError{Retry: min(closed, max(g.Cooldown, time.Second))}
	}
	return err
}

// Close takes the write side, or returns a GateClosedError while readers finish.
// The cool-down begins when reopen is called.
func (g *Gate) Close(ctx context.Context) (reopen func(), err error) {
	admitted := false
	err = g.update(ctx, func(s *gateState, now time.Time) bool {
		admitted = s.admitWriter(now, now.Add(g.WriterLease+g.Cooldown))
		return true
	})
	if err != nil {
		return nil, err
	}
	if !admitted {
		return nil, &GateClosedError{Retry: writerPatience / 10}
	}
	closeFor := func(d time.Duration) func(*gateState, time.Time) bool {
		return func(s *gateState, now time.Time) bool {
			s.ClosedUntil = now.Add(d)
			return true
		}
	}
	return g.hold(ctx, closeFor(g.WriterLease+g.Cooldown), closeFor(g.Cooldown)), nil
}

// hold renews an entry until the returned function ends it. Failures are
// ignored: losing the bus aborts no Helm operation, and entries expire.
func (g *Gate) hold(ctx context.Context, renew, end func(*gateState, time.Time) bool) func() {
	ctx = context.WithoutCancel(ctx)
	alive, done := context.WithCancel(ctx)
	var renewing sync.WaitGroup
	renewing.Go(func() {
		for pause(alive, min(g.Bus.lockTTL(), g.WriterLease)/5) {
			_ = g.update(alive, renew)
		}
	})
	return func() {
		done()
		renewing.Wait()
		_ = g.update(ctx, end)
	}
}

func (g *Gate) update(ctx context.Context, change func(*gateState, time.Time) bool) error {
	seed := func(ctx context.Context) (gateState, error) {
		until, err := g.Seed(ctx)
		return gateState{ClosedUntil: until}, err
	}
	g.Bus.gateMu.Lock()
	defer g.Bus.gateMu.Unlock()
	err := g.Bus.withBuckets(ctx, func(ctx context.Context, kv *buckets) error {
		return swap(ctx, kv.selfUpdate, gateKey, seed, func(s *gateState) bool {
			now := time.Now()
			s.dropExpired(now)
			return change(s, now)
		})
	})
	if err != nil {
		return fmt.Errorf("update the self-update lock: %w", err)
	}
	return nil
}
