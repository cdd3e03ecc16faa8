package stories

import (
	"errors"
	"fmt"
	"os/exec"
	"slices"
	"strings"
	"testing"

	"github.com/wheelhouse-operator/wheelhouse/charts"
	api "github.com/wheelhouse-operator/wheelhouse/libs/api/v1beta2"
	"github.com/wheelhouse-operator/wheelhouse/tests/cluster"
)

const admissionSecret = "Secret " + cluster.Namespace + "/shturval-services-admission"

// attempt creates a service config in a dry run, and returns all that kubectl prints.
func (s *story) attempt(name, spec string) string {
	cmd := exec.CommandContext(s.Context(), "kubectl", "--kubeconfig", plane.Kubeconfig, "--cache-dir", plane.Dir+"/cache",
		"create", "--dry-run=server", "-o", "jsonpath=accepted {.metadata.labels}", "-f", "-")
	cmd.Stdin = strings.NewReader(s.fill(fmt.Sprintf(`---
{apiVersion: ops.shturval.tech/v1beta2, kind: ShturvalServiceConfig, metadata: {name: "%s"}, spec: {chart: app, namespace: "@", reponame: "@", %s}}`, name, spec)))
	out, _ := cmd.CombinedOutput()
	return string(out)
}

func (s *story) answers(name, spec string, parts ...string) {
	s.Helper()
	s.eventually(func() error { return s.holds(s.attempt(name, spec), parts...) })
}

func withWebhooks(t *testing.T, flags ...string) *story {
	layout, remove, err := plane.Webhooks(t.Context())
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(remove)
	layout.Flags = slices.Concat(layout.Flags, flags)
	return alone(t, layout)
}

func TestTheWebhooksRefuseWarnAndLabel(t *testing.T) {
	s := withWebhooks(t)
	s.answers("@", "version: soon", "denied", "service config @", "spec.version")
	s.answers("@", "extraargs: {values: /etc/passwd}", "denied", `spec.extraargs["values"]`)
	s.answers("@", "extraargs: {set: lone}", "denied", `spec.extraargs["set"]`)
	s.answers("@", "extraargs: {set: a=1, force: ''}", "accepted")
	s.answers("@", "serviceclass: db, dependency: ['@-a'], dependencyclass: ['@-c']",
		`accepted {"shturval.tech/class":"db"}`, "Warning: spec.reponame", "Warning: spec.dependency:", "Warning: spec.dependencyclass")

	s.repoConfig("@", "url: "+s.repo.URL)
	s.ssc("@-a", "{dependency: ['@-b'], releaseName: shared}")
	s.ssc("@-b", "{dependencyclass: ['@-c'], serviceclass: first}")
	s.answers("@", "serviceclass: '@-c', dependency: ['@-a']", "denied", "@ -> @-a -> @-b -> @")
	s.answers("@", "releaseName: shared", "denied", "@/shared is claimed by the service config @-a")
	s.answers("@", "releaseName: '@-b'", "denied", "claimed by the service config @-b")
	if got := s.attempt("@", "dependency: ['@-a']"); got != "accepted " {
		t.Errorf("a sound service config got: %s", got)
	}
	s.has("SSC @-b", "metadata.labels.shturval~tech/class", "first")
	s.patch("SSC @-b", "spec: {serviceclass: null}")
	s.has("SSC @-b", "metadata.labels", "")

	// Webhooks that are down block nothing, and what slipped through then stays editable.
	certificate := s.field(admissionSecret, "data.tls~crt")
	s.must(s.wheelhouse.Stop())
	s.ssc("@-bad", "version: soon")
	s.must(s.wheelhouse.Start(t.Context()))
	s.has(admissionSecret, "data.tls~crt", certificate)
	s.answers("@", "version: soon", "denied")
	s.patch("SSC @-bad", "metadata: {labels: {team: blue}}")
	s.patch("SSC @-bad", "spec: {mode: absent}")
}

func TestTheWebhooksRenewTheirCertificate(t *testing.T) {
	_, _ = plane.Kubectl(t.Context(), "", "delete", "secret", "shturval-services-admission", "--namespace", cluster.Namespace) // an earlier story's
	s := withWebhooks(t, "--webhook-cert-lifetime=3s")
	// After two renewals the first certificate has expired, and is no longer trusted.
	for range 2 {
		last := s.field(admissionSecret, "data.tls~crt")
		s.eventually(func() error {
			if s.field(admissionSecret, "data.tls~crt") == last {
				return errors.New("the certificate has not been renewed")
			}
			return nil
		})
	}
	s.answers("@", "version: soon", "denied")
}

func TestTheWebhooksServeAGivenCertificateUnlessSwitchedOff(t *testing.T) {
	dir, address := t.TempDir(), cluster.FreeAddress()
	certificate := writeCertificate(t, dir)
	s := alone(t, cluster.Layout{Env: []string{"ENABLE_WEBHOOKS="}, Flags: []string{
		"--webhook-bind-address", address, "--webhook-cert-path", dir, "--webhook-cert-name", "own.crt", "--webhook-cert-key", "own.key",
	}})
	url := "https://" + address + "/validate-ops-shturval-tech-v1beta2-shturvalserviceconfig"
	s.must(s.holds(fetch(url, "", certificate), "HTTP/1.1 405"))

	all := s.wheelhouse.Replicas[0]
	all.Env = append(all.Env, "ENABLE_WEBHOOKS=false")
	s.restart()
	s.must(s.holds(fetch(url, "", certificate), "connection refused"))

	// As on a laptop: they are not switched off, and there is no certificate.
	all.Env, all.Args = append(all.Env, "ENABLE_WEBHOOKS="), append(all.Args, "--webhook-cert-path=")
	s.restart()
	s.must(s.holds(all.Output(), "neither --webhook-cert-path nor --webhook-name"))
}

// A Widget stands in for a service config that is older than the rule, since the other stories need their CRD.
func TestTheCRDRefusesAZeroTimeoutOnlyWhenItIsNew(t *testing.T) {
	s := unattended(t)
	s.answers("@", "timeout: 0s", "spec.timeout", "must be above zero")

	s.namespace("@")
	s.apply(widgetCRD("timeout: {type: string}"))
	create := func(name string) error { return plane.Apply(s.Context(), s.fill(widget("v1", name, "timeout: 0s"))) }
	s.eventually(func() error { return create("old") })
	for _, crd := range charts.CRDs() {
		if crd.Spec.Names.Kind == api.KindServiceConfig {
			s.apply(widgetCRD("timeout: " + asJSON(crd.Spec.Versions[0].Schema.OpenAPIV3Schema.Properties["spec"].Properties["timeout"])))
		}
	}
	tries := 0
	s.eventually(func() error {
		tries++
		return s.holds(fmt.Sprint(create(fmt.Sprint("new-", tries))), "must be above zero")
	})
	s.patch("Widget old", "status: {ready: true}", "status")
	s.patch("Widget old", "metadata: {labels: {team: blue}}")
	s.patch("Widget old", "spec: {size: 2}")
}

func TestAdmissionNotesWhoWrote(t *testing.T) {
	const editedBy, requestedBy = "metadata.annotations.wheelhouse~dev/edited-by", "metadata.annotations.wheelhouse~dev/requested-by"
	s := withWebhooks(t)
	s.answers("@", "version: soon", "denied")
	as := func(user, args, stdin string) string {
		out, err := plane.Kubectl(s.Context(), s.fill(stdin), strings.Fields(s.fill(args+" --as-group system:masters --as "+user))...)
		s.must(err)
		return out
	}
	config := sscFile("@", "chart: app")
	patch := `{apiVersion: ops.shturval.tech/v1beta2, kind: ShturvalServicePatch, metadata: {name: "@"}, spec: {shturvalServiceConfigName: "@"}}`
	for object, manifest := range map[string]string{"SSC @": config, "SSP @": patch} {
		as("on-call", "apply -f -", manifest)
		s.has(object, editedBy, "1 on-call")
		s.must(s.holds(as("pipeline", "apply -f -", manifest), "unchanged"))
		as("pipeline", "apply --server-side -f -", manifest)
		as("pipeline", "replace -f -", manifest)
		as("pipeline", "annotate --overwrite -f - wheelhouse.dev/edited-by=other wheelhouse.dev/requested-by=other", manifest)
		s.has(object, editedBy, "1 on-call")
		s.has(object, requestedBy, "")
		as("pipeline", `patch -f - --type merge -p {"spec":{"mode":"manual"}}`, manifest)
		s.has(object, "metadata.generation", "2")
		s.has(object, editedBy, "2 pipeline")
	}

	as("admin", "annotate ssc @ wheelhouse.dev/suspend=", "")
	s.must(s.holds(s.field("SSC @", requestedBy), " admin"))
	s.has("SSC @", editedBy, "2 pipeline")
	as("pipeline", "annotate ssc @ wheelhouse.dev/suspend-", "")
	s.has("SSC @", requestedBy, "")

	s.must(s.wheelhouse.Stop())
	as("unseen", "annotate ssc @ wheelhouse.dev/suspend=unseen", "")
	s.has("SSC @", requestedBy, "")
	s.delete("SSP @")
}
