package stories

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/wheelhouse-operator/wheelhouse/internal/cloudcontrol/secretdef"
)

const tiedSecret = "db: {deletionPolicy: Delete, entries: [{key: a, generator: hex}, {key: b, generator: hex}]}"

// unused waits until a kept copy is marked as one that nothing needs.
func (s *story) unused(kept string) {
	s.Helper()
	s.eventually(func() error {
		if _, unused := secretdef.UnusedSince(s.get(kept)); !unused {
			return fmt.Errorf("%s is not marked as unused", kept)
		}
		return nil
	})
}

// copiesAre waits until a Secret has so many kept copies.
func (s *story) copiesAre(secret string, want int) {
	s.Helper()
	s.eventually(func() error {
		var list corev1.SecretList
		s.must(plane.Client.List(s.Context(), &list, client.HasLabels{secretdef.LabelCopy}))
		if got := len(slices.DeleteFunc(list.Items, func(kept corev1.Secret) bool {
			original, _ := secretdef.OriginalOf(&kept)
			return original.Namespace != s.id || original.Name != secret
		})); got != want {
			return fmt.Errorf("%s has %d kept copies, want %d", secret, got, want)
		}
		return nil
	})
}

// load creates an object as `kubectl create` does from the output of `kubectl get`, unless one of its name exists.
func (s *story) load(saved *unstructured.Unstructured) {
	s.Helper()
	obj := saved.DeepCopy()
	obj.SetResourceVersion("")
	obj.SetManagedFields(nil)
	if err := plane.Client.Create(s.Context(), obj); !apierrors.IsAlreadyExists(err) {
		s.must(err)
	}
}

func TestCaseGeneratedSecretMoved(t *testing.T) {
	s := withNamespace(together(t))
	s.define("@-old", "secretdef", tiedSecret)
	a, b, kept := s.secretValue("db", "a"), s.secretValue("db", "b"), s.copyOf("db")
	returnsWith := func(name string) {
		s.Helper()
		s.define(name, "secretdef", tiedSecret)
		s.secretHolds("db", "a", a)
		s.secretHolds("db", "b", b)
	}

	s.define("@-old", "secretdef", "{}")
	s.goes("Secret db")
	s.unused(kept)
	returnsWith("@-new")
	s.gets(kept, "metadata.annotations.wheelhouse~dev/unused-since", "")

	s.delete("ConfigMap @-new")
	s.goes("Secret db")
	s.unused(kept)
	returnsWith("@-new")

	s.define("@-new", "secretdef", "db: {deletionPolicy: Delete, entries: [{key: a, generator: hex}]}")
	s.gets("Secret db", "data.b", "")
	returnsWith("@-new")

	s.delete("Namespace @")
	s.goes("Namespace @")
	s.unused(kept)
	s.namespace("@")
	returnsWith("@-new")
	s.atRest("@-new")
}

func TestCaseRestoreGeneratedSecret(t *testing.T) {
	t.Parallel()
	for name, tt := range map[string]struct {
		order  string
		velero bool // it drops owner references
	}{
		"with old owner references": {order: "namespace secret copy definition"},
		"in Velero's order":         {order: "namespace secret copy definition", velero: true},
		"the Secret alone":          {order: "namespace secret definition", velero: true},
		"the copy first":            {order: "copy namespace definition secret"},
		"the definition first":      {order: "namespace definition secret copy"},
	} {
		t.Run(name, func(t *testing.T) {
			s := withNamespace(together(t))
			s.define("@-def", "secretdef", tiedSecret)
			a, b, kept := s.secretValue("db", "a"), s.secretValue("db", "b"), s.copyOf("db")
			saved := map[string]*unstructured.Unstructured{
				"namespace": s.get("Namespace @"), "secret": s.get("Secret db"), "copy": s.get(kept), "definition": s.get("ConfigMap @-def"),
			}
			// A copy need have no other label.
			saved["copy"].SetLabels(map[string]string{secretdef.LabelCopy: "true"})
			s.delete("Namespace @")
			s.goes("Namespace @")
			s.delete(kept)

			for step := range strings.FieldsSeq(tt.order) {
				if tt.velero {
					saved[step].SetOwnerReferences(nil)
				}
				s.load(saved[step])
				// Each arrival has had its effect before the next.
				switch {
				case step == "copy":
					s.unused(kept)
				case step == "definition":
					s.gets("Secret db", "metadata.ownerReferences.0.uid", s.field("ConfigMap @-def", "metadata.uid"))
				case step == "secret" && !tt.velero && s.find("ConfigMap @-def") == nil:
					s.goes("Secret db")
				}
			}
			s.secretHolds("db", "a", a)
			s.secretHolds("db", "b", b)
			s.gets(s.copyOf("db"), "data", s.field("Secret db", "data"))
			if strings.HasSuffix(tt.order, "copy") {
				s.reported("@-def", "Warning Replaced", "a, b in Secret db")
			}
			s.atRest("@-def")
		})
	}
}

func TestARestoredCopyReplacesNoValueThatSomeoneChose(t *testing.T) {
	s := withNamespace(together(t))
	s.define("@-def", "secretdef", tiedSecret)
	s.appears("Secret db")
	s.patch("Secret db", `stringData: {a: by-hand}`)
	s.apply(`{apiVersion: v1, kind: Secret, stringData: {a: old-a, b: old-b}, metadata: {name: wheelhouse-kept-@, namespace: shturval-services-system,
  labels: {wheelhouse.dev/kept-copy: "true"}, annotations: {wheelhouse.dev/copy-of: "@/db", wheelhouse.dev/copy-for: "@-def"}}}`)
	s.secretGets("db", "b", "old-b")
	s.reported("@-def", "Warning NotRestored", "wheelhouse-kept-@ has another value for a,")
	s.secretHolds("db", "a", "by-hand")
}

func TestARefusedRemovalWritesNoCopy(t *testing.T) {
	s := withNamespace(together(t))
	s.define("@-def", "secretdef", tiedSecret)
	b := s.secretValue("db", "b")
	s.patch("Secret db", `immutable: true`)
	s.define("@-def", "secretdef", "db: {deletionPolicy: Delete, entries: [{key: a, generator: hex}]}")
	s.reported("@-def", "Warning RequestRefused", "immutable")
	s.copiesAre("db", 1)
	s.secretHolds("db", "b", b)
}

func TestCaseRestoreTicketKeys(t *testing.T) {
	t.Parallel()
	for name, offset := range map[string]time.Duration{"from an old backup or a slow clock": -1000 * time.Hour, "from a fast clock": 1000 * time.Hour} {
		t.Run(name, func(t *testing.T) {
			s := withNamespace(together(t))
			staged, current := strings.Repeat("s", 80), strings.Repeat("c", 80)
			s.apply(fmt.Sprintf(`{apiVersion: v1, kind: Secret, stringData: {stek.keys: %s}, metadata: {name: edge, namespace: "@", annotations: {
  wheelhouse.dev/definition: "stekdef/@-def", wheelhouse.dev/format: dnsdist, wheelhouse.dev/staged: "true",
  wheelhouse.dev/rotation-began: %[2]q, wheelhouse.dev/promoted: %[2]q, wheelhouse.dev/next-step: %[2]q}}}`,
				staged+current, time.Now().Add(offset).Format(time.RFC3339)))
			loaded, next := time.Now(), s.secretVersions("edge")
			s.define("@-def", "stekdef", `edge: {rotateEvery: 2000h, propagation: 2s}`)
			for keys := staged + current; keys != current+staged; {
				if keys = string(next().Data["stek.keys"]); keys != staged+current && keys != current+staged {
					t.Fatal("the restored keys were not kept")
				}
			}
			if gap := time.Since(loaded); gap < 2*time.Second {
				t.Errorf("the staged key encrypted %s after it was restored", gap)
			}
			s.has("Secret edge", "metadata.ownerReferences.0.uid", s.field("ConfigMap @-def", "metadata.uid"))
		})
	}
}
