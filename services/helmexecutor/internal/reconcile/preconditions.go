package reconcile

import (
	"cmp"
	"context"
	"time"

	api "github.com/wheelhouse-operator/wheelhouse/libs/api/v1beta2"
	"github.com/wheelhouse-operator/wheelhouse/services/helmexecutor/internal/selfupdate"
	"github.com/wheelhouse-operator/wheelhouse/services/helmexecutor/internal/state"
	"github.com/wheelhouse-operator/wheelhouse/services/helmexecutor/internal/status"
)

// change is one step on one release.
type change struct {
	status   *status.Writer
	observed *state.Observed
	// desired is nil for an uninstall.
	desired *state.Desired
}

// preconditions are what must allow a change before the release is written.
// They are asked in order, and the first that objects gives the reason.
type preconditions struct {
	dependencies dependencies
	selfUpdate   *selfupdate.Lock
}

func (p preconditions) ofDeploy(ctx context.Context, c change) error {
	return firstObjection(ctx, c, p.dependenciesReady, approved, p.noSelfUpdate)
}

func (p preconditions) ofUninstall(ctx context.Context, c change) error {
	return firstObjection(ctx, c, approved, p.noDependents)
}

func firstObjection(ctx context.Context, c change, checks ...func(context.Context, change) error) error {
	for _, check := range checks {
		if err := check(ctx, c); err != nil {
			return err
		}
	}
	return nil
}

// dependenciesReady is for new input from a repository or a Secret. For any
// other, the dependencies were awaited before the input was read.
func (p preconditions) dependenciesReady(ctx context.Context, c change) error {
	if !c.observed.AtRest() {
		return nil
	}
	if err := p.dependencies.awaitReady(ctx, c.observed.SSC, true); err != nil {
		return err
	}
	return p.dependencies.awaitVersions(ctx, c.observed.SSC)
}

func (p preconditions) noDependents(ctx context.Context, c change) error {
	return p.dependencies.awaitDependents(ctx, c.observed.SSC)
}

func (p preconditions) noSelfUpdate(ctx context.Context, c change) error {
	return p.selfUpdate.Peek(ctx, c.observed.SSC.Name)
}

func approved(_ context.Context, c change) error {
	o, d := c.observed, c.desired
	id := state.PlanID(o, d)
	if !state.NeedsApproval(o, id) {
		return nil
	}
	c.status.Queue(func(s *api.ServiceConfigStatus) { s.PendingPlan = id })
	condition, what, wait := api.ConditionUninstall, "The uninstall", time.Hour
	if d != nil {
		condition, what, wait = api.ConditionInstall, "The upgrade to ", cmp.Or(d.PollAfter, wait)
		if o.Release.History.Deployed() == nil {
			what = "The install of "
		}
		what += o.SSC.Spec.Chart + " " + d.Resolved.Version
	}
	return status.Waiting(condition, api.ReasonWaitingApproval, wait,
		"%s waits for approval as the plan %s; `wheelhouse approve %s` shows it and asks", what, id, o.SSC.Name)
}
