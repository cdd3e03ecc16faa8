package cli

import (
	"os"
	"reflect"
	"regexp"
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
