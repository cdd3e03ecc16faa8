package admission

import (
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"

	"github.com/wheelhouse-operator/wheelhouse/internal/certs"
)

// bundleKey holds what the API server is to trust.
const bundleKey = "ca.crt"

func pairIn(data map[string][]byte) certs.Pair {
	return certs.Pair{Cert: data[corev1.TLSCertKey], Key: data[corev1.TLSPrivateKeyKey]}
}

// renewed returns a Secret's next content, or nil while its certificate is good.
// The certificate before stays in the bundle, since other replicas still serve it.
func renewed(data map[string][]byte, hosts []string, lifetime time.Duration, now time.Time) (map[string][]byte, error) {
	var before []byte
	if cert, err := pairIn(data).TLS(); err == nil && cert.Leaf.VerifyHostname(hosts[0]) == nil {
		span := cert.Leaf.NotAfter.Sub(cert.Leaf.NotBefore) - certs.Backdating
		if cert.Leaf.NotAfter.Sub(now) > span/3 && len(data[bundleKey]) > 0 {
			return nil, nil
		}
		before = data[corev1.TLSCertKey]
	}
	pair, err := certs.Issue(certs.Request{Name: "wheelhouse admission", Hosts: hosts, Lifetime: lifetime}, nil, now)
	if err != nil {
		return nil, err
	}
	return map[string][]byte{corev1.TLSCertKey: pair.Cert, corev1.TLSPrivateKeyKey: pair.Key, bundleKey: slices.Concat(pair.Cert, before)}, nil
}
