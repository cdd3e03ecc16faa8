package state

import (
	"cmp"
	"time"

	"k8s.io/apimachinery/pkg/api/meta"

	"github.com/wheelhouse-operator/wheelhouse/internal/helm/storage"
	api "github.com/wheelhouse-operator/wheelhouse/libs/api/v1beta2"
)

// Facts are what the next step for a release in auto mode depends on. No
// operation is under way on it.
type Facts struct {
	History storage.History
	Desired storage.Input
	// Adopted, APIsChanged and PollAfter are as in Desired.
	Adopted, APIsChanged bool
	PollAfter            time.Duration

	// RecordGone is true when the release runs, and has no record to show it.
	RecordGone bool
	// Found is true when the newest revision was not made for this very service config, as after a restore.
	Found bool
	// Held is true when a person's rollback or abort holds the release against this input.
	Held bool

	// Rollback is the policy onFailure: rollback, with its Timeout.
	Rollback bool
	Timeout  time.Duration
	// HealthyRevision is the Helm revision that was last found healthy.
	HealthyRevision int
	// Unhealthy is true when the prober has found the newest revision not healthy.
	Unhealthy bool
	// Tests is the TestVerdict of the newest revision.
	Tests api.TestOutcome
	// DeployedAt is when the newest revision's time to become healthy began.
	DeployedAt time.Time
	Now        time.Time
}

// FactsOf gathers the facts from what has been read.
func FactsOf(o *Observed, d *Desired, now time.Time) Facts {
	s, rel := &o.SSC.Status, o.Release
	healthy := meta.FindStatusCondition(s.Conditions, api.ConditionHealthy)
	f := Facts{
		RecordGone: len(o.Survivors) > 0, Held: Held(o, d),
		History: rel.History, Desired: d.Input, Adopted: d.Adopted, APIsChanged: d.APIsChanged, PollAfter: d.PollAfter,
		Rollback: rel.Options.Rollback, Timeout: rel.Options.Timeout, HealthyRevision: s.HealthyHelmRevision, Now: now,
		Unhealthy: healthy != nil && healthy.Reason == api.ReasonErrorServiceNotHealthy && s.JudgedHelmRevision == rel.Next()-1,
	}
	if last := rel.History.Last(); last != nil {
		f.Found, f.DeployedAt = last.Metadata.OwnerUID != o.SSC.UID, last.DeployedSince()
		f.Tests = TestVerdict(o.SSC, last)
	}
	return f
}

// Step is what to do next with a release.
type Step string

// The steps.
const (
	Install  Step = "Install"
	Upgrade  Step = "Upgrade"
	RollBack Step = "RollBack"
	// Hold stays on the revision that a rollback returned to, or that was aborted.
	Hold Step = "Hold"
	// AwaitHealth is InSync for a revision that is rolled back unless it becomes healthy in time.
	AwaitHealth Step = "AwaitHealth"
	InSync      Step = "InSync"
)

// Decision is the next step, and when to look again if no event comes. Zero is never.
type Decision struct {
	Step      Step
	LookAgain time.Duration
}

// Decide picks the next step. It does no I/O and reads no clock.
func Decide(f Facts) Decision {
	d := Decision{nextStep(f), f.PollAfter}
	if d.Step == AwaitHealth {
		// The verdict on health is no event of the executor's, so one that is late is polled for.
		left := max(f.DeployedAt.Add(f.Timeout).Sub(f.Now), time.Second)
		d.LookAgain = min(left, cmp.Or(f.PollAfter, left))
	}
	return d
}

func nextStep(f Facts) Step {
	last := f.History.Last()
	settled := last != nil && last == f.History.Deployed() && last.Status == storage.Deployed
	runsDesired := settled && (last.Metadata.Input.Same(f.Desired) || f.Adopted)
	switch {
	case f.Held && !runsDesired:
		return Hold
	case f.RecordGone:
		return Upgrade // the install hooks have run, and may have made what the release lives by
	case f.History.NeedsInstall():
		// After a failed install too: its hooks have yet to succeed, and there is nothing to return to.
		return Install
	}
	m := &last.Metadata
	canReturn := f.Rollback && f.History.Find(m.Fallback) != nil
	switch {
	case f.Rollback && m.Rejected.Same(f.Desired) && settled:
		// The same input would fail the same way.
		return Hold
	case canReturn && m.Rejected.Same(f.Desired):
		return RollBack // again: the last attempt at it failed
	case canReturn && !settled && m.Input.Same(f.Desired) && m.Failure != "":
		return RollBack
	case !runsDesired || f.APIsChanged:
		return Upgrade
	case !canReturn || m.Rejected.Chart != "":
		return InSync
	case m.Healthy || f.HealthyRevision >= last.Revision || f.Found:
		// A revision is on trial once. After a restore, its Pods only take time to start.
		return InSync
	case f.Tests == api.TestsAborted:
		return InSync // a person has taken over
	case f.Tests == api.TestsFailed:
		return RollBack
	case f.Unhealthy && !f.Now.Before(f.DeployedAt.Add(f.Timeout)):
		return RollBack
	}
	return AwaitHealth
}

// Fallback is the revision that a new upgrade may return to, or 0: the last
// healthy one, or else one that ran before wheelhouse came.
func Fallback(f Facts) int {
	deployed := f.History.Deployed()
	switch {
	case !f.Rollback || deployed == nil:
		return 0
	case deployed.Metadata.DeployedAt.IsZero() && f.HealthyRevision == 0, deployed.Metadata.Rejected.Chart != "":
		return deployed.Revision
	case f.History.LastHealthy(f.HealthyRevision) != nil:
		return f.History.LastHealthy(f.HealthyRevision).Revision
	case f.History.Find(deployed.Metadata.Fallback) != nil:
		return deployed.Metadata.Fallback
	}
	return 0
}
