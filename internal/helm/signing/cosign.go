package signing

import (
	"crypto"
	"crypto/x509"
	"encoding/pem"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	godigest "github.com/opencontainers/go-digest"
	"github.com/sigstore/sigstore-go/pkg/root"
	"github.com/sigstore/sigstore-go/pkg/verify"
	"github.com/sigstore/sigstore/pkg/signature"

	"github.com/wheelhouse-operator/wheelhouse/internal/digest"
	"github.com/wheelhouse-operator/wheelhouse/internal/helm/chartrepo"
	"github.com/wheelhouse-operator/wheelhouse/internal/kube"
	"github.com/wheelhouse-operator/wheelhouse/internal/serviceconfig"
	api "github.com/wheelhouse-operator/wheelhouse/libs/api/v1beta2"
)

const trustedRootKey = "trusted_root.json"

// cosignTrust admits a signature by any of its keys or identities.
type cosignTrust struct {
	skipped
	keys []publicKey
	// keyless is nil without identities.
	keyless    *verify.Verifier
	identities []verify.PolicyOption
	sum        string
}

// publicKey is a key, by its name in the Secret. It has a verifier for each hash that a version of cosign may have used.
type publicKey struct {
	name      string
	verifiers []*verify.Verifier
}

func parseCosign(entries []entry, identities []api.SignerIdentity) (Trust, error) {
	var t cosignTrust
	var trustedRoot []byte
	for _, e := range entries {
		keys, err := readPublicKeys(e)
		if err != nil || len(keys) == 0 && e.endsIn(".pub") {
			return nil, fmt.Errorf("its key %s holds no public key that can be read; put in it what `cosign public-key` prints", e.name)
		}
		if e.name == trustedRootKey {
			trustedRoot = e.content
		} else if len(keys) == 0 {
			t.skip(e)
			continue
		}
		t.keys, t.sum = append(t.keys, keys...), digest.Of(t.sum, e.name, string(e.content))
	}
	switch {
	case len(identities) > 0:
		return &t, t.trustIdentities(identities, trustedRoot)
	case len(t.keys) > 0:
		return &t, nil
	case trustedRoot != nil:
		return nil, errors.New("it holds a trusted root, which vouches for anybody who can log in; say in spec.verify.identities who may sign")
	}
	return nil, errors.New("it holds no public key; add the signer's cosign.pub, or set spec.verify.identities for keyless signatures")
}

func readPublicKeys(e entry) (keys []publicKey, _ error) {
	for block, rest := pem.Decode(e.content); block != nil; block, rest = pem.Decode(rest) {
		if block.Type != "PUBLIC KEY" {
			continue
		}
		parsed, err := x509.ParsePKIXPublicKey(block.Bytes)
		if err != nil {
			return nil, err
		}
		withSHA256, err := signature.LoadVerifier(parsed, crypto.SHA256)
		if err != nil {
			return nil, err
		}
		ways := []signature.Verifier{withSHA256}
		if withOwnHash, err := signature.LoadDefaultVerifier(parsed); err == nil {
			ways = append(ways, withOwnHash)
		}
		key := publicKey{name: e.name}
		for _, way := range ways {
			// A key does not expire, so no log or timestamp has to say when it signed.
			verifier, err := verify.NewVerifier(root.NewTrustedPublicKeyMaterial(func(string) (root.TimeConstrainedVerifier, error) {
				return root.NewExpiringKey(way, time.Time{}, time.Time{}), nil
			}), verify.WithNoObserverTimestamps())
			if err != nil {
				return nil, err
			}
			key.verifiers = append(key.verifiers, verifier)
		}
		keys = append(keys, key)
	}
	return keys, nil
}

func (t *cosignTrust) trustIdentities(identities []api.SignerIdentity, trustedRoot []byte) error {
	anchored, err := serviceconfig.AnchorIdentities(identities)
	if err != nil {
		return err
	}
	for _, identity := range anchored {
		matcher, err := verify.NewShortCertificateIdentity("", identity.Issuer, "", identity.Subject)
		if err != nil {
			return err
		}
		t.identities, t.sum = append(t.identities, verify.WithCertificateIdentity(matcher)), digest.Of(t.sum, identity.Issuer, identity.Subject)
	}
	const advice = "put in it what `cosign trusted-root create` prints"
	if trustedRoot == nil {
		return fmt.Errorf("it has no key %s, which spec.verify.identities needs; %s", trustedRootKey, advice)
	}
	trusted, err := root.NewTrustedRootFromJSON(trustedRoot)
	if err != nil || len(trusted.FulcioCertificateAuthorities()) == 0 || len(trusted.RekorLogs())+len(trusted.TimestampingAuthorities()) == 0 {
		return fmt.Errorf("its key %s is not a trusted root with a certificate authority, and a log or a timestamp authority; %s", trustedRootKey, advice)
	}
	// A certificate lasts minutes, so a witness must say when it signed. Each kind of log that the root names is required.
	required := []verify.VerifierOption{verify.WithObserverTimestamps(1)}
	if len(trusted.RekorLogs()) > 0 {
		required = append(required, verify.WithTransparencyLog(1))
	}
	if len(trusted.CTLogs()) > 0 {
		required = append(required, verify.WithSignedCertificateTimestamps(1))
	}
	t.keyless, err = verify.NewVerifier(trusted, required...)
	return err
}

func (*cosignTrust) Kind() chartrepo.SignatureKind { return chartrepo.Cosign }
func (t *cosignTrust) Digest() string              { return t.sum }

func (t *cosignTrust) String() string {
	var signers []string
	if len(t.keys) > 0 {
		signers = append(signers, count(len(t.keys), "cosign key", "cosign keys"))
	}
	if len(t.identities) > 0 {
		signers = append(signers, count(len(t.identities), "keyless identity", "keyless identities"))
	}
	return strings.Join(signers, " and ")
}

func (t *cosignTrust) Verify(archive []byte, signatures chartrepo.Signatures) (string, error) {
	if len(signatures.Cosign) == 0 {
		return "", refuse("it is not signed: %s; have it signed with `cosign sign`", signatures.Absent)
	}
	var faults []string
	for _, found := range signatures.Cosign {
		signer, err := t.signerOf(found)
		if err != nil {
			faults = append(faults, fmt.Sprintf("%.300s", err))
			continue
		}
		if layer := godigest.Digest(signatures.Archive); layer.Validate() != nil || layer.Algorithm().FromBytes(archive) != layer {
			return "", changedSince(signer)
		}
		return signer, nil
	}
	slices.Sort(faults)
	return "", refuse("it has no signature that is trusted (%s); have it signed by a trusted signer, or add this one to spec.verify", kube.JoinFirstFew(slices.Compact(faults), "; "))
}

func (t *cosignTrust) signerOf(found chartrepo.CosignSignature) (string, error) {
	s, err := readSigned(found)
	if err != nil {
		return "", err
	}
	for _, key := range t.keys {
		for _, verifier := range key.verifiers {
			if s.verifyByKey(verifier) == nil {
				return "the key " + key.name, nil
			}
		}
	}
	if s.certificate == nil {
		return "", errors.New("one is by a key that is not in the Secret, or was altered")
	}
	signer := fmt.Sprintf("%s (issuer %s)", s.certificate.SubjectAlternativeName, s.certificate.Issuer)
	if t.keyless == nil {
		return "", fmt.Errorf("one is keyless, in the name of %s, and spec.verify has no identities", signer)
	}
	err = s.verify(t.keyless, s.bundle, t.identities...)
	if _, stranger := errors.AsType[*verify.ErrNoMatchingCertificateIdentity](err); stranger {
		return "", fmt.Errorf("one is by %s, which matches none of the identities", signer)
	} else if err != nil {
		// The library ends one of its errors with a list of causes, even an empty one.
		cause, _, _ := strings.Cut(err.Error(), "; error")
		return "", fmt.Errorf("one in the name of %s does not hold under the trusted root: %s", signer, cause)
	}
	return signer, nil
}
