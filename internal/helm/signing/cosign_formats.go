package signing

import (
	"bytes"
	"crypto/sha256"
	"encoding/base64"
	"encoding/hex"
	"encoding/json"
	"encoding/pem"
	"errors"
	"fmt"
	"slices"
	"strings"

	protobundle "github.com/sigstore/protobuf-specs/gen/pb-go/bundle/v1"
	protocommon "github.com/sigstore/protobuf-specs/gen/pb-go/common/v1"
	protorekor "github.com/sigstore/protobuf-specs/gen/pb-go/rekor/v1"
	"github.com/sigstore/sigstore-go/pkg/bundle"
	"github.com/sigstore/sigstore-go/pkg/fulcio/certificate"
	"github.com/sigstore/sigstore-go/pkg/verify"

	"github.com/wheelhouse-operator/wheelhouse/internal/helm/chartrepo"
)

var errDamaged = errors.New("one is damaged")

// signed is a cosign signature of either format, as a bundle. Nothing in it has been verified.
type signed struct {
	bundle *bundle.Bundle
	// artifact says what the signature has to be over.
	artifact func() verify.ArtifactPolicyOption
	// certificate is nil unless the signature is keyless.
	certificate *certificate.Summary
}

// readSigned refuses a signature that does not say that it is of its subject, such as one copied from another chart.
func readSigned(found chartrepo.CosignSignature) (s signed, err error) {
	if found.IsBundle {
		s, err = readBundle(found)
	} else {
		s, err = readOldFormat(found)
	}
	if err != nil {
		return s, err
	}
	content, err := s.bundle.VerificationContent()
	if err != nil {
		return s, errDamaged
	}
	if leaf := content.Certificate(); leaf != nil {
		// A certificate that names nobody may still belong to a trusted key.
		if summary, err := certificate.SummarizeCertificate(leaf); err == nil {
			s.certificate = &summary
		}
	}
	return s, nil
}

func readBundle(found chartrepo.CosignSignature) (signed, error) {
	b := &bundle.Bundle{}
	if b.UnmarshalJSON(found.Content) != nil {
		return signed{}, errDamaged
	}
	var statement struct {
		PredicateType string
		Subject       []struct{ Digest map[string]string }
	}
	if json.Unmarshal(b.GetDsseEnvelope().GetPayload(), &statement) != nil {
		return signed{}, errDamaged
	}
	if statement.PredicateType != chartrepo.CosignPredicate {
		return signed{}, fmt.Errorf("one is an attestation of the type %q, not a signature", statement.PredicateType)
	}
	algorithm, encoded, _ := strings.Cut(found.Subject, ":")
	if !slices.ContainsFunc(statement.Subject, func(s struct{ Digest map[string]string }) bool { return s.Digest[algorithm] == encoded }) {
		return signed{}, ofAnother(found)
	}
	sum, err := hex.DecodeString(encoded)
	return signed{bundle: b, artifact: func() verify.ArtifactPolicyOption { return verify.WithArtifactDigest(algorithm, sum) }}, err
}

func ofAnother(found chartrepo.CosignSignature) error {
	return fmt.Errorf("one was made for another manifest than %s", found.Subject)
}

// readOldFormat takes what cosign wrote before version 3: a payload that names the manifest, with its signature in annotations.
func readOldFormat(found chartrepo.CosignSignature) (signed, error) {
	var payload struct {
		Critical struct {
			Image struct {
				Digest string `json:"docker-manifest-digest"`
			}
		}
	}
	signature, err := base64.StdEncoding.DecodeString(found.Annotations["dev.cosignproject.cosign/signature"])
	if err != nil || json.Unmarshal(found.Content, &payload) != nil {
		return signed{}, errDamaged
	}
	if payload.Critical.Image.Digest != found.Subject {
		return signed{}, ofAnother(found)
	}
	material, err := oldMaterial(found.Annotations)
	if err != nil {
		return signed{}, errDamaged
	}
	sum := sha256.Sum256(found.Content)
	// Only the first version of a bundle does without a proof of inclusion, which the old format lacks.
	b, err := bundle.NewBundle(&protobundle.Bundle{
		MediaType: "application/vnd.dev.sigstore.bundle+json;version=0.1", VerificationMaterial: material,
		Content: &protobundle.Bundle_MessageSignature{MessageSignature: &protocommon.MessageSignature{
			MessageDigest: &protocommon.HashOutput{Algorithm: protocommon.HashAlgorithm_SHA2_256, Digest: sum[:]}, Signature: signature,
		}},
	})
	if err != nil {
		return signed{}, errDamaged
	}
	return signed{bundle: b, artifact: func() verify.ArtifactPolicyOption { return verify.WithArtifact(bytes.NewReader(found.Content)) }}, nil
}

func keyMaterial() *protobundle.VerificationMaterial {
	return &protobundle.VerificationMaterial{Content: &protobundle.VerificationMaterial_PublicKey{PublicKey: &protocommon.PublicKeyIdentifier{}}}
}

// oldMaterial reads a keyless signature's certificate, its entry in the log and its timestamp.
func oldMaterial(annotations map[string]string) (*protobundle.VerificationMaterial, error) {
	leaf, _ := pem.Decode([]byte(annotations["dev.sigstore.cosign/certificate"]))
	if leaf == nil {
		return keyMaterial(), nil
	}
	material := &protobundle.VerificationMaterial{Content: &protobundle.VerificationMaterial_Certificate{Certificate: &protocommon.X509Certificate{RawBytes: leaf.Bytes}}}
	if text := annotations["dev.sigstore.cosign/rfc3161timestamp"]; text != "" {
		var stamp struct{ SignedRFC3161Timestamp []byte }
		if err := json.Unmarshal([]byte(text), &stamp); err != nil {
			return nil, err
		}
		material.TimestampVerificationData = &protobundle.TimestampVerificationData{
			Rfc3161Timestamps: []*protocommon.RFC3161SignedTimestamp{{SignedTimestamp: stamp.SignedRFC3161Timestamp}},
		}
	}
	text := annotations["dev.sigstore.cosign/bundle"]
	if text == "" {
		return material, nil
	}
	var logged struct {
		SignedEntryTimestamp []byte
		Payload              struct {
			Body                     []byte
			IntegratedTime, LogIndex int64
			LogID                    string
		}
	}
	if err := json.Unmarshal([]byte(text), &logged); err != nil {
		return nil, err
	}
	logID, err := hex.DecodeString(logged.Payload.LogID)
	material.TlogEntries = []*protorekor.TransparencyLogEntry{{
		LogIndex: logged.Payload.LogIndex, LogId: &protocommon.LogId{KeyId: logID}, IntegratedTime: logged.Payload.IntegratedTime,
		KindVersion: &protorekor.KindVersion{Kind: "hashedrekord", Version: "0.0.1"}, CanonicalizedBody: logged.Payload.Body,
		InclusionPromise: &protorekor.InclusionPromise{SignedEntryTimestamp: logged.SignedEntryTimestamp},
	}}
	return material, err
}

// verifyByKey leaves out any certificate that came with the signature, since the key itself is trusted.
func (s signed) verifyByKey(verifier *verify.Verifier) error {
	bare, err := bundle.NewBundle(&protobundle.Bundle{MediaType: s.bundle.MediaType, Content: s.bundle.Content, VerificationMaterial: keyMaterial()})
	if err != nil {
		return err
	}
	return s.verify(verifier, bare, verify.WithKey())
}

func (s signed) verify(verifier *verify.Verifier, b *bundle.Bundle, signers ...verify.PolicyOption) error {
	_, err := verifier.Verify(b, verify.NewPolicy(s.artifact(), signers...))
	return err
}
