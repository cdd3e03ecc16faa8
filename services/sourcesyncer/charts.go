package sourcesyncer

import (
	"crypto/sha256"
	"fmt"
	"io"
	"io/fs"
	"maps"
	"path"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"

	"github.com/wheelhouse-operator/wheelhouse/internal/checkout"
	api "github.com/wheelhouse-operator/wheelhouse/libs/api/v1beta2"
	"github.com/wheelhouse-operator/wheelhouse/libs/api/wheelhouse/v1alpha1"
)

// pinCharts keeps a commit whole when it holds charts too. A repository of charts
// that follows the Source's own ref is pinned to the commit, since by itself it
// would move a moment earlier or later. An edit of a chart counts as one of its service configs.
func pinCharts(c *commit, source *v1alpha1.SourceSpec, files fs.FS) {
	folders := map[string]string{}
	for i, m := range c.manifests {
		git, isGit, _ := unstructured.NestedMap(m.fields, "spec", "git")
		url, _, _ := unstructured.NestedString(m.fields, "spec", "url")
		if m.ref.Kind != api.KindRepoConfig || !isGit || checkout.Identity(url) != checkout.Identity(source.URL) {
			continue
		}
		ref, _ := git["ref"].(map[string]any)
		if follows := *decode[v1alpha1.SourceRef](ref); follows == source.Ref || follows.Branch != "" && follows == (v1alpha1.SourceRef{Branch: c.details.Ref}) {
			c.manifests[i].fields = runtime.DeepCopyJSON(m.fields)
			_ = unstructured.SetNestedStringMap(c.manifests[i].fields, map[string]string{"commit": c.id}, "spec", "git", "ref") // spec.git is a map
			folders[m.ref.Name], _ = git["path"].(string)
		}
	}
	digests := map[string]string{}
	for i, m := range c.manifests {
		if m.ref.Kind != api.KindServiceConfig || len(folders) == 0 {
			continue
		}
		spec := decode[api.ShturvalServiceConfig](m.fields).Spec
		if folder, pinned := folders[spec.RepoName]; pinned {
			folder = strings.TrimPrefix(path.Join("/", folder, spec.ChartName()), "/")
			if digests[folder] == "" {
				digests[folder] = folderDigest(files, folder)
			}
			c.manifests[i].chart = digests[folder]
		}
	}
}

// folderDigest covers what can be read. What cannot is the release's trouble, and shows in its status.
func folderDigest(files fs.FS, folder string) string {
	sum := sha256.New()
	_ = fs.WalkDir(files, folder, func(name string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() {
			return nil
		}
		if file, err := files.Open(name); err == nil {
			size, _ := io.Copy(sum, file)
			fmt.Fprintf(sum, "%q %d\n", name, size)
			_ = file.Close()
		}
		return nil
	})
	return fmt.Sprintf("%.8x", sum.Sum(nil))
}

// withoutPin is a repository's spec, but for the commit that it is pinned to.
func withoutPin(repo object) map[string]any {
	spec, _, _ := unstructured.NestedMap(repo.Object, "spec")
	if git, isGit := spec["git"].(map[string]any); isGit {
		if ref, _ := git["ref"].(map[string]any); ref["commit"] != nil {
			maps.DeleteFunc(git, func(field string, _ any) bool { return field == "ref" })
		}
	}
	return spec
}
