package openvox

import (
	"reflect"
	"strings"
	"testing"
)

var (
	ca       = object("CertificateAuthority", "ca", "")
	database = object("Database", "db", "") + "status: {url: 'https://db.ns.svc:8081'}\n"
	creds    = core("Secret", "creds", "stringData: {username: bob, psk: hunter2, empty: ''}\ndata: {password: aHVudGVyMgo=, binary: /w==}")
	webhook  = object("ReportProcessor", "hook", "configRef: site, url: 'http://hook'")
)

func classifier(fields string) string {
	return config("nodeClassifierRef: enc") + object("NodeClassifier", "enc", "url: 'https://enc/', response: {}, "+fields) + creds
}

func policy(fields string) string {
	return config("authorityRef: ca") + ca + creds + object("SigningPolicy", "p", "certificateAuthorityRef: ca, "+fields)
}

func processor(fields string) string {
	return config("") + creds + object("ReportProcessor", "r", "configRef: site, url: 'https://r/in', "+fields)
}

func rules(fields string) string {
	return config("puppetserver: {authorizationRules: [" + fields + "]}")
}

func TestPuppetConfInFull(t *testing.T) {
	got := filesOf(mustRender(t, config(`authorityRef: ca, nodeClassifierRef: enc, puppet: {environmentTimeout: "0", extraConfig: {
  main: {vardir: /var/p, environment: staging}, server: {strict_variables: "true"}, agent: {runinterval: 1h}}}`)+
		ca+webhook+object("NodeClassifier", "enc", "url: 'https://enc', request: {}, response: {}")))["puppet.conf"]
	want := `[main]
confdir = /etc/puppetlabs/puppet
logdir = /var/log/puppetlabs/puppet
codedir = /etc/puppetlabs/code
rundir = /var/run/puppetlabs
manage_internal_file_permissions = false
environmentpath = /etc/puppetlabs/code/environments
hiera_config = $confdir/hiera.yaml
environment = staging
vardir = /var/p

[server]
environment_timeout = 0
storeconfigs = true
storeconfigs_backend = puppetdb
reports = puppetdb,webhook
ca_ttl = 157680000
autosign = /usr/local/bin/openvox-autosign
node_terminus = exec
external_nodes = /usr/local/bin/openvox-enc
strict_variables = true

[agent]
runinterval = 1h
`
	if got != want {
		t.Errorf("puppet.conf =\n%s\nwant\n%s", got, want)
	}
}

func TestFiles(t *testing.T) {
	const urls, absent = "puppetdb: {serverUrls: ['https://b:1/', 'https://a']}, ", "(absent)"
	const ssl = "ssl: certFile: /etc/puppetlabs/puppet/ssl/certs/puppet.pem keyFile: /etc/puppetlabs/puppet/ssl/private_keys/puppet.pem caFile: /etc/puppetlabs/puppet/ssl/certs/ca.pem"
	tests := []struct{ name, input, file, has, lacks string }{
		{"no CA means no autosign", config(""), "puppet.conf", "reports = puppetdb", "autosign"},
		{"false and empty are kept", config("puppet: {storeconfigs: false, reports: ''}"), "puppet.conf", "[main]", "puppetdb"},
		{"null takes the default", config("puppet: {reports: null, extraConfig: {main: {x: null}}}"), "puppet.conf", "reports = puppetdb", "x ="},
		{"webhook alone", config("puppet: {reports: ''}") + webhook, "puppet.conf", "reports = webhook", ","},
		{"webhook once", config("puppet: {reports: 'log, webhook'}") + webhook, "puppet.conf", "reports = log, webhook", ",webhook"},
		{"webhook is a list item", config("puppet: {reports: webhook2}") + webhook, "puppet.conf", "reports = webhook2,webhook", ""},
		{"a ttl of 0 is left out", config("authorityRef: ca") + object("CertificateAuthority", "ca", "ttl: '0'"), "puppet.conf", "autosign", "ca_ttl"},
		{"a command needs no CA", config("puppet: {autosignCommand: /bin/sign}"), "puppet.conf", "autosign = /bin/sign", ""},
		{"a command ignores policies", config("authorityRef: ca, puppet: {autosignCommand: /bin/sign}") + ca + object("SigningPolicy", "p", "certificateAuthorityRef: ca, pattern: {}"), "autosign-policy.yaml", absent, ""},
		{"an ENC command", config("puppet: {externalNodesCommand: /bin/enc -v}"), "puppet.conf", "node_terminus = exec external_nodes = /bin/enc -v", ""},
		{"a command ignores the classifier", config("nodeClassifierRef: gone, puppet: {externalNodesCommand: /bin/enc}"), "enc.yaml", absent, ""},

		{"URLs keep their order", config(urls), "puppetdb.conf", "[main] server_urls = https://b:1,https://a soft_write_failure = true", ""},
		{"a Database's URL", config("databaseRef: db") + database, "puppetdb.conf", "server_urls = https://db.ns.svc:8081", ""},
		{"no URL", config(""), "puppetdb.conf", "soft_write_failure", "server_urls"},
		{"routes by default", config(urls), "routes.yaml", "master: facts: terminus: puppetdb cache: json", ""},
		{"routes for reports", config(urls + "puppet: {storeconfigs: false, reports: 'log, puppetdb'}"), "routes.yaml", "puppetdb", ""},
		{"routes for storeconfigs", config(urls + "puppet: {reports: log}"), "routes.yaml", "puppetdb", ""},
		{"no routes without a database", config(""), "routes.yaml", absent, ""},
		{"no routes for a like name", config(urls + "puppet: {storeBackend: yaml, reports: puppetdb2}"), "routes.yaml", absent, ""},

		{"client auth", config("puppetserver: {clientAuth: need}"), "webserver.conf", `client-auth: "need" ssl-host: "0.0.0.0" ssl-port: 8140`, "ssl/crl.pem"},
		{"the CA's own CRL", config(""), "webserver-ca.conf", `ssl-crl-path: "/etc/puppetlabs/puppet/ssl/crl.pem"`, ""},
		{"JRuby", config("puppetserver: {maxRequestsPerInstance: 9, borrowTimeout: 5, compileMode: jit}"), "puppetserver.conf", `max-requests-per-instance: 9 borrow-timeout: 5 compile-mode: "jit" } http-client: {} profiler: {}`, ""},
		{"CA settings", config("authorityRef: ca") + object("CertificateAuthority", "ca", "enableInfraCRL: false, autoRenewalCertTTL: 1y, storage: {}"), "ca.conf",
			`allow-subject-alt-names: true allow-authorization-extensions: true enable-infra-crl: false allow-auto-renewal: true auto-renewal-cert-ttl: "1y"`, ""},
		{"metrics off", config("metrics: {jmx: {enabled: true}}"), "metrics.conf", `server-id: "localhost"`, "jmx"},
		{"Graphite", config("metrics: {enabled: true, graphite: {enabled: true, host: g}}"), "metrics.conf", `graphite: { enabled: true host: "g" port: 2003 update-interval-seconds: 60 }`, "jmx"},
		{"loggers are sorted", config(`logging: {loggers: {b: WARN, '<a"': DEBUG}}`), "logback.xml", `<logger name="&lt;a&#34;" level="DEBUG"></logger> <logger name="b" level="WARN"></logger> <root level="INFO">`, ""},

		{"an internal CA's operator is an admin", config("authorityRef: ca") + ca, "auth.conf", `pp_cli_auth: "true" } }, "ca-operator" ]`, ""},
		{"an external CA's is not", config("authorityRef: ca") + object("CertificateAuthority", "ca", "external: {}"), "auth.conf", "pp_cli_auth", "operator"},
		{"a custom rule", rules("{name: r, matchRequest: {path: /x}, allow: '*', deny: bad.example.com}"), "auth.conf",
			`"puppet tasks information" }, { match-request: { path: "/x" type: "path" } allow: "*" deny: "bad.example.com" sort-order: 500 name: "r" }, { match-request: { path: "/" `, ""},

		{"ENC defaults", classifier("request: {}"), "enc.yaml", `url: "https://enc" method: GET path: "/node/{certname}" responseFormat: yaml timeoutSeconds: 10 ` + ssl, ""},
		{"ENC in full", classifier("request: {method: POST, body: facts}, cache: {enabled: true}, auth: {token: {header: X-T, secretKeyRef: {name: creds, key: psk}}}"), "enc.yaml",
			"body: facts responseFormat: yaml timeoutSeconds: 10 auth: type: token header: X-T token: hunter2 cache: enabled: true directory: /var/cache/openvox-enc ssl:", ""},
		{"basic auth", classifier("request: {}, auth: {basic: {secretRef: {name: creds}}}"), "enc.yaml", `auth: type: basic username: bob password: "hunter2\n"`, ""},
		{"no policy signs nothing", config("authorityRef: ca") + ca + object("SigningPolicy", "p", "certificateAuthorityRef: other, any: true"), "autosign-policy.yaml", "reservedCertnames: - ca-operator policies: []", ""},
		{"policies", policy("any: true, dnsAltNames: {allow: ['*.a']}, extensions: {}, csrAttributes: [{name: k, valueFrom: {secretKeyRef: {name: creds, key: psk}}}]") +
			object("SigningPolicy", "a", "certificateAuthorityRef: ca, certnames: {allow: ['no']}"), "autosign-policy.yaml",
			`- name: a certnames: allow: - "no" - name: p any: true dnsAltNames: allow: - "*.a" extensions: allow: [] csrAttributes: - name: k value: hunter2`, ""},
		{"report endpoints", processor("processor: puppetdb, auth: {bearer: {secretKeyRef: {name: creds, key: psk}}}, headers: [{name: A, value: b}, {name: C, valueFrom: {configMapKeyRef: {name: m, key: k}}}]") +
			core("ConfigMap", "m", "data: {k: d}"), "report-webhook.yaml",
			`endpoints: - name: r processor: puppetdb url: "https://r/in" timeoutSeconds: 30 auth: type: bearer token: hunter2 ` + ssl + " headers: - name: A value: b - name: C value: d", ""},
	}
	for _, tt := range tests {
		t.Run(tt.name, func(t *testing.T) {
			content, ok := filesOf(mustRender(t, tt.input))[tt.file]
			if !ok {
				content = absent
			}
			if got := squeeze(content); !strings.Contains(got, tt.has) || (tt.lacks != "" && strings.Contains(got, tt.lacks)) {
				t.Errorf("%s = %s\nwant it with %s\nand without %q", tt.file, got, tt.has, tt.lacks)
			}
		})
	}
}

func TestOutputsAreNamedLabelledAndStable(t *testing.T) {
	input := config("authorityRef: ca, logging: {loggers: {a: INFO, b: INFO, c: INFO}}, puppet: {extraConfig: {main: {a: b, c: d, e: f}}}") +
		ca + webhook + object("ReportProcessor", "audit", "configRef: site, url: 'http://audit'")
	first := mustRender(t, input)
	var got []string
	for _, out := range first.Outputs {
		got = append(got, out.Kind+" "+out.Name+" "+out.Labels["openvox.voxpupuli.org/config"]+" "+out.Annotations["openvox.voxpupuli.org/rendered-from"])
	}
	want := []string{"Secret ca-autosign-policy site ", "Secret site-report-webhook site audit=3,hook=3", "ServiceAccount site-server site ", "ConfigMap site-config site "}
	if !reflect.DeepEqual(got, want) {
		t.Errorf("outputs = %q, want %q", got, want)
	}
	for range 20 {
		if !reflect.DeepEqual(mustRender(t, input).Outputs, first.Outputs) {
			t.Fatal("equal input gave other bytes")
		}
	}
}

func TestHiddenValuesNameTheirSourceAndAreNoStrings(t *testing.T) {
	rendered, err := try(t, policy("csrAttributes: [{name: a, value: hunter2}, {name: b, valueFrom: {secretKeyRef: {name: creds, key: psk}}}]")+
		object("ReportProcessor", "r", "configRef: site, url: 'https://u:hunter2@r', auth: {basic: {secretRef: {name: creds}}}"), Options{HideSecrets: true})
	if err != nil {
		t.Fatal(err)
	}
	files := filesOf(rendered)
	got := squeeze(files["autosign-policy.yaml"] + files["report-webhook.yaml"])
	if strings.Contains(got, "hunter2") || strings.Contains(got, "bob") || !strings.Contains(got, `value: hidden: "Secret creds, key psk"`) {
		t.Errorf("hidden files = %s", got)
	}
}
