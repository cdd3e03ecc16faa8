// Package certs makes the certificates of wheelhouse's own servers, and reads
// those that others made.
package certs

import (
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/tls"
	"crypto/x509"
	"crypto/x509/pkix"
	"encoding/pem"
	"fmt"
	"net"
	"time"
)

// Backdating is how long before its making a certificate is valid, for clocks that lag.
const Backdating = time.Hour

// Pair is a certificate and its key, in PEM.
type Pair struct{ Cert, Key []byte }

// TLS parses the pair.
func (p Pair) TLS() (*tls.Certificate, error) {
	cert, err := tls.X509KeyPair(p.Cert, p.Key)
	if err != nil {
		return nil, err
	}
	return &cert, nil
}

// Request describes a certificate.
type Request struct {
	Name string
	// Hosts are the names and addresses that it may serve. Without any, it can only log in.
	Hosts []string
	// Authority lets it sign others.
	Authority bool
	Lifetime  time.Duration
}

// Issue makes a certificate with a new key. Without a signer, it signs itself.
func Issue(r Request, signer *Pair, now time.Time) (Pair, error) {
	key, err := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	if err != nil {
		return Pair{}, err
	}
	cert := &x509.Certificate{
		Subject: pkix.Name{CommonName: r.Name}, NotBefore: now.Add(-Backdating), NotAfter: now.Add(r.Lifetime),
		KeyUsage: x509.KeyUsageDigitalSignature, BasicConstraintsValid: true, IsCA: r.Authority,
	}
	switch {
	case r.Authority:
		cert.KeyUsage |= x509.KeyUsageCertSign
	case len(r.Hosts) > 0:
		cert.ExtKeyUsage = []x509.ExtKeyUsage{x509.ExtKeyUsageServerAuth, x509.ExtKeyUsageClientAuth}
	default:
		cert.ExtKeyUsage = []x509.ExtKeyUsage{x509.ExtKeyUsageClientAuth}
	}
	for _, host := range r.Hosts {
		if ip := net.ParseIP(host); ip != nil {
			cert.IPAddresses = append(cert.IPAddresses, ip)
		} else {
			cert.DNSNames = append(cert.DNSNames, host)
		}
	}

	parent := &tls.Certificate{Leaf: cert, PrivateKey: key}
	if signer != nil {
		if parent, err = signer.TLS(); err != nil {
			return Pair{}, fmt.Errorf("read the signer of %s: %w", r.Name, err)
		}
	}
	certDER, err := x509.CreateCertificate(rand.Reader, cert, parent.Leaf, key.Public(), parent.PrivateKey)
	if err != nil {
		return Pair{}, fmt.Errorf("sign the certificate of %s: %w", r.Name, err)
	}
	keyDER, err := x509.MarshalPKCS8PrivateKey(key)
	return Pair{
		Cert: pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: certDER}),
		Key:  pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: keyDER}),
	}, err
}

// ServiceHosts are the names of a Kubernetes Service, and those of a port that is forwarded to it.
func ServiceHosts(name, namespace string) []string {
	return []string{name + "." + namespace + ".svc", name + "." + namespace, name, "localhost", "127.0.0.1"}
}
