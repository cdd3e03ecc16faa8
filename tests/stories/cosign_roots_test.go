package stories

import (
	"bytes"
	"encoding/base64"
	"encoding/json"
	"encoding/pem"
	"errors"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/wheelhouse-operator/wheelhouse/internal/helm/chartrepo"
	"github.com/wheelhouse-operator/wheelhouse/internal/helm/signing"
	api "github.com/wheelhouse-operator/wheelhouse/libs/api/v1beta2"
	"github.com/wheelhouse-operator/wheelhouse/tests/chartserver"
)

// It needs no cluster: it gives what cosign has written to the verifier itself, with one part changed at a time.
func TestEachPartOfACosignSignatureIsChecked(t *testing.T) {
	s := together(t)
	url, _ := s.serveRegistry(s.signedCharts(), false)
	charts, err := chartrepo.NewClient(t.TempDir())
	s.must(err)
	repo, err := charts.Open("signed", chartrepo.Source{URL: url, PlainHTTP: true, Interval: time.Hour})
	s.must(err)
	identities := []api.SignerIdentity{{Issuer: "https://login.example.com", Subject: "releases@example.com"}}
	stranger, _ := pem.Decode(s.read(signedFolder + "stranger.pub"))

	type root = map[string]any
	otherKey := func(logs string) func(root) {
		return func(r root) { r[logs].([]any)[0].(root)["publicKey"].(root)["rawBytes"] = stranger.Bytes }
	}
	for _, version := range []string{chartserver.SignedKeylessOld, chartserver.SignedKeyless, chartserver.SignedByKeyOld, chartserver.SignedByKey} {
		chart, err := repo.Resolve(t.Context(), chartrepo.Query{Chart: "app", Version: version}, time.Time{})
		s.must(err)
		archive, err := repo.Download(t.Context(), chart)
		s.must(err)
		good, err := repo.Signatures(t.Context(), chart, chartrepo.Cosign)
		s.must(err)
		verify := func(what string, edit func(root), archive []byte, signatures chartrepo.Signatures, cause string) {
			t.Helper()
			var trusted root
			s.must(json.Unmarshal(s.read(signedFolder+"trusted_root.json"), &trusted))
			edit(trusted)
			trust, err := signing.Parse(&api.Verification{Provider: api.ProviderCosign, Identities: identities},
				map[string][]byte{"trusted_root.json": []byte(s.asJSON(trusted)), "cosign.pub": s.read(signedFolder + "cosign.pub")})
			s.must(err)
			_, err = trust.Verify(archive, signatures)
			if _, refused := errors.AsType[*signing.RefusedError](err); cause == "" && err != nil || cause != "" && (!refused || !strings.Contains(err.Error(), cause)) {
				t.Errorf("%s, %s: got %v, want the refusal %q", version, what, err, cause)
			}
		}
		asItIs := func(root) {}
		verify("as it is", asItIs, archive, good, "")
		verify("another archive", asItIs, append(slices.Clone(archive), 0), good, "is not the one that")
		verify("an altered statement", asItIs, archive, s.altered(good), "no signature that is trusted")
		if version == chartserver.SignedByKeyOld || version == chartserver.SignedByKey {
			continue
		}
		verify("a root with a log alone", func(r root) { delete(r, "timestampAuthorities") }, archive, good, "")
		verify("a root with timestamps alone", func(r root) { delete(r, "tlogs"); delete(r, "ctlogs") }, archive, good, "")
		verify("another log", otherKey("tlogs"), archive, good, "log inclusion")
		verify("another certificate log", otherKey("ctlogs"), archive, good, "signed certificate timestamp")
		verify("an authority that had ended", func(r root) {
			r["certificateAuthorities"].([]any)[0].(root)["validFor"] = root{"start": "2001-01-01T00:00:00Z", "end": "2002-01-01T00:00:00Z"}
		}, archive, good, "leaf certificate")
	}
}

// altered adds a space to what was signed, which changes nothing of its meaning.
func (s *story) altered(signatures chartrepo.Signatures) chartrepo.Signatures {
	one := signatures.Cosign[0]
	if one.IsBundle {
		var bundle struct{ DSSEEnvelope struct{ Payload []byte } }
		s.must(json.Unmarshal(one.Content, &bundle))
		encode := func(data []byte) []byte { return base64.StdEncoding.AppendEncode(nil, data) }
		one.Content = bytes.Replace(one.Content, encode(bundle.DSSEEnvelope.Payload), encode(append(bundle.DSSEEnvelope.Payload, ' ')), 1)
	} else {
		one.Content = append(slices.Clone(one.Content), ' ')
	}
	signatures.Cosign = []chartrepo.CosignSignature{one}
	return signatures
}
