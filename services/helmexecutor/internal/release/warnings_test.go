package release

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/wheelhouse-operator/wheelhouse/internal/redact"
	api "github.com/wheelhouse-operator/wheelhouse/libs/api/v1beta2"
	"github.com/wheelhouse-operator/wheelhouse/services/helmexecutor/internal/apply"
)

func TestWarningsAreMaskedSortedAndBounded(t *testing.T) {
	secret := map[string]any{"apiVersion": "v1", "kind": "Secret", "stringData": map[string]any{"password": "hunter2"}}
	var heard []api.ServerWarning
	for i := range MostWarnings + 5 {
		w := api.ServerWarning{Object: fmt.Sprintf("v1 ConfigMap shop/c%02d", i), Message: "it holds\x1b\nhunter2 " + strings.Repeat("x", 5000)}
		heard = append(heard, w, w)
	}
	ctx := redact.With(t.Context())
	shown := FitToShow(ctx, heard, []apply.Object{{Object: secret}})
	if len(shown) != MostWarnings+1 || shown[MostWarnings] != (api.ServerWarning{Message: "and 5 more"}) {
		t.Fatalf("got %d warnings, and the last is %v", len(shown), shown[len(shown)-1])
	}
	if first := shown[0].Message; !strings.HasPrefix(first, "it holds *** x") || len(first) > 1000 {
		t.Errorf("the first has %d bytes: %.40s", len(first), first)
	}
	slices.Reverse(heard)
	if !slices.Equal(shown, FitToShow(ctx, heard, nil)) {
		t.Error("the order in which the warnings came shows")
	}
}
