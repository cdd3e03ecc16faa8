package compat

import (
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"
)

// facts are what one version offers or has stored, each under a name that a failure can show.
type facts map[string]string

// present is the value of a fact that only says that something exists.
const present = "present"

// brokenIn lists the facts that are gone from a later set, or differ in it. Additions are no breaks.
func (f facts) brokenIn(later facts) (breaks []string) {
	var gone []string
	for _, name := range slices.Sorted(maps.Keys(f)) {
		switch value, ok := later[name]; {
		case !ok && slices.ContainsFunc(gone, func(whole string) bool { return partOf(whole, name) }):
		case !ok:
			gone, breaks = append(gone, name), append(breaks, name+" is gone")
		case value != f[name]:
			breaks = append(breaks, fmt.Sprintf("%s changed from %.80q to %.80q", name, f[name], value))
		}
	}
	return breaks
}

// partOf reports whether a name belongs to another, as a flag does to its command. Only the whole is then reported gone.
func partOf(whole, name string) bool {
	rest, ok := strings.CutPrefix(name, whole)
	return ok && strings.IndexAny(rest, " .:=") == 0
}

// addValues adds every value of a JSON document. A list counts as one value.
func (f facts) addValues(path string, value any) {
	switch value := value.(type) {
	case map[string]any:
		f[path] = "an object"
		for key, item := range value {
			f.addValues(path+"."+key, item)
		}
	default:
		f[path] = asJSON(value)
	}
}

// addTypes adds the type of every field of a JSON document, whichever item of a list has it.
func (f facts) addTypes(path string, value any) {
	kind := ""
	switch value := value.(type) {
	case nil:
		return
	case map[string]any:
		kind = "object"
		for key, item := range value {
			f.addTypes(path+"."+key, item)
		}
	case []any:
		kind = "list"
		for _, item := range value {
			f.addTypes(path+"[]", item)
		}
	case string:
		kind = "string"
	case bool:
		kind = "boolean"
	default:
		kind = "number"
	}
	f[fmt.Sprintf("%s (%s)", path, kind)] = present
}

func asJSON(value any) string {
	data, _ := json.Marshal(value) // it was read from JSON
	return string(data)
}

// keeps fails for each released fact that is broken, and if there was none to compare.
func keeps(t *testing.T, released, current facts) {
	t.Helper()
	if len(released) == 0 {
		t.Fatal("nothing was found in the release, so nothing was compared")
	}
	report(t, released.brokenIn(current))
}

func report(t *testing.T, breaks []string) {
	t.Helper()
	for _, line := range breaks {
		t.Error(line)
	}
}

func TestOnlyAdditionsKeepTheFacts(t *testing.T) {
	values, types := facts.addValues, facts.addTypes
	for _, tt := range []struct {
		name          string
		add           func(facts, string, any)
		before, after string
		want          []string
	}{
		{"a new key", values, `{a: {}}`, `{a: {b: 1}, c: 2}`, nil},
		{"a lost key", values, `{a: {b: 1}}`, `{a: {}}`, []string{"x.a.b is gone"}},
		{"a lost object", values, `{a: {b: 1}, ab: 2}`, `{}`, []string{"x.a is gone", "x.ab is gone"}},
		{"another value", values, `{a: 1}`, `{a: 2}`, []string{`x.a changed from "1" to "2"`}},
		{"a longer list", values, `{a: [1]}`, `{a: [1, 2]}`, []string{`x.a changed from "[1]" to "[1,2]"`}},
		{"other values of the same types", types, `[{a: 1}, {b: p}]`, `[{a: 2, b: q, c: true}]`, nil},
		{"another type", types, `[{a: 1}]`, `[{a: "1"}]`, []string{"x[].a (number) is gone"}},
		{"null for a list", types, `{a: []}`, `{a: null}`, []string{"x.a (list) is gone"}},
	} {
		t.Run(tt.name, func(t *testing.T) {
			before, after := facts{}, facts{}
			tt.add(before, "x", decode(t, tt.before))
			tt.add(after, "x", decode(t, tt.after))
			if got := before.brokenIn(after); !slices.Equal(got, tt.want) {
				t.Errorf("got %q, want %q", got, tt.want)
			}
		})
	}
}
