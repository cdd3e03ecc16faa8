package openvox_test

import (
	"bufio"
	"crypto/x509"
	"encoding/pem"
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"
)

// Who may make a request, as a list of the clients that checkAccess knows.
const (
	nobody    = ""
	admins    = "admin operator"
	certified = "agent other backup " + admins
	everyone  = "anonymous " + certified
)

const awkwardRuleName = "a \"rule\"\n} ${user.home} <b> \\ # é😀"

type access struct{ request, allowed string }

func rule(name, matchType, path string, order int, who fields, methods ...string) fields {
	who["name"], who["sortOrder"] = name, order
	who["matchRequest"] = fields{"path": path, "type": matchType, "method": methods}
	return who
}

func needPuppetserver(t *testing.T) {
	if os.Getenv("WHEELHOUSE_TEST_PUPPETSERVER") == "" {
		t.Skip("starts a JVM for about a minute; run make test-puppetserver")
	}
	if _, err := os.Stat(puppetserverJar); err != nil {
		t.Fatalf("needs Debian's puppetserver and puppet-terminus-puppetdb: %v", err)
	}
}

// puppetSettings names the test's certificate and CA directory.
func puppetSettings() fields {
	return fields{"extraConfig": fields{"main": fields{"certname": "puppet"}, "server": fields{"cadir": "${confdir}/ca"}}}
}

func TestPuppetserverAsCA(t *testing.T) {
	needPuppetserver(t)
	database := httptest.NewServer(http.NotFoundHandler())
	defer database.Close()
	graphite, err := net.ListenTCP("tcp", &net.TCPAddr{IP: net.IPv4(127, 0, 0, 1)})
	must(t, err)
	defer graphite.Close()
	autosign := filepath.Join(t.TempDir(), "autosign")
	writeFile(t, autosign, "#!/bin/sh\ncat >/dev/null\n[ \"$1\" = welcome.example.com ]\n")
	puppet := puppetSettings()
	puppet["autosignCommand"], puppet["environmentTimeout"] = autosign, "unlimited"

	files, err := render(t, object("CertificateAuthority", "site-ca", fields{"ttl": "30d"}), config(fields{
		"authorityRef": "site-ca",
		"puppet":       puppet,
		"puppetdb":     fields{"serverUrls": []string{"https://" + database.Listener.Addr().String()}},
		"logging":      fields{"level": "WARN", "loggers": fields{"puppetlabs.services.master": "INFO", `a"/><b c='&`: "ERROR"}},
		"metrics": fields{"enabled": true, "jmx": fields{"enabled": true}, "graphite": fields{
			"enabled": true, "host": "127.0.0.1", "port": graphite.Addr().(*net.TCPAddr).Port, "updateIntervalSeconds": 1,
		}},
		"puppetserver": fields{"httpClient": fields{"connectTimeoutMs": 1000, "idleTimeoutMs": 1000}, "authorizationRules": []fields{
			rule("filebucket read for backup admin", "path", "/puppet/v3/file_bucket_file", 400, fields{"allow": "backup-admin.example.com"}, "get", "post"),
			rule(awkwardRuleName, "path", "/puppet/v3/file_metadata/both", 1, fields{"allow": "*.example.com", "deny": "other.example.com"}),
			rule("lookahead", "regex", `^/puppet/v3/file_metadata/(?!both)(?<who>\w++)/own$`, 2, fields{"allow": "$1.example.com"}, "GET"),
			rule("by pattern", "path", "/puppet/v3/file_metadata/pattern", 499, fields{"allow": `/^(agent|backup-\w+)\./`}),
			rule("public", "path", "/puppet/v3/file_metadata/public", 499, fields{"allowUnauthenticated": true}, "Get"),
			rule("a tie goes by name", "path", "/puppet/v3/file_metadata/tie", 0, fields{"deny": "*"}),
			rule("zz loses the tie", "path", "/puppet/v3/file_metadata/late", 0, fields{"deny": "*"}),
			rule("before deny all", "path", "/puppet/v3/environment_classes", 998, fields{"allow": "agent.example.com"}),
		}},
	}))
	must(t, err)
	p := newPKI(t)
	s := startServer(t, files, p, true)

	checkAccess(t, s, p, slices.Concat(serverAccess, []access{
		{"GET /puppet-ca/v1/certificate/ca", everyone},
		{"GET /puppet-ca/v1/certificate_revocation_list/ca", everyone},
		{"GET /puppet-ca/v1/certificate_request/x", everyone},
		{"PUT /puppet-ca/v1/certificate_request/x", everyone},
		{"DELETE /puppet-ca/v1/certificate_request/x", nobody},
		{"POST /puppet-ca/v1/certificate_renewal", certified},
		{"GET /puppet-ca/v1/certificate_status/x", admins},
		{"PUT /puppet-ca/v1/certificate_status/x", admins},
		{"DELETE /puppet-ca/v1/certificate_status/x", admins},
		{"PUT /puppet-ca/v1/certificate_revocation_list", admins},
		{"GET /puppet-ca/v1/certificate_statuses/any", admins},
		{"GET /puppet-ca/v1/expirations", certified},
		{"PUT /puppet-ca/v1/clean", admins},
		{"POST /puppet-ca/v1/sign", admins},
		{"POST /puppet-ca/v1/sign/all", admins},
		{"DELETE /puppet-admin-api/v1/environment-cache", admins},

		// The first match decides, so this rule also shuts admins out.
		{"GET /puppet/v3/file_bucket_file/md5/0", "backup"},
		{"GET /puppet/v3/file_metadata/both", "agent backup admin"},
		{"GET /puppet/v3/file_metadata/other/own", "other"},
		{"GET /puppet/v3/file_metadata/pattern", "agent backup"},
		{"GET /puppet/v3/file_metadata/public", everyone},
		{"GET /puppet/v3/file_metadata/tie", nobody},
		{"GET /puppet/v3/file_metadata/late", certified},
		{"GET /puppet/v3/environment_classes", "agent"},
	}))

	t.Run("the log follows logback.xml and has the rule's name as given", func(t *testing.T) {
		log := s.log(t)
		for _, want := range []string{"denied by rule '" + awkwardRuleName + "'", "] [p.s.m.master-service] Puppet Server has successfully started"} {
			if !strings.Contains(log, want) {
				t.Errorf("the log lacks %q:\n%.3000s", want, log)
			}
		}
		if strings.Contains(log, "[o.e.j.s.Server] Started") {
			t.Error("Jetty logs at INFO although the root level is WARN")
		}
	})
	t.Run("autosign and ca_ttl decide on a request", func(t *testing.T) {
		anonymous := p.client(t, "", false)
		certificateFor := func(name string) *pem.Block {
			_, _, err := s.call(anonymous, "PUT /puppet-ca/v1/certificate_request/"+name, p.request(t, name))
			must(t, err)
			_, answer, err := s.call(anonymous, "GET /puppet-ca/v1/certificate/"+name, "")
			must(t, err)
			block, _ := pem.Decode([]byte(answer))
			return block
		}
		if certificateFor("stranger.example.com") != nil {
			t.Error("a request that the command refuses was signed")
		}
		block := certificateFor("welcome.example.com")
		if block == nil {
			t.Fatal("a request that the command accepts was not signed")
		}
		cert, err := x509.ParseCertificate(block.Bytes)
		must(t, err)
		if left := time.Until(cert.NotAfter).Round(24 * time.Hour); left != 30*24*time.Hour {
			t.Errorf("the certificate lasts %s, want 30 days", left)
		}
	})
	t.Run("metrics reach Graphite", func(t *testing.T) {
		must(t, graphite.SetDeadline(time.Now().Add(time.Minute)))
		for line := ""; !strings.HasPrefix(line, "puppetlabs.localhost."); {
			conn, err := graphite.Accept()
			must(t, err)
			line, _ = bufio.NewReader(conn).ReadString('\n')
			conn.Close()
		}
	})
}

func TestPuppetserverUnderAnExternalCA(t *testing.T) {
	needPuppetserver(t)
	puppet := puppetSettings()
	puppet["storeconfigs"], puppet["reports"] = false, ""
	files, err := render(t, object("CertificateAuthority", "site-ca", fields{"external": fields{}}),
		config(fields{"authorityRef": "site-ca", "puppet": puppet, "metrics": fields{"enabled": true}}))
	must(t, err)
	p := newPKI(t)
	// Another CA could give the operator's certname to anyone, so it is no
	// admin. Puppet Server 7 knows the name pp_cli_auth only through its CA
	// service: without that, it has no admin at all.
	for name, admin := range map[string]string{"with the CA service": "admin", "without it": nobody} {
		t.Run(name, func(t *testing.T) {
			checkAccess(t, startServer(t, files, p, admin != nobody), p, slices.Concat(serverAccess, []access{
				{"DELETE /puppet-admin-api/v1/environment-cache", admin},
				{"GET /puppet/v3/file_bucket_file/md5/0", admin},
				{"GET /puppet/v3/environment_classes", nobody},
			}))
		})
	}
}

// serverAccess holds for every server. Puppet 7 has no POST route for its
// file endpoints, so those requests never reach the rules.
var serverAccess = []access{
	{"GET /puppet/v3/catalog/agent.example.com", "agent"},
	{"POST /puppet/v3/catalog/other.example.com", "other"},
	{"POST /puppet/v4/catalog", nobody},
	{"GET /status/v1/services", everyone},
	{"GET /status/v1/simple", everyone},
	{"GET /puppet/v3/environments", certified},
	{"HEAD /puppet/v3/file_bucket_file/md5/0", certified},
	{"PUT /puppet/v3/file_bucket_file/md5/0", certified},
	{"GET /puppet/v3/file_content/modules/x?environment=production", certified},
	{"GET /puppet/v3/file_metadata/modules/x", certified},
	{"GET /puppet/v3/node/agent.example.com", "agent"},
	{"PUT /puppet/v3/report/agent.example.com", "agent"},
	{"PUT /puppet/v3/facts/agent.example.com", "agent"},
	{"GET /puppet/v3/static_file_content/x", certified},
	{"GET /puppet/v3/tasks", certified},
	{"GET /puppet/v3/environment_modules", nobody},
	{"DELETE /puppet-admin-api/v1/jruby-pool", nobody},
}

// checkAccess makes each request as each client. The requests are incomplete,
// so any answer but 403 means that the rules let one through.
func checkAccess(t *testing.T, s server, p *pki, table []access) {
	clients := map[string]*http.Client{
		"anonymous": p.client(t, "", false),
		"agent":     p.client(t, "agent.example.com", false),
		"other":     p.client(t, "other.example.com", false),
		"backup":    p.client(t, "backup-admin.example.com", false),
		"admin":     p.client(t, "admin.example.com", true),
		"operator":  p.client(t, "site-ca-operator", false),
	}
	for _, row := range table {
		for name, client := range clients {
			status, answer, err := s.call(client, row.request, "")
			must(t, err)
			if want := slices.Contains(strings.Fields(row.allowed), name); want != (status != http.StatusForbidden) {
				t.Errorf("%s as %s: status %d (%.100s), want allowed = %t", row.request, name, status, answer, want)
			}
		}
	}
	t.Logf("checked %d requests as each of %d clients", len(table), len(clients))
}
