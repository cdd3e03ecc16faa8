package lint

import (
	"regexp"

	"github.com/wheelhouse-operator/wheelhouse/internal/helm/chartrepo"
	"github.com/wheelhouse-operator/wheelhouse/internal/serviceconfig"
	api "github.com/wheelhouse-operator/wheelhouse/libs/api/v1beta2"
)

var matchesAnybody = regexp.MustCompile(`^\^?\.[*+]\$?$`)

// checkVerification looks at a repository's spec.verify. The keys in its Secret are the executor's to check.
func (s subject) checkVerification(spec api.RepoConfigSpec) {
	if spec.Verify == nil {
		return
	}
	identities := spec.Verify.Identities
	_, err := serviceconfig.AnchorIdentities(identities)
	s.refuse(path{"spec", "verify", "identities"}, err)
	for i, identity := range identities {
		if matchesAnybody.MatchString(identity.Subject) {
			s.report(Warning, path{"spec", "verify", "identities", i, "subject"}, "admits anybody who can log in at the issuer; name the signer")
		}
	}
	base, err := chartrepo.ParseURL(spec.URL)
	switch {
	case spec.Verify.Provider == api.ProviderHelm && len(identities) > 0:
		s.report(Error, path{"spec", "verify", "identities"}, "are for the provider cosign; remove them, or change the provider")
	case spec.Verify.Provider == api.ProviderCosign && err == nil && base.Scheme != "oci":
		s.report(Warning, path{"spec", "verify", "provider"}, "cosign signs only charts in a registry; use helm, unless the index points to one")
	}
}

func (s subject) checkVersionAge(spec *api.ServiceConfigSpec) {
	if query, err := chartrepo.ParseQuery(spec.Chart, spec.Version); err == nil && query.Exact() && spec.MinVersionAge != "" {
		s.report(Warning, path{"spec", "minVersionAge"}, "has no effect on an exact version; remove it, or make spec.version a range")
	}
}
