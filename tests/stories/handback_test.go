package stories

import (
	"errors"
	"testing"

	"github.com/wheelhouse-operator/wheelhouse/internal/kube"
)

// withOptions has a field and an object that a value can add, change and drop.
var withOptions = app.With("1.0.0", files{"templates/optional.yaml": `
apiVersion: v1
kind: ConfigMap
metadata: {name: optional}
data: {kept: "yes", {{ with .Values.extra }}extra: {{ . }}{{ end }} }
{{- if .Values.more }}
---
apiVersion: v1
kind: ConfigMap
metadata: {name: more}
data: {greeting: {{ .Values.greeting }}, {{ with .Values.extra }}extra: {{ . }}{{ end }} }
{{- end }}
`})

const editedByWheelhouse = `customvalues: {greeting: ours, tag: v2, password: ours, extra: ours, more: true}`

// upgradesWithHelm4 has Helm 4 change each field that wheelhouse wrote, and drop one.
func (s *story) upgradesWithHelm4(flags string) {
	s.Helper()
	s.helm4("upgrade @-web " + s.packed(withOptions) + " --set greeting=theirs,tag=v3,password=theirs,replicas=2,more=true " + flags)
	s.has("ConfigMap @-web", "data.greeting", "theirs")
	s.has("Secret @-web", "data.password", "dGhlaXJz")
	s.has("Deployment @-web", imagePath, "example.test/app:v3")
	s.has("Deployment @-web", "spec.replicas", "2")
	s.has("ConfigMap optional", "data", `{"kept":"yes"}`)
	s.has("ConfigMap more", "data", `{"greeting":"theirs"}`)
}

func TestCaseHelm4HandBackHasNoConflict(t *testing.T) {
	t.Parallel()
	for name, letGo := range map[string]func(*story){
		"orphaned":  func(s *story) { s.delete("SSC @-web"); s.goes("SSC @-web") },
		"suspended": func(s *story) { s.cli(0, "suspend @-web") },
	} {
		t.Run(name, func(t *testing.T) {
			s := together(t, withOptions)
			s.helm4("install @-web " + s.packed(withOptions) + " --create-namespace")
			s.running("@-web", `deletionPolicy: orphan`)
			s.running("@-web", `{deletionPolicy: orphan, `+editedByWheelhouse+`}`)
			s.patch("Deployment @-web", `spec: {replicas: 5}`)
			s.gets("Deployment @-web", "spec.replicas", "1")
			s.patch("ConfigMap optional", `data: {extra: edited}`)
			s.gets("ConfigMap optional", "data.extra", "ours")
			s.returns("ConfigMap more")
			s.settled("@-web")
			s.quietly("@-web")
			// The loop check and drift repair must still know whose write it was.
			if writer := kube.ManagerOf(s.get("ConfigMap optional"), "data"); writer != kube.ExecutorManager {
				t.Errorf("the repair counts as a write of %q", writer)
			}
			letGo(s)
			s.upgradesWithHelm4("")
		})
	}
}

func TestAReleaseOfHelm3CanGoOnToServerSideApply(t *testing.T) {
	s := together(t, withOptions)
	s.helm("install @-web " + s.packed(withOptions) + " --create-namespace")
	s.running("@-web", ``)
	s.running("@-web", editedByWheelhouse)
	s.running("@-web", `{mode: manual, `+editedByWheelhouse+`}`)
	s.upgradesWithHelm4("--server-side=true")
}

func TestHelm4UpgradesWhatWheelhouseInstalled(t *testing.T) {
	s := together(t, withOptions)
	s.running("@-web", `{helmVersion: 4, `+editedByWheelhouse+`}`)
	s.cli(0, "suspend @-web")
	s.upgradesWithHelm4("")
}

func TestFieldsGoBackToFlux(t *testing.T) {
	s := together(t, withOptions)
	s.helm4("install @-web " + s.packed(withOptions) + " --create-namespace --set more=true")
	for _, object := range []string{"ServiceAccount @-web", "Secret @-web", "ConfigMap @-web", "ConfigMap optional", "ConfigMap more", "Service @-web"} {
		s.patch(object, `[{op: replace, path: /metadata/managedFields/0/manager, value: `+kube.FluxManager+`}]`)
	}
	s.running("@-web", editedByWheelhouse)
	s.returns("ConfigMap more")
	s.settled("@-web")
	s.cli(0, "suspend @-web")
	for _, name := range []string{"optional", "more"} {
		// This is the request that Flux makes for a chart that has dropped the key.
		_, err := plane.Kubectl(s.Context(), `{apiVersion: v1, kind: ConfigMap, metadata: {name: `+name+`}, data: {greeting: flux}}`,
			"apply", "--server-side", "--field-manager", kube.FluxManager, "--namespace", s.id, "--filename", "-")
		s.must(err)
		s.has("ConfigMap "+name, "data", `{"greeting":"flux"}`)
	}
}

func TestAHandOverThatFailsStopsNoUpgrade(t *testing.T) {
	s := together(t, app)
	s.helm4("install @ --create-namespace " + s.packed(app))
	s.running("@", "")
	s.kubectl("-n @ label configmap @ held=ours --field-manager " + kube.ExecutorManager)
	s.guard().Store(true)
	s.eventually(func() error {
		if _, err := plane.Kubectl(t.Context(), "", "-n", s.id, "label", "configmap", s.id, "a=b", "--dry-run=server"); err == nil {
			return errors.New("the webhook is not in force yet")
		}
		return nil
	})
	s.running("@", "customvalues: {password: another}")
	s.reported("@", "ConfigMap @/@", "may need --force-conflicts")
}
