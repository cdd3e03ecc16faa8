// Package reconcile moves a release one step towards what its service config
// declares. It reads and decides through the package state, and then acts.
package reconcile

import (
	"cmp"
	"context"
	"fmt"
	"log/slog"
	"time"

	"github.com/wheelhouse-operator/wheelhouse/internal/bus"
	"github.com/wheelhouse-operator/wheelhouse/internal/host"
	"github.com/wheelhouse-operator/wheelhouse/internal/kube"
	"github.com/wheelhouse-operator/wheelhouse/internal/serviceconfig"
	api "github.com/wheelhouse-operator/wheelhouse/libs/api/v1beta2"
	"github.com/wheelhouse-operator/wheelhouse/services/helmexecutor/internal/release"
	"github.com/wheelhouse-operator/wheelhouse/services/helmexecutor/internal/selfupdate"
	"github.com/wheelhouse-operator/wheelhouse/services/helmexecutor/internal/state"
	"github.com/wheelhouse-operator/wheelhouse/services/helmexecutor/internal/status"
)

// Reconciler handles the events about service configs.
type Reconciler struct {
	kube         *kube.Client
	reader       *state.Reader
	events       *host.Events
	dependencies dependencies
	deployer     deployer
	remover      remover
}

// New makes a Reconciler.
func New(c *kube.Client, reader *state.Reader, selfUpdate *selfupdate.Lock, events *host.Events, log *slog.Logger) *Reconciler {
	order := dependencies{c, reader}
	before := preconditions{order, selfUpdate}
	return &Reconciler{
		kube: c, reader: reader, events: events, dependencies: order,
		deployer: deployer{reader: reader, before: before, selfUpdate: selfUpdate, events: events, log: log},
		remover:  remover{kube: c, reader: reader, before: before, selfUpdate: selfUpdate, events: events},
	}
}

// Handle takes the key of a service config, which need not exist.
func (r *Reconciler) Handle(ctx context.Context, key bus.Key) error {
	return status.Run(ctx, r.kube, r.events, key.Name, "reconcile", r.reconcile)
}

func (r *Reconciler) reconcile(ctx context.Context, w *status.Writer) error {
	if w.SSC.DeletionTimestamp != nil {
		return r.remover.deleted(ctx, w)
	}
	if !serviceconfig.Merged(w.SSC) {
		return nil // the merge is an event
	}
	if err := w.SetFinalizer(ctx, true); err != nil {
		return err
	}
	w.Queue(func(s *api.ServiceConfigStatus) { s.PendingPlan = "" })
	switch w.SSC.Status.AppliedMode {
	case api.ModeManual:
		return w.Patch(ctx, func(s *api.ServiceConfigStatus) {
			s.CurrentMode, s.InstalledRevision, s.Contested = api.ModeManual, w.SSC.Status.AppliedRevision, nil
			status.RemoveConditions(s, api.ConditionInstall, api.ConditionSync, api.ConditionUninstall)
		})
	case api.ModeAbsent:
		return r.remover.absent(ctx, w)
	}
	w.Queue(func(s *api.ServiceConfigStatus) {
		s.CurrentMode = api.ModeAuto
		status.RemoveConditions(s, api.ConditionUninstall)
	})
	return r.auto(ctx, w)
}

// auto reads, checks, decides and acts.
func (r *Reconciler) auto(ctx context.Context, w *status.Writer) error {
	o, err := r.reader.Observe(ctx, w.SSC, w.Began)
	if err != nil {
		return err
	}
	if err := r.take(ctx, w, o); err != nil {
		return err
	}
	// A release that runs what was last asked for does not need its dependencies or its repository.
	if !o.AtRest() {
		if err := r.dependencies.awaitReady(ctx, w.SSC, true); err != nil {
			return err
		}
	}
	d, err := r.reader.ReadDesired(ctx, o)
	if err != nil {
		return err
	}

	c := change{status: w, observed: o, desired: d}
	decide := func() state.Decision { return state.Decide(state.FactsOf(o, d, time.Now())) }
	switch decide().Step {
	case state.Install:
		err = r.deployer.deploy(ctx, c, release.Install)
	case state.Upgrade:
		if err = r.deployer.deploy(ctx, c, release.Upgrade); err != nil && decide().Step == state.RollBack {
			err = r.deployer.rollBack(ctx, c)
		}
	case state.RollBack:
		err = r.deployer.rollBack(ctx, c)
	case state.InSync, state.AwaitHealth:
		err = recordInSync(ctx, c, r.events)
	}
	if err != nil {
		return err
	}

	// The step has changed the facts, and the new ones say when to look again.
	d.APIsChanged = false
	switch next := decide(); {
	case next.Step == state.Hold:
		held := o.Release.History.Last().Metadata
		return status.Waiting(api.ConditionInstall, api.ReasonReleaseRollback, cmp.Or(next.LookAgain, time.Hour),
			"Rolled back to version %s, and holding there until the chart or the values change, because %s", held.Version, held.Failure)
	case next.Step == state.RollBack:
		return bus.RetryAfter(0)
	case next.LookAgain > 0:
		return bus.RetryAfter(next.LookAgain)
	}
	return nil
}

// take returns nil once the service config may work on its release, and no operation is left unfinished.
func (r *Reconciler) take(ctx context.Context, w *status.Writer, o *state.Observed) error {
	if w.SSC.Status.Release != nil && !o.Holds() {
		w.Queue(status.ForgetRelease) // the one that it held is gone
	}
	for {
		var err error
		switch verdict := state.Check(o); verdict.Outcome {
		case state.Proceed:
			return catchUp(ctx, w, o)
		case state.Busy:
			err = recoverRelease(ctx, o, r.events, api.ConditionInstall, verdict)
		case state.FinishUninstall:
			err = r.remover.uninstall(ctx, w, o, api.ConditionInstall)
		case state.CancelUninstall:
			err = o.Release.CancelUninstall(ctx)
		default:
			if verdict.Outcome == state.Claimed {
				w.Queue(status.ForgetRelease)
			}
			err = status.Waiting(api.ConditionInstall, verdict.Reason, status.Recheck, "%s", verdict.Message)
		}
		if err != nil {
			return err
		}
	}
}

// recoverRelease waits for an operation that is alive, and ends one that is not.
func recoverRelease(ctx context.Context, o *state.Observed, events *host.Events, condition string, busy state.Verdict) error {
	rel := o.Release
	last := rel.History.Last()
	if left := rel.Store.DeadIn(last, time.Now()); left > 0 {
		// The end of another replica's operation is no event.
		return status.Waiting(condition, busy.Reason, min(left, 5*time.Second),
			"%s. It is recovered once its worker has been silent for %s", busy.Message, rel.Store.PendingTimeout)
	}
	was := last.Status
	if err := rel.Recover(ctx); err != nil {
		return status.Failed(condition, busy.Reason, fmt.Errorf("recover revision %d: %w", last.Revision, err))
	}
	events.Warning(ctx, o.SSC, "Recovered", fmt.Sprintf("Revision %d was left %s, and its worker is gone; going on from there", last.Revision, was))
	return nil
}
