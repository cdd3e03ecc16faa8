package cli

import (
	"cmp"
	"runtime"
	"runtime/debug"

	"github.com/spf13/cobra"

	"github.com/wheelhouse-operator/wheelhouse/charts"
)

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
