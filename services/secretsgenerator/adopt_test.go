package secretsgenerator

import (
	"testing"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/wheelhouse-operator/wheelhouse/internal/cloudcontrol/definition"
	"github.com/wheelhouse-operator/wheelhouse/internal/cloudcontrol/secretdef"
)

func TestWhichSecretsAreAdoptedUnasked(t *testing.T) {
	controlledBy := func(apiVersion, kind string) func(*facts) {
		return func(f *facts) {
			f.live.OwnerReferences = []metav1.OwnerReference{{APIVersion: apiVersion, Kind: kind, Name: "old", UID: "2", Controller: new(true)}}
		}
	}
	for _, tt := range []struct {
		name    string
		edit    func(*facts)
		adopted bool
	}{
		{"with no owner", func(*facts) {}, true},
		{"of the old operator's Deployment", controlledBy("apps/v1", "Deployment"), true},
		{"of an earlier ConfigMap", controlledBy("v1", "ConfigMap"), true},
		{"of another name, which the definition owns", func(f *facts) {
			f.live.Name = "db"
			definition.Tie(&f.live.ObjectMeta, f.configMap, true)
		}, true},
		{"of another name", func(f *facts) { f.live.Name = "db" }, false},
		{"of another controller", controlledBy("external-secrets.io/v1", "ExternalSecret"), false},
		{"of another definition", func(f *facts) { definition.Owner{Item: secretdef.Item, Name: "other"}.Mark(&f.live.ObjectMeta) }, false},
		{"that is a login", func(f *facts) { f.live.Type = corev1.SecretTypeServiceAccountToken }, false},
		{"by a definition that only its label selects", func(f *facts) { f.byName = false }, false},
	} {
		t.Run(tt.name, func(t *testing.T) {
			f := factsFor(t, "{key: a, generator: hex}")
			f.byName, f.live = true, &corev1.Secret{ObjectMeta: metav1.ObjectMeta{Name: "db-ccsm"}, Data: map[string][]byte{"a": []byte("in use")}}
			tt.edit(&f)
			p, err := decide(f, func(*secretdef.Generator) []byte { return []byte("new") })
			if (err == nil) != tt.adopted {
				t.Fatalf("error = %v", err)
			}
			if tt.adopted && (string(p.secret.Data["a"]) != "in use" || string(p.kept.Data["a"]) != "in use" || len(p.secret.OwnerReferences) > 0) {
				t.Errorf("the Secret is %+v, and its copy %+v", p.secret, p.kept)
			}
		})
	}
}
