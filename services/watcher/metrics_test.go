package watcher

import (
	"cmp"
	"testing"

	"github.com/wheelhouse-operator/wheelhouse/internal/serviceconfig"
	api "github.com/wheelhouse-operator/wheelhouse/libs/api/v1beta2"
)

func TestStateOf(t *testing.T) {
	for _, tt := range []struct {
		install           string
		broken, suspended bool
		mode              api.Mode
		want              releaseState
	}{
		{want: stateReady},
		{broken: true, want: stateUnhealthy},
		{suspended: true, want: stateSuspended},
		{suspended: true, broken: true, want: stateUnhealthy},
		{install: api.ReasonWaitingApproval, want: stateApproval},
		{install: api.ReasonWaitingApproval, broken: true, want: stateUnhealthy},
		{install: api.ReasonReleaseAborted, want: stateHeld},
		{install: api.ReasonReleaseRollback, want: stateHeld},
		{install: api.ReasonReleaseRollback, broken: true, want: stateUnhealthy},
		{install: api.ReasonWaitingInstallDependency, want: stateProgressing},
		{install: api.ReasonWaitingChangeWindow, want: stateWindow},
		{install: api.ReasonWaitingChangeWindow, broken: true, want: stateUnhealthy},
		{install: api.ReasonErrorUpdateService, want: stateFailed},
		{mode: api.ModeManual, broken: true, want: stateManual},
		{mode: api.ModeAbsent, broken: true, want: stateAbsent},
	} {
		ssc := &api.ShturvalServiceConfig{}
		ssc.Status.AppliedMode = cmp.Or(tt.mode, api.ModeAuto)
		if tt.suspended {
			ssc.Annotations = map[string]string{api.AnnotationSuspend: ""}
		}
		serviceconfig.SetCondition(ssc, api.ConditionInstall, tt.install == "", tt.install, "")
		serviceconfig.SetCondition(ssc, api.ConditionHealthy, !tt.broken, map[bool]string{true: api.ReasonErrorServiceNotHealthy}[tt.broken], "")
		if got := stateOf(ssc); got != tt.want {
			t.Errorf("%+v is %s", tt, got)
		}
	}
}
