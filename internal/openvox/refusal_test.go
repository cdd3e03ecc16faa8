package openvox

import (
	"errors"
	"strings"
	"testing"
)

func onlyProblem(t *testing.T, input string) Problem {
	t.Helper()
	_, err := try(t, input, Options{RefuseUnknownFields: true})
	var refusal *Refusal
	if !errors.As(err, &refusal) || len(refusal.Problems) != 1 {
		t.Fatalf("error = %v, want one problem", err)
	}
	if strings.Contains(err.Error(), "hunter2") || strings.ContainsAny(err.Error(), "\n\x1b") {
		t.Errorf("the message holds a secret or a control character: %q", err)
	}
	return refusal.Problems[0]
}

func TestInvalidSpecs(t *testing.T) {
	extra := func(entry string) string { return config("puppet: {extraConfig: {main: {" + entry + "}}}") }
	rule := func(fields string) string { return rules("{name: r, matchRequest: {path: /x}, " + fields + "}") }
	regex := func(path, fields string) string {
		return rules("{name: r, matchRequest: {type: regex, path: '" + path + "'}, " + fields + "}")
	}
	match := func(fields string) string { return rules("{name: r, matchRequest: {" + fields + "}, deny: '*'}") }
	graphite := func(host string) string { return config("metrics: {graphite: {enabled: true, host: " + host + "}}") }
	authority := func(fields string) string {
		return config("authorityRef: ca") + object("CertificateAuthority", "ca", fields)
	}
	tests := []struct{ input, want string }{
		{object("Config", "site", "logging: {}"), "spec.image: is required"},
		{object("Config", strings.Repeat("a", 64), "image: {repository: r, tag: t}"), "metadata.name: goes into a label"},
		{object("Config", "site", "image: {repository: r, tag: 8.12}"), "spec.image.tag: must be text, not a number"},
		{config("puppetserver: {compileMode: off}"), "spec.puppetserver.compileMode: must be text, and YAML reads"},
		{config("puppetserver: {borrowTimeout: '5'}"), "borrowTimeout: must be a whole number of at most 2147483647, without quotes"},
		{config("code: {claimName: c}"), "spec.code: must be a list"},
		{rule("allow: '*', denny: x"), "authorizationRules[0].denny: a Config has no such field"},
		{config("authorityRef: other/ca"), "spec.authorityRef: \"other/ca\" cannot name"},

		{extra(`x: "a\nautosign = true"`), `main["x"]: holds the line break`},
		{extra(`"a\e b": c`), `main["a\x1b b"]: a setting's name`},
		{extra(`x: "'a'"`), "starts or ends with a space or a quote"},
		{extra(`x: "a "`), "starts or ends with a space or a quote"},
		{extra(`x: "a{b}"`), "file options"},
		{extra(`x: "a {mode = 640} b"`), "file options"},
		{extra(`x: "a {owner = bob}"`), "file options"},
		{extra(`x: "${confdir}x"`), "right before a letter"},
		{extra(`vardir: $vardir/x`), "refers to the setting itself"},
		{extra(`environment_timeout: soon`), "use unlimited"},
		{config("puppet: {environmentTimeout: 5w}"), "spec.puppet.environmentTimeout: is \"5w\""},
		{config("puppet: {autosignCommand: sign}"), "autosignCommand: must be an absolute path"},
		{config("puppet: {autosignCommand: /sign --all}"), "autosignCommand: takes no arguments"},
		{config("puppet: {externalNodesCommand: enc}"), "externalNodesCommand: must be an absolute path"},

		{config("puppetdb: {serverUrls: ['http://db']}"), "serverUrls[0]: must be one address"},
		{config("puppetdb: {serverUrls: ['https://db/pdb']}"), "serverUrls[0]"},
		{config("puppetdb: {serverUrls: ['https://a,https://b']}"), "serverUrls[0]"},
		{config("puppetdb: {serverUrls: ['https://u:hunter2@db']}"), "serverUrls[0]"},
		{config("puppetdb: {serverUrls: ['https://db:70000']}"), "serverUrls[0]"},
		{config("databaseRef: db, puppetdb: {serverUrls: ['https://db']}") + database, "mutually exclusive"},
		{config("databaseRef: db") + object("Database", "db", "") + "status: {url: db}", `Database "db": status.url`},

		{config("puppetserver: {clientAuth: maybe}"), "use one of want, need, none"},
		{config("puppetserver: {httpClient: {idleTimeoutMs: -1}}"), "idleTimeoutMs: is -1"},
		{config("metrics: {enabled: true, graphite: {enabled: true}}"), "graphite.host: is required"},
		{graphite(`"g\n"`), "graphite.host: holds the line break"},
		{graphite(`" g"`), "graphite.host: must be a host name"},
		{graphite(`"g:2003"`), "graphite.host: must be a host name"},
		{graphite(`"tcp://u:hunter2@g:2003"`), "graphite.host: must be a host name"},
		{config("metrics: {graphite: {port: 0}}"), "graphite.port"},
		{config("logging: {loggers: {a: LOUD}}"), `loggers["a"]: is "LOUD"`},
		{config("logging: {loggers: {'${x}': INFO}}"), "logback would expand"},
		{config("logging: {loggers: {root: INFO}}"), "spec.logging.level"},

		{rule(""), "[0]: needs allow, deny or allowUnauthenticated"},
		{rule("allowUnauthenticated: true, deny: a"), "cannot be combined"},
		{match(`path: "/x\n"`), "matchRequest.path: holds the line break"},
		{match(`path: "^/x$\n", type: regex`), "matchRequest.path: holds the line break"},
		{match(`path: "/x "`), "matchRequest.path: starts or ends with a space"},
		{match(`path: " ^/x", type: regex`), "matchRequest.path: starts or ends with a space"},
		{match(`path: puppet/v3`), "start it with /"},
		{match(`path: "^/x$", type: path`), "start it with /, or use type regex"},
		{match(`path: "/x?environment=a"`), "holds no query"},
		{rule("allow: a, sortOrder: 1000"), "sortOrder: is 1000"},
		{rule("allow: a, sortOrder: -1"), "sortOrder: is -1"},
		{rule("allow: web*"), `allow: is "web*"`},
		{rule("deny: 'a,b'"), `deny: is "a,b"`},
		{rule("deny: Build"), "would never match"},
		{rule("allow: '42'"), "as a number"},
		{rule("allow: '/(/'"), "allow: is not a usable Java"},
		{rule("allow: $1"), "which has 0"},
		{regex("(a)(?:b)", "deny: $2"), "which has 1"},
		{regex("(a)", "allow: $0"), "names no group"},
		{regex("(a)", "allow: '$1,b'"), "use *, one certname"},
		{regex("(a)", `allow: '/$1\D/'`), "lower-cases"},
		{regex("(?P<n>a)", "allow: $1"), "matchRequest.path: is not a usable Java"},
		{rules("{name: r, matchRequest: {path: /x, method: [GET, patch]}, allow: a}"), "method[1]"},
		{rules("{name: puppetlabs deny all, matchRequest: {path: /x}, allow: a}"), "a built-in rule"},
		{rules(`{name: '"puppetlabs csr"', matchRequest: {path: /x}, allow: a}`), "outer double quotes"},
		{rules("{name: r, matchRequest: {path: /x}, allow: a}, {name: r, matchRequest: {path: /y}, allow: a}"), "[1].name"},
		{extra("x: " + strings.Repeat("x", 1<<20)), "Kubernetes allows 1048576"},

		{authority("ttl: 5w"), `CertificateAuthority "ca": spec.ttl`},
		{authority("ttl: 999999999999y"), "too long"},
		{authority("autoRenewalCertTTL: '90'"), "with a unit"},
		{policy("any: true, pattern: {allow: [a]}"), "spec.pattern: is now called certnames"},
		{policy("certnames: {deny: [a]}"), "spec.certnames.deny: is not a known field"},
		{policy("ipAltNames: {allow: [192.0.2.1]}"), "use a CIDR"},
		{policy("csrAttributes: [{name: k}]"), "exactly one of value and valueFrom"},
		{policy("csrAttributes: [{name: k, valueFrom: {secretKeyRef: {name: creds, key: empty}}}]"), "is empty"},
		{policy("csrAttributes: [{name: k, valueFrom: {secretKeyRef: {name: creds, key: binary}}}]"), "not UTF-8"},
		{policy("csrAttributes: [{name: k, valueFrom: {secretKeyRef: {name: s, key: k}}}]") + core("Secret", "s", "data: {k: hunter2!}"), "is not base64"},
		{policy("csrAttributes: [{name: k, valueFrom: {secretKeyRef: {name: s, key: k}}}]") + core("Secret", "s, annotations: {openvox.voxpupuli.org/rendered-from: p=1}", ""), "itself rendered"},
		{classifier(""), "spec.request: is required"},
		{classifier("request: {body: facts}"), "needs method POST"},
		{classifier("request: {}, auth: {mtls: true, basic: {secretRef: {name: creds}}}"), "at most one"},
		{processor("headers: [{name: 'a: b'}]"), "HTTP header name"},
		{processor("headers: [{name: a, valueFrom: {}}]"), "exactly one of secretKeyRef"},
		{config("") + object("ReportProcessor", "r", "configRef: site, url: 'u:hunter2@r'"), "spec.url: must be an http"},
	}
	for _, tt := range tests {
		t.Run(tt.want, func(t *testing.T) {
			if p := onlyProblem(t, tt.input); p.Reason != "InvalidSpec" || !strings.Contains(p.String(), tt.want) {
				t.Errorf("problem = %s: %s, want InvalidSpec with %q", p.Reason, p, tt.want)
			}
		})
	}
}

func TestMissingInputs(t *testing.T) {
	tests := []struct{ input, reason, event, want string }{
		{config("authorityRef: ca"), "ReferenceNotFound", "ReferenceNotFound", `spec.authorityRef: there is no CertificateAuthority "ca" in namespace "ns"`},
		{config("databaseRef: db"), "ReferenceNotFound", "ReferenceNotFound", "spec.databaseRef"},
		{config("databaseRef: db") + object("Database", "db", ""), "DatabaseNotReady", "DatabaseNotReady", "status.url: is empty"},
		{config("nodeClassifierRef: enc"), "ReferenceNotFound", "ENCRenderFailed", "spec.nodeClassifierRef"},
		{classifier("request: {}, auth: {basic: {secretRef: {name: gone}}}"), "ReferenceNotFound", "ENCRenderFailed", `no Secret "gone"`},
		{policy("csrAttributes: [{name: k, valueFrom: {secretKeyRef: {name: creds, key: gone}}}]"), "ReferenceNotFound", "AutosignPolicyRenderFailed", `has no key "gone"`},
		{processor("headers: [{name: a, valueFrom: {configMapKeyRef: {name: gone, key: k}}}]"), "ReferenceNotFound", "ReportWebhookRenderFailed", `no ConfigMap "gone"`},
	}
	for _, tt := range tests {
		t.Run(tt.want, func(t *testing.T) {
			if p := onlyProblem(t, tt.input); p.Reason != tt.reason || p.Event != tt.event || !strings.Contains(p.String(), tt.want) {
				t.Errorf("problem = %+v, want %s, %s and %q", p, tt.reason, tt.event, tt.want)
			}
		})
	}
}

func TestARefusalPutsInvalidFieldsFirstAndStaysShort(t *testing.T) {
	_, err := try(t, config("authorityRef: ca, puppetdb: {serverUrls: ["+strings.Repeat("x,", 30)+"]}"), Options{})
	if err == nil || !strings.HasPrefix(err.Error(), `Config "site": spec.puppetdb.serverUrls[0]`) || !strings.HasSuffix(err.Error(), "and 21 more") {
		t.Errorf("error = %v", err)
	}
}
