package stories

import (
	"bufio"
	"bytes"
	"crypto/tls"
	"crypto/x509"
	"encoding/base64"
	"fmt"
	"io"
	"net"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/client-go/util/cert"

	"github.com/wheelhouse-operator/wheelhouse/tests/cluster"
)

// serverKind says how to run a server. In args and config, DIR stands for its
// folder and a listener's name for its address.
type serverKind struct {
	program, args, config string
	listeners             []string
}

var (
	dnsdistServer = serverKind{"dnsdist", "--supervised --disable-syslog -C DIR/config", `
setSecurityPollSuffix("")
dofile("DIR/stek.lua")
local tls = sharedTicketKeys("DIR/stek.keys", 3)
setLocal("Plain")
addTLSLocal("DoT", "DIR/cert.pem", "DIR/cert.pem", tls)
addDOHLocal("DoH", "DIR/cert.pem", "DIR/cert.pem", "/dns-query", tls)
addAction(AllRule(), SpoofAction("192.0.2.1"))
`, []string{"DoT", "DoH"}}

	nginxServer = serverKind{"nginx", "-p DIR -e stderr -c DIR/config", `
daemon off; master_process off; pid DIR/pid; events {}
http {
  access_log off;
  client_body_temp_path DIR; proxy_temp_path DIR; fastcgi_temp_path DIR; uwsgi_temp_path DIR; scgi_temp_path DIR;
  server {
    listen HTTPS ssl;
    ssl_protocols TLSv1.3; ssl_certificate DIR/cert.pem; ssl_certificate_key DIR/cert.pem;
    ssl_session_ticket_key DIR/stek.0.key; ssl_session_ticket_key DIR/stek.1.key; ssl_session_ticket_key DIR/stek.2.key;
    return 200 ok;
  }
}
`, []string{"HTTPS"}}

	haproxyServer = serverKind{"haproxy", "-db -f DIR/config", `
global
  maxconn 20
frontend test
  mode http
  timeout client 10s
  bind HTTPS ssl crt DIR/cert.pem tls-ticket-keys DIR/stek.keys
  http-request return status 200 content-type text/plain string ok
`, []string{"HTTPS"}}

	// serverPEM is a certificate, its CA and its key.
	serverPEM = sync.OnceValues(func() ([]byte, error) {
		certificates, key, err := cert.GenerateSelfSignedCertKey("dns.example.test", nil, nil)
		return append(certificates, key...), err
	})
)

// dnsQuery asks for the address of "a.test".
const dnsQuery = "\x00\x01\x01\x00\x00\x01\x00\x00\x00\x00\x00\x00\x01a\x04test\x00\x00\x01\x00\x01"

// tlsServer is one real server on loopback.
type tlsServer struct {
	s         *story
	process   *cluster.Process
	dir       string
	addresses map[string]string // by listener
	roots     *x509.CertPool
}

func (s *story) startTLSServer(kind serverKind, keys *corev1.Secret) *tlsServer {
	s.Helper()
	srv := &tlsServer{s: s, dir: s.TempDir(), addresses: map[string]string{}, roots: x509.NewCertPool()}
	names := []string{"DIR", srv.dir, "Plain", cluster.FreeAddress()}
	for _, listener := range kind.listeners {
		srv.addresses[listener] = cluster.FreeAddress()
		names = append(names, listener, srv.addresses[listener])
	}
	fill := strings.NewReplacer(names...).Replace
	pem, err := serverPEM()
	s.must(err)
	srv.roots.AppendCertsFromPEM(pem)
	lua, err := os.ReadFile(filepath.Join(cloudControlExample, "files", "stek.lua"))
	s.must(err)
	srv.write(map[string][]byte{"config": []byte(fill(kind.config)), "cert.pem": pem, "stek.lua": lua})
	srv.write(keys.Data)
	srv.process = &cluster.Process{Name: kind.program, Log: filepath.Join(srv.dir, "log"), Args: strings.Fields(kind.program + " " + fill(kind.args))}
	s.Cleanup(func() {
		if srv.process.Kill(); s.Failed() {
			s.Log(srv.process.Tail(15))
		}
	})
	srv.start()
	return srv
}

// write replaces files at once, as the kubelet does.
func (srv *tlsServer) write(content map[string][]byte) {
	for name, data := range content {
		path := filepath.Join(srv.dir, name)
		srv.s.must(os.WriteFile(path+".new", data, 0o600))
		srv.s.must(os.Rename(path+".new", path))
	}
}

func (srv *tlsServer) start() {
	srv.s.must(srv.process.Start())
	for _, address := range srv.addresses {
		srv.s.eventually(func() error {
			if !srv.process.Running() {
				srv.s.Fatalf("%s has ended", srv.process.Name)
			}
			conn, err := net.Dial("tcp", address)
			if err != nil {
				return err
			}
			return conn.Close()
		})
	}
}

// load returns once the server uses a Secret's keys. dnsdist notices them by itself.
func (srv *tlsServer) load(keys *corev1.Secret) {
	reloads := func() int { return strings.Count(srv.process.Tail(1000), "Reloaded the ticket keys") }
	before := reloads()
	srv.write(keys.Data)
	if srv.process.Name != "dnsdist" {
		srv.process.Kill()
		srv.start()
		return
	}
	srv.s.eventually(func() error {
		if reloads() == before {
			return fmt.Errorf("dnsdist has not reloaded")
		}
		return nil
	})
}

// resumes makes one request with a ticket, and reports whether that spared it a full handshake.
func (srv *tlsServer) resumes(listener string, t *ticket) bool {
	s := srv.s
	s.Helper()
	conn, err := tls.Dial("tcp", srv.addresses[listener], &tls.Config{ServerName: "dns.example.test", RootCAs: srv.roots, ClientSessionCache: t})
	s.must(err)
	defer conn.Close()
	s.must(conn.SetDeadline(time.Now().Add(patience)))
	// TLS 1.3 sends tickets after the handshake, so the answer must be read.
	if listener == "DoT" {
		_, err = fmt.Fprintf(conn, "\x00%c%s", len(dnsQuery), dnsQuery)
		s.must(err)
		answer := make([]byte, 4)
		if _, err = io.ReadFull(conn, answer); err != nil || !bytes.HasSuffix(answer, []byte(dnsQuery[:2])) {
			s.Fatalf("the DoT answer begins with %q (%v)", answer, err)
		}
		return conn.ConnectionState().DidResume
	}
	_, err = fmt.Fprintf(conn, "GET /dns-query?dns=%s HTTP/1.1\r\nHost: dns.example.test\r\n\r\n", base64.RawURLEncoding.EncodeToString([]byte(dnsQuery)))
	s.must(err)
	response, err := http.ReadResponse(bufio.NewReader(conn), nil)
	s.must(err)
	defer response.Body.Close()
	if response.StatusCode != http.StatusOK {
		s.Fatalf("%s answers %s", listener, response.Status)
	}
	return conn.ConnectionState().DidResume
}
