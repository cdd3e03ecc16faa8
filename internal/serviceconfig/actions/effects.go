package actions

import (
	"fmt"

	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/wheelhouse-operator/wheelhouse/internal/helm/storage"
	"github.com/wheelhouse-operator/wheelhouse/internal/kube"
	"github.com/wheelhouse-operator/wheelhouse/internal/serviceconfig"
	api "github.com/wheelhouse-operator/wheelhouse/libs/api/v1beta2"
)

// StillStopped names what holds a release that carries no request, or returns "".
func StillStopped(ssc *api.ShturvalServiceConfig) string {
	switch reason := serviceconfig.Readiness(ssc).Reason; {
	case reason == api.ReasonManual:
		return "its mode is manual; set it to auto, in the service config and in its patches"
	case ssc.Status.BlockedInput != "" && ssc.Status.BlockedInput != serviceconfig.InputID(ssc):
		return "" // the verdict is about other input, or about a request that has just been removed
	case reason == api.ReasonReleaseRollback:
		return "onFailure: rollback holds it, and only a change of the chart or the values ends that"
	case reason == api.ReasonWaitingApproval:
		return "it waits for `wheelhouse approve " + ssc.Name + "`"
	}
	return ""
}

// ResumeEffects says what a resume will do, as far as the status and the newest record show. That may be nil.
func ResumeEffects(ssc *api.ShturvalServiceConfig, newest *storage.Record) (effects []string) {
	request, status := serviceconfig.RequestsOf(ssc), &ssc.Status
	switch target, malformed := request.RollbackTarget(); {
	case serviceconfig.BeingRemoved(ssc) && status.Release != nil:
		return []string{"The removal that waits goes ahead"}
	case serviceconfig.BeingRemoved(ssc) || status.AppliedMode == api.ModeManual:
		return nil
	case malformed == nil:
		effects = append(effects, fmt.Sprintf("The rollback to revision %d ends, and the declared chart and values are deployed again", target))
	case request.Abort != "":
		effects = append(effects, "The aborted change is tried again, with its hooks")
	case status.HelmRevision == 0:
		effects = append(effects, "The release is installed")
	case serviceconfig.ChangeWaits(ssc):
		effects = append(effects, "A change that waits is carried out")
	}
	if newest != nil && newest.Foreign {
		effects = append(effects, fmt.Sprintf("Revision %d was made outside wheelhouse, and is replaced if it differs from what is declared", newest.Revision))
	}
	if sync := meta.FindStatusCondition(status.Conditions, api.ConditionSync); sync != nil && sync.Status == metav1.ConditionFalse && sync.Reason == api.ReasonSuspended {
		effects = append(effects, sync.Message)
	}
	return effects
}

// AbortEffect says what an abort ends, or why there is nothing to abort. newest may be nil.
func AbortEffect(ssc *api.ShturvalServiceConfig, newest *storage.Record, hooks []kube.Ref) (string, error) {
	var install metav1.Condition
	if c := meta.FindStatusCondition(ssc.Status.Conditions, api.ConditionInstall); c != nil {
		install = *c
	}
	failed := install.Reason == api.ReasonErrorInstallService || install.Reason == api.ReasonErrorUpdateService
	switch {
	case serviceconfig.Testing(ssc):
		return fmt.Sprintf("This ends the tests of revision %d; `wheelhouse test %s` runs them again", ssc.Status.Tests.HelmRevision, ssc.Name), nil
	case hooks != nil:
		return "This ends the hook " + kube.JoinRefs(hooks), nil
	case newest != nil && newest.Busy() && newest.Foreign:
		return "", fmt.Errorf("another tool is making revision %d of %s; stop it there", newest.Revision, ssc.Name)
	case newest != nil && newest.Busy():
		return fmt.Sprintf("No hook runs, and revision %d is stopped", newest.Revision), nil
	case install.Status == metav1.ConditionUnknown:
		return "This ends: " + install.Message, nil
	case newest != nil && newest.Status == storage.Failed:
		return fmt.Sprintf("No hook runs, and revision %d, which has failed, is not tried again", newest.Revision), nil
	case newest == nil && ssc.Status.Release != nil && (failed || install.Reason == api.ReasonSuspended || install.Reason == api.ReasonReleasePending):
		return "This ends a hook that the last revision has left running", nil
	}
	return "", fmt.Errorf("%s has no revision that is under way or has failed; to go back, run `wheelhouse rollback %[1]s`, and to keep it as it is, `wheelhouse suspend %[1]s`", ssc.Name)
}
