// Package signing verifies the signatures of charts: Helm's .prov files, and
// cosign's, by key or keyless.
//
// It makes no request. All that is trusted comes from one Secret, so neither
// the public Sigstore services nor a key server are ever asked.
package signing

import (
	"bytes"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/wheelhouse-operator/wheelhouse/internal/helm/chartrepo"
	api "github.com/wheelhouse-operator/wheelhouse/libs/api/v1beta2"
)

// Trust is the signers whose charts a repository admits.
type Trust interface {
	// Kind is that of the signatures that Verify needs.
	Kind() chartrepo.SignatureKind
	// String counts the signers, and gives the IDs of OpenPGP keys.
	String() string
	// Skipped names the Secret's entries that hold no key which can be read, apart from a login.
	Skipped() []string
	// Digest changes whenever what is trusted does. It covers nothing secret.
	Digest() string
	// Verify returns who has signed an archive, or a *RefusedError.
	Verify(archive []byte, signatures chartrepo.Signatures) (signer string, err error)
}

// RefusedError says that a chart's signature is missing or wrong.
type RefusedError struct {
	text string
	// OtherArchive is true if a trusted signer has signed, but not these bytes.
	OtherArchive bool
}

func (e *RefusedError) Error() string { return e.text }

func refuse(format string, args ...any) *RefusedError {
	return &RefusedError{text: fmt.Sprintf(format, args...)}
}

func changedSince(signer string) *RefusedError {
	return &RefusedError{"its archive is not the one that " + signer + " signed, so it may have been tampered with; have it published again", true}
}

// CheckIsChart refuses a signed chart that is offered as another, such as an old one under a new version.
func CheckIsChart(name, version string, wanted chartrepo.Query) error {
	// A tag such as 1.2 stands for a range.
	if name != wanted.Chart || version != wanted.Version && !wanted.Allows(version) {
		return refuse("what was signed is the chart %.64s %.64s; have each chart published under its own name and version", name, version)
	}
	return nil
}

// Parse reads a repository's spec.verify and the data of its Secret. The Secret may hold other things too, such as a login.
func Parse(spec *api.Verification, data map[string][]byte) (Trust, error) {
	switch spec.Provider {
	case api.ProviderHelm:
		return parseKeyrings(entriesOf(data))
	case api.ProviderCosign:
		return parseCosign(entriesOf(data), spec.Identities)
	}
	return nil, errors.New("spec.verify.provider must be helm or cosign")
}

// entry is one key of a Secret.
type entry struct {
	name    string
	content []byte
}

func entriesOf(data map[string][]byte) (entries []entry) {
	for _, name := range slices.Sorted(maps.Keys(data)) {
		entries = append(entries, entry{name, bytes.TrimPrefix(data[name], []byte("\ufeff"))})
	}
	return entries
}

func (e entry) endsIn(suffixes ...string) bool {
	return slices.ContainsFunc(suffixes, func(suffix string) bool { return strings.HasSuffix(e.name, suffix) })
}

// skipped are the names of a Secret's entries that nothing was read from.
type skipped []string

func (s skipped) Skipped() []string { return s }

// skip leaves out what a login and `cosign generate-key-pair` put in a Secret.
func (s *skipped) skip(e entry) {
	if !slices.Contains([]string{"username", "password", "cosign.key", "cosign.password"}, e.name) {
		*s = append(*s, e.name)
	}
}

func count(n int, one, many string) string {
	if n == 1 {
		return "1 " + one
	}
	return fmt.Sprint(n, " ", many)
}
