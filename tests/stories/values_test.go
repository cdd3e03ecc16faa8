package stories

import (
	"strings"
	"testing"

	"github.com/wheelhouse-operator/wheelhouse/tests/chartserver"
	"github.com/wheelhouse-operator/wheelhouse/tests/cluster"
)

func TestCaseStableValues(t *testing.T) {
	s := alone(t, cluster.Layout{}, app)
	replace := func(values string) {
		s.patch("SSC @-web", `[{op: replace, path: /spec/customvalues, value: `+values+`}]`)
		s.ready("@-web")
	}
	s.running("@-web", `customvalues: {grid: [[{a: 1, b: 2.5}], [{c: {d: 3, e: 4}}]], count: 1}`)
	s.quietly("@-web",
		func() { replace(`{count: 1.0, grid: [[{b: 2.5, a: 1}], [{c: {e: 4, d: 3}}]]}`) },
		func() { s.ssp("@-same", "@-web", `customvalues: {count: 1}`) },
		s.restart,
	)
	replace(`{count: 1, grid: [[{c: {d: 3, e: 4}}], [{a: 1, b: 2.5}]]}`)
	s.historyIs("@-web", "1:superseded 2:deployed")
}

const listKeys = "keys: {{ keys .Values.data | sortAlpha | join `,` | quote }} "

var parent = chartserver.Chart{Name: "app", Version: "1.0.0", Metadata: "dependencies: [{name: sub, version: 1.0.0, condition: sub.enabled}]\n", Files: files{
	"values.yaml":                      "data: {kept: a, dropped: b}\n",
	"templates/config.yaml":            configMap("parent", listKeys),
	"charts/sub/Chart.yaml":            "apiVersion: v2\nname: sub\nversion: 1.0.0\n",
	"charts/sub/values.yaml":           "enabled: true\ndata: {kept: a, dropped: b}\n",
	"charts/sub/templates/config.yaml": configMap("sub", listKeys),
}}

func TestCaseNullRemovesDefault(t *testing.T) {
	t.Parallel()
	const nulls = `customvalues: {data: {dropped: null}, sub: {data: {dropped: null}}}`
	for _, place := range []string{"config", "patch"} {
		t.Run(place, func(t *testing.T) {
			s := together(t, parent)
			if place == "patch" {
				s.ssp("@-nulls", "@-web", nulls)
				s.running("@-web", ``)
			} else {
				s.running("@-web", nulls)
			}
			s.has("SSC @-web", "status.appliedCustomValues", `{"data":{"dropped":null},"sub":{"data":{"dropped":null}}}`)
			s.has("ConfigMap parent", "data.keys", "kept")
			s.has("ConfigMap sub", "data.keys", "kept")
			s.quietly("@-web")

			s.ssp("@-remove", "@-web", `{patchOrder: 1, customvalues: {data: {-dropped: ""}}}`)
			s.gets("ConfigMap parent", "data.keys", "dropped,kept")
		})
	}
}

func TestASubchartIsSwitchedOff(t *testing.T) {
	s := together(t, parent)
	s.running("@-web", ``)
	s.get("ConfigMap sub")
	s.running("@-web", `customvalues: {sub: {enabled: false}}`)
	s.lacks("ConfigMap sub")
	s.reported("@-web", "deleted ConfigMap @/sub")
}

func TestCaseValuesRemoved(t *testing.T) {
	s := together(t, app)
	s.running("@-web", `customvalues: {greeting: override}`)
	s.running("@-web", ``)
	s.has("ConfigMap @-web", "data.greeting", "hello")
	s.historyIs("@-web", "1:superseded 2:deployed")

	s.ssp("@-only", "@-web", `customvalues: {greeting: patched}`)
	s.ready("@-web")
	s.delete("SSP @-only")
	s.ready("@-web")
	s.has("ConfigMap @-web", "data.greeting", "hello")
	s.historyIs("@-web", "3:superseded 4:deployed")
}

func TestCaseLiveLookup(t *testing.T) {
	s := together(t, app.With("1.0.0", files{
		"templates/copy.yaml": configMap("copy", "key: {{ (lookup `v1` `ConfigMap` .Release.Namespace `source`).data.key }} "),
	}))
	s.namespace("@")
	s.apply(`{apiVersion: v1, kind: ConfigMap, metadata: {name: source, namespace: "@"}, data: {key: first}}`)
	s.running("@-web", ``)
	s.has("ConfigMap copy", "data.key", "first")
	s.quietly("@-web", func() { s.patch("ConfigMap source", `data: {key: second}`) })
	s.running("@-web", `customvalues: {greeting: new}`)
	s.has("ConfigMap copy", "data.key", "second")
	s.quietly("@-web")
}

func TestValuesFrom(t *testing.T) {
	const secret = "s3cr3t-planted"
	s := together(t, app, app.With("2.0.0", files{"templates/leak.yaml": `{{ fail (printf "%s %s" .Values.password (b64enc .Values.password)) }}`}),
		app.With("3.0.0", files{"templates/leak.yaml": configMap("Bad_{{ .Values.password }}", "")}))
	const from = `valuesFrom: [{kind: ConfigMap, name: base}, {kind: Secret, name: login, key: pw, targetPath: password}, {kind: Secret, name: none, optional: true}]`
	s.namespace("@")
	s.apply(`{apiVersion: v1, kind: ConfigMap, metadata: {name: base, namespace: "@"}, data: {values.yaml: "\ufeff---\r\ngreeting: base\r\ntag: base\r\npassword: base\r\n---\r\n"}}`)
	s.ssc("@-web", `{`+from+`, customvalues: {tag: own}}`)
	s.says("SSC @-web", "Install", "ErrConvertParams", "spec.valuesFrom[1]", "there is no Secret @/login")
	s.apply(`{apiVersion: v1, kind: Secret, metadata: {name: login, namespace: "@"}, stringData: {other: x}}`)
	s.says("SSC @-web", "Install", "ErrConvertParams", `has no key "pw"`)
	s.patch("Secret login", `stringData: {pw: first}`)
	s.ready("@-web")
	s.has("ConfigMap @-web", "data.greeting", "base")
	s.has("Deployment @-web", imagePath, "example.test/app:own")

	s.quietly("@-web", func() { s.patch("Secret login", `metadata: {labels: {a: b}}`) })
	s.patch("Secret login", `stringData: {pw: `+secret+`}`)
	s.gets("Secret @-web", "data.password", "czNjcjN0LXBsYW50ZWQ=")

	s.ssc("@-web", `{`+from+`, version: 2.0.0}`)
	s.says("SSC @-web", "Install", "ErrorUpdateService", "*** ***")
	s.ssc("@-web", `{`+from+`, version: 3.0.0}`)
	s.says("SSC @-web", "Install", "ErrorUpdateService", "Bad_***")
	s.reported("@-web", "Bad_***")
	for place, text := range map[string]string{"status": s.field("SSC @-web", "status"), "events": s.events("@-web"), "log": s.wheelhouse.Logs()} {
		if strings.Contains(text, secret) {
			t.Errorf("the secret is in the %s", place)
		}
	}
}

func TestPostRender(t *testing.T) {
	s := together(t, app)
	s.running("@-web", `
postRender:
  images: [{name: example.test/app, newName: mirror.test/app, newTag: pinned}]
  patches:
  - patch: '{apiVersion: v1, kind: ConfigMap, metadata: {name: "@-web"}, data: {greeting: merged}}'
  - {target: {kind: Deployment}, patch: '[{op: replace, path: /spec/replicas, value: 2}]'}`)
	s.has("Deployment @-web", imagePath, "mirror.test/app:pinned")
	s.has("Deployment @-web", "spec.replicas", "2")
	s.has("ConfigMap @-web", "data.greeting", "merged")
	s.must(s.holds(s.helm("get manifest @-web"), "mirror.test/app:pinned"))
	s.quietly("@-web", func() {
		s.ssc("@-web", `postRender: {patches: [{patch: "not a patch"}]}`)
		s.says("SSC @-web", "Install", "ErrorUpdateService", "spec.postRender")
	})
	s.running("@-web", ``)
	s.has("Deployment @-web", imagePath, "example.test/app:v1")
}

func TestBadInputLeavesTheReleaseAsItIs(t *testing.T) {
	s := together(t, app.With("1.0.0", files{"values.schema.json": `{"properties": {"replicas": {"type": "integer"}}}`}),
		app.With("2.0.0", files{"templates/broken.yaml": `{{ required "give me a domain" .Values.domain }}`}),
		app.With("3.0.0", files{"templates/unknown.yaml": widget("v1", "w", "")}))
	s.running("@-web", ``)
	s.quietly("@-web", func() {
		for _, bad := range []struct{ spec, reason, cause string }{
			{`reponame: nowhere`, "RuntimeRepositoryNotReady", `no ShturvalRepoConfig "nowhere"`},
			{`reponame: https://charts.example.test/`, "RuntimeRepositoryNotReady", "correct spec.reponame"},
			{`chart: nothing`, "ErrorUpdateService", `no chart "nothing"`},
			{`version: 9.9.9`, "ErrorUpdateService", `no version that matches "9.9.9" (the newest is 3.0.0)`},
			{`version: one`, "ErrConvertParams", "spec.version"},
			{`version: 2.0.0`, "ErrorUpdateService", "give me a domain"},
			{`version: 3.0.0`, "ErrorUpdateService", "does not serve the kind Widget"},
			{`customvalues: {replicas: many}`, "ErrorUpdateService", "/replicas"},
			{`extraargs: {post-renderer: /bin/sh}`, "ErrConvertParams", `spec.extraargs["post-renderer"]`},
		} {
			s.ssc("@-web", bad.spec)
			s.says("SSC @-web", "Install", bad.reason, bad.cause)
			s.says("SSC @-web", "Ready", bad.reason)
			s.has("SSC @-web", "status.currentVersion", "1.0.0")
		}
		s.running("@-web", ``)
	})
	s.says("SSC @-web", "Sync", "InSync")

	s.ssc("@-new", `version: 2.0.0`)
	s.says("SSC @-new", "Install", "ErrorInstallService", "broken.yaml", "give me a domain")
	s.historyIs("@-new", "")
}

func TestExtraArgs(t *testing.T) {
	s := together(t, app.With("1.0.0", files{
		"values.schema.json": `{"required": ["never"]}`, "crds/widget.yaml": widgetCRD(""), "templates/hook.yaml": hook("pre-install", "pre-upgrade"),
	}))
	s.namespace("@")
	s.apply(`{apiVersion: v1, kind: ConfigMap, metadata: {name: "@-web", namespace: "@"}}`)
	const args = `extraargs: {no-hooks: "true", --skip-crds: "", skip-schema-validation: "true", history-max: "3", description: by the book, wait: "true"`
	s.ssc("@-web", args+`}`)
	s.says("SSC @-web", "Install", "ErrorInstallService", "ConfigMap @/@-web exists", "take-ownership")
	for _, greeting := range []string{"a", "b", "c", "d"} {
		s.running("@-web", args+", take-ownership: \"true\"}\ncustomvalues: {greeting: "+greeting+"}")
	}
	s.historyIs("@-web", "2:superseded 3:superseded 4:deployed")
	s.must(s.holds(s.helm("history @-web"), "by the book"))
	s.lacks(widgetCRDName)
	s.ran("pre-install", 0)
}
