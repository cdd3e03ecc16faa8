package bus

import (
	"context"
	"time"

	"github.com/nats-io/nats.go/jetstream"
	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promauto"
	"go.opentelemetry.io/otel/attribute"
	"go.opentelemetry.io/otel/trace"
	"k8s.io/utils/lru"

	"github.com/wheelhouse-operator/wheelhouse/internal/telemetry"
)

var (
	queueWait   = telemetry.Durations("wheelhouse_queue_wait_seconds", "Time from an event's sending to its first delivery.", "queue")
	lockWait    = telemetry.Durations("wheelhouse_lock_wait_seconds", "Time from an event's delivery until its lock was taken.", "queue")
	handlerTime = telemetry.Durations("wheelhouse_handler_duration_seconds", "Time that a handler ran.", "queue", "result")
	undecodable = promauto.NewCounter(prometheus.CounterOpts{
		Name: "wheelhouse_events_dropped_total", Help: "Events that could not be decoded.",
	})
	backlog = prometheus.NewDesc("wheelhouse_queue_backlog", "Events that no worker has taken yet.", []string{"queue"}, nil)
)

// attempts remembers, by subject, the events that are waiting for a lock.
var attempts = lru.New(failuresKept)

type attempt struct{ first, last time.Time }

// arrived records an event's time in the queue, and notes that it now wants its lock.
func (c *consumer) arrived(ctx context.Context, msg jetstream.Msg, w waiter) {
	now := time.Now()
	kept, _ := attempts.Get(msg.Subject())
	tried, _ := kept.(attempt)
	// After a longer gap, another replica has had the event.
	if now.Sub(tried.last) > 2*slowestLockRetry {
		tried.first = now
	}
	attempts.Add(msg.Subject(), attempt{tried.first, now})

	// A later delivery was put off on purpose.
	if meta, err := msg.Metadata(); err == nil && meta.NumDelivered == 1 {
		c.waited(ctx, "queue wait", queueWait, w, meta.Timestamp)
	}
}

// admitted records an event's wait for its lock. The result takes the handler's outcome.
func (c *consumer) admitted(ctx context.Context, msg jetstream.Msg, w waiter) (handled func(error)) {
	if kept, ok := attempts.Get(msg.Subject()); ok {
		attempts.Remove(msg.Subject())
		c.waited(ctx, "lock wait", lockWait, w, kept.(attempt).first)
	}
	began := time.Now()
	return func(err error) {
		handlerTime.WithLabelValues(string(c.Queue), telemetry.Result(!failed(err))).Observe(time.Since(began).Seconds())
	}
}

func (c *consumer) waited(ctx context.Context, name string, metric *prometheus.HistogramVec, w waiter, since time.Time) {
	now := time.Now()
	took := max(now.Sub(since), 0) // the server's clock may be ahead
	metric.WithLabelValues(string(c.Queue)).Observe(took.Seconds())
	if w.traceparent == "" {
		return
	}
	_, span := c.bus.opts.Tracer.Start(telemetry.WithTraceparent(ctx, w.traceparent), name, trace.WithTimestamp(now.Add(-took)),
		trace.WithAttributes(attribute.String("messaging.destination.name", string(c.Queue)), attribute.String("wheelhouse.object", w.event.String())))
	span.End(trace.WithTimestamp(now))
}

// Backlog counts the events of a queue that no worker has taken yet. It fails if the queue has never had a worker.
func (b *Bus) Backlog(ctx context.Context, queue Queue) (int, error) {
	if err := b.Ready(); err != nil {
		return 0, err
	}
	found, err := b.current()
	if err != nil {
		return 0, err
	}
	workers, err := b.js.Consumer(ctx, found.stream(), string(queue))
	if err != nil {
		return 0, err
	}
	return int(workers.CachedInfo().NumPending), nil
}

// CollectBacklog asks the server for the length of every queue. It gives nothing while the bus is away.
func (b *Bus) CollectBacklog(out chan<- prometheus.Metric) {
	ctx, cancel := context.WithTimeout(context.Background(), requestTimeout)
	defer cancel()
	found, err := b.current()
	if err != nil {
		return
	}
	stream, err := b.js.Stream(ctx, found.stream())
	if err != nil {
		return
	}
	for queue := range stream.ListConsumers(ctx).Info() {
		out <- prometheus.MustNewConstMetric(backlog, prometheus.GaugeValue, float64(queue.NumPending), queue.Name)
	}
}
