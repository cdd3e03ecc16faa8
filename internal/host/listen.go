package host

import (
	"crypto/tls"
	"fmt"
	"log/slog"
	"net"
	"net/http"
	"path/filepath"
	"time"

	"github.com/wheelhouse-operator/wheelhouse/internal/certs"
)

// Listener describes one of a process's HTTP servers.
type Listener struct {
	// Flag is the one that set Address.
	Flag, Address string
	// Certificate is nil for plain HTTP.
	Certificate certs.Source
	Handler     http.Handler
}

// off reports whether an address switches its server off.
func off(address string) bool { return address == "0" || address == "" }

// Listen serves in the background until the server is closed.
func (s *Settings) Listen(l Listener, log *slog.Logger) (*http.Server, error) {
	socket, err := net.Listen("tcp", l.Address)
	if err != nil {
		return nil, fmt.Errorf("listen on --%s (choose another, or 0 for none): %w", l.Flag, err)
	}
	server := &http.Server{
		Handler: l.Handler, ReadHeaderTimeout: 10 * time.Second, ReadTimeout: 30 * time.Second, IdleTimeout: 90 * time.Second,
		ErrorLog: slog.NewLogLogger(log.Handler(), slog.LevelWarn), Protocols: new(http.Protocols),
	}
	server.Protocols.SetHTTP1(true)
	// Both return when the server is closed.
	if l.Certificate == nil {
		go func() { _ = server.Serve(socket) }()
		return server, nil
	}
	server.Protocols.SetHTTP2(s.EnableHTTP2)
	server.TLSConfig = &tls.Config{
		MinVersion:     tls.VersionTLS12,
		GetCertificate: func(*tls.ClientHelloInfo) (*tls.Certificate, error) { return l.Certificate() },
	}
	go func() { _ = server.ServeTLS(socket, "", "") }()
	return server, nil
}

// Source follows the files. It fails unless they hold a certificate now.
func (c CertFiles) Source() (certs.Source, error) {
	source := certs.FromFiles(filepath.Join(c.Dir, c.Cert), filepath.Join(c.Dir, c.Key))
	if _, err := source(); err != nil {
		return nil, fmt.Errorf("correct --%[1]s-cert-path, --%[1]s-cert-name or --%[1]s-cert-key: %[2]w", c.server, err)
	}
	return source, nil
}
