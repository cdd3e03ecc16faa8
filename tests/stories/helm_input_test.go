package stories

import (
	"fmt"
	"strings"
	"testing"

	"github.com/wheelhouse-operator/wheelhouse/tests/chartserver"
)

// asBothHelms installs a ConfigMap of some expressions with wheelhouse and with
// `helm install -f`, under each version, and checks that both give the same.
func asBothHelms(t *testing.T, defaults, given string, expressions ...string) {
	template := "apiVersion: v1\nkind: ConfigMap\nmetadata: {name: {{ .Release.Name }} }\ndata:\n"
	for i, expression := range expressions {
		template += fmt.Sprintf("  e%d: {{ %s | toString | quote }}\n", i, expression)
	}
	chart := chartserver.Chart{Name: "app", Version: "1.0.0", Files: files{"values.yaml": defaults, "templates/all.yaml": template, "files/a.txt": "one\r\ntwo\n"}}
	s := together(t, chart)
	for version, helm := range map[int]func(string) string{3: s.helm, 4: s.helm4} {
		ours, theirs := fmt.Sprint("@-ours-", version), fmt.Sprint("@-theirs-", version)
		s.running(ours, fmt.Sprintf("{helmVersion: %d, customvalues: %s}", version, given))
		helm("install " + theirs + " " + s.packed(chart) + " -f " + s.saved("values.yaml", given))
		for i, expression := range expressions {
			path := fmt.Sprint("data.e", i)
			if got, want := s.field("ConfigMap "+ours, path), s.field("ConfigMap "+theirs, path); got != want {
				t.Errorf("under Helm %d, %s gives %.300q, and the CLI %.300q", version, expression, got, want)
			}
		}
	}
}

func TestCaseFloatCompare(t *testing.T) {
	asBothHelms(t, "limit: 5", "{replicas: 3, zero: 0, ports: [80, {number: 443}], ratio: 0.5}",
		`gt .Values.replicas 1.0`, `lt .Values.replicas .Values.limit`, `printf "%g" .Values.replicas`, `kindIs "float64" .Values.replicas`,
		`typeOf (last .Values.ports).number`, `toToml .Values`, `toYamlPretty .Values`, `has 80.0 .Values.ports`, `default 7 .Values.zero`,
		`div .Values.replicas 2`, `duration .Values.replicas`)
}

func TestBuiltInsAnswerOddArgumentsAsHelmDoes(t *testing.T) {
	asBothHelms(t, "{kept: {a: 1, b: 2}, list: [1]}", "{kept: {a: null}, list: []}",
		`toJson .Values`,
		`lookup "v1" "secret" "default" "none"`,
		`(lookup "v1" "NoSuchKind" "default" "").items | default list`,
		`lookup "apps/v1" "ConfigMap" "default" "kube-root-ca.crt"`,
		`lookup "v1" "ConfigMap" "" "kube-root-ca.crt"`,
		`lookup "v1" "ConfigMap" "no-such-namespace" "" | keys | sortAlpha`,
		`(lookup "v1" "Namespace" "ignored" "default").metadata.name`,
		`(lookup "v1" "Service" "default" "kubernetes").spec.ports | first | pluck "port" | first | typeOf`,
		`getHostByName "localhost"`,
		`list (.Capabilities.APIVersions.Has "apps/v1/Scale") (.Capabilities.APIVersions.Has "v1/Pod") (.Capabilities.APIVersions.Has "apps") (.Capabilities.APIVersions.Has "")`,
		`list .Capabilities.KubeVersion.Version .Capabilities.KubeVersion.GitVersion .Capabilities.KubeVersion.Minor`,
		`regexMatch "^v[34]\\.[0-9]+\\.[0-9]+" .Capabilities.HelmVersion.Version`,
		`omit .Release "Name" | toJson`, `typeOf .Release.Revision`, `.Template`, `toJson .Chart`,
		`list (.Files.Get "missing") (.Files.Lines "files/a.txt") (.Files.Glob "[").AsConfig`)
}

func TestIntegersThatRenderedStillRender(t *testing.T) {
	s := together(t, app.With("1.0.0", files{"templates/url.yaml": `
{{- if eq .Values.port 5432 }}
apiVersion: v1
kind: Secret
metadata: {name: url}
data: {url: {{ printf "db:%d/%v" .Values.port .Values.size | b64enc }} }
{{- end }}`}))
	s.running("@", "customvalues: {port: 5432, size: 10000000}")
	s.secretHolds("url", "url", "db:5432/10000000")
}

func TestAFormatMarkIsReportedUntilItIsGone(t *testing.T) {
	s := together(t, app.With("1.0.0", files{"templates/url.yaml": `
apiVersion: v1
kind: Secret
metadata: {name: url}
data: {url: {{ printf "db:%s" .Values.port | b64enc }}, kind: {{ kindOf .Values.count | b64enc }} }`}))
	s.exposeAPI()
	const warning = "has left a %! mark in data.url"
	s.cli(2, "plan -f -"+viaAPI, sscFile("@", "chart: app\ncustomvalues: {port: 5432}")).shows("Secret @/url", warning)
	s.running("@", "{customvalues: {port: 5432}, extraargs: {set: count=1}}")
	s.secretHolds("url", "kind", "int64")
	s.reported("@", "Secret @/url", warning)
	s.returns("Secret url")
	s.settled("@")
	s.cli(0, "status @").shows(warning)
	s.running("@", `customvalues: {port: "5432"}`)
	s.has("SSC @", "status.warnings", "")
}

func TestCasePostRenderDuplicateKeys(t *testing.T) {
	sloppy := strings.Replace(app.Files["templates/deployment.yaml"], "      containers:", "      hostNetwork: yes\n      hostNetwork: no\n      enableServiceLinks: no\n      containers:", 1)
	s := together(t, app.With("1.0.0", files{"templates/deployment.yaml": sloppy}))
	s.running("@", "")
	before := s.field("Deployment @", "spec")
	s.running("@", "postRender: {images: [{name: example.test/app, newName: mirror.test/app}]}")
	s.has("Deployment @", "spec", strings.Replace(before, "example.test/app", "mirror.test/app", 1))
}

// The Helm CLI stands in for Flux: the record of a release whose hooks Flux has post-rendered has its label on them.
func TestCaseFluxHooks(t *testing.T) {
	s := together(t)
	chartWith := func(version, labels string) chartserver.Chart {
		return app.With(version, files{"templates/hook.yaml": `
apiVersion: batch/v1
kind: Job
metadata: {name: {{ .Release.Name }}-hook, annotations: {helm.sh/hook: pre-upgrade}, labels: {` + labels + `}}
spec: {template: {spec: {restartPolicy: Never, containers: [{name: hook, image: "example.test/hook:v1"}]}}}
`})
	}
	labelled, plain := chartWith("1.0.0", "helm.toolkit.fluxcd.io/name: x"), chartWith("2.0.0", "")
	s.publish(labelled, plain)
	s.apply(fluxCRD("helm", "v2", "HelmRelease", "helmreleases"))
	s.apply(fluxCRD("source", "v1", "HelmRepository", "helmrepositories"))
	s.namespace("@")
	s.eventually(func() error {
		return plane.Apply(s.Context(), s.fill(`{apiVersion: source.toolkit.fluxcd.io/v1, kind: HelmRepository, metadata: {name: "@-charts", namespace: "@"}, spec: {url: "`+s.repo.URL+`"}}`))
	})
	for name, tt := range map[string]struct {
		helm           func(string) string
		chart          chartserver.Chart
		strategy, want string
	}{
		"@-default": {s.helm4, labelled, "", "mirror.test/hook:v1"},
		"@-older":   {s.helm4, plain, "", "example.test/hook:v1"},
		"@-nohooks": {s.helm4, labelled, "nohooks", "example.test/hook:v1"},
		"@-helm3":   {s.helm, plain, "combined", "mirror.test/hook:v1"},
	} {
		tt.helm("install " + name + " " + s.packed(tt.chart))
		s.eventually(func() error {
			return plane.Apply(s.Context(), s.fill(`{apiVersion: helm.toolkit.fluxcd.io/v2, kind: HelmRelease, metadata: {name: "`+name+`", namespace: "@"}, spec: {
  chart: {spec: {chart: app, sourceRef: {kind: HelmRepository, name: "@-charts"}}}, postRenderStrategy: "`+tt.strategy+`", values: {greeting: edited}, upgrade: {force: true},
  postRenderers: [{kustomize: {images: [{name: example.test/hook, newName: mirror.test/hook}]}}]}}`))
		})
		s.apply(s.cli(0, "import flux -n @ "+name).hides("no counterpart").out)
		if ssc := s.ready(name); (ssc.Spec.ExtraArgs["force"] != "") != (ssc.Spec.HelmVersion == 3) {
			t.Errorf("%s has the extraargs %v; Flux ignores force under server-side apply", name, ssc.Spec.ExtraArgs)
		}
		s.has("Job "+name+"-hook", "spec.template.spec.containers.0.image", tt.want)
	}
}
