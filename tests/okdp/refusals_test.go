package okdp

import (
	"fmt"
	"strings"
	"testing"
)

// call is a template that calls a helper with the root context and args.
func call(helper, args string) string {
	return fmt.Sprintf(`{{ include "okdp.%s" (dict "ctx" $ %s) }}`, helper, args)
}

func outputs(calls ...string) string {
	return `{{ define "okdp.instance.outputs" }}` + strings.Join(calls, "\n") + `{{ end }}` + call("descriptor", "")
}

func platform(yaml string) string { return "global: {okdp: " + yaml + "}" }

const dcrMode = "global: {okdp: {oidc: {clientProvisioning: dcr, dcr: {authMethod: anonymous, registrationUrl: u}}}}"

type refusal struct{ name, template, values, want string }

// refused renders each case in a chart that also holds content.
func refused(t *testing.T, content files, cases []refusal) {
	chart := newChart(t, content)
	for _, tt := range cases {
		t.Run(tt.name, func(t *testing.T) {
			write(t, chart, files{"templates/case.yaml": tt.template, "values.yaml": tt.values})
			if _, err := template(t, chart); err == nil || !strings.Contains(err.Error(), tt.want) {
				t.Errorf("error = %v, want %q", err, tt.want)
			}
		})
	}
}

func TestPlatformRefusals(t *testing.T) {
	t.Parallel()
	require := call("require", `"keys" (list "off" "zero" "a.b")`)
	dcr := call("oidc.dcr", `"grantTypes" (list "client_credentials")`)
	refused(t, files{
		"vendor/oidc-dcr/Chart.yaml":          "{name: oidc-dcr, version: 9.0.0}",
		"vendor/oidc-dcr/templates/only.yaml": "{apiVersion: v1, kind: ConfigMap, metadata: {name: dcr}}",
	}, []refusal{
		{"absent key", require, platform(`{"off": false, zero: 0}`), "global.okdp.a.b is required"},
		{"null key", require, platform(`{"off": false, zero: 0, a: {b: null}}`), "global.okdp.a.b is required"},
		{"empty key", require, platform(`{"off": false, zero: 0, a: {b: ""}}`), "platform/platform-values.yaml"},
		{"no ctx", `{{ include "okdp.require" (dict "keys" list) }}`, "", "okdp.require: ctx is required"},
		{"host without suffix", call("url", ""), "", "global.okdp.ingress.suffix is required"},
		{"no issuer", call("ingressAnnotations", ""), "", "certificateIssuers.selfSigned.name is required"},
		{"unknown provisioning", call("oidc", ""), platform("{oidc: {clientProvisioning: auto}}"), `clientProvisioning is "auto"`},
		{"oidc is text", call("oidc", ""), platform("{oidc: text}"), "global.okdp.oidc must be a map, not a string"},
		{"no grant types", call("oidc.dcr", ""), dcrMode, "grantTypes is required"},
		{"grant types as text", call("oidc.dcr", `"grantTypes" "implicit"`), dcrMode, "grantTypes must be a list"},
		{"registration needs a login", dcr, strings.Replace(dcrMode, "anonymous", "token", 1), "must be anonymous"},
		{"no registration URL", dcr, strings.Replace(dcrMode, "Url: u", `Url: ""`, 1), "oidc.dcr.registrationUrl is required"},
		{"image as text", call("vendor.oidcDcr", ""), platform("{oidc: {dcr: {image: alpine}}}"), "dcr.image must be a map"},
		{"renamed objects missing", dcr, dcrMode, "rendered no Job dcr, no RoleBinding dcr, no Service dcr-headless;"},
	})
}

func TestConnectionRefusals(t *testing.T) {
	t.Parallel()
	use := func(contract string) string {
		return call("connection", fmt.Sprintf(`"ref" "c" "contract" %q "field" "db[0].ref"`, contract))
	}
	db := func(fields string) string {
		return "connections: {c: {contract: database-server, host: h, " + fields + "}}"
	}
	database := use("database-server")
	s3 := func(args string) string { return call("contract.s3.provide", `"values" (dict "apiUrl" "u") `+args) }
	refused(t, nil, []refusal{
		{"unknown contract", use("kafka"), "", `unknown contract "kafka"`},
		{"empty ref", call("connection", `"ref" "" "contract" "hive" "field" "metastore"`), "", "metastore is empty"},
		{"entry is text", database, "connections: {c: text}", "connections.c must be a map"},
		{"other contract", use("hive"), db("dbName: d"), `"c" (db[0].ref): its contract is "database-server", but hive is needed`},
		{"unknown field", database, db("dbName: d, schema: s"), `unknown field "schema"`},
		{"secret field", database, db("dbName: d, password: p"), "password is a secret field"},
		{"required field absent", database, db("port: 1"), "field dbName is required"},
		{"required field empty", database, db(`dbName: ""`), "field dbName is required"},
		{"outside the enum", database, db("dbName: d, engine: oracle"), `engine is "oracle"; use one of postgresql, mysql`},
		{"secretRef as text", database, db("dbName: d, secretRef: s"), "secretRef must be a map with a name"},
		{"secretRef without name", database, db("dbName: d, secretRef: {}"), "secretRef must be a map with a name"},
		{"no convention", use("s3"), "", "contract s3 has no naming convention"},
		{"convention without suffix", use("trino"), "", "ingress.suffix is required"},
		{"provided field null", call("contract.hive.provide", `"values" (dict "thriftUri" nil)`), "", "field thriftUri is required"},
		{"provided secret field", call("contract.s3.provide", `"values" (dict "secretKey" "k")`), "", "secretKey is a secret field"},
		{"against the convention", call("contract.hive.provide", `"values" (dict "thriftUri" "x")`), "", `consumers "thrift://demo-hive-metastore.data.svc:9083"`},
		{"provided secretRef as map", s3(`"secretRef" (dict "name" "s")`), "", "secretRef must be a Secret's name"},
		{"output twice", outputs(s3(""), s3("")), "", `duplicate s3 output "demo"`},
		{"secret with no content", outputs(s3(`"secret" (dict "data" 1)`)), "", "secret needs stringData or generate"},
		{"outputs as prose", outputs("see the manual"), "", "must print only calls"},
	})
}

func TestGeneratedSecretRefusals(t *testing.T) {
	t.Parallel()
	keys := func(entries string) string { return call("generatedSecret", `"name" "s" "keys" (list `+entries+`)`) }
	refused(t, nil, []refusal{
		{"no name", call("generatedSecret", `"keys" (list (dict "key" "k"))`), "", "name is required"},
		{"no keys", keys(""), "", "keys is required"},
		{"entry without key", keys(`(dict "key" "k") (dict "length" 8)`), "", "keys[1] has no key"},
		{"impossible key", keys(`(dict "key" "a\" }}")`), "", "cannot be a Secret's key"},
		{"unknown transform", keys(`(dict "key" "k" "transform" "md5")`), "", `unknown transform "md5"`},
		{"length in words", keys(`(dict "key" "k" "length" "long")`), "", `length is "long"`},
		{"one generator name", keys(`(dict "key" "a_b") (dict "key" "A.b")`), "", "share the generator name s-a-b"},
		{"generated and static", call("generatedSecret", `"name" "s" "keys" (list (dict "key" "k")) "stringData" (dict "k" "v")`), "", "in both keys and stringData"},
		{"unknown backend", keys(`(dict "key" "k")`), platform("{secrets: {backend: vault}}"), `backend is "vault"`},
	})
}

func TestVendorRefusals(t *testing.T) {
	t.Parallel()
	render := func(args string) string { return call("vendor.render", `"chart" "up" `+args) }
	open := render(`"upstream" (dict "protect" (list "server.config" "labels.example.org/team") "append" (list "env" "mode"))`)
	instance := func(yaml string) string { return "upstream: {up: " + yaml + "}" }
	const chart = "{name: up, version: 1.0.0}"
	refused(t, files{
		"vendor/up/Chart.yaml":                       chart,
		"vendor/up/values.yaml":                      "mode: text",
		"vendor/up/templates/a.yaml":                 `{{ if .Values.broken }}{{ fail "upstream says no" }}{{ end }}`,
		"vendor/up/crds/a.yaml":                      "kind: ConfigMap\nmetadata:\n  name: a\n",
		"vendor/untyped/Chart.yaml":                  chart,
		"vendor/untyped/charts/db/Chart.yaml":        chart,
		"vendor/untyped/crds/a.yaml":                 "# none\n",
		"vendor/deep/Chart.yaml":                     chart,
		"vendor/deep/charts/lib/Chart.yaml":          "type: library",
		"vendor/deep/charts/lib/charts/x/Chart.yaml": "type: application",
		"vendor/packed/Chart.yaml":                   chart,
		"vendor/packed/charts/db-1.0.0.tgz":          "archive",
		"empty.yaml":                                 "",
		"invalid.yaml":                               "a: [",
		"list.yaml":                                  "- a",
	}, []refusal{
		{"no chart", call("vendor.render", ""), "", "give the name of a directory under vendor/"},
		{"not vendored", call("vendor.render", `"chart" "none"`), "", "vendor/none/Chart.yaml not found"},
		{"subchart without type", call("vendor.render", `"chart" "untyped"`), "", "charts/db is an application subchart"},
		{"nested application subchart", call("vendor.render", `"chart" "deep"`), "", "charts/lib/charts/x is an application subchart"},
		{"archived subchart", call("vendor.render", `"chart" "packed"`), "", "db-1.0.0.tgz is an archive"},
		{"valuesFile missing", render(`"valuesFile" "none.yaml"`), "", "valuesFile none.yaml is missing or empty"},
		{"valuesFile empty", render(`"valuesFile" "empty.yaml"`), "", "valuesFile empty.yaml is missing or empty"},
		{"valuesFile invalid", render(`"valuesFile" "invalid.yaml"`), "", "invalid.yaml is not a valid YAML map"},
		{"valuesFile a list", render(`"valuesFile" "list.yaml"`), "", "list.yaml is not a valid YAML map"},
		{"values as text", render(`"values" "a: 1"`), "", "must be a map, not a string"},
		{"values from bad YAML", render(`"values" (fromYaml "a: [")`), "", "values came from text that is not a valid YAML map"},
		{"values too large", render(`"values" (dict "a" (repeat 1100000 "x"))`), "", "a ConfigMap holds 1 MiB"},
		{"upstream chart fails", render(`"values" (dict "broken" true)`), "", "upstream says no"},
		{"unknown option", render(`"upstream" (dict "allow" list)`), "", `unknown upstream option "allow"`},
		{"protected and appended", render(`"upstream" (dict "protect" (list "env") "append" (list "env"))`), "", "env is both protected and appended"},
		{"instance values a list", open, instance("[a]"), "upstream.up must be a map, not a list"},
		{"protected path", open, instance("{server: {config: 1}}"), "upstream.up.server.config is protected"},
		{"below a protected path", open, instance("{server: {config: {a: 1}}}"), "upstream.up.server.config is protected"},
		{"scalar on the way", open, instance("{server: 1}"), "would replace server.config"},
		{"protected key with dots", open, instance("{labels: {example.org/team: x}}"), "labels.example.org/team is protected"},
		{"global", render(`"upstream" dict`), instance("{global: {a: 1}}"), "upstream.up.global is protected"},
		{"code in a value", open, instance(`{env: [{value: "\x7b{ now }}"}]}`), `upstream.up.env[0].value contains "{{"`},
		{"code in a key", open, instance(`{a: {"{{ now }}": 1}}`), `upstream.up.a has the key "{{ now }}"`},
		{"too deep", open, instance(strings.Repeat("{a: ", 66) + "1" + strings.Repeat("}", 66)), "more than 64 levels"},
		{"appending a map", open, instance("{env: {a: 1}}"), "upstream.up.env must be a list"},
		{"appending to text", open, instance("{mode: [a]}"), "mode cannot be appended"},
		{"other kind among CRDs", call("vendor.crds", `"chart" "up"`), "", `vendor/up/crds/a.yaml holds a document of kind "ConfigMap"`},
		{"no CRD", call("vendor.crds", `"chart" "untyped"`), "", "no CustomResourceDefinition under vendor/untyped/crds/"},
		{"nothing to point", call("vendor.secretKeyRef", `"rendered" "kind: Job" "name" "s" "key" "k" "to" "t"`), "", "no container has a secretKeyRef"},
		{"nowhere to point", call("vendor.secretKeyRef", `"rendered" "kind: Job" "name" "s" "key" "k"`), "", "to is required"},
	})
}
