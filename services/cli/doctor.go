package cli

import (
	"cmp"
	"runtime"
	"runtime/debug"
	"slices"

	"github.com/spf13/cobra"

	"github.com/wheelhouse-operator/wheelhouse/charts"
	"github.com/wheelhouse-operator/wheelhouse/services/cli/internal/doctor"
	"github.com/wheelhouse-operator/wheelhouse/services/cli/internal/terminal"
)

func doctorCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:     "doctor",
		Short:   "Check an installation's CRDs, services, bus, webhooks and rights",
		Long:    "Check an installation's CRDs, services, bus, webhooks and rights. The exit code is 1 if a check fails.",
		Example: "  wheelhouse doctor --context production",
		Args:    cobra.NoArgs,
	}
	t, out := bindTarget(cmd), bindOutput(cmd, "text")
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		c, err := t.connect()
		if err != nil {
			return err
		}
		findings := doctor.Examine(cmd.Context(), c, t.system)
		err = out.show(items(findings), func() {
			for _, f := range findings {
				out.In(map[string]terminal.Colour{doctor.Failed: terminal.Red, doctor.Warning: terminal.Yellow}[f.Result], "%-8s %-9s %s", f.Result, f.Check, f.Message)
			}
		})
		if err == nil && slices.ContainsFunc(findings, func(f doctor.Finding) bool { return f.Result == doctor.Failed }) {
			return exit(1)
		}
		return err
	}
	return cmd
}

// version may be set with the linker's -X. The default is the chart's appVersion.
var version string

func versionCommand() *cobra.Command {
	cmd := &cobra.Command{Use: "version", Short: "Show this program's version", Example: "  wheelhouse version -o json", Args: cobra.NoArgs}
	out := bindOutput(cmd, "text")
	cmd.RunE = func(*cobra.Command, []string) error {
		info := map[string]string{"version": cmp.Or(version, charts.AppVersion()), "go": runtime.Version(), "platform": runtime.GOOS + "/" + runtime.GOARCH}
		if build, ok := debug.ReadBuildInfo(); ok {
			for _, setting := range build.Settings {
				if setting.Key == "vcs.revision" {
					info["commit"] = setting.Value
				}
			}
		}
		return out.show(info, func() {
			out.Say("wheelhouse %s (commit %.12s, %s, %s)", info["version"], cmp.Or(info["commit"], "unknown"), info["go"], info["platform"])
		})
	}
	return cmd
}
