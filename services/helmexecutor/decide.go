package helmexecutor

import (
	"time"

	"github.com/wheelhouse-operator/wheelhouse/internal/helm/storage"
)

// facts are what the next step for a release in auto mode depends on. No
// operation is under way on it.
type facts struct {
	history storage.History
	wanted  storage.Input
	// reshaped is true when the served APIs now make the chart give other objects.
	reshaped bool

	// rollback is the policy onFailure: rollback, with its timeout.
	rollback bool
	timeout  time.Duration
	// healthyRevision is the Helm revision that was last found healthy.
	healthyRevision int
	// unhealthy is true when the prober has found the deployed revision not healthy.
	unhealthy bool
	now       time.Time
}

type step string

const (
	stepInstall  step = "Install"
	stepUpgrade  step = "Upgrade"
	stepRollBack step = "RollBack"
	// stepHold stays on the revision that a rollback returned to.
	stepHold step = "Hold"
	// stepProbation rests, but looks again when the revision's time to become healthy is up.
	stepProbation step = "Probation"
	stepRest      step = "Rest"
)

// decide picks the next step. It does no I/O and reads no clock.
func decide(f facts) step {
	last, deployed := f.history.Last(), f.history.Deployed()
	if f.history.NeedsInstall() {
		// After a failed install too: its hooks have yet to succeed, and there is nothing to return to.
		return stepInstall
	}
	settled := last == deployed && last.Status == storage.Deployed
	canReturn := f.rollback && f.history.Find(last.Metadata.Fallback) != nil
	switch {
	case f.rollback && last.Metadata.Rejected.Same(f.wanted) && settled:
		// The same input would fail the same way.
		return stepHold
	case canReturn && last.Metadata.Rejected.Same(f.wanted):
		return stepRollBack // again: the last attempt at it failed
	case canReturn && !settled && last.Metadata.Input.Same(f.wanted) && last.Metadata.Failure != "":
		return stepRollBack
	case !settled || !last.Metadata.Input.Same(f.wanted) || f.reshaped:
		return stepUpgrade
	case !canReturn || f.healthyRevision >= last.Revision || last.Metadata.Rejected.Chart != "":
		return stepRest
	case f.unhealthy && !f.now.Before(last.Metadata.DeployedAt.Add(f.timeout)):
		return stepRollBack
	}
	return stepProbation
}

// fallback is the revision that a new upgrade may return to, or 0: the last
// healthy one, or else one that ran before wheelhouse came.
func fallback(f facts) int {
	deployed := f.history.Deployed()
	switch {
	case !f.rollback || deployed == nil:
		return 0
	case deployed.Metadata.DeployedAt.IsZero() && f.healthyRevision == 0, deployed.Metadata.Rejected.Chart != "":
		return deployed.Revision
	case f.history.Find(f.healthyRevision) != nil:
		return f.healthyRevision
	case f.history.Find(deployed.Metadata.Fallback) != nil:
		return deployed.Metadata.Fallback
	}
	return 0
}
