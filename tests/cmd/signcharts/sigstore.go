package main

import (
	"bytes"
	"context"
	"crypto"
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/sha256"
	"crypto/x509"
	"crypto/x509/pkix"
	"encoding/asn1"
	"encoding/base64"
	"encoding/binary"
	"encoding/hex"
	"encoding/json"
	"encoding/pem"
	"fmt"
	"io"
	"net/http"
	"strings"
	"time"

	"github.com/digitorus/timestamp"
	"github.com/go-openapi/runtime"
	ct "github.com/google/certificate-transparency-go"
	cttls "github.com/google/certificate-transparency-go/tls"
	"github.com/sigstore/rekor/pkg/generated/models"
	"github.com/sigstore/rekor/pkg/types"
	_ "github.com/sigstore/rekor/pkg/types/dsse/v0.0.1" // the kinds of entry that cosign logs
	_ "github.com/sigstore/rekor/pkg/types/hashedrekord/v0.0.1"
	"github.com/sigstore/sigstore-go/pkg/root"
	"github.com/sigstore/sigstore/pkg/cryptoutils"
)

const issuer = "https://login.example.com"

// sigstore stands in for Fulcio, its certificate log, Rekor and a timestamp authority. It believes every token.
type sigstore struct {
	caKey, ctKey, rekorKey, tsaKey *ecdsa.PrivateKey
	ca, tsa                        *x509.Certificate
}

func newKey() *ecdsa.PrivateKey { return must(ecdsa.GenerateKey(elliptic.P256(), rand.Reader)) }

func idOf(key *ecdsa.PrivateKey) []byte {
	sum := sha256.Sum256(must(x509.MarshalPKIXPublicKey(key.Public())))
	return sum[:]
}

func sign(key *ecdsa.PrivateKey, message []byte) []byte {
	sum := sha256.Sum256(message)
	return must(ecdsa.SignASN1(rand.Reader, key, sum[:]))
}

func newSigstore() *sigstore {
	s := &sigstore{caKey: newKey(), ctKey: newKey(), rekorKey: newKey(), tsaKey: newKey()}
	from, until := time.Now().Add(-time.Hour), time.Now().AddDate(50, 0, 0)
	s.ca = &x509.Certificate{Subject: pkix.Name{CommonName: "test authority"}, NotBefore: from, NotAfter: until, IsCA: true, BasicConstraintsValid: true, KeyUsage: x509.KeyUsageCertSign}
	s.ca = s.issue(s.ca, s.caKey.Public())
	// RFC 3161 wants this usage marked critical, which Go does not do by itself.
	usage := pkix.Extension{Id: asn1.ObjectIdentifier{2, 5, 29, 37}, Critical: true, Value: must(asn1.Marshal([]asn1.ObjectIdentifier{{1, 3, 6, 1, 5, 5, 7, 3, 8}}))}
	s.tsa = s.issue(&x509.Certificate{
		Subject: pkix.Name{CommonName: "test timestamps"}, NotBefore: from, NotAfter: until, KeyUsage: x509.KeyUsageDigitalSignature, ExtraExtensions: []pkix.Extension{usage},
	}, s.tsaKey.Public())
	return s
}

func (s *sigstore) issue(template *x509.Certificate, key crypto.PublicKey) *x509.Certificate {
	return must(x509.ParseCertificate(must(x509.CreateCertificate(rand.Reader, template, s.ca, key, s.caKey))))
}

// files are what a signer or a verifier needs to know of it, by name.
func (s *sigstore) files() map[string][]byte {
	return map[string][]byte{
		"trusted_root.json": s.trustedRoot(), "ca.pem": must(cryptoutils.MarshalCertificateToPEM(s.ca)),
		"rekor.pub": must(cryptoutils.MarshalPublicKeyToPEM(s.rekorKey.Public())), "ct.pub": must(cryptoutils.MarshalPublicKeyToPEM(s.ctKey.Public())),
	}
}

func (s *sigstore) trustedRoot() []byte {
	log := func(key *ecdsa.PrivateKey) map[string]*root.TransparencyLog {
		return map[string]*root.TransparencyLog{hex.EncodeToString(idOf(key)): {
			BaseURL: "https://log.example.com", ID: idOf(key), ValidityPeriodStart: s.ca.NotBefore, HashFunc: crypto.SHA256, PublicKey: key.Public(), SignatureHashFunc: crypto.SHA256,
		}}
	}
	return must(json.MarshalIndent(must(root.NewTrustedRoot(root.TrustedRootMediaType01,
		[]root.CertificateAuthority{&root.FulcioCertificateAuthority{Root: s.ca, ValidityPeriodStart: s.ca.NotBefore, URI: "https://ca.example.com"}}, log(s.ctKey),
		[]root.TimestampingAuthority{&root.SigstoreTimestampingAuthority{Root: s.ca, Leaf: s.tsa, ValidityPeriodStart: s.ca.NotBefore, URI: "https://time.example.com"}}, log(s.rekorKey),
	)), "", "  "))
}

// token is a login for an e-mail address. Nothing checks its signature.
func token(email string) string {
	part := func(text string) string { return base64.RawURLEncoding.EncodeToString([]byte(text)) }
	claims := fmt.Sprintf(`{"iss": %q, "sub": %[2]q, "email": %[2]q, "email_verified": true, "aud": "sigstore", "exp": %d}`, issuer, email, time.Now().Add(time.Hour).Unix())
	return part(`{"alg": "RS256"}`) + "." + part(claims) + "." + part("unsigned")
}

func (s *sigstore) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	body := must(io.ReadAll(r.Body))
	created := func(contentType string, content []byte) {
		w.Header().Set("Content-Type", contentType)
		w.WriteHeader(http.StatusCreated)
		must(w.Write(content))
	}
	switch r.URL.Path {
	case "/api/v1/signingCert":
		var request struct{ PublicKey struct{ Content []byte } }
		check(json.Unmarshal(body, &request))
		created("application/pem-certificate-chain", []byte(strings.Join(s.certify(r, request.PublicKey.Content), "")))
	case "/api/v2/signingCert":
		var request struct {
			PublicKeyRequest struct{ PublicKey struct{ Content string } }
		}
		check(json.Unmarshal(body, &request))
		chain := must(json.Marshal(s.certify(r, []byte(request.PublicKeyRequest.PublicKey.Content))))
		must(fmt.Fprintf(w, `{"signedCertificateEmbeddedSct": {"chain": {"certificates": %s}}}`, chain))
	case "/api/v1/log/entries":
		w.Header().Set("ETag", "entry")
		created("application/json", s.logEntry(r.Context(), body))
	case "/api/v1/timestamp":
		request := must(timestamp.ParseRequest(body))
		stamp := timestamp.Timestamp{HashAlgorithm: request.HashAlgorithm, HashedMessage: request.HashedMessage, Nonce: request.Nonce, Time: time.Now(), Policy: asn1.ObjectIdentifier{1, 2, 3}}
		created("application/timestamp-reply", must(stamp.CreateResponseWithOpts(s.tsa, s.tsaKey, crypto.SHA256)))
	default:
		http.NotFound(w, r)
	}
}

// certify returns the chain of a certificate that lasts ten minutes, and has the promise of the certificate log in it.
func (s *sigstore) certify(r *http.Request, key []byte) (chain []string) {
	var claims struct{ Email string }
	check(json.Unmarshal(must(base64.RawURLEncoding.DecodeString(strings.Split(r.Header.Get("Authorization"), ".")[1])), &claims))
	if block, _ := pem.Decode(key); block != nil {
		key = block.Bytes
	}
	public := must(x509.ParsePKIXPublicKey(key))
	template := &x509.Certificate{
		SerialNumber: must(cryptoutils.GenerateSerialNumber()), EmailAddresses: []string{claims.Email}, NotBefore: time.Now().Add(-time.Minute), NotAfter: time.Now().Add(10 * time.Minute),
		KeyUsage: x509.KeyUsageDigitalSignature, ExtKeyUsage: []x509.ExtKeyUsage{x509.ExtKeyUsageCodeSigning},
		ExtraExtensions: []pkix.Extension{{Id: asn1.ObjectIdentifier{1, 3, 6, 1, 4, 1, 57264, 1, 1}, Value: []byte(issuer)}},
	}
	// The log signs the certificate as it is without that promise.
	promise := ct.SignedCertificateTimestamp{LogID: ct.LogID{KeyID: [32]byte(idOf(s.ctKey))}, Timestamp: uint64(time.Now().UnixMilli())}
	signed := must(ct.SerializeSCTSignatureInput(promise, ct.LogEntry{Leaf: ct.MerkleTreeLeaf{TimestampedEntry: &ct.TimestampedEntry{
		EntryType: ct.PrecertLogEntryType, PrecertEntry: &ct.PreCert{IssuerKeyHash: [32]byte(idOf(s.caKey)), TBSCertificate: s.issue(template, public).RawTBSCertificate},
	}}}))
	promise.Signature = ct.DigitallySigned{Algorithm: cttls.SignatureAndHashAlgorithm{Hash: cttls.SHA256, Signature: cttls.ECDSA}, Signature: sign(s.ctKey, signed)}
	withLength := func(data []byte) []byte {
		return append(binary.BigEndian.AppendUint16(nil, uint16(len(data))), data...)
	}
	template.ExtraExtensions = append(template.ExtraExtensions, pkix.Extension{
		Id: asn1.ObjectIdentifier{1, 3, 6, 1, 4, 1, 11129, 2, 4, 2}, Value: must(asn1.Marshal(withLength(withLength(must(cttls.Marshal(promise)))))),
	})
	for _, c := range []*x509.Certificate{s.issue(template, public), s.ca} {
		chain = append(chain, string(must(cryptoutils.MarshalCertificateToPEM(c))))
	}
	return chain
}

// logEntry answers as a log whose only entry this is.
func (s *sigstore) logEntry(ctx context.Context, proposed []byte) []byte {
	entry := must(types.UnmarshalEntry(must(models.UnmarshalProposedEntry(bytes.NewReader(proposed), runtime.JSONConsumer()))))
	body := must(types.CanonicalizeEntry(ctx, entry))
	promised := fmt.Sprintf(`{"body":%q,"integratedTime":%d,"logID":"%x","logIndex":0}`, base64.StdEncoding.EncodeToString(body), time.Now().Unix(), idOf(s.rekorKey))
	top := sha256.Sum256(append([]byte{0}, body...))
	checkpoint := "log.example.com - 1\n1\n" + base64.StdEncoding.EncodeToString(top[:]) + "\n"
	checkpoint += "\n\u2014 log.example.com " + base64.StdEncoding.EncodeToString(append(idOf(s.rekorKey)[:4], sign(s.rekorKey, []byte(checkpoint))...)) + "\n"
	verification := must(json.Marshal(map[string]any{
		"signedEntryTimestamp": sign(s.rekorKey, []byte(promised)),
		"inclusionProof":       map[string]any{"checkpoint": checkpoint, "hashes": []string{}, "logIndex": 0, "rootHash": hex.EncodeToString(top[:]), "treeSize": 1},
	}))
	return fmt.Appendf(nil, `{"entry": %s, "verification": %s}}`, strings.TrimSuffix(promised, "}"), verification)
}
