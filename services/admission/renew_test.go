package admission

import (
	"crypto/x509"
	"testing"
	"time"
)

func TestRenewalKeepsBothCertificatesTrusted(t *testing.T) {
	const day = 24 * time.Hour
	start, hosts := time.Now(), []string{"hooks.own.svc"}
	next := func(data map[string][]byte, hosts []string, age time.Duration) map[string][]byte {
		t.Helper()
		data, err := renewed(data, hosts, 90*day, start.Add(age))
		if err != nil {
			t.Fatal(err)
		}
		return data
	}
	first := next(map[string][]byte{"tls.crt": []byte("rubbish")}, hosts, 0)
	if next(first, hosts, 59*day) != nil {
		t.Error("it was renewed early")
	}
	if next(first, []string{"other.own.svc"}, 0) == nil {
		t.Error("a certificate for another name was kept")
	}
	second := next(first, hosts, 61*day)
	trusted := x509.NewCertPool()
	trusted.AppendCertsFromPEM(second[bundleKey])
	for i, data := range []map[string][]byte{first, second} {
		cert, err := pairIn(data).TLS()
		if err == nil {
			_, err = cert.Leaf.Verify(x509.VerifyOptions{Roots: trusted, DNSName: hosts[0], CurrentTime: start.Add(61 * day)})
		}
		if err != nil {
			t.Errorf("certificate %d: %v", i+1, err)
		}
	}
}
