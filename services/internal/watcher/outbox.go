package watcher

import (
	"context"
	"sync"
	"time"

	"github.com/wheelhouse-operator/wheelhouse/internal/bus"
	"github.com/wheelhouse-operator/wheelhouse/internal/telemetry"
	eventsv1 "github.com/wheelhouse-operator/wheelhouse/proto/wheelhouse/events/v1"
)

// The causes of events.
const (
	changed = eventsv1.Cause_CAUSE_CHANGED
	related = eventsv1.Cause_CAUSE_RELATED
	resync  = eventsv1.Cause_CAUSE_RESYNC
)

// resendAfter paces attempts while the bus is away.
const resendAfter = 250 * time.Millisecond

type address struct {
	queue bus.Queue
	key   bus.Key
}

type letter struct {
	event       bus.Event
	traceparent string
}

// outbox holds events until the bus has taken them. It keeps one per address,
// so it cannot outgrow the cluster, and adding to it never waits.
type outbox struct {
	mu      sync.Mutex
	order   []address
	letters map[address]letter
	filled  chan struct{}
}

func newOutbox() *outbox {
	return &outbox{letters: map[address]letter{}, filled: make(chan struct{}, 1)}
}

// add queues an event. With a traceparent it joins that trace; without, it starts one.
func (o *outbox) add(queue bus.Queue, event bus.Event, traceparent string) {
	o.mu.Lock()
	defer o.mu.Unlock()
	to := address{queue, event.Key}
	if _, queued := o.letters[to]; !queued {
		o.order = append(o.order, to)
	}
	o.letters[to] = letter{event, traceparent}
	select {
	case o.filled <- struct{}{}:
	default:
	}
}

func (o *outbox) take() (bus.Queue, letter, bool) {
	o.mu.Lock()
	defer o.mu.Unlock()
	if len(o.order) == 0 {
		return "", letter{}, false
	}
	to := o.order[0]
	o.order = o.order[1:]
	l := o.letters[to]
	delete(o.letters, to)
	return to.queue, l, true
}

// send publishes until ctx ends.
func (o *outbox) send(ctx context.Context, b *bus.Bus) {
	for ctx.Err() == nil {
		queue, l, ok := o.take()
		if !ok {
			select {
			case <-o.filled:
			case <-ctx.Done():
			}
			continue
		}
		// The bus logs its own absence.
		if b.Ready() != nil || b.Publish(telemetry.WithTraceparent(ctx, l.traceparent), queue, l.event) != nil {
			o.add(queue, l.event, l.traceparent)
			select {
			case <-time.After(resendAfter):
			case <-ctx.Done():
			}
		}
	}
}
