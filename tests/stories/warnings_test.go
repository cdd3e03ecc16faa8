package stories

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/wheelhouse-operator/wheelhouse/tests/cluster"
)

// misspelt has an unknown field in its Deployment while the value typo is true.
var misspelt = app.With("1.0.0", files{"templates/deployment.yaml": app.Files["templates/deployment.yaml"] + `
        {{- if .Values.typo }}
        securityContext: {readOnlyRootFileSystem: true}
        {{- end }}
`})

const (
	misspeltField  = `unknown field "spec.template.spec.containers[0].securityContext.readOnlyRootFileSystem"`
	misspeltWidget = `{apiVersion: "@.example.test/v1", kind: Widget, metadata: {name: one}, spec: {size: 1 {{ if .Values.typo }}, sizee: 2{{ end }} }}`
)

// warned checks that the status has warnings with all the given parts, and returns them.
func (s *story) warned(name string, parts ...string) string {
	s.Helper()
	warnings := s.field("SSC "+name, "status.warnings")
	s.must(s.holds(strings.ReplaceAll(warnings, `\"`, `"`), parts...))
	return warnings
}

func TestCaseUnknownField(t *testing.T) {
	s := together(t, misspelt)
	s.exposeAPI()
	const warning = "Deployment @/@-web: " + misspeltField
	file := sscFile("@-web", "chart: app\nversion: 1.0.0\ncustomvalues: {typo: true}")
	s.cli(2, "plan -f -"+viaAPI, file).shows("Warning: " + warning)
	s.cli(2, "plan -o json -f -"+viaAPI, file).shows(`"warnings"`, "readOnlyRootFileSystem\\\"")

	s.running("@-web", `customvalues: {typo: true}`)
	before := s.warned("@-web", "apps/v1 Deployment @/@-web", misspeltField)
	s.reported("@-web", "Warning ServerWarning: "+warning)
	s.cli(0, "status @-web").shows("Warnings: Deployment @/@-web " + misspeltField)
	s.cli(0, "plan -f -"+viaAPI, file).shows("no change", warning)

	s.running("@-web", `customvalues: {typo: true, greeting: new}`)
	s.settled("@-web")
	s.has("SSC @-web", "status.warnings", before)
	// The live object never had the field, so this upgrade does not write it.
	s.running("@-web", `customvalues: {greeting: new}`)
	s.has("SSC @-web", "status.warnings", "")
}

func TestAStrictPreflightRefusesUnknownFields(t *testing.T) {
	s := together(t, misspelt,
		app.With("2.0.0", files{"crds/widget.yaml": widgetCRD(""), "templates/widget.yaml": misspeltWidget}),
		app.With("3.0.0", files{"templates/hook.yaml": hook("post-upgrade") + "  backofLimit: 1\n"}))
	s.exposeAPI()
	s.cli(3, "plan -f -"+viaAPI, sscFile("@-web", "chart: app\nversion: 1.0.0\npreflight: strict\ncustomvalues: {typo: true}")).
		shows("Refused:", "Deployment @/@-web: "+misspeltField)
	s.ssc("@-web", `{preflight: strict, customvalues: {typo: true}}`)
	s.says("SSC @-web", "Install", "ErrorInstallService", "Deployment @/@-web: "+misspeltField, "spec.preflight")
	s.lacks("ConfigMap @-web")
	s.historyIs("@-web", "")

	s.running("@-web", `preflight: strict`)
	s.quietly("@-web", func() {
		// The server cannot judge a kind that it does not serve yet.
		s.ssc("@-web", `{version: 2.0.0, preflight: strict, customvalues: {typo: true}}`)
		s.says("SSC @-web", "Install", "ErrorUpdateService", `Widget @/one: unknown field "spec.sizee"`)
		s.ssc("@-web", `{version: 3.0.0, preflight: strict}`)
		s.says("SSC @-web", "Install", "ErrorUpdateService", `Job @/@-web-post-upgrade: unknown field "spec.backofLimit"`)
	})
	s.lacks(widgetCRDName)
	s.running("@-web", `{version: 2.0.0, preflight: strict}`)
}

func TestAFieldThatTheUpgradeBringsIsNotUnknown(t *testing.T) {
	widgets := func(properties string) files {
		return files{"crds/widget.yaml": widgetCRD(properties), "templates/widget.yaml": misspeltWidget}
	}
	s := together(t, app.With("1.0.0", widgets("")), app.With("2.0.0", widgets("sizee: {type: integer}")))
	s.exposeAPI()
	s.running("@-web", `preflight: strict`)
	s.cli(2, "plan -f -"+viaAPI, sscFile("@-web", "chart: app\nversion: 2.0.0\npreflight: strict\ncustomvalues: {typo: true}")).hides("unknown field")
}

func TestWarningsOfEveryKindAreShownMaskedAndHoldStill(t *testing.T) {
	s := together(t, app.With("1.0.0", files{
		"crds/widget.yaml":      strings.Replace(widgetCRD(""), "    served:", "    deprecated: true\n    served:", 1) + "  scopee: x\n",
		"templates/widget.yaml": misspeltWidget,
		// An object that the server respells is sent at every upgrade.
		"templates/deployment.yaml": strings.Replace(app.Files["templates/deployment.yaml"], `"0.5"`, "500m", 1),
		"templates/hook.yaml":       strings.Replace(hook("pre-install", "pre-upgrade"), "  name:", "  generateName:", 1),
	}))
	s.exposeAPI()
	s.apply(`{apiVersion: v1, kind: Namespace, metadata: {name: "@", labels: {pod-security.kubernetes.io/warn: restricted}}}`)
	s.apply(`{apiVersion: v1, kind: Secret, metadata: {name: login, namespace: "@"}, stringData: {tag: hunter2hunter2}}`)
	s.apply(`{apiVersion: admissionregistration.k8s.io/v1, kind: ValidatingAdmissionPolicy, metadata: {name: "@"}, spec: {
  matchConstraints: {resourceRules: [{apiGroups: [""], apiVersions: [v1], operations: [CREATE, UPDATE], resources: [configmaps]}]},
  validations: [{expression: "!has(object.data.greeting)", messageExpression: "'the greeting is ' + object.data.greeting"}]}}`)
	s.apply(`{apiVersion: admissionregistration.k8s.io/v1, kind: ValidatingAdmissionPolicyBinding, metadata: {name: "@"}, spec: {
  policyName: "@", validationActions: [Warn], matchResources: {namespaceSelector: {matchLabels: {kubernetes.io/metadata.name: "@"}}}}}`)
	s.eventually(func() error {
		_, err := plane.Kubectl(s.Context(), "", strings.Fields(s.fill("-n @ create configmap probe --from-literal greeting=x --dry-run=server --warnings-as-errors"))...)
		return s.holds(fmt.Sprint(err), "the greeting is x")
	})

	const from = "valuesFrom: [{kind: Secret, name: login, key: tag, targetPath: greeting}]\n"
	s.running("@-web", from)
	before := s.warned("@-web", "the greeting is ***", "Widget is deprecated", "would violate PodSecurity",
		"Deployment @/@-web", "Job @/@-web-pre-install*", "CustomResourceDefinition widgets.@.example.test", `unknown field "spec.scopee"`)
	s.reported("@-web", "ConfigMap @/@-web: ", "the greeting is ***")
	s.cli(2, "plan -f -"+viaAPI, sscFile("@-web", "chart: app\nversion: 1.0.0\n"+from+"customvalues: {other: 1}")).
		shows("the greeting is ***", "would violate PodSecurity").hides("hunter2")

	// The Deployment is not written again, and so the server says nothing of it.
	since := time.Now()
	s.running("@-web", from+`customvalues: {other: 1}`)
	s.has("SSC @-web", "status.warnings", before)
	if asked := plane.Audit.Since(since, func(r cluster.Request) bool {
		return r.UserAgent == "wheelhouse-helm-executor" && r.Object.Namespace == s.id && r.Object.Resource == "deployments" && r.Verb != "get"
	}); len(asked) > 0 {
		t.Errorf("the warnings cost requests: %v", asked)
	}
	if all := before + s.events("@-web") + s.wheelhouse.Logs(); strings.Contains(all, "hunter2hunter2") {
		t.Error("a warning has shown the Secret's value")
	}

	s.patch("Namespace /@", `metadata: {labels: {pod-security.kubernetes.io/warn: null}}`)
	s.eventually(func() error {
		s.running("@-web", from+fmt.Sprintf("customvalues: {tag: v%d}", time.Now().UnixNano()))
		if now := s.warned("@-web", "deprecated"); strings.Contains(now, "PodSecurity") {
			return fmt.Errorf("the warnings are still %s", now)
		}
		return nil
	})
}

func TestAReleaseThatIsTakenOverShowsItsWarnings(t *testing.T) {
	s := together(t, misspelt)
	s.helm("install @-web --create-namespace --set typo=true " + s.packed(misspelt))
	s.running("@-web", `customvalues: {typo: true}`)
	s.patch("Deployment @-web", `spec: {replicas: 2}`)
	s.reported("@-web", "Deployment @/@-web: "+misspeltField)
	s.eventually(func() error { return s.holds(s.field("SSC @-web", "status.warnings"), "readOnlyRootFileSystem") })
	s.historyIs("@-web", "1:deployed")
}
