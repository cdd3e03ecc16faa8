package values

import (
	"fmt"
	"math/rand/v2"
	"reflect"
	"strings"
	"testing"

	"k8s.io/apimachinery/pkg/runtime"
)

func parse(t testing.TB, text string) map[string]any {
	t.Helper()
	table, err := FromYAML([]byte(text))
	if err != nil {
		t.Fatal(err)
	}
	return table
}

func TestPatch(t *testing.T) {
	for _, tt := range []struct{ name, base, patch, want string }{
		{"maps merge", `a: {b: 1, c: 2}`, `a: {c: 3, d: 4}`, `a: {b: 1, c: 3, d: 4}`},
		{"lists replace", `a: [1, 2]`, `a: [3]`, `a: [3]`},
		{"a scalar replaces a map", `a: {b: 1}`, `a: 1`, `a: 1`},
		{"a map replaces a scalar", `a: 1`, `a: {b: 1}`, `a: {b: 1}`},
		{"a leading hyphen removes", `{a: {b: 1}, c: 2}`, `-a: {}`, `c: 2`},
		{"the value of a removal does not matter", `a: {b: 1, c: 2, d: 3}`, `a: {-b: "", -c: null}`, `a: {d: 3}`},
		{"dots and inner hyphens are literal", `{a.b: 1, a: {b: 2}, x-y: 3}`, `{-a.b: "", x-y: 4}`, `{a: {b: 2}, x-y: 4}`},
		{"removing what is not there changes nothing", `x: 1`, `{a: {b: {-c: ""}}, x: {-d: ""}}`, `x: 1`},
		{"removing and setting replaces a map", `a: {b: 1}`, `{-a: "", a: {c: 2}}`, `a: {c: 2}`},
		{"two hyphens remove a key with one", `args: {-flag: 1}`, `args: {--flag: ""}`, `args: {}`},
		{"a list's items are literal", ``, `a: [{-b: 1}]`, `a: [{-b: 1}]`},
		{"a lone hyphen is a key", ``, `"-": 1`, `"-": 1`},
		{"null is kept for Helm", `a: {b: 1}`, `a: null`, `a: null`},
		{"an empty map is a value", `a: 1`, `{a: {}, b: {}}`, `{a: {}, b: {}}`},
	} {
		t.Run(tt.name, func(t *testing.T) {
			got := parse(t, tt.base)
			if Patch(got, parse(t, tt.patch)); !reflect.DeepEqual(got, parse(t, tt.want)) {
				t.Errorf("got %s, want %s", Canonical(got), tt.want)
			}
		})
	}
}

func randomTable(random *rand.Rand, depth int) map[string]any {
	table := map[string]any{}
	for range random.IntN(4) {
		key := []string{"a", "b", "c", "-a", "-b"}[random.IntN(5)]
		table[key] = []any{int64(1), "text", nil, []any{int64(2)}}[random.IntN(4)]
		if depth > 0 && random.IntN(2) == 0 {
			table[key] = randomTable(random, depth-1)
		}
	}
	return table
}

// checkPatch holds for any two tables: a patch is not changed by its use, and twice is the same as once.
func checkPatch(t *testing.T, base, patch map[string]any) {
	before := runtime.DeepCopyJSON(patch)
	once, again := runtime.DeepCopyJSON(base), runtime.DeepCopyJSON(base)
	Patch(once, patch)
	Patch(again, patch)
	Patch(again, patch)
	if !reflect.DeepEqual(once, again) {
		t.Fatalf("%s on %s gives %s, and a second time %s", Canonical(patch), Canonical(base), Canonical(once), Canonical(again))
	}
	Patch(once, map[string]any{"a": map[string]any{"later": true}})
	if !reflect.DeepEqual(patch, before) {
		t.Fatalf("the patch %s became %s", Canonical(before), Canonical(patch))
	}
}

func TestPatchProperties(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 1))
	for range 5000 {
		checkPatch(t, randomTable(random, 3), randomTable(random, 3))
	}
}

func FuzzPatch(f *testing.F) {
	f.Add(`{"a":{"b":1},"-c":2}`, `{"a":{"-b":null},"--c":0}`)
	f.Fuzz(func(t *testing.T, baseText, patchText string) {
		base, baseErr := FromJSON([]byte(baseText))
		patch, patchErr := FromJSON([]byte(patchText))
		if baseErr == nil && patchErr == nil {
			checkPatch(t, base, patch)
		}
	})
}

func TestFilesAsPeopleSaveThem(t *testing.T) {
	const clean = "a: 1\nb: |\n  x\n  y\n"
	utf16 := "\xff\xfe" + strings.Join(strings.Split(clean, ""), "\x00") + "\x00"
	for name, text := range map[string]string{
		"CRLF": strings.ReplaceAll(clean, "\n", "\r\n"), "BOM": "\ufeff" + clean, "UTF-16": utf16,
		"blank documents": "---\n# nothing\n---\n" + clean + "---\n", "two documents": "a: 0\n---\n" + clean,
	} {
		if got := string(Canonical(parse(t, text))); got != `{"a":1,"b":"x\ny\n"}` {
			t.Errorf("%s gives %s", name, got)
		}
	}
}

func TestWholeNumbersAreIntegers(t *testing.T) {
	got, err := FromJSON([]byte(`{"a": 1000000, "b": 1e6, "c": 2.0, "d": 2.5, "e": 9007199254740993}`))
	if want := "map[a:1000000 b:1000000 c:2 d:2.5 e:9007199254740993]"; err != nil || fmt.Sprint(got) != want {
		t.Errorf("got %v, %v; want %s", got, err, want)
	}
}

func TestErrorsNameTheCauseAndNoValue(t *testing.T) {
	for text, want := range map[string]string{
		"a: 1\nb: hunter2: x\n": "line 2", "hunter2": "not a map", "a: *hunter2": "not valid YAML",
		strings.Repeat("{a: ", MaxDepth+1) + "hunter2" + strings.Repeat("}", MaxDepth+1): "limit of 64",
	} {
		if _, err := FromYAML([]byte(text)); err == nil || !strings.Contains(err.Error(), want) || strings.Contains(err.Error(), "hunter2") {
			t.Errorf("%.30q gives %v, want %q", text, err, want)
		}
	}
}

func TestSet(t *testing.T) {
	for path, want := range map[string]string{
		`a.b`: `{"a":{"b":"v","x":1}}`, `a.x.y`: `{"a":{"x":{"y":"v"}}}`, `k\.dot`: `{"a":{"x":1},"k.dot":"v"}`,
		`a[1].n`: `{"a":[null,{"n":"v"}]}`, `a[0][0]`: `{"a":[["v"]]}`,
		``: "key is empty", `a..b`: "key is empty", `a.`: "key is empty", `[0]`: "key is empty",
		`a[x]`: "index", `a[-1]`: "index", `a[1`: "index", `a[1024]`: "index", `a[0]b`: "index",
		strings.Repeat("a.", MaxDepth) + "a": "limit of 64",
	} {
		table := parse(t, `a: {x: 1}`)
		err := Set(table, path, "v")
		if got := string(Canonical(table)); err == nil && got != want || err != nil && !strings.Contains(err.Error(), want) {
			t.Errorf("%q gives %s, %v; want %s", path, got, err, want)
		}
	}
}

func FuzzSet(f *testing.F) {
	f.Add(`a.b[2].c\.d`)
	f.Fuzz(func(t *testing.T, path string) {
		table, found := map[string]any{}, 0
		if Set(table, path, "value") != nil {
			return
		}
		Strings(table, func(string) { found++ })
		if _, err := FromJSON(Canonical(table)); err != nil || found != 1 {
			t.Fatalf("%q gives %s with %d values: %v", path, Canonical(table), found, err)
		}
	})
}
