package cli

import (
	"strings"
	"testing"

	"github.com/wheelhouse-operator/wheelhouse/internal/helm/values"
)

func TestInstallValuesNameTheWholeImage(t *testing.T) {
	digest := "sha256:" + strings.Repeat("a", 64)
	for _, tt := range []struct{ image, file, want string }{
		{"wheelhouse", "", `{"digest":"","repository":"wheelhouse","tag":""}`},
		{"host:5000/a/b", "image: {tag: old}", `{"digest":"","repository":"host:5000/a/b","tag":""}`},
		{"host/b:1.2@" + digest, "", `{"digest":"` + digest + `","repository":"host/b","tag":"1.2"}`},
		{"", "image: {repository: host/b}", `{"digest":"","repository":"host/b","tag":""}`},
		{"", "single: true", "with --image"},
		{"https://host/b", "", "names no image"},
		{"host/b:", "", "names no image"},
		{"host/b", "a: [", "--values -: line 1"},
	} {
		merged, err := installValues([]string{"-"}, strings.NewReader(tt.file), tt.image)
		got := string(values.Canonical(merged))
		if err != nil {
			got = err.Error()
		}
		if !strings.Contains(got, tt.want) {
			t.Errorf("--image %q with %q gives %s, want %s", tt.image, tt.file, got, tt.want)
		}
	}
}
