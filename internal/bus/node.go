package bus

import (
	"cmp"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
	"log/slog"
	"net"
	"net/url"
	"strconv"
	"sync/atomic"

	"github.com/nats-io/nats-server/v2/server"
)

// handshakeSeconds allows for a client that starts under a tight CPU limit.
const handshakeSeconds = 10

// Node describes a NATS server that other processes connect to. It speaks only
// TLS, and only to those who show a certificate from its authority.
type Node struct {
	// Address is where clients connect.
	Address string
	// Name tells the node from its peers, and must outlive a restart.
	Name string
	// Peers are the PeerAddresses of all nodes of a cluster. A single node has none.
	Peers       []string
	PeerAddress string

	// Certificate is the same on every node.
	Certificate *tls.Certificate
	Authority   *x509.CertPool
	Log         *slog.Logger
}

// StartNode starts a server that listens.
func StartNode(n Node) (*Server, error) {
	secure := &tls.Config{
		MinVersion: tls.VersionTLS13, Certificates: []tls.Certificate{*n.Certificate},
		ClientAuth: tls.RequireAndVerifyClientCert, ClientCAs: n.Authority,
	}
	opts := &server.Options{ServerName: n.Name, TLSConfig: secure, TLSVerify: true, TLSTimeout: handshakeSeconds, AuthTimeout: handshakeSeconds}
	var err error
	if opts.Host, opts.Port, err = hostAndPort(n.Address); err != nil {
		return nil, err
	}
	if len(n.Peers) > 0 {
		// A peer shows the servers' own certificate, which no client has.
		among := secure.Clone()
		among.RootCAs, among.ServerName = n.Authority, n.Certificate.Leaf.DNSNames[0]
		among.VerifyConnection = func(c tls.ConnectionState) error { return c.PeerCertificates[0].VerifyHostname(among.ServerName) }
		// Clients come through a Service, and need not learn the nodes' addresses.
		opts.Cluster = server.ClusterOpts{Name: "wheelhouse", TLSConfig: among, TLSTimeout: handshakeSeconds, NoAdvertise: true}
		if opts.Cluster.Host, opts.Cluster.Port, err = hostAndPort(n.PeerAddress); err != nil {
			return nil, err
		}
		for _, peer := range n.Peers {
			if _, _, err := hostAndPort(peer); err != nil {
				return nil, err
			}
			opts.Routes = append(opts.Routes, &url.URL{Scheme: "nats-route", Host: peer})
		}
	}
	return startServer(opts, n.Log)
}

func hostAndPort(address string) (string, int, error) {
	host, digits, _ := net.SplitHostPort(address) // what fails has no digits
	port, err := strconv.ParseUint(digits, 10, 16)
	if err != nil || port == 0 {
		return "", 0, fmt.Errorf("%q is no address; write it as host:4222 or :4222", address)
	}
	return cmp.Or(host, "0.0.0.0"), int(port), nil
}

// Ready returns nil while the server can take work. In a cluster, that is once it has caught up with its peers.
func (s *Server) Ready() error {
	if health := s.server.Healthz(&server.HealthzOptions{}); health.Error != "" {
		return errors.New(health.Error)
	}
	return nil
}

// serverLog passes on what the server logs, and keeps what stopped it.
type serverLog struct {
	log   *slog.Logger
	fatal atomic.Pointer[string]
}

func (l *serverLog) Noticef(format string, v ...any) { l.log.Debug(fmt.Sprintf(format, v...)) }
func (l *serverLog) Warnf(format string, v ...any)   { l.log.Warn(fmt.Sprintf(format, v...)) }
func (l *serverLog) Errorf(format string, v ...any)  { l.log.Warn(fmt.Sprintf(format, v...)) }
func (l *serverLog) Debugf(string, ...any)           {}
func (l *serverLog) Tracef(string, ...any)           {}

func (l *serverLog) Fatalf(format string, v ...any) {
	text := fmt.Sprintf(format, v...)
	l.fatal.CompareAndSwap(nil, &text)
	l.log.Error(text)
}
