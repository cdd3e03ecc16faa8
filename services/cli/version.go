package cli

import (
	"cmp"
	"regexp"
	"runtime"
	"runtime/debug"
	"strings"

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
			if commit := commitOf(build); commit != "" {
				info["commit"] = commit
			}
		}
		return out.show(info, func() {
			out.Say("wheelhouse %s (commit %.12s, %s, %s)", info["version"], cmp.Or(info["commit"], "unknown"), info["go"], info["platform"])
		})
	}
	return cmd
}

// pseudoVersion matches the end of the version that Go gives a commit without a tag.
var pseudoVersion = regexp.MustCompile(`[-.]\d{14}-([0-9a-f]{12})$`)

// commitOf names the commit of a build. `go install` builds without the
// repository, and records only the module's version: a tag, or a short commit.
func commitOf(build *debug.BuildInfo) string {
	for _, setting := range build.Settings {
		if setting.Key == "vcs.revision" {
			return setting.Value
		}
	}
	if found := pseudoVersion.FindStringSubmatch(build.Main.Version); found != nil {
		return found[1]
	}
	if strings.HasPrefix(build.Main.Version, "v") {
		return build.Main.Version
	}
	return ""
}
