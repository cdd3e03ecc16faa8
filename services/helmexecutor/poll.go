package helmexecutor

import (
	"context"
	"errors"
	"time"

	"github.com/wheelhouse-operator/wheelhouse/internal/bus"
	"github.com/wheelhouse-operator/wheelhouse/internal/host"
	"github.com/wheelhouse-operator/wheelhouse/internal/kube"
	"github.com/wheelhouse-operator/wheelhouse/internal/serviceconfig"
	"github.com/wheelhouse-operator/wheelhouse/internal/telemetry"
	api "github.com/wheelhouse-operator/wheelhouse/libs/api/v1beta2"
	"github.com/wheelhouse-operator/wheelhouse/services/helmexecutor/internal/selfupdate"
)

const slowestPoll = time.Minute

type handler func(context.Context, bus.Key) error

// pollWithoutBus looks after wheelhouse's own release while there is no bus,
// since that release may be what mends it. No lock can be had then: the Helm
// record alone keeps replicas apart, and no other release begins a write.
func pollWithoutBus(ctx context.Context, env *host.Env, handlers ...handler) {
	every := env.Settings.AckWait / 3 // 10 s by default
	wait, away := every, false
	for {
		select {
		case <-ctx.Done():
			return
		case <-time.After(wait):
		}
		// A bus that only restarts is back by the second look.
		wasAway := away
		if away = env.Bus.Ready() != nil; !away || !wasAway {
			wait = every
			continue
		}
		if err := reconcileSelf(ctx, env, handlers); err == nil {
			wait = every
		} else if ctx.Err() == nil {
			env.Log.Warn("cannot look after "+api.SelfName+" without the bus", "error", err)
			wait = min(2*wait, slowestPoll)
		}
	}
}

// reconcileSelf does the work of the watcher and the merger, and then runs the executor's handlers.
func reconcileSelf(ctx context.Context, env *host.Env, handlers []handler) (err error) {
	ctx, span := env.Tracer.Start(selfupdate.WithoutBus(ctx), "poll "+api.SelfName)
	defer func() { telemetry.End(span, err) }()
	if err := kube.RetryOnConflict(func() error { return mergeSelf(ctx, env.Kube) }); err != nil {
		return err
	}
	for _, handle := range handlers {
		err = errors.Join(err, bus.Failure(handle(ctx, bus.Key{Kind: api.KindServiceConfig, Name: api.SelfName})))
	}
	return err
}

func mergeSelf(ctx context.Context, c *kube.Client) error {
	self, err := serviceconfig.Get(ctx, c, api.SelfName)
	if self == nil || self.DeletionTimestamp != nil {
		return err
	}
	patches, err := serviceconfig.Patches(ctx, c, api.SelfName)
	if err != nil {
		return err
	}
	after := self.DeepCopy()
	serviceconfig.ApplyPatches(after, patches, telemetry.Traceparent(ctx))
	return c.WriteStatus(ctx, self, after)
}
