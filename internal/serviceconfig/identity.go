package serviceconfig

import (
	"fmt"
	"regexp"

	api "github.com/wheelhouse-operator/wheelhouse/libs/api/v1beta2"
)

// AnchorIdentities returns the identities of a repository's spec.verify as regular expressions that match only a whole text.
func AnchorIdentities(identities []api.SignerIdentity) (anchored []api.SignerIdentity, err error) {
	for i, identity := range identities {
		if identity.Issuer, err = anchor(identity.Issuer); err != nil {
			return nil, fmt.Errorf("spec.verify.identities[%d].issuer: %w", i, err)
		}
		if identity.Subject, err = anchor(identity.Subject); err != nil {
			return nil, fmt.Errorf("spec.verify.identities[%d].subject: %w", i, err)
		}
		anchored = append(anchored, identity)
	}
	return anchored, nil
}

// patternSyntax tells a regular expression from an exact text. An address may have a dot or a plus
// sign, and ci@mail.example.com must not admit the owner of mail-example.com.
var patternSyntax = regexp.MustCompile(`[\\*?^$|()\[\]{}]|\.\+`)

func anchor(pattern string) (string, error) {
	if !patternSyntax.MatchString(pattern) {
		return "^" + regexp.QuoteMeta(pattern) + "$", nil
	}
	anchored := `^(?:` + regexp.QuoteMeta(pattern) + `|(?:` + pattern + `))$`
	// It is compiled by itself too, so that a stray bracket cannot end the group that anchors it.
	for _, expression := range []string{pattern, anchored} {
		if _, err := regexp.Compile(expression); err != nil {
			return "", fmt.Errorf("%w; correct it, or put a backslash before the character", err)
		}
	}
	return anchored, nil
}
