package lint

import (
	"strings"
	"testing"
)

func TestSignaturesAndVersionAge(t *testing.T) {
	verifying := func(url, verify string) string {
		return "{apiVersion: ops.shturval.tech/v1beta2, kind: ShturvalRepoConfig, metadata: {name: signed}, spec: {url: \"" + url + "\", verify: {" + verify + "}}}\n"
	}
	const registry, cosign = "oci://example.test", "provider: cosign, secretRef: {name: keys}"
	for text, want := range map[string]string{
		verifying(registry, cosign+", identities: [{issuer: a, subject: b}]"):                              "[]",
		verifying(registry, cosign+", identities: [{issuer: a}]"):                                          "spec.verify.identities[0].subject: is required",
		verifying(registry, cosign+`, identities: [{issuer: "(", subject: b}]`):                            "spec.verify.identities[0].issuer: error parsing regexp",
		verifying(registry, cosign+`, identities: [{issuer: a, subject: ".*"}]`):                           "admits anybody",
		verifying(registry, "provider: cosign"):                                                            "spec.verify.secretRef: is required",
		verifying(registry, "provider: helm, secretRef: {name: a}, identities: [{issuer: a, subject: b}]"): "are for the provider cosign",
		verifying("https://example.test", cosign):                                                          "cosign signs only charts in a registry",
		shop + "  minVersionAge: 7d\n":                                                                     "[]",
		shop + "  minVersionAge: 1w\n":                                                                     "error: ShturvalServiceConfig shop: spec.minVersionAge",
		shop + "  minVersionAge: 7d\n  version: 1.2.3\n":                                                   "has no effect on an exact version",
	} {
		if got := check(t, text+"---\n"+repo); !strings.Contains(got, want) || want == "[]" && got != want {
			t.Errorf("%s\ngives %s, want %s", text, got, want)
		}
	}
}
