package stories

import (
	"encoding/base64"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/wheelhouse-operator/wheelhouse/internal/manifestfile"
	"github.com/wheelhouse-operator/wheelhouse/internal/openvox"
	"github.com/wheelhouse-operator/wheelhouse/internal/openvox/review"
	"github.com/wheelhouse-operator/wheelhouse/tests/cluster"
)

const (
	voxAPI   = "openvox.voxpupuli.org/v1alpha1"
	voxImage = "image: {repository: example.com/openvox, tag: '9'}, "
	// voxPassword must never show outside a Secret.
	voxPassword = "correct-horse"
	voxPSK      = "csrAttributes: [{name: psk, valueFrom: {secretKeyRef: {name: creds, key: password}}}]"
)

func init() {
	for _, kind := range []string{"Config", "CertificateAuthority", "Database", "NodeClassifier", "SigningPolicy", "ReportProcessor"} {
		apiVersions[kind] = voxAPI
	}
}

// vox is the manifest of an OpenVox object, such as "Config @", in the story's namespace.
func vox(object, spec string) string {
	kind, name, _ := strings.Cut(object, " ")
	if kind == "Config" {
		spec = voxImage + spec
	}
	return fmt.Sprintf("---\n{apiVersion: %s, kind: %s, metadata: {name: '%s', namespace: '@'}, spec: {%s}}\n", voxAPI, kind, name, spec)
}

func voxCreds(password string) string {
	return "---\n{apiVersion: v1, kind: Secret, metadata: {name: creds, namespace: '@'}, stringData: {username: bob, password: " + password + "}}\n"
}

func beginVox(t *testing.T) *story {
	s := together(t)
	s.namespace("@")
	return s
}

// beginVoxWithChartRights runs config-renderer as the chart's ServiceAccount for it.
func beginVoxWithChartRights(t *testing.T) *story {
	s := alone(t, cluster.Layout{Serve: []string{"watcher"}})
	s.namespace("@")
	s.apply(s.helm("template @ ../../charts/shturval-services --kube-version 1.34.0 --show-only templates/rbac.yaml"))
	kubeconfig := filepath.Join(t.TempDir(), "kubeconfig")
	s.must(plane.WriteKubeconfig(kubeconfig, strings.TrimSpace(s.kubectl("create token -n @ @-shturval-services-config-renderer"))))
	renderer, err := plane.StartWheelhouse(t.Context(), cluster.Layout{
		Serve: []string{"config-renderer"}, NATSURL: s.wheelhouse.NATS.URL, Flags: []string{"--kubeconfig", kubeconfig},
	})
	if renderer != nil {
		s.wheelhouse.Replicas = append(s.wheelhouse.Replicas, renderer.Replicas...)
	}
	s.must(err)
	return s
}

func (s *story) rendered(config string) {
	s.Helper()
	s.says("Config "+config, "ConfigReady", "ConfigMapsCreated")
}

// file is one key of a ConfigMap or a Secret.
func (s *story) file(object, key string) string {
	s.Helper()
	content := s.field(object, "data."+strings.ReplaceAll(key, ".", "~"))
	if !strings.HasPrefix(object, "Secret ") {
		return content
	}
	raw, err := base64.StdEncoding.DecodeString(content)
	s.must(err)
	return string(raw)
}

func (s *story) fileGets(object, key string, parts ...string) {
	s.Helper()
	s.eventually(func() error { return s.holds(s.file(object, key), parts...) })
}

// lookedAt wakes a Config twice. Its looks follow one another, so the first has then ended.
func (s *story) lookedAt(config string) {
	s.Helper()
	for range 2 {
		asked := time.Now()
		s.apply(fmt.Sprintf(`{apiVersion: v1, kind: Secret, metadata: {name: '%s-enc', namespace: '@', annotations: {poke: "%d"}}}`, config, asked.UnixNano()))
		s.eventually(func() error {
			if len(plane.Audit.Since(asked, func(r cluster.Request) bool {
				return r.UserAgent == "wheelhouse-config-renderer" && r.Verb == "get" && r.Object.Resource == "configs" && r.Object.Name == s.fill(config)
			})) == 0 {
				return fmt.Errorf("config-renderer has not looked at %s", s.fill(config))
			}
			return nil
		})
	}
}

func TestAConfigWaitsForEachInputAndFollowsIt(t *testing.T) {
	s := beginVoxWithChartRights(t)
	s.apply(vox("Config @", "authorityRef: ca, databaseRef: db, nodeClassifierRef: enc"))
	s.says("Config @", "ConfigReady", "ReferenceNotFound", "spec.authorityRef", "spec.databaseRef", "spec.nodeClassifierRef")
	s.has("Config @", "status.phase", "Pending")

	s.apply(vox("CertificateAuthority ca", "") + vox("Database db", "") +
		vox("NodeClassifier enc", "url: 'https://enc', request: {}, response: {}, auth: {basic: {secretRef: {name: creds}}}"))
	s.says("Config @", "ConfigReady", "ReferenceNotFound", `no Secret "creds"`)
	s.reported("@", "Warning ReferenceNotFound", "Warning ENCRenderFailed")
	s.apply(voxCreds(voxPassword))
	s.says("Config @", "ConfigReady", "DatabaseNotReady")
	s.lacks("ConfigMap @-config")

	s.patch("Database db", "status: {url: 'https://db:8081'}", "status")
	s.rendered("@")
	s.has("Config @", "status.phase", "Running")
	s.has("Config @", "status.observedGeneration", "1")
	s.has("ServiceAccount @-server", "automountServiceAccountToken", "false")
	outputs := []string{"ConfigMap @-config", "ServiceAccount @-server", "Secret @-enc", "Secret ca-autosign-policy"}
	for _, output := range outputs {
		s.has(output, "metadata.ownerReferences.0.uid", s.field("Config @", "metadata.uid"))
		s.has(output, "metadata.ownerReferences.0.controller", "true")
		s.has(output, "metadata.labels.openvox~voxpupuli~org/config", "@")
	}

	s.patch("Database db", "status: {url: 'https://moved:8081'}", "status")
	s.fileGets("ConfigMap @-config", "puppetdb.conf", "https://moved:8081")
	s.patch("CertificateAuthority ca", "spec: {ttl: 1h}")
	s.fileGets("ConfigMap @-config", "puppet.conf", "ca_ttl = 3600")
	s.patch("NodeClassifier enc", "spec: {timeoutSeconds: 3}")
	s.fileGets("Secret @-enc", "enc.yaml", "timeoutSeconds: 3")
	s.has("Secret @-enc", "metadata.annotations.openvox~voxpupuli~org/rendered-from", "enc=2")
	s.apply(vox("SigningPolicy p", "certificateAuthorityRef: ca, "+voxPSK))
	s.fileGets("Secret ca-autosign-policy", "autosign-policy.yaml", voxPassword)
	s.apply(voxCreds("rotated"))
	s.fileGets("Secret ca-autosign-policy", "autosign-policy.yaml", "rotated")
	s.fileGets("Secret @-enc", "enc.yaml", "rotated")
	s.patch("SigningPolicy p", "spec: {certificateAuthorityRef: another}")
	s.fileGets("Secret ca-autosign-policy", "autosign-policy.yaml", "policies: []")

	s.apply(vox("ReportProcessor r", "configRef: '@', url: 'https://r', headers: [{name: A, valueFrom: {configMapKeyRef: {name: m, key: k}}}]"))
	s.reported("@", "Warning ReportWebhookRenderFailed")
	s.apply("{apiVersion: v1, kind: ConfigMap, metadata: {name: m, namespace: '@'}, data: {k: tenant-7}}")
	s.fileGets("Secret @-report-webhook", "report-webhook.yaml", "tenant-7")
	s.delete("ReportProcessor r")
	s.goes("Secret @-report-webhook")

	s.patch("Config @", "spec: {puppet: {autosignCommand: /bin/sign, externalNodesCommand: /bin/enc}}")
	s.goes("Secret @-enc")
	s.goes("Secret ca-autosign-policy")
	if strings.Contains(s.events("@")+s.field("Config @", "status")+s.wheelhouse.Logs(), voxPassword) {
		s.Error("a Secret's value is in an event, the status or the log")
	}

	s.delete("Config @")
	for _, output := range outputs {
		s.goes(output)
	}
	s.get("Secret creds")
}

func TestAConfigsOutputsAreRestoredAndOtherwiseLeftAlone(t *testing.T) {
	s := beginVoxWithChartRights(t)
	s.apply(vox("CertificateAuthority ca", "") + vox("Config @", "authorityRef: ca"))
	s.rendered("@")
	files := s.field("ConfigMap @-config", "data")

	// The watcher passes over an output as it was rendered, but not a removal, which leaves no second manager.
	for _, output := range []string{"ConfigMap @-config", "Secret ca-autosign-policy", "ServiceAccount @-server"} {
		if obj := s.get(output); !openvox.Untouched(obj) {
			s.Fatalf("%s would wake its Config: %v", output, obj.GetManagedFields())
		}
	}
	s.lookedAt("@")
	for _, removal := range []struct{ output, path, patch string }{
		{"ConfigMap @-config", "data", "data: {auth.conf: null}"},
		{"ConfigMap @-config", "metadata.ownerReferences", "metadata: {ownerReferences: null}"},
		{"ConfigMap @-config", "metadata.labels", "metadata: {labels: {app.kubernetes.io/name: null}}"},
		{"Secret ca-autosign-policy", "metadata.annotations", "metadata: {annotations: {openvox.voxpupuli.org/rendered-from: null}}"},
		{"ServiceAccount @-server", "automountServiceAccountToken", "automountServiceAccountToken: null"},
	} {
		before := s.field(removal.output, removal.path)
		s.patch(removal.output, removal.patch)
		s.eventually(func() error { return s.holds(s.field(removal.output, removal.path), before) })
		if !openvox.Untouched(s.get(removal.output)) {
			s.Errorf("the repair of %s in %s would wake its Config", removal.path, removal.output)
		}
	}

	s.patch("ConfigMap @-config", "{data: {auth.conf: open, extra: x}, binaryData: {more: eA==}, metadata: {labels: {team: a}, ownerReferences: null}}")
	s.eventually(func() error { return s.holds(s.field("ConfigMap @-config", "data"), files) })
	s.has("ConfigMap @-config", "binaryData", "")
	s.has("ConfigMap @-config", "metadata.labels.team", "a")
	s.has("ConfigMap @-config", "metadata.ownerReferences.0.name", "@")
	s.patch("Secret ca-autosign-policy", "{stringData: {autosign-policy.yaml: 'policies: [{any: true}]'}, metadata: {labels: null}}")
	s.fileGets("Secret ca-autosign-policy", "autosign-policy.yaml", "policies: []")
	s.patch("ServiceAccount @-server", "{automountServiceAccountToken: true, imagePullSecrets: [{name: injected}]}")
	s.gets("ServiceAccount @-server", "automountServiceAccountToken", "false")
	s.has("ServiceAccount @-server", "imagePullSecrets.0.name", "injected")
	for _, output := range []string{"ConfigMap @-config", "Secret ca-autosign-policy", "ServiceAccount @-server"} {
		s.returns(output)
	}

	s.lookedAt("@")
	since := time.Now()
	s.patch("CertificateAuthority ca", "spec: {storage: {size: 1Gi}}")
	s.lookedAt("@")
	if writes := s.writes(since); len(writes) > 0 {
		s.Errorf("equal input gave writes: %v", writes)
	}
	s.has("CertificateAuthority ca", "spec.storage.size", "1Gi")
	s.get("Secret @-enc") // lookedAt made it, so it is not the Config's to delete
}

func TestABadOrPausedConfigKeepsItsLastOutputs(t *testing.T) {
	s := beginVox(t)
	s.apply(vox("CertificateAuthority ca", "") + vox("Config @", "authorityRef: ca"))
	s.rendered("@")
	version := s.field("ConfigMap @-config", "metadata.resourceVersion")

	s.patch("Config @", `spec: {logging: {level: WARN}, puppet: {extraConfig: {main: {x: "a\nautosign = true"}}}}`)
	s.says("Config @", "ConfigReady", "InvalidSpec", `spec.puppet.extraConfig.main["x"]`)
	s.has("Config @", "status.phase", "Running")
	s.apply(vox("SigningPolicy old", "certificateAuthorityRef: ca, any: true, pattern: {allow: [a]}"))
	s.reported("@", "Warning InvalidSpec", "Warning AutosignPolicyRenderFailed", "now called certnames")
	s.fileGets("Secret ca-autosign-policy", "autosign-policy.yaml", "policies: []")

	s.patch("Config @", `{metadata: {annotations: {openvox.voxpupuli.org/paused: "true"}}, spec: {puppet: null}}`)
	s.delete("SigningPolicy old")
	s.says("Config @", "Paused", "Paused")
	s.lookedAt("@")
	s.has("Config @", "status.observedGeneration", "2")
	s.has("ConfigMap @-config", "metadata.resourceVersion", version)

	s.patch("Config @", "metadata: {annotations: null}")
	s.rendered("@")
	s.fileGets("ConfigMap @-config", "logback.xml", `<root level="WARN">`)
	s.has("Config @", "status.conditions.1", "")
}

func TestAConfigNeverOverwritesAnothersObject(t *testing.T) {
	s := beginVox(t)
	s.apply("{apiVersion: v1, kind: ConfigMap, metadata: {name: '@-config', namespace: '@'}, data: {mine: precious}}\n" +
		vox("CertificateAuthority ca", "") + vox("Config @", "authorityRef: ca"))
	s.says("Config @", "ConfigReady", "WriteFailed", `ConfigMap "@-config" already exists`)
	s.has("ConfigMap @-config", "data", `{"mine":"precious"}`)
	s.lacks("Secret ca-autosign-policy")
	s.delete("ConfigMap @-config")
	s.rendered("@")

	s.ownSecret("new-autosign-policy", map[string][]byte{"mine": []byte("precious")})
	s.apply(vox("CertificateAuthority new", "") + vox("Config @-next", "authorityRef: new"))
	s.says("Config @-next", "ConfigReady", "WriteFailed", `Secret "new-autosign-policy" already exists`)
	s.reported("@-next", "Warning AutosignPolicyRenderFailed")
	s.delete("Secret new-autosign-policy")
	s.rendered("@-next")

	s.patch("ConfigMap @-config", "{immutable: true, data: {puppet.conf: frozen}}")
	s.says("Config @", "ConfigReady", "WriteFailed", "refused by the API server", "immutable")
	s.returns("ConfigMap @-config")
	s.rendered("@")
}

// The API server applies the CRDs' defaults and rules; the command has only its own.
func TestTheRenderCommandAgreesWithTheCluster(t *testing.T) {
	s := beginVox(t)
	offline := func(manifests string) ([]review.Result, error) {
		objects, err := manifestfile.Parse("story", []byte(s.fill(manifests)))
		s.must(err)
		return review.Render(s.Context(), objects, review.Request{ShowSecrets: true})
	}
	manifests := voxCreds(voxPassword) +
		fmt.Sprintf("---\n{apiVersion: %s, kind: CertificateAuthority, metadata: {name: ca, namespace: '@'}}\n", voxAPI) +
		vox("NodeClassifier enc", "url: 'https://enc', request: {}, response: {}, cache: {enabled: true}, auth: {basic: {secretRef: {name: creds}}}") +
		vox("SigningPolicy p", "certificateAuthorityRef: ca, "+voxPSK) + vox("ReportProcessor r", "configRef: '@', url: 'https://r'") +
		vox("Config @", "authorityRef: ca, nodeClassifierRef: enc, puppetdb: {serverUrls: ['https://db']}, logging: {}, "+
			"metrics: {enabled: true, jmx: {}, graphite: {enabled: true, host: g}}, puppetserver: {authorizationRules: [{name: r, matchRequest: {path: /x}, allow: a}]}") +
		vox("Config @-empty", "puppet: {storeconfigs: false, reports: '', hieraConfig: ''}, puppetserver: {borrowTimeout: 0}")
	s.apply(manifests)
	results, err := offline(manifests)
	s.must(err)
	for _, result := range results {
		s.rendered(result.Name)
		for _, out := range result.Outputs {
			for key, want := range out.Files {
				if got := s.file(out.Kind+" "+out.Name, key); got != want {
					s.Errorf("%s of %s in the cluster:\n%s\nfrom the command:\n%s", key, out.Name, got, want)
				}
			}
		}
	}
	s.has("Config @-empty", "spec.readOnlyRootFilesystem", "true")

	for spec, field := range map[string]string{
		"databaseRef: db, puppetdb: {serverUrls: ['https://db']}": "mutually exclusive",
		"puppet: {autosignCommand: /bin/sign --all}":              "autosignCommand",
		"puppet: {externalNodesCommand: enc}":                     "externalNodesCommand",
		"puppetserver: {compileMode: ''}":                         "compileMode",
		"logging: {level: info}":                                  "level",
		"code: [{image: i, claimName: c}]":                        "exactly one of image and claimName",
		"code: [{image: i}, {image: j}]":                          "each needs environment or mountPath",
		"pupet: {}":                                               "pupet",
	} {
		_, fromCommand := offline(vox("Config bad", spec))
		for _, err := range []error{fromCommand, plane.Apply(s.Context(), s.fill(vox("Config bad", spec)))} {
			if err == nil || !strings.Contains(err.Error(), field) {
				s.Errorf("%s: error = %v, want one about %s", spec, err, field)
			}
		}
	}
}

func TestOpenVoxCRDsMayBeAbsentOrAnothersAndRendersAreTraced(t *testing.T) {
	// Removing CRDs would stall the shared control plane's garbage collector.
	own, err := cluster.Start(t.Context())
	if err != nil {
		t.Fatal(err)
	}
	usual := plane
	plane = own
	t.Cleanup(func() { plane = usual; own.Stop() })
	crd := func(plural string) string { return plural + ".openvox.voxpupuli.org" }
	if _, err := plane.Kubectl(t.Context(), "", "delete", "crd", crd("configs"), crd("certificateauthorities"), crd("databases"),
		crd("nodeclassifiers"), crd("signingpolicies"), crd("reportprocessors")); err != nil {
		t.Fatal(err)
	}
	var (
		mu    sync.Mutex
		spans strings.Builder
	)
	collector := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
		mu.Lock()
		defer mu.Unlock()
		_, _ = io.Copy(&spans, r.Body) // a lost batch fails the check below
	}))
	t.Cleanup(collector.Close)
	s := alone(t, cluster.Layout{Env: []string{
		"OTEL_EXPORTER_OTLP_ENDPOINT=" + collector.URL, "OTEL_EXPORTER_OTLP_PROTOCOL=http/protobuf", "OTEL_BSP_SCHEDULE_DELAY=50",
	}})
	if log := s.wheelhouse.Logs(); strings.Contains(log, `"ERROR"`) || strings.Contains(log, "openvox") {
		s.Errorf("without the CRDs, wheelhouse logs:\n%s", log)
	}

	// Another operator's CRDs: no mark, no defaults, no field selectors, and not every kind.
	for plural, kind := range map[string]string{"configs": "Config", "certificateauthorities": "CertificateAuthority", "signingpolicies": "SigningPolicy"} {
		s.apply(fmt.Sprintf(`{apiVersion: apiextensions.k8s.io/v1, kind: CustomResourceDefinition, metadata: {name: %s}, spec: {
  group: openvox.voxpupuli.org, scope: Namespaced, names: {plural: %s, kind: %s}, versions: [{name: v1alpha1, served: true, storage: true,
  subresources: {status: {}}, schema: {openAPIV3Schema: {type: object, x-kubernetes-preserve-unknown-fields: true}}}]}}`, crd(plural), plural, kind))
	}
	s.namespace("@")
	s.eventually(func() error {
		return plane.Apply(s.Context(), s.fill(voxCreds(voxPassword)+vox("CertificateAuthority ca", "")+
			vox("SigningPolicy mine", "certificateAuthorityRef: ca, "+voxPSK)+vox("SigningPolicy stray", "certificateAuthorityRef: other, any: true")+
			vox("Config @", "authorityRef: ca, newerField: 1")+vox("Config @-other", "")))
	})
	s.lookedAt("@")
	s.lookedAt("@-other")
	s.lacks("ConfigMap @-config")
	s.has("Config @", "status", "")

	s.patch("Config @", "status: {theirs: kept}", "status")
	s.patch("Config @", `metadata: {annotations: {wheelhouse.dev/render: "true"}}`)
	s.rendered("@")
	s.has("Config @", "status.theirs", "kept")
	s.fileGets("ConfigMap @-config", "puppet.conf", "ca_ttl = 157680000", "reports = puppetdb")
	s.has("Secret ca-autosign-policy", "metadata.annotations.openvox~voxpupuli~org/rendered-from", "mine=1")
	s.lacks("ConfigMap @-other-config")
	s.patch("CRD "+crd("configs"), `metadata: {annotations: {wheelhouse.dev/render: "true"}}`)
	s.rendered("@-other")

	s.must(s.wheelhouse.Stop())
	s.delete("ConfigMap @-config")
	s.must(s.wheelhouse.Start(s.Context()))
	s.appears("ConfigMap @-config")

	s.eventually(func() error {
		mu.Lock()
		defer mu.Unlock()
		if strings.Contains(spans.String(), voxPassword) {
			s.Fatal("a Secret's value is in a span")
		}
		if s.holds(spans.String(), "send config-renderer", "process config-renderer", "read inputs", "render files", "write outputs") != nil {
			return fmt.Errorf("the collector lacks some of config-renderer's spans")
		}
		return nil
	})
}
