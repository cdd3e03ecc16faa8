package nextcommit

import (
	"fmt"
	"os"
	"testing"
	"testing/fstest"

	"github.com/wheelhouse-operator/wheelhouse/libs/api/wheelhouse/v1alpha1"
)

func TestASecretThatIsGeneratedFromAnEncryptedFileIsNotTakenAsDeleted(t *testing.T) {
	env, err := os.ReadFile("../../../../internal/manifestfile/testdata/sops/login.env")
	if err != nil {
		t.Fatal(err)
	}
	src := v1alpha1.Source{Spec: v1alpha1.SourceSpec{Decryption: &v1alpha1.FromSecret{}}}
	src.Name = "platform"
	src.Status.Inventory = []string{"v1 Secret shop/login-k5f6g7h8t9", "v1 Secret shop/login", "v1 Secret shop/plain-k5f6g7h8t9"}
	commit, err := Read(fstest.MapFS{
		"login.env":          {Data: env},
		"kustomization.yaml": {Data: []byte("namespace: shop\nsecretGenerator: [{name: login, envs: [login.env]}, {name: plain, literals: [a=b]}]")},
	}, src.Name, "", []v1alpha1.Source{src})
	if err != nil {
		t.Fatal(err)
	}
	if got, want := fmt.Sprint(commit.Deleted), "[Secret shop/login Secret shop/plain-k5f6g7h8t9]"; got != want {
		t.Errorf("deleted %s, want %s; the errors are %v", got, want, commit.Errors)
	}
}
