package cli

import (
	"errors"
	"fmt"
	"time"

	"github.com/spf13/cobra"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/wheelhouse-operator/wheelhouse/internal/helm/storage"
	"github.com/wheelhouse-operator/wheelhouse/internal/kube"
	"github.com/wheelhouse-operator/wheelhouse/internal/serviceconfig"
	api "github.com/wheelhouse-operator/wheelhouse/libs/api/v1beta2"
	"github.com/wheelhouse-operator/wheelhouse/services/cli/internal/planview"
	"github.com/wheelhouse-operator/wheelhouse/services/cli/internal/revisions"
	"github.com/wheelhouse-operator/wheelhouse/services/cli/internal/terminal"
)

const resumeUsage = "lift a suspension in the same write"

func rollbackCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "rollback NAME [REVISION]",
		Short: "Return a release to an earlier revision, and hold it there",
		Long: `Return a release to a revision, by default the last healthy one before the newest. It shows its plan
and asks. It needs no repository, and ends a wait for health. The release then stays there until its
chart or values change, or until it is resumed.`,
		Example: `  wheelhouse rollback shop
  wheelhouse rollback shop 7 --yes      # a revision from wheelhouse history`,
		Args: named(1, 2),
	}
	t := bindReleases(cmd)
	yes, resume := cmd.Flags().BoolP("yes", "y", false, "do not ask"), cmd.Flags().Bool("resume", false, resumeUsage)
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		ctx, name, out := cmd.Context(), args[0], terminal.New(cmd.OutOrStdout())
		s, err := t.readWritable(ctx, name, *resume)
		if err != nil {
			return err
		}
		release, err := revisions.Open(ctx, s.kube, s.ssc, s.patches)
		if err != nil {
			return err
		}
		target, err := rollbackTarget(release, args[1:])
		if err != nil {
			return err
		}
		plan, err := release.PlanRollback(ctx, target)
		if err != nil {
			return err
		}
		if hooks := release.RunningHooks(ctx); hooks != nil {
			plan.Notes = append(plan.Notes, fmt.Sprintf("The hook %s is left running; `wheelhouse abort %s` ends it", kube.JoinRefs(hooks), name))
		}
		planview.Text(out, plan)
		if !*yes && !confirm(cmd, fmt.Sprintf("Roll back to revision %d?", target.Revision)) {
			return errors.New("not rolled back; in a script, pass --yes")
		}
		if err := s.request(ctx, api.AnnotationRollback, serviceconfig.RollbackRequest(target.Revision, time.Now()), *resume); err != nil {
			return err
		}
		out.Say("Asked for a rollback of %s to revision %d. `wheelhouse status %[1]s` shows how it goes", name, target.Revision)
		return nil
	}
	return cmd
}

func rollbackTarget(release *revisions.Release, args []string) (*storage.Record, error) {
	if v := serviceconfig.Readiness(release.SSC); v.Reason == api.ReasonReleaseClaimed || v.Reason == api.ReasonReleaseMoved {
		return nil, fmt.Errorf("%s cannot be rolled back: %s", release.SSC.Name, v.Message)
	}
	if len(args) == 0 {
		return release.LastHealthy()
	}
	revision, err := parseRevision(args[0])
	if err != nil {
		return nil, err
	}
	return release.Target(revision)
}

func abortCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "abort NAME",
		Short: "End a running hook, fail its revision, and hold the release",
		Long: `Stop the operation under way, delete the Job or Pod of a hook that runs, and fail the revision. What has
been written stays. Nothing is tried again until the chart or the values change, or until the release
is resumed. A hook may be a migration, so look at it first.`,
		Example: "  wheelhouse abort shop && wheelhouse rollback shop",
		Args:    named(1, 1),
	}
	t := bindReleases(cmd)
	resume := cmd.Flags().Bool("resume", false, resumeUsage)
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		ctx, name, out := cmd.Context(), args[0], terminal.New(cmd.OutOrStdout())
		s, err := t.readWritable(ctx, name, *resume)
		if err != nil {
			return err
		}
		// For a user who may not read the records, the status has to do.
		release, err := revisions.Open(ctx, s.kube, s.ssc, s.patches)
		if err != nil && !apierrors.IsForbidden(err) {
			return err
		}
		effect, err := abortEffect(s.ssc, release.History.Last(), release.RunningHooks(ctx))
		if err != nil {
			return err
		}
		if err := s.request(ctx, api.AnnotationAbort, time.Now().UTC().Format(time.RFC3339Nano), *resume); err != nil {
			return err
		}
		out.Say("Asked to abort %s. %s", name, effect)
		// After a rollback, only the hook of an earlier revision is left to end.
		if newest := release.History.Last(); newest == nil || newest.Status != storage.Deployed {
			out.Say("It then holds until the chart or the values change, or until `wheelhouse resume %s`", name)
		}
		return nil
	}
	return cmd
}

// abortEffect says what an abort ends, or why there is nothing to abort. newest may be nil.
func abortEffect(ssc *api.ShturvalServiceConfig, newest *storage.Record, hooks []kube.Ref) (string, error) {
	var install metav1.Condition
	if c := meta.FindStatusCondition(ssc.Status.Conditions, api.ConditionInstall); c != nil {
		install = *c
	}
	failed := install.Reason == api.ReasonErrorInstallService || install.Reason == api.ReasonErrorUpdateService
	switch {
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
