package helmexecutor

import (
	"context"
	"errors"
	"time"

	"github.com/wheelhouse-operator/wheelhouse/internal/bus"
	"github.com/wheelhouse-operator/wheelhouse/internal/kube"
	"github.com/wheelhouse-operator/wheelhouse/internal/serviceconfig"
	"github.com/wheelhouse-operator/wheelhouse/internal/telemetry"
	api "github.com/wheelhouse-operator/wheelhouse/libs/api/v1beta2"
)

const slowestLifeline = time.Minute

type withoutBusKey struct{}

// lifeline looks after wheelhouse's own release while there is no bus, since
// that release may be what mends it. No lock can be had then: the Helm record
// alone keeps replicas apart, and no other release begins a write.
func (e *executor) lifeline(ctx context.Context) {
	every := e.Settings.AckWait / 3 // 10 s by default
	wait, away := every, false
	for {
		select {
		case <-ctx.Done():
			return
		case <-time.After(wait):
		}
		// A bus that only restarts is back by the second look.
		wasAway := away
		if away = e.Bus.Ready() != nil; !away || !wasAway {
			wait = every
			continue
		}
		if err := e.tendSelf(ctx); err == nil {
			wait = every
		} else if ctx.Err() == nil {
			e.Log.Warn("cannot look after "+api.SelfName+" without the bus", "error", err)
			wait = min(2*wait, slowestLifeline)
		}
	}
}

// tendSelf does the work of the watcher, the merger and both of the executor's queues.
func (e *executor) tendSelf(ctx context.Context) (err error) {
	ctx, span := e.Tracer.Start(context.WithValue(ctx, withoutBusKey{}, true), "poll "+api.SelfName)
	defer func() { telemetry.End(span, err) }()
	if err := kube.RetryOnConflict(func() error { return e.mergeSelf(ctx) }); err != nil {
		return err
	}
	key := bus.Key{Kind: api.KindServiceConfig, Name: api.SelfName}
	return errors.Join(bus.Failure(e.handleRelease(ctx, key)), bus.Failure(e.handleDrift(ctx, key)))
}

func (e *executor) mergeSelf(ctx context.Context) error {
	self, err := serviceconfig.Get(ctx, e.Kube, api.SelfName)
	if self == nil || self.DeletionTimestamp != nil {
		return err
	}
	patches, err := serviceconfig.Patches(ctx, e.Kube, api.SelfName)
	if err != nil {
		return err
	}
	after := self.DeepCopy()
	serviceconfig.ApplyPatches(after, patches, telemetry.Traceparent(ctx))
	return e.Kube.WriteStatus(ctx, self, after)
}

// closeGate takes the write side of the self-update lock. The lifeline goes
// without: a bus that comes back learns of the update from the status.
func (e *executor) closeGate(ctx context.Context) (reopen func(), err error) {
	if ctx.Value(withoutBusKey{}) != nil && e.Bus.Ready() != nil {
		return func() {}, nil
	}
	return e.gate.TryLock(ctx)
}
