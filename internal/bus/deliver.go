package bus

import (
	"context"
	"errors"
	"fmt"
	"runtime/debug"
	"sync"
	"time"

	"github.com/nats-io/nats.go/jetstream"
	"go.opentelemetry.io/otel/trace"

	"github.com/wheelhouse-operator/wheelhouse/internal/kube/fence"
	"github.com/wheelhouse-operator/wheelhouse/internal/telemetry"
)

// deliver runs the handler for one message, in the slot that was taken for it.
func (c *consumer) deliver(ctx context.Context, msg jetstream.Msg) {
	slot := &slot{consumer: c, in: c.slots}
	defer slot.leave()
	log := c.bus.opts.Log

	event, err := decodeEvent(msg.Data())
	if err != nil {
		log.Error("dropping an event that cannot be decoded", "subject", msg.Subject(), "error", err)
		undecodable.Inc()
		_ = msg.Term() // if this is lost, the event comes and is dropped again
		return
	}
	name := subject(c.Queue, event.Key)
	if c.Lock != nil {
		name = c.Lock(event.Key)
	}
	deliveries := 1
	if meta, err := msg.Metadata(); err == nil {
		deliveries = int(meta.NumDelivered)
	}

	// From here on, an ack or a nak that is lost only repeats the event later.
	me := waiter{queue: c.Queue, event: event, traceparent: msg.Headers().Get(traceHeader)}
	c.arrived(ctx, msg, me)
	if !c.bus.local.enter(name, me) {
		_ = msg.NakWithDelay(slowestLockRetry)
		return
	}
	tidy := context.WithoutCancel(ctx)
	defer func() {
		if next, ok := c.bus.local.leave(name); ok {
			c.bus.resend(tidy, next)
		}
	}()
	held, err := c.bus.tryLock(ctx, name)
	if held == nil {
		log.Debug("waiting for a lock", "lock", name, "error", err)
		_ = msg.NakWithDelay(backoff(firstLockRetry, slowestLockRetry, deliveries))
		return
	}

	ctx = context.WithValue(telemetry.WithTraceparent(ctx, me.traceparent), slotKey{}, slot)
	handled := c.admitted(ctx, msg, me)
	lost, err := c.handleLocked(ctx, msg, event, held)
	handled(err)
	held.release(tidy)

	switch {
	case lost:
		// A newer event may have replaced this one, and its handler may have
		// run before this one's last write. One more look settles that.
		log.WarnContext(ctx, "lost a lock", "lock", name)
		_ = msg.Nak()
		c.bus.resend(tidy, me)
	case err == nil:
		c.failures.Remove(event.Key)
		_ = msg.Ack()
	case ctx.Err() != nil && failed(err):
		_ = msg.Nak()
	default:
		_ = msg.NakWithDelay(delayAfter(err, c.count(ctx, event.Key, err)))
	}
}

// count logs a failure, and returns how many the key has had in a row.
func (c *consumer) count(ctx context.Context, key Key, err error) int {
	if !failed(err) {
		c.failures.Remove(key)
		return 0
	}
	kept, _ := c.failures.Get(key)
	failures, _ := kept.(int)
	failures++
	c.failures.Add(key, failures)
	c.bus.opts.Log.WarnContext(ctx, "will try again", "object", key.String(), "failures", failures, "error", err)
	return failures
}

// handleLocked runs the handler while it keeps the lock and the message alive.
func (c *consumer) handleLocked(ctx context.Context, msg jetstream.Msg, event Event, held *lock) (lost bool, err error) {
	ctx, span := c.bus.opts.Tracer.Start(ctx, "process "+string(c.Queue),
		trace.WithSpanKind(trace.SpanKindConsumer), trace.WithAttributes(spanAttributes("process", c.Queue, event)...))
	ctx, cancel := context.WithCancelCause(fence.With(ctx, held.check))
	defer cancel(nil)

	// Renewal outlives a shutdown, since a handler may finish its write.
	alive, done := context.WithCancel(context.WithoutCancel(ctx))
	var renewing sync.WaitGroup
	renewing.Go(func() {
		for pause(alive, c.bus.lockTTL()/5) {
			_ = msg.InProgress()
			if errors.Is(held.renew(alive), errLockLost) {
				cancel(errLockLost)
			}
		}
	})
	defer func() {
		if p := recover(); p != nil {
			c.bus.opts.Log.ErrorContext(ctx, "handler panicked", "object", event.String(), "stack", string(debug.Stack()))
			err = fmt.Errorf("panic: %v", p)
		}
		done()
		renewing.Wait()
		lost = held.lost || time.Since(held.confirmed) > c.bus.lockTTL()
		if failed(err) {
			telemetry.End(span, err)
		} else {
			span.End()
		}
	}()
	return false, c.Handle(ctx, event.Key)
}

// resend replaces a waiting event with one that is delivered at once. If that
// fails, the waiting one still comes after its delay.
func (b *Bus) resend(ctx context.Context, w waiter) {
	_ = b.Publish(telemetry.WithTraceparent(ctx, w.traceparent), w.queue, w.event)
}

type slotKey struct{}

// slot is the place that a running handler takes: a worker slot, or one of the places outside them.
type slot struct {
	consumer *consumer
	mu       sync.Mutex
	in       chan struct{}
}

func (s *slot) leave() {
	s.mu.Lock()
	defer s.mu.Unlock()
	<-s.in
	s.in = nil
}

// ReleaseSlot gives up the calling handler's worker slot for the rest of its run,
// because it is about to wait for something slow. It keeps its lock. While all
// places outside the slots are taken, the handler keeps its slot.
func ReleaseSlot(ctx context.Context) {
	s, ok := ctx.Value(slotKey{}).(*slot)
	if !ok {
		return
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.in != s.consumer.slots {
		return
	}
	select {
	case s.consumer.outside <- struct{}{}:
		<-s.in
		s.in = s.consumer.outside
	default:
	}
}
