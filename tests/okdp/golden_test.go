package okdp

import (
	"flag"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

var update = flag.Bool("update", false, "write the golden files again")

var modes = []string{"existing", "dcr"}

func TestGoldenRenders(t *testing.T) {
	for _, mode := range modes {
		t.Run(mode, func(t *testing.T) {
			chart := serviceChart(t)
			values := filepath.Join(chart, "ci", mode+"-values.yaml")
			got := mustTemplate(t, chart, "-f", values)
			if *update {
				write(t, "testdata/golden", files{mode + ".yaml": got})
			}
			assertGolden(t, got, mode)
			if again := mustTemplate(t, chart, "-f", values); again != got {
				t.Error("a second render differs from the first")
			}
			if !strings.Contains(got, "# not written again") {
				t.Error("a CRD's body was serialised again")
			}
		})
	}
}

func assertGolden(t *testing.T, got, mode string) {
	t.Helper()
	want, err := os.ReadFile("testdata/golden/" + mode + ".yaml")
	check(t, err)
	if d := difference(t, objects(t, got), objects(t, string(want))); d != "" {
		t.Errorf("%s\nif that is intended, run go test ./okdp -update in tests/", d)
	}
}

func TestFilesSavedOnWindowsRenderTheSame(t *testing.T) {
	chart := serviceChart(t)
	check(t, fs.WalkDir(os.DirFS(chart), ".", func(name string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() {
			return err
		}
		data, err := os.ReadFile(filepath.Join(chart, name))
		text := string(data)
		if name == "vendor-values/app.yaml" {
			text = "---\n# blank\n---\n" + text + "---\n"
		}
		// The line ends in a chart's own usage text are data.
		if !strings.HasSuffix(name, "_instance.tpl") {
			write(t, chart, files{name: "\uFEFF" + strings.ReplaceAll(text, "\n", "\r\n")})
		}
		return err
	}))
	assertGolden(t, mustTemplate(t, chart, "-f", filepath.Join(chart, "ci/existing-values.yaml")), "existing")
}

func TestLibraryPassesLint(t *testing.T) {
	_, err := helm(t, "lint", "--strict", library)
	check(t, err)
}
