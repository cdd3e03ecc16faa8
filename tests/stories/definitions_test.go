package stories

import (
	"encoding/base64"
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/wheelhouse-operator/wheelhouse/internal/kube"
	"github.com/wheelhouse-operator/wheelhouse/tests/cluster"
)

var (
	moduleLabels = map[string]string{"secretdef": "wheelhouse.dev/secrets", "stekdef": "wheelhouse.dev/stek", "ssmdef": "wheelhouse.dev/serverside"}
	// modulesTwice runs two replicas of each Cloud Control module, with locks that a killed one soon loses.
	modulesTwice = cluster.Layout{
		Serve: []string{"watcher", "secrets-generator,stek-rotator,primary-selector", "secrets-generator,stek-rotator,primary-selector"},
		Flags: []string{"--ack-wait", "4s"},
	}
)

// fromCache starts a watch at once. Without it, the API server waits for a write to that kind.
func fromCache() client.ListOption {
	return &client.ListOptions{Raw: &metav1.ListOptions{ResourceVersion: "0"}}
}

func definitionManifest(namespace, name, item, content string) string {
	quoted, _ := json.Marshal(content) // a string always encodes
	return fmt.Sprintf(`{apiVersion: v1, kind: ConfigMap, metadata: {name: "%s", namespace: "%s", labels: {%s: "true"}}, data: {%s: %s}}`,
		name, namespace, moduleLabels[item], item, strings.ReplaceAll(string(quoted), "\ufeff", `\ufeff`))
}

// define applies a definition in the story's namespace.
func (s *story) define(name, item, content string) {
	s.Helper()
	s.apply(definitionManifest("@", name, item, content))
}

func (s *story) ownSecret(name string, data map[string][]byte) {
	s.Helper()
	encoded, err := json.Marshal(data)
	s.must(err)
	s.apply(fmt.Sprintf(`{apiVersion: v1, kind: Secret, metadata: {name: %s, namespace: "@"}, data: %s}`, name, encoded))
}

// secretValue waits until a key of a Secret has a value other than the given ones.
func (s *story) secretValue(name, key string, not ...string) (value string) {
	s.Helper()
	s.eventually(func() error {
		secret, err := kube.Lookup[corev1.Secret](s.Context(), plane.Client, s.id, s.fill(name))
		if err != nil || secret == nil || secret.Data[key] == nil || slices.Contains(not, string(secret.Data[key])) {
			return fmt.Errorf("the Secret %s has no new value for %s (%w)", name, key, err)
		}
		value = string(secret.Data[key])
		return nil
	})
	return value
}

// secretGets waits for a value.
func (s *story) secretGets(name, key, want string) {
	s.Helper()
	s.gets("Secret "+name, "data."+key, base64.StdEncoding.EncodeToString([]byte(want)))
}

func (s *story) secretHolds(name, key, want string) {
	s.Helper()
	if got := s.secretValue(name, key); got != want {
		s.Fatalf("%s of Secret %s is %q, want %q", key, name, got, want)
	}
}

// secretVersions returns a way to get each version of a Secret, from now on.
func (s *story) secretVersions(name string) (next func() *corev1.Secret) {
	s.Helper()
	changes, err := plane.Client.Watch(s.Context(), &corev1.SecretList{}, fromCache(), client.InNamespace(s.id), client.MatchingFields{"metadata.name": name})
	s.must(err)
	s.Cleanup(changes.Stop)
	return func() *corev1.Secret {
		s.Helper()
		select {
		case change := <-changes.ResultChan():
			if secret, ok := change.Object.(*corev1.Secret); ok {
				return secret
			}
		case <-time.After(patience):
		}
		s.Fatalf("the Secret %s has no further version", name)
		return nil
	}
}

// revisited makes a module look at a definition twice, so that one look has ended.
func (s *story) revisited(name string) {
	s.Helper()
	for range 2 {
		asked := time.Now()
		s.patch("ConfigMap "+name, fmt.Sprintf(`metadata: {annotations: {look: "%d"}}`, asked.UnixNano()))
		s.eventually(func() error {
			if len(plane.Audit.Since(asked, func(r cluster.Request) bool {
				return r.Verb == "get" && r.Object.Resource == "configmaps" && r.Object.Namespace == s.id && r.Object.Name == s.fill(name)
			})) == 0 {
				return fmt.Errorf("nobody has looked at %s", s.fill(name))
			}
			return nil
		})
	}
}

// atRest checks that further looks at a definition write nothing in its namespace.
func (s *story) atRest(name string) {
	s.Helper()
	s.revisited(name)
	since := time.Now()
	s.revisited(name)
	if writes := s.writes(since); len(writes) > 0 {
		s.Fatalf("%s is not at rest: %v", s.fill(name), writes)
	}
}
