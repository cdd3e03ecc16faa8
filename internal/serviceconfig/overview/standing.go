package overview

import (
	"time"

	"github.com/wheelhouse-operator/wheelhouse/internal/serviceconfig"
	api "github.com/wheelhouse-operator/wheelhouse/libs/api/v1beta2"
)

// Standing sorts the many states into the few that a person tells apart at a glance, the gravest first.
type Standing int

// The standings.
const (
	Failing Standing = iota + 1
	NeedsApproval
	// Waiting is for something else, such as a dependency.
	Waiting
	Working
	// Paused is as a person has asked.
	Paused
	Fine
)

// slowRollout is how long a release may be unhealthy, with nothing that is Stuck, before it counts as failing.
const slowRollout = 5 * time.Minute

// standingByReason lacks the failures, so that a reason that nobody has sorted is shown to a person.
var standingByReason = map[string]Standing{
	api.ReasonReady:                      Fine,
	api.ReasonManual:                     Fine,
	api.ReasonSuspended:                  Paused,
	api.ReasonTestsAborted:               Paused,
	api.ReasonAbsent:                     Paused,
	api.ReasonWaitingApproval:            NeedsApproval,
	api.ReasonWaitingInstallDependency:   Waiting,
	api.ReasonWaitingUninstallDependency: Waiting,
	api.ReasonWaitingSelfUpdate:          Waiting,
	api.ReasonWaitingTakeOver:            Waiting,
	api.ReasonWaitingVersionAge:          Waiting,
	api.ReasonWaitingChangeWindow:        Waiting,
	api.ReasonReleasePending:             Waiting,
	api.ReasonWaitingSource:              Working,
	api.ReasonProgressing:                Working,
	api.ReasonTesting:                    Working,
	api.ReasonInstalling:                 Working,
	api.ReasonUpgrading:                  Working,
	api.ReasonRollingBack:                Working,
	api.ReasonServiceUninstalling:        Working,
}

// StandingOfReason goes by the reason of a condition Ready alone.
func StandingOfReason(reason string) Standing {
	if standing, sorted := standingByReason[reason]; sorted {
		return standing
	}
	return Failing
}

// StandingOf also tells a rollout from a failure, and a hold that a person has asked for from one that they have not.
func StandingOf(ssc *api.ShturvalServiceConfig, state string, now time.Time) Standing {
	healthy := failing(ssc, api.ConditionHealthy)
	stuck := Stuck(healthProblems(ssc))
	held := state == api.ReasonReleaseRollback || state == api.ReasonReleaseAborted
	switch {
	case state == api.ReasonErrorServiceNotHealthy && !stuck && healthy != nil && now.Sub(healthy.LastTransitionTime.Time) < slowRollout:
		return Working
	case (state == api.ReasonInstalling || state == api.ReasonUpgrading) && stuck && ssc.Status.JudgedHelmRevision > ssc.Status.HealthyHelmRevision:
		return Failing
	case state == api.ReasonWaitingChangeWindow && (noOpening(ssc) || failsMeanwhile(ssc, now)):
		return Failing
	case held && !stuck && serviceconfig.RequestsOf(ssc).Holds():
		return Paused
	}
	return StandingOfReason(state)
}

// failsMeanwhile reports whether a release whose change waits is unhealthy, or has failed its tests.
func failsMeanwhile(ssc *api.ShturvalServiceConfig, now time.Time) bool {
	tested := failing(ssc, api.ConditionTested)
	return !serviceconfig.BeingRemoved(ssc) && (tested != nil && tested.Reason == api.ReasonTestsFailed ||
		failing(ssc, api.ConditionHealthy) != nil && StandingOf(ssc, api.ReasonErrorServiceNotHealthy, now) == Failing)
}
