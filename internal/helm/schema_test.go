package helm

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"helm.sh/helm/v3/pkg/chartutil"
)

func TestSchemasAreCheckedAsHelmDoes(t *testing.T) {
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { fmt.Fprint(w, `{"required": ["remote"]}`) }))
	defer server.Close()
	for schema, valid := range map[string]bool{
		`{"properties": {"n": {"type": "integer"}}}`: true,
		`{"properties": {"n": {"type": "string"}}}`:  false,
		`{"$ref": "urn:example:anything"}`:           true,
		`{"$ref": "` + server.URL + `/s.json"}`:      false,
		`{"type": 7}`:                                false,
		`{`:                                          false,
	} {
		c, err := Load(pack(time.Time{}, "Chart.yaml", metadata("app"), "values.schema.json", schema,
			"charts/sub/Chart.yaml", metadata("sub"), "charts/sub/values.schema.json", schema))
		if err != nil {
			t.Fatal(err)
		}
		given := map[string]any{"n": int64(1), "sub": map[string]any{"n": int64(2)}}
		_, want := chartutil.ToRenderValues(c.unused, given, chartutil.ReleaseOptions{}, nil)
		if _, got := Render(t.Context(), Request{Chart: c, Values: given}); fmt.Sprint(got) != fmt.Sprint(want) || (got == nil) != valid {
			t.Errorf("%s gives %v, and in Helm %v", schema, got, want)
		}
		if _, err := Render(t.Context(), Request{Chart: c, Values: given, SkipSchemaValidation: true}); err != nil {
			t.Errorf("%s is skipped, and gives %v", schema, err)
		}
	}
}

func TestASchemaReadsNoFile(t *testing.T) {
	file := filepath.Join(t.TempDir(), "private.json")
	if err := os.WriteFile(file, []byte(`{"required": ["hunter2"]}`), 0o600); err != nil {
		t.Fatal(err)
	}
	for _, ref := range []string{"file://" + file, file, file[1:]} {
		c, err := Load(pack(time.Time{}, "Chart.yaml", metadata("app"), "values.schema.json", `{"$ref": "`+ref+`"}`))
		if err != nil {
			t.Fatal(err)
		}
		if _, err := Render(t.Context(), Request{Chart: c}); err == nil || !strings.Contains(err.Error(), "may refer only to") {
			t.Errorf("%s gives %v", ref, err)
		}
	}
}
