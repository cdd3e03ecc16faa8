package chartrepo

import (
	"bytes"
	"errors"
	"io"
	"reflect"
	"strings"
	"testing"
	"testing/iotest"

	"go.yaml.in/yaml/v3"
	sigsyaml "sigs.k8s.io/yaml"
)

const helmIndex = `apiVersion: v1
entries:
  app:
  - annotations:
      notes: |
        name: decoy
        - version: 9.9.9

    dependencies:
    - name: decoy
      version: 9.9.9
    description: a long text
      continued
    digest: sha256:AB12
    name: app
    urls:
    - app-1.10.tgz
    - https://mirror.example.test/app-1.10.tgz
    version: 1.10
  empty: []
  "other":
  - created: "2024-01-01T00:00:00Z"
    name: other
    urls: ["a b.tgz"]
    version: 'v2.0.0' # a comment
  - {name: flow, version: 1.0.0}
generated: "2024-01-01T00:00:00Z"
`

var (
	plainIndex = strings.Replace(helmIndex, "  - {name: flow, version: 1.0.0}\n", "", 1)
	wantIndex  = index{
		"app":   {{version: "1.10", url: "app-1.10.tgz", digest: "ab12"}},
		"other": {{version: "v2.0.0", url: "a b.tgz", created: "2024-01-01T00:00:00Z"}},
	}
)

func TestReadIndex(t *testing.T) {
	indented := strings.NewReplacer("\n  - ", "\n    - ", "\n    ", "\n      ").Replace(plainIndex)
	for name, tt := range map[string]struct {
		text    string
		streams bool
	}{
		"as Helm writes it":     {plainIndex, true},
		"with CRLF":             {strings.ReplaceAll(plainIndex, "\n", "\r\n"), true},
		"with indented lists":   {indented, true},
		"with more around it":   {"---\n# made by hand\nserverInfo:\n  x: y\nmirrors:\n- a\n" + plainIndex, true},
		"with a nameless entry": {strings.Replace(plainIndex, "  empty: []", "  - version: 3.0.0\n    urls: [x]", 1), true},
		"with a BOM":            {"\ufeff" + plainIndex, false},
		"with flow style":       {strings.Replace(plainIndex, "  empty: []", "  - {name: flow}\n  - null", 1), false},
		"with an alias":         {strings.NewReplacer("apiVersion: v1", "x: &n app", "    name: app", "    name: *n").Replace(plainIndex), false},
		"as JSON": {`{"entries": {"app": [{"name": "app", "version": "1.10", "digest": "ab12", "urls": ["app-1.10.tgz"]}, null, {"name": 3}], "empty": null,
			"other": [{"name": "other", "version": "v2.0.0", "created": "2024-01-01T00:00:00Z", "urls": ["a b.tgz"]}]}, "more": [1]}`, false},
	} {
		t.Run(name, func(t *testing.T) {
			if got, err := readIndex(strings.NewReader(tt.text)); err != nil || !reflect.DeepEqual(got, wantIndex) {
				t.Errorf("got %+v, %v", got, err)
			}
			if _, err := scanYAML(strings.NewReader(tt.text)); tt.streams && err != nil {
				t.Errorf("it needs the full parser: %v", err)
			}
		})
	}
}

func TestWhatIsNoIndex(t *testing.T) {
	for _, text := range []string{"", "<html></html>", "Please log in", `{"error": "denied"}`, `{"entries": {"a": [`, "entries: text", "[1]"} {
		if x, err := readIndex(strings.NewReader(text)); err == nil {
			t.Errorf("%q is read as %v", text, x)
		}
	}
	for _, text := range []string{"entries: {}", "entries:\n", `{"entries": {}}`} {
		if x, err := readIndex(strings.NewReader(text)); err != nil || len(x) > 0 {
			t.Errorf("the empty index %q gives %v, %v", text, x, err)
		}
	}
}

func TestABrokenDownloadIsNoShorterIndex(t *testing.T) {
	broken := errors.New("connection reset")
	for cut := range len(plainIndex) {
		if x, err := readIndex(io.MultiReader(strings.NewReader(plainIndex[:cut]), iotest.ErrReader(broken))); err == nil {
			t.Fatalf("cut at %d, it is read as %v", cut, x)
		}
	}
}

func TestALargeIrregularIndexIsRefused(t *testing.T) {
	_, err := readIndex(strings.NewReader("entries: {}\n" + strings.Repeat("# filler\n", maxIrregularIndex/8)))
	if err == nil || !strings.Contains(err.Error(), "at most 4 MiB") {
		t.Errorf("got %v", err)
	}
}

// FuzzIndex checks that the scanner agrees with a YAML parser on every index that a YAML writer can give.
func FuzzIndex(f *testing.F) {
	f.Add(helmIndex)
	f.Add(plainIndex)
	f.Fuzz(func(t *testing.T, text string) {
		_, _ = readIndex(strings.NewReader(text)) // it must not panic on anything
		var document any
		if yaml.Unmarshal([]byte(text), &document) != nil {
			return
		}
		written, err := sigsyaml.Marshal(document) // the writer that Helm uses
		if err != nil {
			return
		}
		scanned, scanErr := scanYAML(bytes.NewReader(written))
		parsed, parseErr := parseIndex(written)
		if scanErr == nil && parseErr == nil && !reflect.DeepEqual(scanned, parsed) {
			t.Fatalf("the scanner gives %+v and the parser %+v for:\n%s", scanned, parsed, written)
		}
	})
}
