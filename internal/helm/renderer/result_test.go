package renderer

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"math"
	"net/http"
	"net/http/httptest"
	"reflect"
	"strings"
	"testing"

	"k8s.io/apimachinery/pkg/version"

	"github.com/wheelhouse-operator/wheelhouse/internal/helm"
	api "github.com/wheelhouse-operator/wheelhouse/libs/api/v1beta2"
)

const widgets = `apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: {name: widgets.example.com}
spec:
  group: example.com
  scope: Namespaced
  names: {kind: Widget, plural: widgets}
  versions: [{name: v1, served: true, schema: {openAPIV3Schema: {minimum: 0.5, maximum: 9007199254740993, enum: []}}}]
`

func TestAChildGivesWhatThisProcessWould(t *testing.T) {
	request := func() helm.Request {
		return helm.Request{
			Chart: chartOf(t,
				"Chart.yaml", metadata("app")+`dependencies:
- {name: sub, version: 1.0.0, alias: kept, import-values: [data, {child: exports, parent: all}]}
- {name: sub, version: 1.0.0, alias: dropped, condition: dropped.enabled}`,
				"Chart.lock", "generated: 2020-01-02T03:04:05+02:00", "README.md", "\xff<b>", "empty", "",
				"values.yaml", "{large: 1e21, million: 1000000, none: null, list: [], dropped: {enabled: false}}",
				"values.schema.json", `{"required": ["absent"]}`, "crds/widgets.yaml", widgets,
				"templates/NOTES.txt", "{{ .Release | toJson }} {{ .Capabilities | toJson }} {{ .Files | toJson }}",
				"templates/hook.yaml", "kind: Job\nmetadata: {name: h, annotations: {helm.sh/hook: pre-install, helm.sh/hook-weight: '3'}}",
				"templates/a.yaml", "apiVersion: v1\nkind: ConfigMap\nmetadata: {name: a}\ndata: {all: {{ toJson .Values | quote }}}",
				"charts/sub/Chart.yaml", metadata("sub"), "charts/sub/values.yaml", "exports: {data: {imported: 1.5}}",
				"charts/sub/templates/b.yaml", "apiVersion: v1\nkind: Secret\nmetadata: {name: {{ .Chart.Name }}}"),
			Release: api.ReleaseReference{Name: "r", Namespace: "n"}, Revision: 4, Install: true, SkipSchemaValidation: true,
			Values:      map[string]any{"given": int64(1 << 60)},
			KubeVersion: version.Info{GitVersion: "v1.34.1", Major: "1", Minor: "34"}, APIs: []string{"v1"},
			PostRender: &api.PostRender{Patches: []api.KustomizePatch{{Patch: "{apiVersion: v1, kind: ConfigMap, metadata: {name: a}, data: {patched: x}}"}}},
		}
	}
	want, err := helm.Render(t.Context(), request())
	if err != nil {
		t.Fatal(err)
	}
	wantRecord, _ := want.Release.Encode()
	p, job := newPool(t, roomy), Job{Request: request()}
	for range 2 {
		got := mustRender(t, p, job)
		if record, err := got.Release.Encode(); err != nil || !bytes.Equal(record, wantRecord) {
			t.Errorf("the stored release differs (%v); its manifest is\n%s", err, got.Release.Manifest())
		}
		if len(got.CRDs) != 1 || !reflect.DeepEqual(got.CRDs, want.CRDs) || !got.Release.SameShape(want.Release) {
			t.Errorf("the shape or the CRDs differ: %v", got.CRDs)
		}
	}
}

func TestValuesKeepTheirTypes(t *testing.T) {
	p := newPool(t, roomy)
	for _, value := range []any{
		int64(3), int64(math.MinInt64), 3.0, 1e21, math.Copysign(0, -1), "", "\xff", true, false, nil,
		[]any{}, []any(nil), map[string]any{}, []any{nil, map[string]any{"a": 3.0, "b": []any{}}},
	} {
		job := jobOf(t, "a", `kind: A # {{ printf "%T %#v" .Values.v .Values.v }}`)
		job.Values["v"], job.SetValues = value, job.Values
		if got, want := mustRender(t, p, job).Release.Manifest(), fmt.Sprintf("# %T %#v\n", value, value); !strings.HasSuffix(got, want) {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}

func TestLookupsGoThroughTheParent(t *testing.T) {
	type marker struct{}
	p := newPool(t, roomy)
	for template, want := range map[string]string{
		`{{ printf "%T" (lookup "v1" "Secret" "n" "there").size }}`: "# int64",
		`{{ lookup "v1" "Secret" "n" "missing" | toJson }}`:         "# {}",
		`{{ lookup "v1" "Secret" "n" "" | toJson }}`:                `# {"items":[{"size":1}],"kind":"SecretList"}`,
		`{{ lookup "v1" "Pod" "" "" | toJson }}`:                    `# {"items":[]}`,
		`{{ (lookup "example.com/v1" "Widget" "n" "w").resource }}`: "# widgets",
		`{{ lookup "example.com/v1" "Gadget" "n" "g" }}`:            "error calling lookup: not served",
		`{{ getHostByName "localhost" | quote }}`:                   `# ""`,
	} {
		job := jobOf(t, "a", "kind: A # "+template)
		job.Chart = chartOf(t, "Chart.yaml", metadata("app"), "templates/a.yaml", "{{ tpl .Values.text . }}", "crds/w.yaml", widgets)
		job.Lookup = func(ctx context.Context, key helm.LookupKey) ([]byte, error) {
			if ctx.Value(marker{}) == nil {
				t.Error("the lookup does not have the caller's context")
			}
			if key.Resource != nil {
				return fmt.Appendf(nil, `{"resource": %q}`, key.Resource.Resource), nil
			}
			if key.Kind.Kind == "Gadget" {
				return nil, errors.New("not served")
			}
			return map[string][]byte{
				"Secret/n/there": []byte(`{"size": 3}`), "Secret/n/": []byte(`{"kind": "SecretList", "items": [{"size": 1}]}`), "Pod//": []byte(`{"items": []}`),
			}[key.Kind.Kind+"/"+key.Namespace+"/"+key.Name], nil
		}
		result, err := p.Render(context.WithValue(t.Context(), marker{}, true), job)
		got := fmt.Sprint(err)
		if err == nil {
			got = result.Release.Manifest()
		}
		if !strings.Contains(got, want) {
			t.Errorf("%s gives %q, want %q", template, got, want)
		}
	}
	if got := mustRender(t, p, jobOf(t, "a", `kind: A # {{ lookup "v1" "Secret" "n" "s" | toJson }}`)).Release.Manifest(); !strings.Contains(got, "# {}") {
		t.Errorf("without a Lookup: %q", got)
	}
}

func TestASchemaIsDownloaded(t *testing.T) {
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { fmt.Fprint(w, `{"required": ["remote"]}`) }))
	defer server.Close()
	job := Job{Request: helm.Request{Chart: chartOf(t, "Chart.yaml", metadata("app"), "values.schema.json", `{"$ref": "`+server.URL+`"}`)}}
	if _, err := newPool(t, roomy).Render(t.Context(), job); err == nil || !strings.Contains(err.Error(), "missing property 'remote'") {
		t.Errorf("got %v", err)
	}
}

// The difference between the two is what a child costs.
func BenchmarkSmallChart(b *testing.B) {
	p := newPool(b, roomy)
	b.Run("here", func(b *testing.B) {
		for b.Loop() {
			if _, err := helm.Render(b.Context(), jobOf(b, "a", plain).Request); err != nil {
				b.Fatal(err)
			}
		}
	})
	b.Run("child", func(b *testing.B) {
		for b.Loop() {
			mustRender(b, p, jobOf(b, "a", plain))
		}
	})
}
