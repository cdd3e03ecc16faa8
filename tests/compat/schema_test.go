package compat

import (
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"
	"testing"
)

// schemaBreaks lists where a JSON schema drops a field of the released one,
// treats it otherwise, or may refuse a value that the released one took.
// A keyword that it cannot judge must stay as it is, or go.
func schemaBreaks(path string, released, current any) (breaks []string) {
	if released == false {
		return nil
	}
	if current == false {
		return []string{path + " is refused"}
	}
	before, after := object(released), object(current)
	broken := func(format string, args ...any) { breaks = append(breaks, path+fmt.Sprintf(format, args...)) }
	keywords := slices.Concat(slices.Collect(maps.Keys(before)), slices.Collect(maps.Keys(after)))
	slices.Sort(keywords)
	for _, keyword := range slices.Compact(keywords) {
		was, is := before[keyword], after[keyword]
		if asJSON(was) == asJSON(is) {
			continue
		}
		changed := func() { broken(": %s changed from %s to %s", keyword, asJSON(was), asJSON(is)) }
		switch keyword {
		case "description", "title", "example", "examples", "$schema", "$comment":
		case "properties", "definitions":
			for _, name := range slices.Sorted(maps.Keys(object(was))) {
				if field, ok := object(is)[name]; ok {
					// No stored object lacks such a field, so a first default changes none.
					if old := object(object(was)[name]); old != nil && old["default"] == nil && demands(before, name) {
						rest := maps.Clone(object(field))
						delete(rest, "default")
						field = rest
					}
					breaks = append(breaks, schemaBreaks(path+"."+name, object(was)[name], field)...)
				} else if object(was)[name] != false {
					broken(".%s is gone", name)
				}
			}
		case "items", "additionalProperties":
			breaks = append(breaks, schemaBreaks(path+"[]", was, is)...)
		case "allOf":
			for i, part := range list(is) {
				var old any
				if i < len(list(was)) {
					old = list(was)[i]
				}
				breaks = append(breaks, schemaBreaks(path, old, part)...)
			}
		case "type", "enum":
			if is != nil && (was == nil || len(missing(was, is)) > 0) {
				changed()
			}
		case "required":
			for _, name := range missing(is, was) {
				broken(".%s has become required", name)
			}
		case "minimum", "minLength", "minItems", "minProperties":
			if is != nil && (was == nil || is.(float64) > was.(float64)) {
				changed()
			}
		case "maximum", "maxLength", "maxItems", "maxProperties":
			if is != nil && (was == nil || is.(float64) < was.(float64)) {
				changed()
			}
		case "pattern":
			// One more alternative only lets more through.
			if is != nil && (was == nil || !strings.HasPrefix(is.(string), was.(string)+"|")) {
				changed()
			}
		case "x-kubernetes-validations":
			// A rule that comes with a new field is taken to be about that field.
			added := newFields(before, after)
			for _, rule := range missing(rules(is), rules(was)) {
				if !slices.ContainsFunc(selected.FindAllString(rule.(string), -1), func(s string) bool { return slices.Contains(added, s[1:]) }) {
					broken(" has the new rule %q", rule)
				}
			}
		default:
			// Other keywords only refuse values, so they may go. These decide what is stored.
			if is != nil || keyword == "default" || keyword == "nullable" || strings.HasPrefix(keyword, "x-kubernetes-") {
				changed()
			}
		}
	}
	return breaks
}

// demands reports whether a schema refuses an object without a field: by its list, or by a rule of terms that must all hold.
func demands(schema map[string]any, field string) bool {
	return slices.Contains(list(schema["required"]), any(field)) || slices.ContainsFunc(rules(schema["x-kubernetes-validations"]), func(rule any) bool {
		text := rule.(string)
		return !strings.ContainsAny(text, "|?!") && slices.Contains(strings.Split(text, " && "), "has(self."+field+")")
	})
}

// selected matches a field's name in a CEL rule, with the dot before it.
var selected = regexp.MustCompile(`\.\w+`)

// newFields names the fields, at any depth, that only the later schema has.
func newFields(before, after map[string]any) (names []string) {
	for name, field := range object(after["properties"]) {
		if old, ok := object(before["properties"])[name]; ok {
			names = append(names, newFields(object(old), object(field))...)
		} else {
			names = append(names, name)
		}
	}
	if items, ok := after["items"]; ok {
		names = append(names, newFields(object(before["items"]), object(items))...)
	}
	return names
}

func rules(validations any) (texts []any) {
	for _, validation := range list(validations) {
		texts = append(texts, object(validation)["rule"])
	}
	return texts
}

// missing returns the items of one list that another lacks.
func missing(items, from any) []any {
	return slices.DeleteFunc(slices.Clone(list(items)), func(item any) bool {
		return slices.ContainsFunc(list(from), func(other any) bool { return asJSON(item) == asJSON(other) })
	})
}

func object(value any) map[string]any {
	fields, _ := value.(map[string]any)
	return fields
}

// list takes a lone value for a list of one, as the keyword "type" does.
func list(value any) []any {
	if items, ok := value.([]any); ok || value == nil {
		return items
	}
	return []any{value}
}

func TestASchemaMayOnlyWiden(t *testing.T) {
	for _, tt := range []struct{ name, before, after, want string }{
		{"a new field", `{properties: {a: {}}}`, `{properties: {a: {description: d}, b: {required: [c]}}}`, ""},
		{"a new enum value", `{enum: [a]}`, `{enum: [a, b]}`, ""},
		{"looser checks", `{required: [a], maxLength: 3, pattern: a, type: string}`, `{maxLength: 4, type: [string, integer]}`, ""},
		{"a rule for a new field", `{}`, `{properties: {b: {}}, x-kubernetes-validations: [{rule: self.b}]}`, ""},
		{"a default for a field that had to be given", `{properties: {a: {}}, x-kubernetes-validations: [{rule: has(self.a) && self.b}]}`, `{properties: {a: {default: d}}}`, ""},
		{"a default for an optional field", `{properties: {a: {}}, x-kubernetes-validations: [{rule: has(self.a) || self.b}]}`, `{properties: {a: {default: d}}}`, `x.a: default changed from null to "d"`},
		{"a lost field", `{items: {properties: {a: {}}}}`, `{items: {}}`, "x[].a is gone"},
		{"a lost enum value", `{enum: [a, b]}`, `{enum: [a]}`, `x: enum changed from ["a","b"] to ["a"]`},
		{"a first enum", `{}`, `{enum: [a]}`, `x: enum changed from null to ["a"]`},
		{"another type", `{allOf: [{type: string}]}`, `{allOf: [{type: integer}]}`, `x: type changed from "string" to "integer"`},
		{"a required field", `{}`, `{required: [a]}`, "x.a has become required"},
		{"a lower maximum", `{maxItems: 3}`, `{maxItems: 2}`, "x: maxItems changed from 3 to 2"},
		{"a higher minimum", `{minimum: 0}`, `{minimum: 1}`, "x: minimum changed from 0 to 1"},
		{"a lost default", `{default: a}`, `{}`, `x: default changed from "a" to null`},
		{"one more alternative", `{pattern: a}`, `{pattern: a|b}`, ""},
		{"another pattern", `{pattern: a}`, `{pattern: ab}`, `x: pattern changed from "a" to "ab"`},
		{"a first pattern", `{}`, `{pattern: a}`, `x: pattern changed from null to "a"`},
		{"a closed object", `{}`, `{additionalProperties: false}`, "x[] is refused"},
		{"a rule for an old field", `{properties: {a: {}}}`, `{properties: {a: {}, b: {}}, x-kubernetes-validations: [{rule: self.a}]}`, `x has the new rule "self.a"`},
	} {
		t.Run(tt.name, func(t *testing.T) {
			if got := strings.Join(schemaBreaks("x", decode(t, tt.before), decode(t, tt.after)), "; "); got != tt.want {
				t.Errorf("got %q, want %q", got, tt.want)
			}
		})
	}
}
