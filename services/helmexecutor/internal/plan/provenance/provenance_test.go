package provenance

import (
	"testing"

	"github.com/wheelhouse-operator/wheelhouse/internal/helm/values"
)

func TestExplain(t *testing.T) {
	read := func(text string) map[string]any {
		table, err := values.FromYAML([]byte(text))
		if err != nil {
			t.Fatal(err)
		}
		return table
	}
	layers := []Layer{
		{"chart", Chart, read(`{plain: 1, back: 1, gone: {a: 1}, filled: {}, sub: {global: {g: 1}}, unset: null}`)},
		{"secret", Secret, read(`{pin: 7, under: x}`)},
		{"ssc", Config, read(`{back: 2, under: z, only: 2, filled: {a.b: 2}, global: {g: 2}}`)},
		{"ssp", Patch, read(`{-back: "", -under: "", -only: "", gone: null}`)},
	}
	final := read(`{plain: 1, back: 1, pin: 7, under: x, filled: {a.b: 2}, global: {g: 2}, sub: {global: {g: 2}}, unset: null}`)
	want := map[string]string{
		"plain": "1 chart", "back": "1 chart", "pin": `"***" secret`, "under": `"***" secret`, "only": " ssp", "gone": " ssp", "gone.a": " ssp",
		`filled.a\.b`: "2 ssc", "global.g": "2 ssc", "sub.global.g": "2 ssc", "unset": "null chart",
	}
	got := Explain(layers, final, func(text string) string { return text })
	for _, v := range got {
		if v.Json+" "+v.Layer != want[v.Path] {
			t.Errorf("%s is %s from %s, want %s", v.Path, v.Json, v.Layer, want[v.Path])
		}
	}
	if len(got) != len(want) {
		t.Errorf("%d values, want %d", len(got), len(want))
	}
}
