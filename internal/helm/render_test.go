package helm

import (
	"os"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/wheelhouse-operator/wheelhouse/internal/helm/values"
	api "github.com/wheelhouse-operator/wheelhouse/libs/api/v1beta2"
)

var bothVersions = []api.HelmVersion{api.Helm3, api.Helm4}

// requestFor asks for a chart of some files, with values in YAML.
func requestFor(t *testing.T, version api.HelmVersion, given string, files ...string) Request {
	t.Helper()
	c, err := Load(pack(time.Time{}, append([]string{"Chart.yaml", metadata("app")}, files...)...))
	if err != nil {
		t.Fatal(err)
	}
	in := Request{Chart: c, Release: api.ReleaseReference{Name: "r", Namespace: "n"}, HelmVersion: version}
	if in.Values, err = values.FromYAML([]byte(given)); err != nil {
		t.Fatal(err)
	}
	return in
}

func TestTheEnginesKnowTheirVersions(t *testing.T) {
	modules, err := os.ReadFile("../../go.mod")
	for _, want := range []string{"helm.sh/helm/v3 " + helm3Version + "\n", "helm.sh/helm/v4 " + helm4Version + "\n"} {
		if !strings.Contains(string(modules), want) {
			t.Errorf("go.mod lacks %q (%v); change the engine's constant with the module", want, err)
		}
	}
}

func TestNumbers(t *testing.T) {
	const given = "{small: 3, last: 999999, large: 1000000, below: -2500000, huge: 9007199254740993, half: 0.5, list: [1, {deep: 2}]}"
	for _, tt := range []struct {
		template, want string
		marked         bool
	}{
		{`{{ gt .Values.small 1.0 }} {{ lt .Values.small .Values.limit }}`, "true true", false},
		{`{{ printf "%g %T %T" .Values.small (first .Values.list) (last .Values.list).deep }}`, "3 float64 float64", false},
		{`{{ kindIs "float64" .Values.last }} {{ .Values.last }} {{ .Values.half }}`, "true 999999 0.5", false},
		{`{{ .Values.large }} {{ .Values.below }} {{ .Values.huge }}`, "1000000 -2500000 9007199254740993", false},
		{`{{ .Values.million }}`, "1e+06", false}, // a default is the chart's own business
		{`{{ eq .Values.small 3 }} {{ .Values.large }}`, "true 1000000", false},
		{`{{ printf "%d" .Values.small }}`, "3", false},
		{`{{ printf "%d" .Values.small | b64enc }}`, "Mw==", false},
		{`{{ printf "a%d" .Values.small | b64enc }}`, "YTM=", false},
		{`{{ printf "ab%d" .Values.small | b64enc }}`, "YWIz", false},
		{`{{ printf "%d" .Values.small | urlquery }}`, "3", false},
		{`{{ printf "%d" .Values.small | upper }}`, "3", false},
		{`{{ gt .Values.large 1.0 }} {{ .Values.large }}Mi {{ .Values.below }} {{ .Values.huge }} Q1e+06`, "true 1000000Mi -2500000 9007199254740993 Q1e+06", false},
		{`{{ printf "%.0f" .Values.large }}`, "1000000", false},
		{`{{ .Values.large }}{{ if kindIs "float64" .Values.large }}{{ "\n" }}# {{ .Values.large }}{{ end }}`, "1000000\n# 1000000", false},
		{`{{ .Values.large | toString | b64enc }}{{ if kindIs "float64" .Values.large }}{{ "\n" }}#{{ end }}`, "MTAwMDAwMA==", false},
		{`{{ .Values.large | toString | sha1sum | trunc 8 }}`, "b2758582", false},
		{`{{ printf "a:%s" (int .Values.small) | b64enc }}`, "YTolIXMoaW50PTMp", true},
		{`{{ .Values.large }}{{ if kindIs "int64" .Values.large }}{{ "\n" }}# kept{{ end }}`, "1000000\n# kept", false},
		{`{{ gt .Values.below 1.0 }} v{{ mulf .Values.below -1 }}`, "false v2500000", false},
		{`{{ printf "50%, x" }}`, "50%!,(MISSING) x", true},
		{`{{ printf "%s" .Values.small }}`, "%!s(float64=3)", true},
		{`{{ printf "%s" .Values.none | b64enc }}`, "JSFzKDxuaWw+KQ==", true},
		{`{{ printf "%d" .Values.small }} {{ gt .Values.small 1.0 }}`, "%!d(float64=3) true", true},
		{`100%! sure`, "100%! sure", false},
	} {
		for _, version := range bothVersions {
			result, err := Render(t.Context(), requestFor(t, version, given, "values.yaml", "{limit: 5, million: 1000000}", "templates/a.yaml", "kind: A # <"+tt.template+">"))
			if err != nil {
				t.Errorf("Helm %d, %s: %v", version, tt.template, err)
			} else if got := result.Release.Manifest(); !strings.Contains(got, "# <"+tt.want+">") {
				t.Errorf("Helm %d, %s: got %q, want %q", version, tt.template, got, tt.want)
			}
		}
		if got := MarkedFields(map[string]any{"a": []any{1, map[string]any{"b": tt.want}}}); slices.Equal(got, []string{"a[1].b"}) != tt.marked {
			t.Errorf("%q is marked in %v", tt.want, got)
		}
	}
}

func TestAnIntegerOfSetStaysOne(t *testing.T) {
	in := requestFor(t, api.Helm3, "{a: {set: 1, file: 2}}", "templates/a.yaml", `kind: A # {{ printf "%T %T" .Values.a.set .Values.a.file }}`)
	in.SetValues = map[string]any{"a": map[string]any{"set": int64(1)}}
	if result, err := Render(t.Context(), in); err != nil || !strings.Contains(result.Release.Manifest(), "int64 float64") {
		t.Errorf("got %v, %v", result.Release, err)
	}
}

func TestARenderErrorNamesTheWayOut(t *testing.T) {
	const hint = "Helm 4 would render it"
	for _, tt := range []struct {
		version        api.HelmVersion
		template, want string
		hinted         bool
	}{
		{api.Helm3, `{{ mustToYaml 1 }}: b`, `"mustToYaml" not defined`, true},
		{api.Helm3, `{{ if semverCompare "<4" .Capabilities.HelmVersion.Version }}{{ fail "too old" }}{{ end }}`, "too old", true},
		{api.Helm3, `{{ mustToYaml 1 }}{{ fail "never" }}`, `"mustToYaml" not defined`, false},
		{api.Helm3, `{{ eq .Values.count 3 }}{{ required "name a host" .Values.host }}`, "name a host", false},
		{api.Helm4, `{{ tpl "filler {{ .Values.a.b }}" . }}`, "nil pointer", false},
	} {
		_, err := Render(t.Context(), requestFor(t, tt.version, "count: 3", "templates/a.yaml", tt.template))
		if err == nil || !strings.Contains(err.Error(), tt.want) || strings.Contains(err.Error(), hint) != tt.hinted {
			t.Errorf("%s: got %v, want %q", tt.template, err, tt.want)
		}
	}
}

func TestARecordKeepsItsHelm(t *testing.T) {
	reread := func(r *Release) *Release {
		payload, err := r.Copy().Encode()
		if err == nil {
			r, err = Decode(payload)
		}
		if err != nil {
			t.Fatal(err)
		}
		return r
	}
	for _, tt := range []struct {
		version       api.HelmVersion
		earlier, want string
	}{
		{api.Helm3, "", ""}, {api.Helm3, serverSideApply, ""},
		{api.Helm4, "", clientSideApply}, {api.Helm4, serverSideApply, serverSideApply},
	} {
		result, err := Render(t.Context(), requestFor(t, tt.version, ""))
		if err != nil {
			t.Fatal(err)
		}
		earlier := result.Release.Copy()
		earlier.applyMethod = tt.earlier
		result.Release.Begin(2, reread(earlier))
		if got := reread(result.Release); got.applyMethod != tt.want || got.HelmVersion() != tt.version || got.ChartName() != "app" {
			t.Errorf("Helm %d after %q gives %q", tt.version, tt.earlier, got.applyMethod)
		}
	}
}
