package manifestfile

import (
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"testing"

	"golang.org/x/text/encoding/unicode"
)

const (
	first  = "apiVersion: v1\nkind: A\nspec:\n  count: 3\n  text: |\n    one\n    ---\n"
	second = "apiVersion: v1\nkind: B\n"
	clean  = first + "---\n" + second
	asJSON = `{"apiVersion":"v1","kind":"A","spec":{"count":3,"text":"one\n---\n"}},	{"apiVersion":"v1","kind":"B"}`
)

func TestEveryWayOfSavingGivesTheSameObjects(t *testing.T) {
	want := []map[string]any{
		{"apiVersion": "v1", "kind": "A", "spec": map[string]any{"count": int64(3), "text": "one\n---\n"}},
		{"apiVersion": "v1", "kind": "B"},
	}
	utf16, _ := unicode.UTF16(unicode.BigEndian, unicode.UseBOM).NewEncoder().String(clean)
	for name, text := range map[string]string{
		"clean":            clean,
		"CRLF":             strings.ReplaceAll(clean, "\n", "\r\n"),
		"CR":               strings.ReplaceAll(clean, "\n", "\r"),
		"byte order marks": byteOrderMark + first + byteOrderMark + "---\n" + second,
		"UTF-16":           utf16,
		"no final newline": strings.TrimSpace(clean),
		"blank documents":  "---\n# note\n---\n\n" + first + "--- # next\n---\nnull\n---\n" + second + "...\n---\n",
		"directive":        "%YAML 1.1\n---\n" + clean,
		"List":             "apiVersion: v1\nkind: List\nitems: [" + asJSON + "]\n",
		"JSON List":        `{"apiVersion":"v1","kind":"List","items":[` + asJSON + `]}`,
		"JSON array":       "[" + asJSON + "]",
		"merge key":        first + "---\n<<: {apiVersion: v1, kind: X}\nkind: B\n",
	} {
		t.Run(name, func(t *testing.T) {
			objects, err := Parse("f.yaml", []byte(text))
			if err != nil {
				t.Fatal(err)
			}
			var got []map[string]any
			for _, obj := range objects {
				got = append(got, obj.Object)
			}
			if !reflect.DeepEqual(got, want) {
				t.Errorf("objects = %v, want %v", got, want)
			}
		})
	}
}

func TestErrorsNameThePlaceAndQuoteNoValue(t *testing.T) {
	bomb := "a: &a " + strings.Repeat("x", 1<<20) + "\nb: [" + strings.Repeat("*a,", 40) + "]\n"
	for _, tt := range []struct{ name, text, want string }{
		{"syntax", second + "---\n\na: b\nc: d: hunter2\n", "f.yaml: line 6: not valid YAML"},
		{"tabs", "a:\n\tb: hunter2\n", "spaces, not tabs"},
		{"fence", "```yaml\n" + second, "Markdown fence"},
		{"no-break space", "a:\u00a0b\nc: d\n", "no-break spaces"},
		{"missing separator", first + second, `line 8: the key "apiVersion" is set twice`},
		{"duplicate in JSON", `{"kind":"A","kind":"hunter2"}`, `duplicate field "kind"`},
		{"two JSON objects", `{"a":1} {"b":"hunter2"}`, "more text follows"},
		{"unquoted star", second + "password: *hunter2\n", "starts with * in quotes"},
		{"template", second + "password: {{ hunter2 }}\n", "line 3: {{...}} is a template"},
		{"bad tag", second + "password: !!int hunter2\n", "cannot store"},
		{"no kind", second + "---\npassword: hunter2\n", "f.yaml:4: a Kubernetes object needs both"},
		{"bad list item", "apiVersion: v1\nkind: List\nitems: [hunter2]\n", "f.yaml:1, item 1: is neither"},
		{"Latin-1", second + "a: caf\xe9\n", "line 3 is not UTF-8"},
		{"too large", strings.Repeat(" ", MaxBytes+1), "larger than 32 MiB"},
		{"too deep", "a: " + strings.Repeat("[", 200) + strings.Repeat("]", 200), "deeper than 100"},
		{"too deep in JSON", strings.Repeat("[", 200) + strings.Repeat("]", 200), "deeper than 100"},
		{"alias loop", "a: &a [*a]\n", "deeper than 100"},
		{"alias bomb", bomb, "aliases expand"},
	} {
		t.Run(tt.name, func(t *testing.T) {
			_, err := Parse("f.yaml", []byte(tt.text))
			if err == nil || !strings.Contains(err.Error(), tt.want) || strings.Contains(err.Error(), "hunter2") {
				t.Errorf("error = %v, want one with %q and no value", err, tt.want)
			}
		})
	}
}

func TestReadTakesFilesDirectoriesAndStdin(t *testing.T) {
	dir := t.TempDir()
	for name, text := range map[string]string{"a.yaml": first, "sub/b.YML": second, "notes.txt": "?", ".git/c.yaml": "?"} {
		path := filepath.Join(dir, name)
		if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
			t.Fatal(err)
		}
		if err := os.WriteFile(path, []byte(text), 0o644); err != nil {
			t.Fatal(err)
		}
	}
	objects, err := Read([]string{dir + "/", filepath.Join(dir, "a.yaml"), "-"}, strings.NewReader("\n"+second))
	if err != nil {
		t.Fatal(err)
	}
	var got []string
	for _, obj := range objects {
		got = append(got, strings.TrimPrefix(obj.Source, dir))
	}
	if want := []string{"/a.yaml:1", "/sub/b.YML:1", "standard input:2"}; !reflect.DeepEqual(got, want) {
		t.Errorf("sources = %q, want %q", got, want)
	}
	if _, err := Read([]string{"no\x1bfile"}, nil); err == nil || !strings.HasPrefix(err.Error(), `"no\x1bfile": no such file`) {
		t.Errorf("error for a missing file = %q", err)
	}
}
