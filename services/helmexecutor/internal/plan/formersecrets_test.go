package plan

import (
	"testing"

	"github.com/wheelhouse-operator/wheelhouse/services/helmexecutor/internal/plan/provenance"
)

func TestMaybeSecret(t *testing.T) {
	layer := func(kind provenance.Kind, greeting string) []provenance.Layer {
		return []provenance.Layer{{Kind: kind, Values: map[string]any{"greeting": greeting}}}
	}
	for _, tt := range []struct {
		name   string
		known  origins
		secret bool
	}{
		{"no layer has the path", origins{complete: true}, true},
		{"a Secret has the path", origins{layers: layer(provenance.Secret, "other"), complete: true}, true},
		{"a public value was edited", origins{layers: layer(provenance.Config, "other"), complete: true}, false},
		{"the path became public as the sources changed", origins{layers: layer(provenance.Config, "")}, true},
		{"a public value outlasts a change of sources", origins{layers: layer(provenance.ConfigMap, "stored")}, false},
		{"another key of the same Secret is read now", origins{layers: layer(provenance.Config, ""), secrets: [][]byte{[]byte("stored")}, complete: true}, true},
	} {
		if got := tt.known.maybeSecret(map[string]any{"greeting": "stored"}); (len(got) > 0) != tt.secret {
			t.Errorf("%s: got %q, want secret to be %t", tt.name, got, tt.secret)
		}
	}
}
