package cli

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/wheelhouse-operator/wheelhouse/internal/serviceconfig"
	"github.com/wheelhouse-operator/wheelhouse/internal/serviceconfig/overview"
	api "github.com/wheelhouse-operator/wheelhouse/libs/api/v1beta2"
	"github.com/wheelhouse-operator/wheelhouse/services/cli/internal/terminal"
)

func reconcileCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:     "reconcile NAME...",
		Short:   "Retry releases now, and check them for drift",
		Example: "  wheelhouse reconcile shop --with-repo && wheelhouse wait shop",
		Args:    named(1, 0),
	}
	t := bindReleases(cmd)
	withRepo := cmd.Flags().Bool("with-repo", false, "refresh each one's repository too")
	cmd.RunE = func(cmd *cobra.Command, names []string) error {
		ctx, now := cmd.Context(), time.Now().UTC().Format(time.RFC3339Nano)
		c, s, err := t.read(ctx, names...)
		if err != nil {
			return err
		}
		for _, name := range names {
			if *withRepo {
				// A repository that is missing is in the service config's status.
				if err := annotate(ctx, c, serviceconfig.RepoResource, s.Configs[name].Spec.RepoName, annotations{api.AnnotationReconcile: &now}); client.IgnoreNotFound(err) != nil {
					return err
				}
			}
			if err := annotate(ctx, c, serviceconfig.Resource, name, annotations{api.AnnotationReconcile: &now}); err != nil {
				return err
			}
			fmt.Fprintln(cmd.OutOrStdout(), "Asked for a new look at", name)
		}
		return nil
	}
	return cmd
}

func waitCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:     "wait NAME... | --all",
		Short:   "Block until releases are ready for their current spec and patches",
		Example: "  kubectl apply --server-side -f platform/ && wheelhouse wait database shop --timeout 10m",
	}
	t := bindReleases(cmd)
	all := cmd.Flags().Bool("all", false, "wait for every release that is not absent or being deleted")
	timeout := cmd.Flags().Duration("timeout", 5*time.Minute, "when to give up; 0 is never")
	cmd.RunE = func(cmd *cobra.Command, names []string) error {
		if *all == (len(names) > 0) {
			return fmt.Errorf("usage: %s", cmd.UseLine())
		}
		ctx := cmd.Context()
		if *timeout > 0 {
			var cancel func()
			ctx, cancel = context.WithTimeout(ctx, *timeout)
			defer cancel()
		}
		c, s, err := t.read(ctx)
		if err != nil {
			return err
		}
		if *all {
			names = slices.DeleteFunc(s.Names(), func(name string) bool {
				return s.Configs[name].DeletionTimestamp != nil || serviceconfig.MergedMode(s.Configs[name], s.Patches[name]) == api.ModeAbsent
			})
		}
		out, states := terminal.New(cmd.OutOrStdout()), map[string]overview.Release{}
		for _, name := range names {
			states[name] = overview.Release{State: "NotFound", Message: "There is no such service config"}
		}
		pending := names
		err = overview.Follow(ctx, c, nil, func(releases []overview.Release) bool {
			for _, r := range releases {
				if was, awaited := states[r.Name]; awaited {
					if states[r.Name] = r; r.Ready && !was.Ready {
						out.Say("%s is ready", r.Name)
					}
				}
			}
			pending = slices.DeleteFunc(slices.Clone(names), func(name string) bool { return states[name].Ready })
			return len(pending) > 0
		})
		if err == nil || ctx.Err() == nil || len(pending) == 0 {
			return err
		}
		var lines []string
		for _, name := range pending {
			lines = append(lines, terminal.Line(fmt.Sprintf("  %s: %s: %s", name, states[name].State, states[name].Message)))
		}
		return fmt.Errorf("not ready after %s; `wheelhouse why %s` gives the root cause\n%s", *timeout, pending[0], strings.Join(lines, "\n"))
	}
	return cmd
}
