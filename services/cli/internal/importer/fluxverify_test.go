package importer

import (
	"strings"
	"testing"
)

func TestAVerificationWithoutACounterpartIsNeverDroppedInSilence(t *testing.T) {
	for _, tt := range []struct {
		from     fluxVerify
		verifies bool
		note     string
	}{
		{fluxVerify{}, true, "say in spec.verify.identities"},
		{fluxVerify{Provider: "cosign"}, true, "create secret generic sigstore-trusted-root"},
		{fluxVerify{Provider: "notation", SecretRef: fluxRef{Name: "policy"}}, false, "will NOT be verified"},
	} {
		m := &importer{}
		if got := m.verification("shop", &tt.from, fluxRef{}); (got != nil) != tt.verifies || !strings.Contains(strings.Join(m.Notes, "\n"), tt.note) {
			t.Errorf("%+v: got %+v with the notes %q", tt.from, got, m.Notes)
		}
	}
}
