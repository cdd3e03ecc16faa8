package helm

import (
	"archive/tar"
	"bytes"
	"compress/gzip"
	"strings"
	"testing"
	"time"

	api "github.com/wheelhouse-operator/wheelhouse/libs/api/v1beta2"
)

// pack takes pairs of path and content.
func pack(modified time.Time, files ...string) []byte {
	var out bytes.Buffer
	zipped := gzip.NewWriter(&out)
	entries := tar.NewWriter(zipped)
	for i := 0; i < len(files); i += 2 {
		_ = entries.WriteHeader(&tar.Header{Name: "chart/" + files[i], Size: int64(len(files[i+1])), Mode: 0o644, ModTime: modified})
		_, _ = entries.Write([]byte(files[i+1]))
	}
	_, _ = entries.Close(), zipped.Close()
	return out.Bytes()
}

func metadata(name string) string { return "apiVersion: v2\nname: " + name + "\nversion: 1.0.0\n" }

// The digest is on users' Helm records. If it changes for one chart, that chart's releases are upgraded.
func TestTheDigestCoversTheContentAlone(t *testing.T) {
	digestOf := func(modified time.Time, subchartValues string) string {
		sub := pack(modified, "Chart.yaml", metadata("sub"), "values.yaml", subchartValues)
		c, err := Load(pack(modified, "Chart.yaml", metadata("top"), "charts/sub-1.0.0.tgz", string(sub), "Chart.lock", "generated: "+modified.Format(time.RFC3339)))
		if err != nil {
			t.Fatal(err)
		}
		return c.Digest
	}
	const want = "5fa9d1425509ff9f26c810caa23a309d"
	for _, modified := range []time.Time{time.Unix(1, 0), time.Unix(1e9, 0)} {
		if got := digestOf(modified, "a: 1"); got != want {
			t.Errorf("packed at %s, the digest is %s, want %s", modified, got, want)
		}
	}
	if digestOf(time.Unix(1, 0), "a: 2") == want {
		t.Error("a change in a subchart does not show")
	}
}

func TestLoadRefuses(t *testing.T) {
	nested := pack(time.Time{}, "Chart.yaml", metadata("deep"))
	for range maxNesting {
		nested = pack(time.Time{}, "Chart.yaml", metadata("deep"), "charts/deep.tgz", string(nested))
	}
	for want, archive := range map[string][]byte{
		"not a chart archive":   []byte("<html>"),
		"library chart":         pack(time.Time{}, "Chart.yaml", metadata("lib")+"type: library\n"),
		"the dependency redis":  pack(time.Time{}, "Chart.yaml", metadata("app")+"dependencies: [{name: redis, version: 1.0.0}]\n"),
		"deeper than the limit": nested,
	} {
		if _, err := Load(archive); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}

func TestARenderErrorEndsInItsCause(t *testing.T) {
	c, err := Load(pack(time.Time{}, "Chart.yaml", metadata("app"), "templates/a.yaml", "{{ tpl .Values.text . }}"))
	if err != nil {
		t.Fatal(err)
	}
	_, err = Render(t.Context(), Request{
		Chart: c, Release: api.ReleaseReference{Name: "r", Namespace: "n"}, Values: map[string]any{"text": strings.Repeat("filler ", 1000) + "{{ .Values.a.b }}"},
	})
	if err == nil || strings.Contains(err.Error(), "filler") || !strings.Contains(err.Error(), "nil pointer") {
		t.Errorf("got %.300v", err)
	}
}
