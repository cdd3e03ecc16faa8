package openvox_test

import (
	"crypto/rand"
	"crypto/rsa"
	"crypto/tls"
	"crypto/x509"
	"crypto/x509/pkix"
	"encoding/asn1"
	"encoding/pem"
	"math/big"
	"net/http"
	"testing"
	"time"
)

var ppCLIAuth = asn1.ObjectIdentifier{1, 3, 6, 1, 4, 1, 34380, 1, 3, 39}

// pki is a throwaway CA. All its certificates share one key.
type pki struct {
	key    *rsa.PrivateKey
	ca     *x509.Certificate
	serial int64
}

func newPKI(t *testing.T) *pki {
	key, err := rsa.GenerateKey(rand.Reader, 2048)
	must(t, err)
	p := &pki{key: key}
	p.ca = p.issue(t, &x509.Certificate{
		Subject: pkix.Name{CommonName: "Test CA"}, IsCA: true, BasicConstraintsValid: true,
		KeyUsage: x509.KeyUsageCertSign | x509.KeyUsageCRLSign,
	})
	return p
}

func (p *pki) issue(t *testing.T, template *x509.Certificate) *x509.Certificate {
	p.serial++
	template.SerialNumber = big.NewInt(p.serial)
	template.NotBefore, template.NotAfter = time.Now().Add(-time.Hour), time.Now().AddDate(10, 0, 0)
	parent := p.ca
	if parent == nil {
		parent = template
	}
	der, err := x509.CreateCertificate(rand.Reader, template, parent, &p.key.PublicKey, p.key)
	must(t, err)
	cert, err := x509.ParseCertificate(der)
	must(t, err)
	return cert
}

func (p *pki) crl(t *testing.T) string {
	der, err := x509.CreateRevocationList(rand.Reader, &x509.RevocationList{
		Number: big.NewInt(1), ThisUpdate: time.Now().Add(-time.Hour), NextUpdate: time.Now().AddDate(1, 0, 0),
	}, p.ca, p.key)
	must(t, err)
	return asPEM("X509 CRL", der)
}

func (p *pki) request(t *testing.T, certname string) string {
	der, err := x509.CreateCertificateRequest(rand.Reader, &x509.CertificateRequest{Subject: pkix.Name{CommonName: certname}}, p.key)
	must(t, err)
	return asPEM("CERTIFICATE REQUEST", der)
}

// client returns an HTTP client with a certificate, or with none for "".
func (p *pki) client(t *testing.T, certname string, admin bool) *http.Client {
	config := &tls.Config{RootCAs: x509.NewCertPool(), ServerName: "puppet"}
	config.RootCAs.AddCert(p.ca)
	if certname != "" {
		template := &x509.Certificate{Subject: pkix.Name{CommonName: certname}}
		if admin {
			value, err := asn1.MarshalWithParams("true", "utf8")
			must(t, err)
			template.ExtraExtensions = []pkix.Extension{{Id: ppCLIAuth, Value: value}}
		}
		config.Certificates = []tls.Certificate{{Certificate: [][]byte{p.issue(t, template).Raw}, PrivateKey: p.key}}
	}
	return &http.Client{Transport: &http.Transport{TLSClientConfig: config}, Timeout: time.Minute}
}

func asPEM(kind string, der []byte) string {
	return string(pem.EncodeToMemory(&pem.Block{Type: kind, Bytes: der}))
}
