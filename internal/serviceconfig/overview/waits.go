package overview

import (
	"github.com/wheelhouse-operator/wheelhouse/internal/serviceconfig"
	api "github.com/wheelhouse-operator/wheelhouse/libs/api/v1beta2"
)

// adviseOnWindow is for a change that waits for a window. A removal cannot be undone later, so its way back comes first.
func adviseOnWindow(ssc *api.ShturvalServiceConfig) string {
	var keep string
	switch {
	case ssc.DeletionTimestamp != nil:
		keep = `To keep the release and its data: kubectl patch ssc {name} --type merge -p '{"spec":{"deletionPolicy":"orphan"}}'. Then create {name} again.` + "\n"
	case serviceconfig.BeingRemoved(ssc):
		keep = "To keep the release and its data, set the mode to auto in {name} and in its patches.\n"
	}
	switch {
	case noOpening(ssc):
		return keep + "Correct or delete the change window. See: kubectl get changewindows. To let this change go now, run: wheelhouse approve {name}"
	case keep != "":
		return keep + "Otherwise it is uninstalled when its window opens. To uninstall it now, run: wheelhouse approve {name}"
	}
	return "Nothing: it goes by itself when its window opens. To let it go now, run: wheelhouse approve {name}"
}

// ServesDependents reports whether the dependents of a service config that exists may go on.
func (s *Snapshot) ServesDependents(name string) bool {
	return s.Release(name).Ready || serviceconfig.OnlyWaitsForWindow(s.Configs[name])
}

// noOpening reports whether a change waits for a window that will not open unless a person acts.
func noOpening(ssc *api.ShturvalServiceConfig) bool {
	return ssc.Status.WindowWait != nil && ssc.Status.WindowWait.NeedsPerson
}

// testProblem has a cause if the deployed revision has not passed its tests, for a state that does not say so.
func testProblem(ssc *api.ShturvalServiceConfig) []Cause {
	if c := failing(ssc, api.ConditionTested); c != nil {
		return []Cause{{Release: ssc.Name, Reason: c.Reason, Message: c.Message, Advice: advise(ssc, c.Reason, "")}}
	}
	return nil
}
