package importer

import (
	"cmp"
	"strings"

	api "github.com/wheelhouse-operator/wheelhouse/libs/api/v1beta2"
)

// fluxVerify is the field verify of an OCIRepository or of a chart.
type fluxVerify struct {
	Provider                        string
	SecretRef, TrustedRootSecretRef fluxRef
	MatchOIDCIdentity               []api.SignerIdentity
}

// verification returns what a repository must check in Flux's place, or nil. Where Flux trusts something
// that wheelhouse does not fetch, the result admits no chart until the user has supplied it.
func (m *importer) verification(origin string, from *fluxVerify, source fluxRef) *api.Verification {
	if from == nil {
		return nil
	}
	if cmp.Or(from.Provider, "cosign") != "cosign" {
		m.note(origin, "no counterpart for verify with the provider %s, so its chart will NOT be verified; have it signed with cosign or Helm, and set spec.verify", from.Provider)
		return nil
	}
	v := &api.Verification{Provider: api.ProviderCosign, SecretRef: api.SecretReference{Namespace: source.Namespace, Name: from.SecretRef.Name}}
	if v.SecretRef.Name != "" {
		return v // with keys, Flux ignores the identities
	}
	v.Identities, v.SecretRef.Name = from.MatchOIDCIdentity, from.TrustedRootSecretRef.Name
	if v.SecretRef.Name == "" {
		v.SecretRef = api.SecretReference{Namespace: m.SystemNamespace, Name: "sigstore-trusted-root"}
		m.note(origin, "wheelhouse does not fetch Sigstore's trusted root; run `cosign trusted-root create --with-default-services > trusted_root.json` "+
			"and `kubectl -n %s create secret generic %s --from-file trusted_root.json`", v.SecretRef.Namespace, v.SecretRef.Name)
	}
	if len(v.Identities) == 0 {
		m.note(origin, "Flux took a keyless signature by anybody; say in spec.verify.identities of its repository who may sign")
	}
	for _, identity := range v.Identities {
		for _, pattern := range []string{identity.Issuer, identity.Subject} {
			if !strings.HasPrefix(pattern, "^") || !strings.HasSuffix(pattern, "$") {
				m.note(origin, "the pattern %q of verify must now match the whole text; add .* where a part was meant", pattern)
			}
		}
	}
	return v
}
