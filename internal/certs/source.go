package certs

import (
	"crypto/tls"
	"sync/atomic"
)

// Source gives a server the certificate for a new connection.
type Source func() (*tls.Certificate, error)

// FromFiles reads the files for each connection, so a renewal needs no restart.
// While they are halfway replaced, it gives the last pair that was whole.
func FromFiles(certFile, keyFile string) Source {
	var last atomic.Pointer[tls.Certificate]
	return func() (*tls.Certificate, error) {
		cert, err := tls.LoadX509KeyPair(certFile, keyFile)
		if err == nil {
			last.Store(&cert)
		} else if last.Load() == nil {
			return nil, err
		}
		return last.Load(), nil
	}
}
