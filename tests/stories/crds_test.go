package stories

import (
	"testing"
	"time"

	"github.com/wheelhouse-operator/wheelhouse/tests/cluster"
)

func TestCaseStaleCapabilities(t *testing.T) {
	s := alone(t, cluster.Layout{}, app.With("1.0.0", files{
		"templates/widget.yaml": "{{ if .Capabilities.APIVersions.Has `@.example.test/v1/Widget` }}\n" + widget("v1", "w", "") + "{{ end }}",
		"templates/kube.yaml":   configMap("kube", "major: {{ quote .Capabilities.KubeVersion.Major }} , minor: {{ quote .Capabilities.KubeVersion.Minor }} "),
		// Rendered again, this would vanish. That must not look like an effect of the APIs.
		"templates/once.yaml": "{{ if or .Values.keep (not (lookup `v1` `ConfigMap` `@` `once`)) }}\n" + configMap("once", "") + "{{ end }}",
	}))
	served, err := plane.Client.APIs.Since(s.Context(), time.Now())
	s.must(err)
	s.running("@-web", ``)
	s.has("ConfigMap kube", "data.minor", served.Version.Minor)

	const broken = "APIService v1.broken.@.example.test"
	s.quietly("@-web", func() {
		s.apply(`
apiVersion: apiregistration.k8s.io/v1
kind: APIService
metadata: {name: v1.broken.@.example.test}
spec: {group: broken.@.example.test, version: v1, groupPriorityMinimum: 1, versionPriority: 1, service: {namespace: "@", name: none}}`)
		s.gets(broken, "status.conditions.0.reason", "ServiceNotFound")
	})
	defer s.delete(broken)
	s.running("@-web", `customvalues: {keep: true}`)

	s.apply(widgetCRD(""))
	s.appears("Widget w")
	s.ready("@-web")
	s.historyIs("@-web", "2:superseded 3:deployed")
	s.quietly("@-web", s.restart)
}

func TestAnUnrelatedAPIUpgradesNothing(t *testing.T) {
	s := together(t, app.With("1.0.0", files{
		"templates/asks.yaml": "# {{ .Capabilities.APIVersions.Has `other.example.test/v1` }}",
		"templates/once.yaml": "{{ if not (lookup `v1` `ConfigMap` `@` `once`) }}\n" + configMap("once", "") + "{{ end }}",
	}))
	s.running("@-web", ``)
	s.quietly("@-web", func() {
		s.apply(widgetCRD(""))
		s.gets(widgetCRDName, "status.conditions.1.status", "True")
	})
}

const colour = "spec.versions.0.schema.openAPIV3Schema.properties.spec.properties.colour.type"

func TestAnEditOfValuesDoesNotPutAnOlderSharedCRDBack(t *testing.T) {
	s := together(t, app.With("1.0.0", files{"crds/widget.yaml": widgetCRD("")}), app.With("2.0.0", files{"crds/widget.yaml": widgetCRD("colour: {type: string}")}))
	s.running("@-old", ``)
	s.running("@-new", `version: 2.0.0`)
	s.running("@-old", `customvalues: {greeting: edited}`)
	s.has(widgetCRDName, colour, "string")
}

func TestCaseCRDPolicy(t *testing.T) {
	t.Parallel()
	for policy, want := range map[string]string{"": "string", "crds: create": ""} {
		t.Run(policy, func(t *testing.T) {
			s := together(t,
				app.With("1.0.0", files{"crds/widget.yaml": widgetCRD(""), "templates/widget.yaml": widget("v1", "w", "size: 1")}),
				app.With("2.0.0", files{"crds/widget.yaml": widgetCRD("colour: {type: string}"), "templates/widget.yaml": widget("v1", "w", "size: 1, colour: red")}))
			s.running("@-web", policy)
			s.running("@-web", "version: 2.0.0\n"+policy)
			s.has(widgetCRDName, colour, want)
			if want != "" {
				s.gets("Widget w", "spec.colour", "red")
			}
			s.delete("SSC @-web")
			s.goes("SSC @-web")
			s.lacks("Widget w")
			s.get(widgetCRDName)
		})
	}
}

func TestCaseStoredVersion(t *testing.T) {
	s := together(t,
		app.With("1.0.0", files{"templates/crd.yaml": widgetCRD("", "v1alpha1", "v1")}),
		app.With("2.0.0", files{"templates/crd.yaml": widgetCRD("", "v1")}))
	s.running("@-web", ``)
	s.apply(widget("v1", "data", "size: 1"))
	untouched := s.keeps(widgetCRDName, "Widget data")

	s.quietly("@-web", func() {
		s.ssc("@-web", `version: 2.0.0`)
		s.says("SSC @-web", "Install", "ErrorUpdateService", "widgets.@.example.test", "storedVersions", "v1alpha1")
	})

	// The migration. Once the new field is kept, the server stores the new version too.
	s.patch("SSC @-web", `spec: {driftIgnore: [{paths: [/spec/versions]}]}`)
	s.apply(widgetCRD("migrated: {type: boolean}", "v1", "v1alpha1"))
	s.eventually(func() error {
		s.patch("Widget data", `spec: {migrated: true}`)
		return s.compare("Widget data", "spec.migrated", "true")
	})
	s.patch(widgetCRDName, `status: {storedVersions: [v1]}`, "status")
	s.ready("@-web")
	s.has(widgetCRDName, "spec.versions.1", "")
	untouched()
}

func TestCaseCRDMoved(t *testing.T) {
	s := together(t, app.With("1.0.0", files{"templates/crd.yaml": widgetCRD("")}), app.With("2.0.0", files{"crds/crd.yaml": widgetCRD("")}))
	s.running("@-web", ``)
	s.apply(widget("v1", "data", "size: 1"))
	untouched := s.keeps(widgetCRDName, "Widget data")
	s.running("@-web", `version: 2.0.0`)
	untouched()
	s.running("@-web", `version: 1.0.0`)
	untouched()
}

func TestCaseRemovedAPI(t *testing.T) {
	t.Parallel()
	for name, next := range map[string]string{"upgrade": `version: 2.0.0`, "absent": `mode: absent`} {
		t.Run(name, func(t *testing.T) {
			s := together(t,
				app.With("1.0.0", files{"templates/w.yaml": widget("v1beta1", "moved", "size: 1") + "---\n" + widget("v1beta1", "dropped", "")}),
				app.With("2.0.0", files{"templates/w.yaml": widget("v1", "moved", "size: 2")}))
			s.apply(widgetCRD("", "v1", "v1beta1"))
			s.running("@-web", ``)
			untouched := s.keeps("Widget moved")
			s.apply(widgetCRD("", "v1", "-v1beta1"))

			s.ssc("@-web", next)
			s.goes("Widget dropped")
			if name == "absent" {
				s.says("SSC @-web", "Uninstall", "Uninstalled")
				s.lacks("Widget moved")
				return
			}
			s.ready("@-web")
			s.has("Widget moved", "spec.size", "2")
			untouched()
		})
	}
}

func TestAReleaseWhoseKindHasVanishedIsStillUpgraded(t *testing.T) {
	s := together(t, app.With("1.0.0", files{"templates/w.yaml": widget("v1", "w", "")}), app.With("2.0.0", nil))
	s.apply(widgetCRD(""))
	s.running("@-web", ``)
	s.delete(widgetCRDName)
	s.goes(widgetCRDName)
	s.running("@-web", `version: 2.0.0`)
}
