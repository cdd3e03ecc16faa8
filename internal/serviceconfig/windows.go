package serviceconfig

import api "github.com/wheelhouse-operator/wheelhouse/libs/api/v1beta2"

// OnlyWaitsForWindow reports whether a release runs well, and lacks nothing but
// a change window for its upgrade. It is not ready, and yet its dependents go on.
func OnlyWaitsForWindow(ssc *api.ShturvalServiceConfig) bool {
	if ssc.Status.WindowWait == nil || BeingRemoved(ssc) || ssc.Status.BlockedInput != InputID(ssc) {
		return false
	}
	_, untested := Untested(ssc)
	return Readiness(ssc).Reason == api.ReasonWaitingChangeWindow && RunsHealthy(ssc) && !untested
}
