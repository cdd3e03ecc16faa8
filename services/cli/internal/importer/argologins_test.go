package importer

import (
	"testing"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

func TestALoginOfArgoCDReachesOnlyItsOwnRepositories(t *testing.T) {
	logins := &argoLogins{}
	for _, s := range [][4]string{
		{"repo-creds", "https://git.example.com", "host"}, {"repo-creds", "https://git.example.com/team/", "team"}, {"repo-creds", "git@git.example.com", "ssh"},
		{"repository", "https://git.example.com/team/own.git", "scoped", "shop"}, {"repository", "https://git.example.com/team/own.git", "own"},
		{"repository", "https://git.example.com/team/bare"}, {"repository", "registry.example.com/charts", "registry"}, {"cluster", "https://other.example.com", "cluster"},
	} {
		logins.secrets = append(logins.secrets, corev1.Secret{
			ObjectMeta: metav1.ObjectMeta{Labels: map[string]string{argoSecretType: s[0]}},
			Data:       map[string][]byte{"url": []byte(s[1]), "password": []byte(s[2]), "project": []byte(s[3])},
		})
	}
	for _, tt := range []struct{ address, project, want string }{
		{"https://git.example.com/a.git", "default", "host"},
		{"https://Git.example.com/team/a", "default", "team"},
		{"https://git.example.com/team/bare.git", "default", "team"},
		{"https://git.example.com/team/own/", "default", "own"},
		{"https://git.example.com/team/own", "shop", "scoped"},
		{"git@git.example.com:team/a.git", "default", "ssh"},
		{"oci://registry.example.com/charts", "default", "registry"},
		{"https://git.example.com.test/a", "default", ""},
		{"https://git.example.com:8443/a", "default", ""},
		{"http://git.example.com/a", "default", ""},
		{"https://other.example.com", "default", ""},
	} {
		if got := logins.settingsFor(tt.address, tt.project)["password"]; got != tt.want {
			t.Errorf("%s in the project %s gets the login %q, want %q", tt.address, tt.project, got, tt.want)
		}
	}
}
