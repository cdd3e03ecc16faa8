package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/spf13/cobra"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/wheelhouse-operator/wheelhouse/internal/helm/storage"
	"github.com/wheelhouse-operator/wheelhouse/internal/kube"
	"github.com/wheelhouse-operator/wheelhouse/internal/serviceconfig"
	api "github.com/wheelhouse-operator/wheelhouse/libs/api/v1beta2"
	apiv1 "github.com/wheelhouse-operator/wheelhouse/proto/wheelhouse/api/v1"
	"github.com/wheelhouse-operator/wheelhouse/services/cli/internal/planview"
	"github.com/wheelhouse-operator/wheelhouse/services/cli/internal/revisions"
	"github.com/wheelhouse-operator/wheelhouse/services/cli/internal/terminal"
)

// planWithin is how long resume waits for the executor's plans.
const planWithin = 2 * time.Second

func resumeCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "resume NAME... | --all",
		Short: "End a suspension, and the hold of a rollback or an abort",
		Long: `End a suspension, and the hold of a rollback or an abort. The release returns to what is declared, so
resume first shows what that will undo. In a terminal it asks, if there is something.`,
		Example: `  wheelhouse resume shop && wheelhouse wait shop
  wheelhouse resume --all --yes`,
	}
	t := bindReleases(cmd)
	t.bindAPI(cmd)
	all := cmd.Flags().Bool("all", false, "resume every release that is suspended or held")
	yes := cmd.Flags().BoolP("yes", "y", false, "do not ask")
	cmd.RunE = func(cmd *cobra.Command, names []string) error {
		ctx, out := cmd.Context(), terminal.New(cmd.OutOrStdout())
		c, configs, err := t.readNamedOrAll(cmd, names, *all)
		if err != nil {
			return err
		}
		stopped, others := partition(configs, func(ssc *api.ShturvalServiceConfig) bool { return len(requestsToRemove(ssc)) > 0 })
		for _, ssc := range others {
			if why := whyStillStopped(ssc); why != "" || !*all {
				out.Say("%s has nothing to resume: %s", ssc.Name, cmp.Or(why, "it is neither suspended nor held"))
			}
		}
		if len(stopped) == 0 {
			if *all {
				out.Say("No release has been suspended, rolled back or aborted by a person")
			}
			return nil
		}
		if undoes := t.showResume(ctx, c, out, stopped); undoes && !*yes && isInteractive(cmd) && !confirm(cmd, "Resume?") {
			return errors.New("not resumed")
		}
		written, err := annotateEach(ctx, c, stopped, requestsToRemove)
		for _, name := range written {
			out.Say("Resumed %s", name)
		}
		return err
	}
	return cmd
}

// requestsToRemove has only those that were read, so a request that is made during the question stays.
func requestsToRemove(ssc *api.ShturvalServiceConfig) annotations {
	values := annotations{}
	for _, key := range []string{api.AnnotationSuspend, api.AnnotationRollback, api.AnnotationAbort} {
		if _, there := ssc.Annotations[key]; there {
			values[key] = nil
		}
	}
	return values
}

// whyStillStopped names what holds a release that carries no request, or returns "".
func whyStillStopped(ssc *api.ShturvalServiceConfig) string {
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

// showResume prints what a resume will undo, and reports whether there is anything.
func (t *target) showResume(ctx context.Context, c *kube.Client, out *terminal.Printer, configs []*api.ShturvalServiceConfig) (undoes bool) {
	request, plans := &apiv1.PlanRequest{Resume: true}, map[string]*apiv1.PlanResponse{}
	for _, ssc := range configs {
		request.Names = append(request.Names, ssc.Name)
	}
	bounded, cancel := context.WithTimeout(ctx, planWithin)
	defer cancel()
	arrived, _ := t.plan(bounded, request) // the status stands in for each that is missing
	for _, plan := range arrived {
		plans[plan.Name] = plan
	}
	for _, ssc := range configs {
		if plan := plans[ssc.Name]; plan != nil {
			planview.Text(out, plan)
			if undoes = undoes || plan.Action != apiv1.Action_ACTION_NONE; plan.Action != apiv1.Action_ACTION_UNSPECIFIED {
				continue
			}
		}
		release, _ := revisions.Open(ctx, c, ssc, nil) // not everybody may read the records
		effects := resumeEffects(ssc, release.History.Last())
		if effects == nil {
			out.In(terminal.Bold, "%s: its status shows nothing to undo; there is no plan from the executor", ssc.Name)
			continue
		}
		undoes = true
		out.In(terminal.Bold, "%s: the executor gave no plan, so this is from the status", ssc.Name)
		for _, effect := range effects {
			out.In(terminal.Yellow, "  %s", effect)
		}
	}
	return undoes
}

// resumeEffects says what a resume will do, as far as the status and the newest record show. That may be nil.
func resumeEffects(ssc *api.ShturvalServiceConfig, newest *storage.Record) (effects []string) {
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
