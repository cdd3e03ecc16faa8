// Package healthprober judges the objects of each release, and is the only
// service that makes a service config ready.
//
// A verdict is written only if the status that named the objects is unchanged,
// so it never describes an older release.
package healthprober

import (
	"context"

	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/wheelhouse-operator/wheelhouse/internal/bus"
	"github.com/wheelhouse-operator/wheelhouse/internal/host"
	"github.com/wheelhouse-operator/wheelhouse/internal/kube"
	"github.com/wheelhouse-operator/wheelhouse/internal/serviceconfig"
	"github.com/wheelhouse-operator/wheelhouse/internal/telemetry"
)

// Service is the health-prober.
func Service() host.Service {
	return host.Service{Name: "health-prober", Run: func(ctx context.Context, env *host.Env) error {
		p := prober{env}
		env.Consume(ctx, bus.Worker{Queue: bus.QueueHealth, Handle: func(ctx context.Context, key bus.Key) error {
			return kube.RetryOnConflict(func() error { return p.handle(ctx, key.Name) })
		}})
		return nil
	}}
}

type prober struct{ *host.Env }

func (p prober) handle(ctx context.Context, name string) (err error) {
	ssc, err := serviceconfig.Get(ctx, p.Kube, name)
	if ssc == nil || ssc.Status.Conditions == nil {
		return err
	}
	if writing(ssc) && !needsProbe(ssc) {
		return nil // there is nothing to judge yet, and the end of the operation is an event
	}
	ctx, span := telemetry.Continue(ctx, "judge health", serviceconfig.OpenTrace(ssc))
	defer func() { telemetry.End(span, bus.Failure(err)) }()

	var found findings
	if needsProbe(ssc) {
		found = p.probe(ctx, ssc)
		if ctx.Err() != nil {
			return ctx.Err()
		}
	}
	if left := graceLeft(ssc, found, kube.Now()); left > 0 {
		return bus.RetryAfter(left)
	}
	after := ssc.DeepCopy()
	record(after, found)
	if err := p.Kube.WriteStatus(ctx, ssc, after); err != nil {
		return client.IgnoreNotFound(err)
	}

	verdict := serviceconfig.Readiness(after)
	switch {
	case verdict.Ready && !ssc.Status.Ready:
		p.Events.Normal(ctx, after, verdict.Reason, verdict.Message)
	case !verdict.Ready && ssc.Status.Ready && serviceconfig.Merged(after): // new input is no trouble
		p.Events.Warning(ctx, after, verdict.Reason, verdict.Message)
	}
	return found.retry
}
