package stories

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"filippo.io/age"

	"github.com/wheelhouse-operator/wheelhouse/internal/kube"
	"github.com/wheelhouse-operator/wheelhouse/tests/cluster"
)

// startWheelhouse gives a story a new installation on the present control plane.
func (s *story) startWheelhouse() {
	s.Helper()
	var err error
	s.wheelhouse, err = plane.StartWheelhouse(s.Context(), cluster.Layout{})
	s.must(err)
}

const hookPassword = `
apiVersion: v1
kind: Secret
metadata:
  name: "{{ .Release.Name }}-root"
  annotations: {helm.sh/hook: pre-install}
stringData: {password: {{ randAlphaNum 16 | quote }} }
`

// withPlatform runs two releases with all that they can name, and returns a check that all of it is as it was.
func (s *story) withPlatform() (unchanged func()) {
	s.Helper()
	s.namespace("@")
	s.apply(`
{apiVersion: v1, kind: Namespace, metadata: {name: "@-logins", labels: {team: platform}}}
---
{apiVersion: v1, kind: Secret, metadata: {name: login, namespace: "@-logins"}, stringData: {username: reader, password: repo-secret}}
---
{apiVersion: v1, kind: ConfigMap, metadata: {name: settings, namespace: "@"}, data: {values.yaml: "replicas: 2", notes: "one\r\ntwo"}}
---
{apiVersion: v1, kind: Secret, metadata: {name: licence, namespace: "@", labels: {wheelhouse.dev/backup: "true"}}, stringData: {key: paid}}
---
{apiVersion: v1, kind: Secret, metadata: {name: unrelated, namespace: "@"}, stringData: {key: other}}
---
{apiVersion: v1, kind: ConfigMap, metadata: {name: other-label, namespace: "@", labels: {example.test/secrets: "yes"}}, data: {secretdef: "{}"}}
` + voxCreds(voxPassword) + vox("CertificateAuthority ca", "") + vox("SigningPolicy psk", "certificateAuthorityRef: ca, "+voxPSK) + vox("Config site", "authorityRef: ca"))
	s.repoConfig("@", "url: "+s.repo.URL+"\nsecretRef: {name: login, namespace: '@-logins'}")
	s.define("@-def", "secretdef", tiedSecret)
	s.define("@-stek", "stekdef", "edge: {}")
	s.appears("Secret db")
	s.appears("Secret edge")
	s.running("@-db", `valuesFrom: [{kind: Secret, name: db, key: a, targetPath: password}, {kind: ConfigMap, name: settings}]`)
	s.ssp("@-patch", "@-db", `customvalues: {greeting: patched}`)
	s.historyIs("@-db", "1:superseded 2:deployed")
	s.ready("@-db")
	// The Helm CLI leaves no mark on the Secret that the hook makes.
	s.helm("install @-web " + s.packed(app.With("1.0.0", files{"templates/root.yaml": hookPassword})))
	s.running("@-web", `dependency: ["@-db"]`)
	s.patch("SSC @-web", `metadata: {annotations: {wheelhouse.dev/approve: an-old-plan, example.test/note: kept}}`)

	before := map[string]string{}
	for _, object := range []string{
		"Secret db", "Secret edge", "Secret @-db", "Secret @-db-root", "Secret @-web-root", "Secret licence", "Secret creds", "Secret @-logins/login",
		"ConfigMap settings", "ConfigMap other-label", "ConfigMap @-db", "ConfigMap site-config",
	} {
		s.appears(object)
		before[object] = s.field(object, "data")
	}
	return func() {
		s.Helper()
		for name, history := range map[string]string{"@-db": "1:superseded 2:deployed", "@-web": "1:deployed"} {
			s.appears("Deployment " + name)
			s.ready(name)
			s.settled(name)
			s.historyIs(name, history)
		}
		for object, data := range before {
			s.gets(object, "data", data)
		}
		s.has("Namespace @-logins", "metadata.labels.team", "platform")
		s.has("SSC @-web", "metadata.annotations.example~test/note", "kept")
		s.has("SSC @-web", "metadata.annotations.wheelhouse~dev/approve", "")
		s.lacks("Secret unrelated")
	}
}

func (s *story) tempFile(name, content string) string {
	s.Helper()
	path := filepath.Join(s.TempDir(), name)
	s.must(os.WriteFile(path, []byte(content), 0o600))
	return path
}

func TestCaseBackupAndRestore(t *testing.T) {
	stop := newPlane(t)
	s := alone(t, cluster.Layout{}, app.With("1.0.0", files{"templates/root.yaml": hookPassword}))
	unchanged := s.withPlatform()
	password := s.secretValue("db", "a")

	key, err := age.GenerateX25519Identity() //nolint:staticcheck // users have such keys
	s.must(err)
	other, err := age.GenerateX25519Identity() //nolint:staticcheck // age does not mix the two kinds
	s.must(err)
	sealed := filepath.Join(t.TempDir(), "backup.yaml.age")
	s.cli(1, "backup -f "+sealed+" --age-recipient "+key.String()).shows("not a public key").hides(key.String())
	s.cli(0, fmt.Sprintf("backup -f %s --age-recipient %s --age-recipient %s", sealed, other.Recipient(), key.Recipient())).
		shows("holds secrets", "Helm records 3", "Service configs 2", "Kept copies 1").hides(password)
	info, err := os.Stat(sealed)
	if s.must(err); info.Mode().Perm() != 0o600 {
		t.Errorf("the backup has the mode %s", info.Mode())
	}
	plain := s.cli(0, "backup").shows("is not encrypted").
		hides("\n  uid:", "resourceVersion:", "ownerReferences:", "managedFields:", "finalizers:", "\nstatus:", "an-old-plan").out
	restore := "restore -f " + sealed + " --age-identity " + s.tempFile("key.txt", key.String())

	t.Log("a new cluster, in which wheelhouse runs already")
	stop()
	stop = newPlane(t)
	s.startWheelhouse()
	s.cli(1, "restore -f "+sealed).shows("--age-identity")
	s.cli(1, "restore -f "+s.tempFile("cut.yaml", plain[:strings.LastIndex(plain, "---\n")])).shows("cut short")
	s.cli(0, restore+" --dry-run").shows("create ShturvalServiceConfig @-db", "Nothing was written")
	s.lacks("Namespace @")
	s.cli(0, restore).shows("overwritten 0").hides(password)
	unchanged()
	s.cli(0, restore).shows("Created 0, overwritten 0", "left out 0")

	t.Log("another, which kubectl loads before wheelhouse starts")
	stop()
	newPlane(t)
	s.kubectl("delete crd shturvalservicepatches.ops.shturval.tech")
	s.eventually(func() error {
		out, _ := s.command(restore + " --dry-run").CombinedOutput()
		return s.holds(string(out), "no CRD for ShturvalServicePatch; install the chart shturval-services-crds")
	})
	s.must(plane.InstallCRDs(t.Context()))
	s.kubectl("create -f " + s.tempFile("backup.yaml", plain))
	s.startWheelhouse()
	unchanged()
}

func TestARestoreOverwritesOnlyOnRequestAndNeverAHelmRecord(t *testing.T) {
	newPlane(t)
	s := withNamespace(alone(t, cluster.Layout{}, app))
	s.ownSecret("values", map[string][]byte{"password": []byte("first-secret")})
	s.apply(`{apiVersion: v1, kind: ConfigMap, metadata: {name: settings, namespace: default}, data: {values.yaml: "replicas: 2"}}`)
	s.apply(`{apiVersion: v1, kind: ConfigMap, metadata: {name: licence, namespace: "@", labels: {wheelhouse.dev/backup: "true"}}}`)
	s.running("@", `valuesFrom: [{kind: Secret, name: values, key: password, targetPath: password}, {kind: ConfigMap, name: settings, namespace: default}]`)
	s.must(s.wheelhouse.Stop())
	s.patch("SSC @", `metadata: {annotations: {wheelhouse.dev/rollback: "1"}}`)
	restore := "restore -f " + s.tempFile("backup.yaml", s.cli(0, "backup").out)
	s.patch("SSC @", `metadata: {annotations: {wheelhouse.dev/rollback: null}}`)
	s.must(s.wheelhouse.Start(t.Context()))

	s.ownSecret("values", map[string][]byte{"password": []byte("second-secret")})
	s.historyIs("@", "1:superseded 2:deployed")
	s.patch("SSC @", `spec: {customvalues: {greeting: later}}`)
	s.historyIs("@", "2:superseded 3:deployed")
	s.ready("@")
	s.must(s.wheelhouse.Stop())
	s.delete("ConfigMap default/settings")
	s.delete("ConfigMap licence")

	s.cli(2, restore).shows("differs Secret @/values: data.password", "differs ShturvalServiceConfig @: spec.customvalues",
		"skip Secret @/sh.helm.release.v1.@.v1: the release @/@ is at revision 3, and the backup ends at 1", "Nothing was written").hides("first-secret", "second-secret")
	s.lacks("ConfigMap licence")
	s.cli(0, restore+" --keep-existing").shows("differs ConfigMap default/settings: it is missing", "Created 1, overwritten 0")
	s.appears("ConfigMap licence")
	s.lacks("ConfigMap default/settings")
	s.secretHolds("values", "password", "second-secret")

	// One write that the server would refuse stops all.
	s.patch("Secret values", `immutable: true`)
	s.cli(1, restore+" --overwrite").shows("nothing was written", "Secret @/values", "immutable")
	s.has("SSC @", "spec.customvalues.greeting", "later")
	s.delete("Secret values")
	s.ownSecret("values", map[string][]byte{"password": []byte("second-secret")})

	s.patch("SSC @", `metadata: {annotations: {wheelhouse.dev/approve: a-plan}}`)
	s.cli(0, restore+" --overwrite").shows("Created 1, overwritten 2", "without the backup's wheelhouse.dev/rollback")
	s.has("ConfigMap default/settings", "data.values~yaml", "replicas: 2")
	s.has("SSC @", "metadata.annotations.wheelhouse~dev/rollback", "")
	s.has("SSC @", "metadata.annotations.wheelhouse~dev/approve", "")
	s.has("SSC @", "metadata.annotations.wheelhouse~dev/suspend", "")
	s.historyIs("@", "2:superseded 3:deployed")
	s.must(s.wheelhouse.Start(t.Context()))
	s.historyIs("@", "3:superseded 4:deployed")
	s.secretHolds("@", "password", "first-secret")
	s.cli(0, restore).shows("Created 0, overwritten 0")
}

func TestARestoreUninstallsNobodyElsesRelease(t *testing.T) {
	newPlane(t)
	s := withNamespace(alone(t, cluster.Layout{}, app))
	s.ssc("@", `mode: absent`)
	s.says("SSC @", "Uninstall", "Uninstalled")
	s.helm("install @ " + s.packed(app))
	backup := s.cli(0, "backup").shows("ShturvalServiceConfig @ is absent and does not hold the release @/@").hides("sh.helm.release")
	restore := "restore -f " + s.tempFile("backup.yaml", backup.out)
	s.cli(0, restore).shows("Created 0, overwritten 0", "left out 0")

	s.delete("SSC @")
	s.goes("SSC @")
	s.cli(2, restore).shows("differs ShturvalServiceConfig @: the backup's mode is absent, which uninstalls the release @/@")
	s.cli(0, restore+" --keep-existing")
	s.lacks("SSC @")
	s.historyIs("@", "1:deployed")
}

func TestABackupTakenDuringAnUpgradeIsRestored(t *testing.T) {
	newPlane(t)
	s := alone(t, cluster.Layout{}, app, app.With("2.0.0", files{"templates/hook.yaml": hook("pre-upgrade")}))
	s.running("@", ``)
	s.decree("pre-upgrade", cluster.Waits)
	s.ssc("@", `version: 2.0.0`)
	s.historyIs("@", "1:deployed 2:pending-upgrade")
	s.appears("Job @-pre-upgrade")
	s.running("@-going", `{iscritical: true, namespace: "@-going"}`)
	s.delete("SSC @-going")
	backup := s.cli(0, "backup").shows("ShturvalServiceConfig @-going is being deleted")
	objects, err := kube.Decode(backup.out)
	s.must(err)
	for _, obj := range objects {
		if strings.Contains(obj.GetName(), "going") {
			t.Errorf("the backup holds %s", kube.RefOf(obj))
		}
	}

	s.wheelhouse.Kill()
	s.patch("SSC @", `metadata: {finalizers: null}`)
	s.delete("SSC @")
	s.kubectl("-n @ delete secrets,deployments,jobs --all")
	s.decree("pre-upgrade", cluster.Runs)
	s.startWheelhouse()
	// The dead worker is not waited for, which would take five minutes.
	s.cli(0, "restore -f "+s.tempFile("backup.yaml", backup.out))
	s.gets("SSC @", "status.currentVersion", "2.0.0")
	s.ready("@")
}
