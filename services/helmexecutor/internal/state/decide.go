package state

import (
	"cmp"
	"fmt"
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

	// Rollback is the policy onFailure: rollback, with its Timeout.
	Rollback bool
	Timeout  time.Duration
	// HealthyRevision is the Helm revision that was last found healthy.
	HealthyRevision int
	// Unhealthy is true when the prober has found the newest revision not healthy.
	Unhealthy bool
	Now       time.Time
}

// FactsOf gathers the facts from what has been read.
func FactsOf(o *Observed, d *Desired, now time.Time) Facts {
	s, rel := &o.SSC.Status, o.Release
	healthy := meta.FindStatusCondition(s.Conditions, api.ConditionHealthy)
	return Facts{
		History: rel.History, Desired: d.Input, Adopted: d.Adopted, APIsChanged: d.APIsChanged, PollAfter: d.PollAfter,
		Rollback: rel.Options.Rollback, Timeout: rel.Options.Timeout, HealthyRevision: s.HealthyHelmRevision, Now: now,
		Unhealthy: healthy != nil && healthy.Reason == api.ReasonErrorServiceNotHealthy && s.JudgedHelmRevision == rel.Next()-1,
	}
}

// Step is what to do next with a release.
type Step string

// The steps.
const (
	Install  Step = "Install"
	Upgrade  Step = "Upgrade"
	RollBack Step = "RollBack"
	// Hold stays on the revision that a rollback returned to.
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
		left := max(f.History.Last().Metadata.DeployedAt.Add(f.Timeout).Sub(f.Now), time.Second)
		d.LookAgain = min(left, cmp.Or(f.PollAfter, left))
	}
	return d
}

func nextStep(f Facts) Step {
	if f.History.NeedsInstall() {
		// After a failed install too: its hooks have yet to succeed, and there is nothing to return to.
		return Install
	}
	last := f.History.Last()
	m := &last.Metadata
	settled := last == f.History.Deployed() && last.Status == storage.Deployed
	canReturn := f.Rollback && f.History.Find(m.Fallback) != nil
	switch {
	case f.Rollback && m.Rejected.Same(f.Desired) && settled:
		// The same input would fail the same way.
		return Hold
	case canReturn && m.Rejected.Same(f.Desired):
		return RollBack // again: the last attempt at it failed
	case canReturn && !settled && m.Input.Same(f.Desired) && m.Failure != "":
		return RollBack
	case !settled || !m.Input.Same(f.Desired) && !f.Adopted || f.APIsChanged:
		return Upgrade
	case !canReturn || f.HealthyRevision >= last.Revision || m.Rejected.Chart != "":
		return InSync
	case f.Unhealthy && !f.Now.Before(m.DeployedAt.Add(f.Timeout)):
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
	case f.History.Find(f.HealthyRevision) != nil:
		return f.HealthyRevision
	case f.History.Find(deployed.Metadata.Fallback) != nil:
		return deployed.Metadata.Fallback
	}
	return 0
}

// RollbackOf returns the revision that the step RollBack goes to, and the metadata of the revision that this makes.
func RollbackOf(o *Observed) (*storage.Record, storage.Metadata) {
	last := o.Release.History.Last().Metadata
	target := o.Release.History.Find(last.Fallback)
	m := storage.Metadata{
		Owner: o.SSC.Name, OwnerUID: o.SSC.UID, Input: target.Metadata.Input, APIs: target.Metadata.APIs,
		Fallback: target.Revision, Rejected: last.Rejected, Failure: last.Failure,
	}
	if m.Rejected.Chart == "" {
		m.Rejected, m.Failure = last.Input, fmt.Sprintf("version %s failed: %s", last.Version, last.Failure)
		if healthy := meta.FindStatusCondition(o.SSC.Status.Conditions, api.ConditionHealthy); last.Failure == "" && healthy != nil {
			m.Failure = fmt.Sprintf("version %s was not healthy within %s: %s", last.Version, o.Release.Options.Timeout, healthy.Message)
		}
	}
	return target, m
}
