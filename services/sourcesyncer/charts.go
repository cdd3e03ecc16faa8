package sourcesyncer

import (
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"

	"github.com/wheelhouse-operator/wheelhouse/internal/checkout"
	"github.com/wheelhouse-operator/wheelhouse/internal/helm/gitcharts"
	"github.com/wheelhouse-operator/wheelhouse/internal/sourcesync"
	api "github.com/wheelhouse-operator/wheelhouse/libs/api/v1beta2"
	"github.com/wheelhouse-operator/wheelhouse/libs/api/wheelhouse/v1alpha1"
)

// pinned stands for the chart in the record of a repository that the Source has pinned.
const pinned = "pinned"

// pinCharts keeps a commit whole when it holds charts too. A repository of charts that follows
// the Source's own ref is pinned to the commit, since by itself it would move a moment earlier or later.
//
// An edit of a chart counts as one of its service configs. That makes it new input,
// so the release waits until the new pin has been read, and is not ready until it runs the chart.
func pinCharts(c *commit, source *v1alpha1.SourceSpec, snapshot *checkout.Snapshot) {
	digests := map[string]func(chart string) string{}
	for i, m := range c.manifests {
		if m.ref.Kind != api.KindRepoConfig {
			continue
		}
		if repo := &decode[api.ShturvalRepoConfig](m.fields).Spec; sourcesync.PinsCharts(source, c.details.Ref, repo) {
			c.manifests[i].fields, c.manifests[i].chart = runtime.DeepCopyJSON(m.fields), pinned
			_ = unstructured.SetNestedStringMap(c.manifests[i].fields, map[string]string{"commit": c.id}, "spec", "git", "ref") // spec.git is a map
			digests[m.ref.Name] = gitcharts.Digests(snapshot, repo.Git.Path)
		}
	}
	for i, m := range c.manifests {
		if m.ref.Kind != api.KindServiceConfig || len(digests) == 0 {
			continue
		}
		if spec := decode[api.ShturvalServiceConfig](m.fields).Spec; digests[spec.RepoName] != nil {
			c.manifests[i].chart = digests[spec.RepoName](spec.ChartName())
		}
	}
}

// withoutPin is a repository's spec, but for the commit that the Source has pinned it to. A commit that its file names stays.
func withoutPin(repo object) map[string]any {
	spec, _, _ := unstructured.NestedMap(repo.Object, "spec")
	if recordOf(repo).Chart == pinned {
		unstructured.RemoveNestedField(spec, "git", "ref")
	}
	return spec
}
