package bus

import (
	"context"
	"fmt"
	"strings"

	"github.com/nats-io/nats.go"
	"go.opentelemetry.io/otel/attribute"
	"go.opentelemetry.io/otel/trace"
	"google.golang.org/protobuf/proto"

	"github.com/wheelhouse-operator/wheelhouse/internal/telemetry"
	eventsv1 "github.com/wheelhouse-operator/wheelhouse/proto/wheelhouse/events/v1"
)

const (
	subjectPrefix = "wheelhouse.v1."
	// traceHeader is in lower case because NATS headers are case-sensitive.
	traceHeader = "traceparent"
)

// Queue is the inbox of one group of workers.
type Queue string

// The queues. The executor has three, so that neither a slow repository nor a
// run of upgrades delays a repair.
const (
	QueueMerge        Queue = "patch-merger"
	QueueReleases     Queue = "helm-executor"
	QueueDrift        Queue = "helm-executor-drift"
	QueueRepositories Queue = "helm-executor-repositories"
	QueueHealth       Queue = "health-prober"
	QueueRender       Queue = "config-renderer"
)

// Key names the object that a handler is to look at.
type Key struct {
	Kind, Namespace, Name string
	// Owner is the service config that holds the object, if it belongs to a release.
	Owner string
}

func (k Key) String() string {
	if k.Namespace == "" {
		return k.Kind + " " + k.Name
	}
	return k.Kind + " " + k.Namespace + "/" + k.Name
}

// Event is a wake-up. Handlers get its key alone.
type Event struct {
	Key
	Generation int64
	Cause      eventsv1.Cause
}

// Publish puts an event in a queue, where it replaces an earlier one for the same key.
func (b *Bus) Publish(ctx context.Context, queue Queue, event Event) (err error) {
	ctx, span := b.opts.Tracer.Start(ctx, "send "+string(queue),
		trace.WithSpanKind(trace.SpanKindProducer), trace.WithAttributes(spanAttributes("send", queue, event)...))
	defer func() { telemetry.End(span, err) }()

	found, err := b.current()
	if err != nil {
		return fmt.Errorf("publish event for %s: %w", event.Key, err)
	}
	msg := nats.NewMsg(found.subject(queue, event.Key))
	msg.Data, err = proto.Marshal(&eventsv1.Event{
		Kind: event.Kind, Namespace: event.Namespace, Name: event.Name, Owner: event.Owner,
		Generation: event.Generation, Cause: event.Cause,
	})
	if err != nil {
		return fmt.Errorf("encode event for %s: %w", event.Key, err)
	}
	if parent := telemetry.Traceparent(ctx); parent != "" {
		msg.Header.Set(traceHeader, parent)
	}
	if _, err = b.js.PublishMsg(ctx, msg); err != nil {
		b.requestCheck()
		return fmt.Errorf("publish event for %s: %w", event.Key, err)
	}
	return nil
}

func decodeEvent(data []byte) (Event, error) {
	var e eventsv1.Event
	if err := proto.Unmarshal(data, &e); err != nil {
		return Event{}, err
	}
	if e.GetKind() == "" || e.GetName() == "" {
		return Event{}, fmt.Errorf("the event names no object")
	}
	key := Key{Kind: e.GetKind(), Namespace: e.GetNamespace(), Name: e.GetName(), Owner: e.GetOwner()}
	return Event{Key: key, Generation: e.GetGeneration(), Cause: e.GetCause()}, nil
}

func spanAttributes(operation string, queue Queue, event Event) []attribute.KeyValue {
	return []attribute.KeyValue{
		attribute.String("messaging.system", "nats"),
		attribute.String("messaging.operation.type", operation),
		attribute.String("messaging.operation.name", operation),
		attribute.String("messaging.destination.name", string(queue)),
		attribute.String("wheelhouse.object", event.String()),
		attribute.String("wheelhouse.cause", event.Cause.String()),
	}
}

// subject is wheelhouse.v1.<queue>.<kind>.<namespace>.<name>[.<owner>], under the plain names. It also names a key's lock.
func subject(queue Queue, key Key) string {
	s := subjectPrefix + string(queue) + "." + token(key.Kind) + "." + token(key.Namespace) + "." + token(key.Name)
	if key.Owner != "" {
		s += "." + token(key.Owner)
	}
	return s
}

// token makes any text one part of a subject or one key of a bucket. Different
// texts give different tokens.
func token(text string) string {
	if text == "" {
		return "_"
	}
	var t strings.Builder
	for _, c := range []byte(text) {
		if c == '-' || '0' <= c && c <= '9' || 'a' <= c && c <= 'z' || 'A' <= c && c <= 'Z' {
			t.WriteByte(c)
		} else {
			fmt.Fprintf(&t, "_%02x", c)
		}
	}
	return t.String()
}
