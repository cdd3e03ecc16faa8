package stories

import (
	"crypto/rand"
	"encoding/base64"
	"encoding/json"
	"encoding/pem"
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"testing"

	admissionv1 "k8s.io/api/admission/v1"

	api "github.com/wheelhouse-operator/wheelhouse/libs/api/v1beta2"
	"github.com/wheelhouse-operator/wheelhouse/tests/cluster"
)

// impatient shortens the times after which a silent worker counts as dead.
var impatient = []string{"--pending-timeout", "3s", "--ack-wait", "4s"}

func (s *story) crash() {
	s.Helper()
	for _, executor := range s.wheelhouse.Serving("helm-executor") {
		executor.Kill()
	}
}

func (s *story) revive() {
	s.Helper()
	s.must(s.wheelhouse.Start(s.Context()))
}

func TestCaseStuckPending(t *testing.T) {
	s := alone(t, cluster.Layout{Flags: impatient}, app.With("1.0.0", files{
		"templates/install.yaml":  "{{ if .Values.slowInstall }}" + hook("pre-install") + "{{ end }}",
		"templates/upgrade.yaml":  "{{ if .Values.slowUpgrade }}" + hook("pre-upgrade") + "{{ end }}",
		"templates/rollback.yaml": hook("pre-rollback"),
	}))
	phases := []string{"pre-install", "pre-upgrade", "pre-rollback"}
	for _, phase := range phases {
		s.decree(phase, cluster.Waits)
	}
	s.running("@-upgrade", ``)
	s.running("@-rollback", ``)
	untouched := s.keeps("Deployment @-upgrade", "Deployment @-rollback")
	s.ssc("@-install", `customvalues: {slowInstall: true}`)
	s.ssc("@-upgrade", `customvalues: {slowUpgrade: true}`)
	s.ssc("@-rollback", `{onFailure: rollback, timeout: 5s, customvalues: {tag: crashes}}`)
	s.historyIs("@-install", "1:pending-install")
	s.historyIs("@-upgrade", "1:deployed 2:pending-upgrade")
	s.historyIs("@-rollback", "1:superseded 2:deployed 3:pending-rollback")

	s.crash()
	for _, phase := range phases {
		s.decree(phase, cluster.Runs)
	}
	s.revive()
	s.ready("@-install")
	s.ready("@-upgrade")
	s.says("SSC @-rollback", "Install", "ReleaseRollback", "Rolled back")
	s.has("Deployment @-rollback", imagePath, "example.test/app:v1")
	s.reported("@-upgrade", "Warning Recovered", "pending-upgrade")
	untouched()
}

func TestCaseStuckUninstalling(t *testing.T) {
	s := alone(t, cluster.Layout{Flags: impatient}, app.With("1.0.0", files{"templates/hook.yaml": hook("pre-delete")}))
	s.decree("pre-delete", cluster.Waits)
	names := []string{"@-absent", "@-deleted", "@-back"}
	for _, name := range names {
		s.running(name, ``)
		s.ssc(name, `mode: absent`)
		s.historyIs(name, "1:uninstalling")
	}
	old := s.field("Deployment @-back", "metadata.uid")

	s.crash()
	s.delete("SSC @-deleted")
	s.ssc("@-back", ``)
	s.revive()
	s.reported("@-deleted", "Recovered")
	s.has("SSC @-deleted", "metadata.finalizers", `["ops.shturval.tech/finalizer"]`)
	s.decree("pre-delete", cluster.Runs)

	s.says("SSC @-absent", "Uninstall", "Uninstalled")
	s.goes("SSC @-deleted")
	s.lacks("Deployment @-absent")
	s.lacks("Deployment @-deleted")
	s.ready("@-back")
	s.historyIs("@-back", "1:deployed")
	if s.field("Deployment @-back", "metadata.uid") == old {
		t.Error("the release was not installed afresh")
	}
}

// guard puts a webhook in front of the story's ConfigMaps, and returns its off switch.
func (s *story) guard() *atomic.Bool {
	var down atomic.Bool
	server := httptest.NewTLSServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		var review admissionv1.AdmissionReview
		if down.Load() || json.NewDecoder(r.Body).Decode(&review) != nil {
			panic(http.ErrAbortHandler)
		}
		review.Response = &admissionv1.AdmissionResponse{UID: review.Request.UID, Allowed: true}
		_ = json.NewEncoder(w).Encode(review)
	}))
	s.Cleanup(server.Close)
	ca := pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: server.Certificate().Raw})
	s.apply(fmt.Sprintf(`
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingWebhookConfiguration
metadata: {name: "@"}
webhooks:
- name: guard.example.test
  admissionReviewVersions: [v1]
  sideEffects: None
  clientConfig: {url: %q, caBundle: %s}
  namespaceSelector: {matchLabels: {kubernetes.io/metadata.name: "@"}}
  rules: [{apiGroups: [""], apiVersions: [v1], operations: [UPDATE], resources: [configmaps]}]`, server.URL, base64.StdEncoding.EncodeToString(ca)))
	return &down
}

func TestCaseWebhookOutage(t *testing.T) {
	t.Parallel()
	for _, preflight := range []string{"check", "skip"} {
		t.Run(preflight, func(t *testing.T) {
			s := together(t, app)
			down := s.guard()
			s.running("@-web", ``)
			down.Store(true)
			s.eventually(func() error {
				_, err := plane.Kubectl(t.Context(), "", "-n", s.id, "label", "configmap", s.id+"-web", "a=b", "--dry-run=server")
				return s.holds(fmt.Sprint(err), "guard.example.test")
			})

			s.ssc("@-web", `{onFailure: rollback, preflight: `+preflight+`, customvalues: {greeting: new, password: new}}`)
			s.says("SSC @-web", "Install", "ErrorUpdateService", `webhook "guard.example.test"`, "ConfigMap @/@-web")
			if preflight == "check" {
				s.historyIs("@-web", "1:deployed")
				s.has("Secret @-web", "data.password", "dW5zZXQ=")
			}
			down.Store(false)
			s.ready("@-web")
			s.has("ConfigMap @-web", "data.greeting", "new")
		})
	}
}

const rejected = "apiVersion: v1\nkind: Service\nmetadata: {name: bad}\nspec: {ports: [{port: 99999}]}\n"

func TestCaseNoReinstall(t *testing.T) {
	t.Parallel()
	stateful := app.With("1.0.0", files{"templates/claim.yaml": claim("data", "")})
	for _, preflight := range []string{"check", "skip"} {
		t.Run(preflight, func(t *testing.T) {
			s := together(t, stateful, stateful.With("2.0.0", files{"templates/bad.yaml": rejected}))
			s.running("@-db", ``)
			untouched := s.keeps("PersistentVolumeClaim data", "Deployment @-db", "Service @-db", "ConfigMap @-db")
			s.ssc("@-db", `{version: 2.0.0, preflight: `+preflight+`}`)
			s.says("SSC @-db", "Install", "ErrorUpdateService", "Service @/bad", "spec.ports[0].port")
			s.settled("@-db")
			s.has("SSC @-db", "status.currentVersion", "1.0.0")
			untouched()
			if preflight == "check" {
				s.historyIs("@-db", "1:deployed")
				s.has("ConfigMap @-db", "data.version", "1.0.0")
			}
			s.running("@-db", ``)
			s.has("ConfigMap @-db", "data.version", "1.0.0")
			untouched()
		})
	}
}

func TestCaseHistoryFull(t *testing.T) {
	t.Parallel()
	chart := app.With("1.0.0", files{"templates/bad.yaml": "{{ with .Values.bad }}" + configMap("litter-{{ . }}", "") + "---\n" + rejected + "{{ end }}"})
	for name, reason := range map[string]string{"upgrade": "ErrorUpdateService", "install": "ErrorInstallService"} {
		t.Run(name, func(t *testing.T) {
			s := together(t, chart)
			if name == "upgrade" {
				s.running("@-web", ``)
			}
			for i := 1; i <= 5; i++ {
				s.ssc("@-web", fmt.Sprintf(`{preflight: skip, customvalues: {bad: %d}}`, i))
				s.says("SSC @-web", "Install", reason)
				s.get(fmt.Sprint("ConfigMap litter-", i))
				// A retry may be under way, which has one record more.
				if history := s.history("@-web"); strings.Count(history, ":") > 3 || name == "upgrade" && !strings.HasPrefix(history, "1:deployed") {
					t.Fatalf("history after %d failures = %s", i, history)
				}
			}
			s.running("@-web", ``)
			s.settled("@-web")
			if history := s.history("@-web"); strings.Count(history, ":") != 2 || strings.Count(history, "deployed") != 1 {
				t.Errorf("history after the fix = %s", history)
			}
			s.lacks("ConfigMap litter-1")
			s.lacks("ConfigMap litter-5")
		})
	}
}

func TestCaseImmutableField(t *testing.T) {
	s := together(t, app, app.With("2.0.0", files{"values.yaml": app.Files["values.yaml"] + "selector: other\n"}))
	s.running("@-web", ``)
	s.quietly("@-web", func() {
		s.ssc("@-web", `version: 2.0.0`)
		s.says("SSC @-web", "Install", "ErrorUpdateService", "Deployment @/@-web", "spec.selector", "immutable", "spec.preflight")
		s.running("@-web", ``)
	})
}

func TestCaseOversizedRelease(t *testing.T) {
	noise := make([]byte, 2<<20)
	_, _ = rand.Read(noise)
	s := together(t, app, app.With("2.0.0", files{"noise.bin": string(noise)}))
	s.running("@-web", ``)
	s.quietly("@-web", func() {
		s.ssc("@-web", `version: 2.0.0`)
		s.says("SSC @-web", "Install", "ErrorUpdateService", "limit of 1 MiB")
	})
	s.running("@-other", ``)
}

func TestAnUnhealthyUpgradeIsRolledBackAndHeld(t *testing.T) {
	t.Parallel()
	for _, policy := range []string{"onFailure: rollback\ntimeout: 2s\n", "extraargs: {atomic: \"true\", timeout: 2s}\n"} {
		t.Run(policy[:9], func(t *testing.T) {
			s := together(t, app, app.With("2.0.0", files{"templates/more.yaml": configMap("more", "")}))
			s.running("@-web", policy)
			s.ssc("@-web", policy+"version: 2.0.0\ncustomvalues: {tag: crashes}")
			s.says("SSC @-web", "Install", "ReleaseRollback", "Rolled back to version 1.0.0", "2.0.0 was not healthy within 2s", "crash loop")
			s.has("SSC @-web", "status.currentVersion", "1.0.0")
			s.has("Deployment @-web", imagePath, "example.test/app:v1")
			s.lacks("ConfigMap more")
			s.says("SSC @-web", "Healthy", "Healthy")
			s.quietly("@-web")
			s.has("SSC @-web", "status.ready", "false")
			s.returns("ConfigMap @-web")

			s.running("@-web", "onFailure: rollback\nversion: 2.0.0")
			s.quietly("@-web")
		})
	}
}

func TestAFailedUpgradeIsRolledBackAtOnce(t *testing.T) {
	s := together(t, app, app.With("2.0.0", files{"templates/hook.yaml": job("verify", "fails", "helm.sh/hook: post-upgrade")}))
	s.running("@-web", `onFailure: rollback`)
	s.ssc("@-web", `{onFailure: rollback, version: 2.0.0}`)
	s.says("SSC @-web", "Install", "ReleaseRollback", "Rolled back", "Job @/@-web-verify has failed")
	s.has("ConfigMap @-web", "data.version", "1.0.0")
	s.historyIs("@-web", "1:superseded 3:deployed")
	s.must(s.holds(s.helm("status @-web --revision 1"), "REVISION: 1", "STATUS: superseded"))
	s.quietly("@-web", func() { s.running("@-web", `onFailure: rollback`) })
}

func TestAnUninstallThatTheHelmCLIGaveUpIsNotFinished(t *testing.T) {
	chart := app.With("1.0.0", files{"templates/hook.yaml": hook("pre-delete")})
	s := together(t, chart)
	s.namespace("@")
	s.helm("install @-db " + s.packed(chart))
	untouched := s.keeps("Deployment @-db")
	s.patch("Secret sh.helm.release.v1.@-db.v1", `metadata: {labels: {status: uninstalling, modifiedAt: "1"}}`)
	s.running("@-db", ``)
	untouched()
	s.ran("pre-delete", 0)
}

func TestAnUpgradeMayRaiseItsOwnQuota(t *testing.T) {
	quota := func(claims string) string {
		return `{apiVersion: v1, kind: ResourceQuota, metadata: {name: quota}, spec: {hard: {persistentvolumeclaims: "` + claims + `"}}}`
	}
	s := together(t, app.With("1.0.0", files{"templates/quota.yaml": quota("0")}),
		app.With("2.0.0", files{"templates/quota.yaml": quota("1"), "templates/claim.yaml": claim("data", "")}))
	s.running("@-db", ``)
	s.gets("ResourceQuota quota", "status.hard.persistentvolumeclaims", "0")
	s.running("@-db", `version: 2.0.0`)
}

func TestSuspendedWaitsForAnOperationThatHasNoLock(t *testing.T) {
	s := alone(t, cluster.Layout{Flags: []string{"--pending-timeout", "8s", "--ack-wait", "4s"}}, app.With("1.0.0", files{"templates/hook.yaml": hook("pre-upgrade")}))
	s.decree("pre-upgrade", cluster.Waits)
	s.running("@-db", ``)
	s.ssc("@-db", `customvalues: {greeting: later}`)
	s.historyIs("@-db", "1:deployed 2:pending-upgrade")

	// To the next worker, one that has died looks the same as one that has only lost the bus.
	s.crash()
	s.annotate("@-db", api.AnnotationSuspend, `""`)
	s.revive()
	s.says("SSC @-db", "Suspended", "Suspended")
	s.has("Secret sh.helm.release.v1.@-db.v2", "metadata.labels.status", "failed")
	s.annotate("@-db", api.AnnotationSuspend, "null")
}
