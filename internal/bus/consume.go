package bus

import (
	"context"
	"errors"
	"sync"
	"time"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"
	"k8s.io/utils/lru"
)

const (
	// maxOutsideSlots is how many handlers of one queue may wait outside a worker slot.
	maxOutsideSlots = 50
	// pullFor is how long one request for an event stays open.
	pullFor = 5 * time.Second
	// failuresKept bounds the memory of which keys keep failing.
	failuresKept = 20000
)

// Worker describes the consumers of one queue.
type Worker struct {
	Queue       Queue
	Concurrency int
	// Lock names the lock that a key's handler runs under, across processes.
	// When nil, each key of the queue has a lock of its own.
	Lock func(Key) string
	// Handle moves one object a step forward. Nil acknowledges the event;
	// RetryAfter repeats it; any other error repeats it with a growing delay.
	// Its context ends at shutdown, and when the lock is lost.
	Handle func(context.Context, Key) error
}

type consumer struct {
	Worker
	bus      *Bus
	slots    chan struct{}
	outside  chan struct{}
	failures *lru.Cache // Key to the number of failures in a row
	stalled  bool
}

// Consume runs the workers until ctx ends, then waits for their handlers. It
// calls started as soon as Ready takes these workers into account.
func (b *Bus) Consume(ctx context.Context, started func(), workers ...Worker) {
	var running sync.WaitGroup
	for _, w := range workers {
		c := &consumer{
			Worker: w, bus: b,
			slots:    make(chan struct{}, w.Concurrency),
			outside:  make(chan struct{}, maxOutsideSlots),
			failures: lru.New(failuresKept),
		}
		c.setStalled(true)
		running.Go(func() { c.run(ctx, &running) })
	}
	started()
	running.Wait()
}

func (c *consumer) run(ctx context.Context, running *sync.WaitGroup) {
	defer c.setStalled(false)
	var source jetstream.Consumer
	var opened *buckets // what source was opened under
	for {
		// Pull only for a free worker, so that another replica gets the rest.
		select {
		case c.slots <- struct{}{}:
		case <-ctx.Done():
			return
		}
		var msg jetstream.Msg
		for msg == nil && ctx.Err() == nil {
			var err error
			if now, _ := c.bus.current(); source == nil || now == nil || now.names != opened.names {
				source, opened, err = c.open(ctx)
				c.setStalled(err != nil)
			}
			if err == nil {
				msg, err = pull(ctx, source)
			}
			if err != nil && ctx.Err() == nil {
				c.bus.opts.Log.Debug("cannot pull events", "queue", c.Queue, "error", err)
				source = nil
				c.bus.requestCheck()
				pause(ctx, retryEvery)
			}
		}
		if msg == nil {
			return
		}
		running.Go(func() { c.deliver(ctx, msg) })
	}
}

func (c *consumer) open(ctx context.Context) (jetstream.Consumer, *buckets, error) {
	if !c.bus.healthy.Load() {
		// At start the first inspection is only moments away.
		for range 10 {
			if !pause(ctx, retryEvery/10) || c.bus.healthy.Load() {
				break
			}
		}
	}
	found, err := c.bus.current()
	if err != nil {
		return nil, nil, err
	}
	source, err := c.bus.js.CreateOrUpdateConsumer(ctx, found.stream(), jetstream.ConsumerConfig{
		Durable:       string(c.Queue),
		FilterSubject: found.subjects() + string(c.Queue) + ".>",
		AckPolicy:     jetstream.AckExplicitPolicy,
		AckWait:       c.bus.opts.AckWait,
		MaxDeliver:    -1,
		// An event that waits for its retry counts as pending.
		MaxAckPending: -1,
		MemoryStorage: true,
	})
	return source, found, err
}

// pull returns the next event, or nil if none came in time.
func pull(ctx context.Context, source jetstream.Consumer) (jetstream.Msg, error) {
	ctx, cancel := context.WithTimeout(ctx, pullFor)
	defer cancel()
	msg, err := source.Next(jetstream.FetchContext(ctx), jetstream.FetchHeartbeat(time.Second))
	if errors.Is(err, nats.ErrTimeout) {
		return nil, nil
	}
	return msg, err
}

func (c *consumer) setStalled(stalled bool) {
	switch {
	case stalled && !c.stalled:
		c.bus.stalled.Add(1)
	case !stalled && c.stalled:
		c.bus.stalled.Add(-1)
	}
	c.stalled = stalled
}
