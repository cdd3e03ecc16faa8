package cli

import (
	"os"
	"reflect"
	"regexp"
	"runtime/debug"
	"strings"
	"testing"
)

// The linker ignores an -X that names no variable.
func TestReleaseBuildsSetTheVersionThatIsShown(t *testing.T) {
	want := reflect.TypeFor[target]().PkgPath() + ".version"
	for _, file := range []string{"scripts/dist.sh", "deploy/cmd/image/main.go"} {
		text, err := os.ReadFile("../../" + file)
		if err != nil {
			t.Fatal(err)
		}
		if flag := regexp.MustCompile(`-X (\S+)=`).FindStringSubmatch(string(text)); flag == nil || flag[1] != want {
			t.Errorf("%s has the linker flag %q, want one for %s", file, flag, want)
		}
	}

	version = "9.8.7"
	t.Cleanup(func() { version = "" })
	var out strings.Builder
	cmd := versionCommand()
	cmd.SetOut(&out)
	cmd.SetArgs([]string{})
	if err := cmd.Execute(); err != nil || !strings.HasPrefix(out.String(), "wheelhouse 9.8.7 ") {
		t.Errorf("version printed %q and gave %v, want the variable's value", &out, err)
	}
}

func TestCommitOf(t *testing.T) {
	for module, want := range map[string]string{
		"v0.0.0-20260102030405-0123456789ab":   "0123456789ab",
		"v0.2.1-0.20260102030405-0123456789ab": "0123456789ab",
		"v0.2.0":                               "v0.2.0",
		"(devel)":                              "",
	} {
		build := &debug.BuildInfo{Main: debug.Module{Version: module}}
		if got := commitOf(build); got != want {
			t.Errorf("the module %s gives %q, want %q", module, got, want)
		}
		if build.Settings = []debug.BuildSetting{{Key: "vcs.revision", Value: "abc"}}; commitOf(build) != "abc" {
			t.Errorf("the module %s hides the checkout's commit", module)
		}
	}
}
