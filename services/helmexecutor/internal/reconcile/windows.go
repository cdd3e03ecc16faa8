package reconcile

import (
	"cmp"
	"context"
	"fmt"
	"reflect"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/wheelhouse-operator/wheelhouse/internal/bus"
	"github.com/wheelhouse-operator/wheelhouse/internal/helm/storage"
	"github.com/wheelhouse-operator/wheelhouse/internal/kube"
	api "github.com/wheelhouse-operator/wheelhouse/libs/api/v1beta2"
	"github.com/wheelhouse-operator/wheelhouse/services/helmexecutor/internal/state"
	"github.com/wheelhouse-operator/wheelhouse/services/helmexecutor/internal/status"
)

const (
	// slowestWindowCheck bounds a wait's timer, since the clock may be corrected. An edit of a window is an event.
	slowestWindowCheck = 15 * time.Minute
	// passingWindowCheck is for a wait that should end within seconds.
	passingWindowCheck = 5 * time.Second
)

// windowOpen holds an upgrade or an uninstall outside its change windows, and sets a timer for their opening.
func (p preconditions) windowOpen(ctx context.Context, c *change) error {
	o := c.observed
	wait := p.reader.WindowWait(ctx, o.SSC, c.next, c.plan)
	if wait == nil {
		return nil
	}
	shown, again := api.WindowWait{NeedsPerson: wait.NeedsPerson()}, slowestWindowCheck
	if wait.Passing {
		again = passingWindowCheck
	} else if !wait.Until.IsZero() {
		shown.Until, again = new(metav1.NewTime(wait.Until)), min(again, wait.Until.Sub(kube.Now()))
	}
	c.status.Queue(func(s *api.ServiceConfigStatus) { s.PendingPlan, s.WindowWait = c.plan, shown.DeepCopy() })

	what, atStake := "The uninstall", ""
	if c.next == nil {
		atStake = lossOfUninstall(ctx, o)
	} else {
		what, again = "The upgrade to "+o.SSC.Spec.ChartName()+" "+c.desired.Resolved.Version, min(again, cmp.Or(c.desired.PollAfter, again))
	}
	c.windowWait = status.Waiting(c.condition(), api.ReasonWaitingChangeWindow, again, "%s %s. `wheelhouse approve %s` lets it go now%s", what, wait, o.SSC.Name, atStake)
	// A release that an attempt has left half changed does more than wait, so the failure stays in view.
	if last := o.Release.History.Last(); c.next != nil && last != nil && last.Status == storage.Failed && (!last.Metadata.Untouched || last.Metadata.Input.Same(c.desired.Input)) {
		failure := fmt.Errorf("revision %d has failed: %s. %w", last.Revision, cmp.Or(last.Metadata.Failure, "it did not complete"), c.windowWait.Cause)
		c.windowWait = o.NotDeployed(failure, api.ReasonErrorUpdateService)
		c.windowWait.Wait = max(again, time.Millisecond)
	}
	return c.windowWait
}

// lossOfUninstall ends the message of an uninstall that waits. It is empty if no data is at stake.
func lossOfUninstall(ctx context.Context, o *state.Observed) string {
	losses, err := o.Release.UninstallLosses(ctx, kube.ParseInventory(o.SSC.Status.Inventory))
	switch {
	case err != nil:
		return ". Whether it would delete data is not known: " + err.Error()
	case len(losses) == 0:
		return ""
	}
	return ". " + state.Risks{Losses: losses}.String()
}

// whileWindowClosed looks after the deployed revision while the next one waits, which may be for weeks.
func (r *Reconciler) whileWindowClosed(ctx context.Context, c *change) error {
	o := c.observed
	if err := r.takeDeployed(ctx, c); err != nil {
		return err
	}
	last := o.Release.History.Last()
	if last == nil || last.Metadata.Input.Chart == "" {
		return c.windowWait
	}
	// A revision on trial is judged as if the new input had not come.
	facts := state.FactsOf(o, &state.Desired{Input: cmp.Or(last.Metadata.Rejected, last.Metadata.Input)}, kube.Now())
	switch decision := state.Decide(facts); decision.Step {
	case state.AwaitHealth:
		c.windowWait.Wait = min(c.windowWait.Wait, decision.LookAgain)
	case state.RollBack:
		c.status.Queue(func(s *api.ServiceConfigStatus) { s.PendingPlan, s.WindowWait = "", nil })
		return cmp.Or(r.fallBack(ctx, c), bus.RetryAfter(0))
	}
	return c.windowWait
}

// takeDeployed takes a release that was found, or restored, as it runs, so that it is repaired and judged.
func (r *Reconciler) takeDeployed(ctx context.Context, c *change) error {
	o := c.observed
	deployed := o.Release.History.Deployed()
	if deployed == nil || deployed != o.Release.History.Last() || o.Holds() && deployed.Foreign {
		return nil
	}
	m := deployed.Metadata
	if m.OwnerUID != o.SSC.UID {
		m.Owner, m.OwnerUID, m.Adopted, m.Fallback = o.SSC.Name, o.SSC.UID, true, 0
	}
	m.Healthy = m.Healthy || m.Fallback > 0 && o.SSC.Status.HealthyHelmRevision == deployed.Revision
	if !reflect.DeepEqual(m, deployed.Metadata) {
		deployed.Metadata = m
		if err := o.Release.Store.Save(ctx, deployed, storage.Body{}); err != nil {
			return err
		}
	}
	if o.Holds() && o.SSC.Status.HelmRevision == deployed.Revision {
		return nil
	}
	err := queueFromRecord(ctx, c.status, o)
	if err == nil && !o.Holds() {
		r.events.Normal(ctx, o.SSC, "Adopted", fmt.Sprintf("Took over revision %d of the release %s as it is", deployed.Revision, o.Name()))
	}
	return err
}
