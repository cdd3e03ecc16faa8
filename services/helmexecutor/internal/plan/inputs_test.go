package plan

import (
	"testing"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	api "github.com/wheelhouse-operator/wheelhouse/libs/api/v1beta2"
)

func TestADeletedRepositorySuppliesNoDependency(t *testing.T) {
	repo := func(name, url string) api.ShturvalRepoConfig {
		return api.ShturvalRepoConfig{ObjectMeta: metav1.ObjectMeta{Name: name}, Spec: api.RepoConfigSpec{URL: url}}
	}
	in := inputs{repos: map[string]*api.ShturvalRepoConfig{"deleted": nil, "edited": new(repo("edited", "new"))}}
	got := in.withProposed([]api.ShturvalRepoConfig{repo("deleted", "old"), repo("edited", "old"), repo("kept", "old")})
	if len(got) != 2 || got[0].Name != "kept" || got[1].Spec.URL != "new" {
		t.Errorf("got %v", got)
	}
}
