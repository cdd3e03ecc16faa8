package stories

import (
	"errors"
	"fmt"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/wheelhouse-operator/wheelhouse/internal/cloudcontrol/secretdef"
	"github.com/wheelhouse-operator/wheelhouse/tests/cluster"
)

const referenceSecretDef = `auth-testauth-ccsm:
  entries:
    - key: api_key
      generator: alphanumeric
      length: 32
      legacy:
        secret: auth-testauth
        key: api_key
`

const onePassword = "db: {entries: [{key: password, generator: password}]}"

func (s *story) copyOf(secret string) string {
	return "Secret shturval-services-system/" + secretdef.CopyName(s.get("Namespace @").GetUID(), secret)
}

func withNamespace(s *story) *story {
	s.namespace("@")
	return s
}

func TestTheReferenceSecretDefWithoutItsLegacySecret(t *testing.T) {
	s := withNamespace(together(t))
	s.define("auth-testauth-ccsm", "secretdef", referenceSecretDef)
	value := s.secretValue("auth-testauth-ccsm", "api_key")
	if !regexp.MustCompile(`^[A-Za-z0-9]{32}$`).MatchString(value) {
		t.Fatalf("api_key is %q", value)
	}
	s.ownSecret("auth-testauth", map[string][]byte{"api_key": []byte("too-late")})
	s.atRest("auth-testauth-ccsm")
	s.secretHolds("auth-testauth-ccsm", "api_key", value)
}

func TestTheReferenceSecretDefWithItsLegacySecret(t *testing.T) {
	s := withNamespace(together(t))
	s.ownSecret("auth-testauth", map[string][]byte{"api_key": []byte("made-by-helm")})
	s.define("auth-testauth-ccsm", "secretdef", referenceSecretDef)
	s.secretHolds("auth-testauth-ccsm", "api_key", "made-by-helm")
	s.delete("Secret auth-testauth")
	s.returns("Secret auth-testauth-ccsm")
	s.secretHolds("auth-testauth-ccsm", "api_key", "made-by-helm")
}

func TestCaseSecretStable(t *testing.T) {
	s := withNamespace(alone(t, modulesTwice))
	next := s.secretVersions("db")
	s.define("@-def", "secretdef", onePassword)
	first := s.secretValue("db", "password")

	s.restart()
	// An upgrade replaces one process at a time.
	for _, replica := range s.wheelhouse.Replicas {
		s.must(replica.Stop())
		s.must(s.wheelhouse.Start(s.Context()))
	}
	s.must(s.wheelhouse.NATS.Wipe())
	s.must(s.wheelhouse.NATS.Start(s.Context()))
	s.patch("ConfigMap @-def", `metadata: {labels: {wheelhouse.dev/secrets: null, team: db}}`)
	s.define("@-def", "secretdef", `db: {entries: [{key: password, generator: hex, length: 8}, {key: token, generator: uuid}]}`)
	for done := false; !done; {
		version := next()
		if done = version.Data["token"] != nil; string(version.Data["password"]) != first {
			t.Fatal("the password has changed")
		}
	}
	s.reported("@-def", "Generated token in Secret db")

	// The live Secret decides, and the copy follows it.
	s.patch("Secret db", `stringData: {password: by-hand}`)
	s.gets(s.copyOf("db"), "data.password", s.field("Secret db", "data.password"))
	s.returns("Secret db")
	s.secretHolds("db", "password", "by-hand")
}

func TestCaseSecretDeleted(t *testing.T) {
	s := withNamespace(together(t))
	s.define("@-def", "secretdef", `db: {type: kubernetes.io/basic-auth, entries: [{key: password, generator: password}, {key: username, static: admin}]}`)
	value := s.secretValue("db", "password")

	s.returns("Secret db")
	s.secretHolds("db", "password", value)
	s.has("Secret db", "type", "kubernetes.io/basic-auth")
	s.patch("Secret db", `data: {password: null}`)
	s.secretHolds("db", "password", value)
	s.returns(s.copyOf("db"))
	s.reported("@-def", "Restored password of Secret db")
	if strings.Contains(s.events("@-def")+s.wheelhouse.Logs(), value) {
		t.Fatal("the value is in an event or a log")
	}
}

func TestAValueIsRegeneratedOnRequestAlone(t *testing.T) {
	s := withNamespace(together(t))
	s.define("@-def", "secretdef", `db: {entries: [{key: a, generator: hex}, {key: b, generator: hex}]}`)
	a, b := s.secretValue("db", "a"), s.secretValue("db", "b")
	s.patch("Secret db", `metadata: {annotations: {wheelhouse.dev/regenerate: "a, typo"}}`)
	a = s.secretValue("db", "a", a)
	s.reported("@-def", "Normal Regenerated", `Warning NotRegenerated`, `"typo"`)
	s.atRest("@-def")
	s.returns("Secret db")
	s.secretHolds("db", "a", a)
	s.secretHolds("db", "b", b)

	// A value that the Secret cannot take does not reach the copy.
	s.patch("Secret db", `{immutable: true, metadata: {annotations: {wheelhouse.dev/regenerate: a}}}`)
	s.reported("@-def", "Warning RequestRefused", "immutable")
	s.returns("Secret db")
	s.secretHolds("db", "a", a)
}

func TestDeletionPoliciesAndTheEndOfCopies(t *testing.T) {
	s := withNamespace(alone(t, cluster.Layout{Flags: []string{"--secrets-retention", "1s"}}))
	const two = `entries: [{key: a, generator: hex}, {key: b, generator: hex}]`
	const later = `{kept: {entries: [{key: a, generator: hex}]}, tied: {deletionPolicy: Delete, entries: [{key: a, generator: hex}]}}`
	s.define("@-def", "secretdef", `{kept: {labels: {x: z}, `+two+`}, tied: {deletionPolicy: Delete, `+two+`}, dropped: {deletionPolicy: Delete, `+two+`}}`)
	s.appears("Secret dropped")
	a, b := s.secretValue("kept", "a"), s.secretValue("kept", "b")
	s.define("@-def", "secretdef", later)
	s.goes("Secret dropped")
	s.goes(s.copyOf("dropped"))
	s.gets("Secret tied", "data.b", "")
	s.gets("Secret kept", "metadata.labels.x", "")
	s.secretHolds("kept", "b", b)
	s.copiesAre("tied", 1)

	s.delete("ConfigMap @-def")
	s.goes("Secret tied")
	s.goes(s.copyOf("tied"))
	s.define("@-def", "secretdef", later)
	s.appears("Secret tied")
	s.secretHolds("kept", "a", a)

	kept := s.copyOf("kept")
	s.get(kept)
	s.delete("Namespace @")
	s.goes(kept)
}

func TestASecretKeepsItsValuesOnItsWayToAnotherDefinition(t *testing.T) {
	s := withNamespace(together(t))
	const tied = "{deletionPolicy: Delete, entries: [{key: a, generator: hex}]}"
	s.define("@-old", "secretdef", "{moved: "+tied+", dropped: "+tied+"}")
	value := s.secretValue("moved", "a")
	s.appears("Secret dropped")
	// While the new definition is broken, it cannot win the race for the copy.
	s.define("@-new", "secretdef", "moved: {entries: []}")
	sweptTwice := func() {
		for range 2 {
			asked := time.Now()
			s.patch(s.copyOf("moved"), fmt.Sprintf(`metadata: {annotations: {look: "%d"}}`, asked.UnixNano()))
			s.eventually(func() error {
				if len(plane.Audit.Since(asked, func(r cluster.Request) bool {
					return r.UserAgent == "wheelhouse-secrets-generator" && r.Verb == "get" && r.Object.Name == s.ref(s.copyOf("moved")).Name
				})) == 0 {
					return errors.New("the copy has not been looked at")
				}
				return nil
			})
		}
	}

	stay := s.keeps("Secret moved", s.copyOf("moved"))
	s.define("@-old", "secretdef", "{}")
	s.unused(s.copyOf("dropped"))
	sweptTwice()
	stay()

	s.delete("ConfigMap @-old")
	s.goes("Secret moved")
	sweptTwice()
	s.define("@-new", "secretdef", "moved: "+tied)
	s.secretHolds("moved", "a", value)

	s.define("@-newest", "secretdef", "moved: "+tied)
	s.reported("@-newest", "belongs to the secretdef of ConfigMap @-new")
	s.define("@-new", "secretdef", "{}")
	s.revisited("@-new")
	s.delete("Secret moved")
	s.secretHolds("moved", "a", value)
}

func TestASecretOfSomeoneElseIsAdoptedOnlyOnRequest(t *testing.T) {
	s := withNamespace(together(t))
	s.ownSecret("db", map[string][]byte{"password": []byte("theirs")})
	version := s.field("Secret db", "metadata.resourceVersion")
	s.define("@-def", "secretdef", `db: {entries: [{key: password, generator: password}, {key: user, static: me}]}`)
	s.reported("@-def", "Warning SecretNotWritten", "secretdef: db", "wheelhouse.dev/adopt")
	s.has("Secret db", "metadata.resourceVersion", version)

	s.patch("Secret db", `metadata: {annotations: {wheelhouse.dev/adopt: "true"}}`)
	s.secretHolds("db", "user", "me")
	s.secretHolds("db", "password", "theirs")

	s.define("@-rival", "secretdef", `db: {entries: [{key: user, static: rival}]}`)
	s.reported("@-rival", "belongs to the secretdef of ConfigMap @-def")
	s.returns("Secret db")
	s.secretHolds("db", "user", "me")
}

func TestABadSecretDefChangesNothingAndHoldsUpNoOther(t *testing.T) {
	s := withNamespace(together(t))
	s.define("@-def", "secretdef", "\ufeff---\r\n---\r\ndb:\r\n  deletionPolicy: Delete\r\n  entries:\r\n  - {key: a, generator: hex, length: \"8\"}\r\n")
	value, version := s.secretValue("db", "a"), s.field("Secret db", "metadata.resourceVersion")
	if len(value) != 8 {
		t.Fatalf("a is %q, want 8 characters", value)
	}
	s.define("@-def", "secretdef", "new: {entries: [{key: a, static: x}]}\nworse:\n  entries:\n  - {key: b, generator: hex, lenght: 8}") //nolint:misspell // on purpose
	s.define("@-other", "secretdef", "other: {entries: [{key: a, generator: hex}]}")
	s.reported("@-def", "Warning InvalidDefinition: secretdef: line 4: worse.entries[0].", "unknown key")
	s.appears("Secret other")
	s.atRest("@-def")
	s.has("Secret db", "metadata.resourceVersion", version)
	s.lacks("Secret new")
}

// Two installations share no lock, so only the conditional writes keep them apart.
func TestOneValueWinsAmongWorkersThatShareNoLock(t *testing.T) {
	flags := []string{"--namespace", "not-there-yet", "--secrets-label", "example.test/secrets=yes"}
	s := withNamespace(alone(t, cluster.Layout{Flags: flags}))
	alone(t, cluster.Layout{Flags: flags})
	const count = 20
	since := time.Now()
	for i := range count {
		manifest := definitionManifest("@", fmt.Sprint("@-", i), "secretdef", fmt.Sprintf("db-%d: {entries: [{key: a, generator: hex}]}", i))
		s.apply(strings.Replace(manifest, `wheelhouse.dev/secrets: "true"`, `example.test/secrets: "yes"`, 1))
	}
	for i := range count {
		name := fmt.Sprint("db-", i)
		s.appears("Secret " + name)
		s.has(strings.Replace(s.copyOf(name), "shturval-services-system", "not-there-yet", 1), "data", s.field("Secret "+name, "data"))
	}
	s.revisited("@-0")
	for _, write := range s.writes(since) {
		if write.Object.Resource == "secrets" && write.Verb != "create" {
			t.Errorf("a Secret was changed: %v", write)
		}
	}
}

func TestAnUnreadableLegacySecretIsWaitedFor(t *testing.T) {
	role := func(secrets string) string {
		return `{apiVersion: rbac.authorization.k8s.io/v1, kind: ClusterRole, metadata: {name: short-sighted}, rules: [
  {apiGroups: ["*"], resources: ["*"], verbs: [list, watch, create, patch]}, {apiGroups: [""], resources: [configmaps, namespaces], verbs: [get]},
  {apiGroups: [""], resources: [secrets], verbs: [get], resourceNames: [` + secrets + `]}]}`
	}
	setUp := withNamespace(begin(t, &cluster.Wheelhouse{}, nil))
	setUp.apply(role("auth-testauth-ccsm, "+setUp.ref(setUp.copyOf("auth-testauth-ccsm")).Name) + `
---
{apiVersion: v1, kind: ServiceAccount, metadata: {name: short-sighted, namespace: "@"}}
---
{apiVersion: rbac.authorization.k8s.io/v1, kind: ClusterRoleBinding, metadata: {name: short-sighted},
 roleRef: {kind: ClusterRole, name: short-sighted}, subjects: [{kind: ServiceAccount, name: short-sighted, namespace: "@"}]}`)
	token, err := plane.Token(t.Context(), setUp.id, "short-sighted")
	setUp.must(err)
	kubeconfig := filepath.Join(t.TempDir(), "kubeconfig")
	setUp.must(plane.WriteKubeconfig(kubeconfig, token))
	s := alone(t, cluster.Layout{Serve: []string{"watcher,secrets-generator"}, Flags: []string{"--kubeconfig", kubeconfig}})
	s.id = setUp.id

	s.ownSecret("auth-testauth", map[string][]byte{"api_key": []byte("made-by-helm")})
	s.define("@-def", "secretdef", referenceSecretDef)
	s.reported("@-def", "Warning RequestRefused", "read Secret @/auth-testauth:")
	s.lacks("Secret auth-testauth-ccsm")
	s.apply(role(""))
	s.secretHolds("auth-testauth-ccsm", "api_key", "made-by-helm")
}
