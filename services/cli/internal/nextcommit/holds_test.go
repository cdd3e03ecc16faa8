package nextcommit

import (
	"fmt"
	"strings"
	"testing"
	"testing/fstest"

	"github.com/wheelhouse-operator/wheelhouse/internal/serviceconfig/overview"
	api "github.com/wheelhouse-operator/wheelhouse/libs/api/v1beta2"
	"github.com/wheelhouse-operator/wheelhouse/libs/api/wheelhouse/v1alpha1"
)

// sourceOf has applied the service configs that are named by letters.
func sourceOf(name, repository, letters string) v1alpha1.Source {
	src := v1alpha1.Source{Spec: v1alpha1.SourceSpec{URL: "https://git.example.com/" + repository, Paths: []string{name}}}
	src.Name = name
	for _, letter := range letters {
		src.Status.Inventory = append(src.Status.Inventory, "ops.shturval.tech/v1beta2 ShturvalServiceConfig "+string(letter))
	}
	return src
}

func configsOf(letters string, more ...string) *fstest.MapFile {
	for _, letter := range letters {
		more = append(more, fmt.Sprintf("{apiVersion: ops.shturval.tech/v1beta2, kind: ShturvalServiceConfig, metadata: {name: %c}, spec: {chart: app, namespace: shop, reponame: charts}}", letter))
	}
	return &fstest.MapFile{Data: []byte("---\n" + strings.Join(more, "\n---\n"))}
}

func TestAPlanSaysWhyACommitWouldWaitForApproval(t *testing.T) {
	var running []api.ShturvalServiceConfig
	for _, name := range strings.Split("abcdef", "") {
		ssc := api.ShturvalServiceConfig{}
		ssc.Name, ssc.Spec.IsCritical, ssc.Status.Release = name, name == "f", &api.ReleaseReference{Name: name}
		running = append(running, ssc)
	}
	const absent = "{apiVersion: ops.shturval.tech/v1beta2, kind: ShturvalServicePatch, metadata: {name: gone}, spec: {shturvalServiceConfigName: e, mode: absent}}"
	for _, c := range []struct {
		file *fstest.MapFile
		want string
	}{
		{configsOf("def"), ""},
		{configsOf("ef"), "it would uninstall 4 releases"},
		{configsOf("abcdf"), "it would uninstall e, which has data: a claim"},
		{configsOf("abcdef", absent), "it would uninstall e, which has data: a claim"},
		{configsOf("abcde"), "it would remove f, which is critical"},
		{configsOf("z"), "all of the source's releases"},
	} {
		commit, err := Read(fstest.MapFS{"prod/all.yaml": c.file}, "prod", "", []v1alpha1.Source{sourceOf("prod", "platform", "abcdef")})
		if err != nil || commit.Errors != nil {
			t.Fatal(err, commit)
		}
		stakes := commit.stakes(overview.New(running, nil))
		stakes.Data["e"] = []string{"a claim"}
		if got := strings.Join(stakes.Reasons(), "; "); !strings.Contains(got, c.want) || c.want == "" && got != "" {
			t.Errorf("%s\nwaits because of %q, want %q", c.file.Data, got, c.want)
		}
	}
}

func TestAPlanSaysThatAnObjectBelongsToAnotherSource(t *testing.T) {
	for _, c := range []struct{ repository, theirs, want string }{
		{"platform", "ab", "is also in the Source team"},
		{"platform", "b", ""},
		{"elsewhere", "b", "belongs to the Source team"},
	} {
		commit, err := Read(fstest.MapFS{"prod/all.yaml": configsOf("a"), "team/all.yaml": configsOf(c.theirs)}, "prod", "",
			[]v1alpha1.Source{sourceOf("prod", "platform", ""), sourceOf("team", c.repository, "ab")})
		if err != nil {
			t.Fatal(err)
		}
		if got := fmt.Sprint(commit.Errors, commit.Remarks); !strings.Contains(got, c.want) || c.want == "" && got != "[] []" {
			t.Errorf("%+v gives %s", c, got)
		}
	}
}
