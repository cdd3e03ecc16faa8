package okdp

import (
	"strings"
	"testing"

	"sigs.k8s.io/yaml"
)

// TestOptions covers the options that the golden renders leave at their default.
func TestOptions(t *testing.T) {
	t.Parallel()
	chart := serviceChart(t)
	write(t, chart, files{
		"vendor/echo/Chart.yaml":  "{name: echo, version: 1.0.0}",
		"vendor/echo/values.yaml": "{a: default, global: {a: default, b: default, c: default, d: default}}",
		"vendor/echo/templates/a.yaml": `{{ define "okdp.url" }}vendored{{ end }}
kind: Echo
metadata: {name: e}
values: {{ toJson .Values }}
{{- $_ := set .Values.global.okdp.ingress "suffix" "changed" }}`,
		"fixed.yaml": "{a: '{{ fail }}', global: {b: file, c: file, d: file}}",
	})
	echo := func(args string) string { return call("vendor.render", `"chart" "echo" `+args) }
	result := func(helper, args string) string {
		return "\n---\nkind: Result\nmetadata: {name: r}\nvalue: " + strings.Replace(call(helper, args), "}}", "| nindent 2 }}", 1)
	}
	const grant = `"grantTypes" (list "g") `
	tests := []struct{ name, template, values, path, want string }{
		{"instanceLabel false", echo(`"instanceLabel" false`), "", "Echo/e metadata", "{name: e}"},
		{"instanceLabel as text", echo(`"instanceLabel" "false"`), "", "Echo/e metadata", "{name: e}"},
		{"valuesConfigMap false", echo(`"valuesConfigMap" "false"`), "", "ConfigMap/demo-echo-values", "null"},
		{"valuesName", echo(`"valuesName" "mine"`), "", "ConfigMap/mine kind", "ConfigMap"},
		{"valuesFile is not rendered", echo(`"valuesFile" "fixed.yaml"`), "", "Echo/e values a", "'{{ fail }}'"},
		{"the wrapper's global beats the file's", echo(`"valuesFile" "fixed.yaml"`), "global: {c: wrapper}", "Echo/e values global c", "wrapper"},
		{"the computed global wins", echo(`"values" (dict "global" (dict "d" "computed"))`), "global: {d: wrapper}", "Echo/e values global d", "computed"},
		{"upstream is unread without the option", echo(""), "upstream: {echo: {a: '{{'}}", "Echo/e values a", "default"},
		{"upstream key", echo(`"upstream" (dict "key" "other")`), "upstream: {other: {a: set}}", "Echo/e values a", "set"},
		{"beside a protected path", echo(`"upstream" (dict "protect" (list "s.conf"))`), "upstream: {echo: {s: {config: 1}}}", "Echo/e values s", "{config: 1}"},
		{"append starts a list", echo(`"upstream" (dict "append" (list "w.env"))`), "upstream: {echo: {w: {env: [1]}}}", "Echo/e values w env", "[1]"},
		{"a vendored chart leaves its wrapper alone", echo("") + result("url", ""), "", "Result/r value", "https://shop-data.example.org"},
		{"OIDC off", result("oidc.clientSecret", ""), platform("{oidc: {enabled: false, clientProvisioning: dcr}}"), "Result/r value", "creds-demo-oauth2"},
		{"existing mode checks no argument", result("oidc.dcr", ""), "", "Result/r value", "null"},
		{"public client", result("oidc.dcrValues", grant+`"public" true`), dcrMode, "Result/r value mapping key_mapping", "{client_id: .client_id}"},
		{"request wins", result("oidc.dcrValues", grant+`"public" true "scope" "openid  a" "clientName" "c" "request" (dict "application_type" "native")`), dcrMode,
			"Result/r value request", "{application_type: native, client_name: c, grant_types: [g], scope: a, token_endpoint_auth_method: none}"},
		{"second client", call("oidc.dcr", grant+`"name" "two"`), dcrMode, "Service/two-headless spec selector", "{job-name: two}"},
		{"a client's values", call("vendor.oidcDcr", `"name" "two"`), "", "ConfigMap/two-values kind", "ConfigMap"},
		{"no issuer, no wait", call("oidc.dcr", grant), dcrMode, "Job/demo-oidc-dcr spec template spec initContainers", "null"},
		{"a given driver stays", result("connection", `"ref" "orders" "contract" "database-server"`), "connections: {orders: {driver: own}}", "Result/r value driver", "own"},
		{"text keeps its last line break", result("platform.get", `"path" "ca"`) + "\n", platform(`{ca: "a\nb\n"}`), "Result/r value v", `"a\nb\n"`},
		{"refreshInterval", call("generatedSecret", `"name" "s" "keys" (list (dict "key" "k")) "refreshInterval" "1h"`), "", "ExternalSecret/s spec refreshInterval", "1h"},
		{"apiVersion", call("generatedSecret", `"name" "s" "keys" (list (dict "key" "k")) "apiVersion" "x/v1beta1"`), "", "ExternalSecret/s apiVersion", "x/v1beta1"},
	}
	for _, tt := range tests {
		t.Run(tt.name, func(t *testing.T) {
			write(t, chart, files{"templates/case.yaml": tt.template, "case.yaml": tt.values})
			found := objects(t, mustTemplate(t, chart, "-f", chart+"/case.yaml", "--show-only", "templates/case.yaml"))
			var want any
			check(t, yaml.Unmarshal([]byte(tt.want), &want))
			path := strings.Fields(tt.path)
			if d := difference(t, at(found[path[0]], path[1:]...), want); d != "" {
				t.Errorf("%s differs %s", tt.path, d)
			}
		})
	}
}

func TestHooksAreEmptyByDefault(t *testing.T) {
	chart := newChart(t, files{"templates/descriptor.yaml": call("descriptor", "")})
	got := objects(t, mustTemplate(t, chart))["ConfigMap/demo-okdp"]["data"]
	want := object{"service": "wrapper", "version": "1.0.0", "url": "", "usage": "", "outputs.yaml": "[]\n"}
	if d := difference(t, got, want); d != "" {
		t.Error(d)
	}
}
