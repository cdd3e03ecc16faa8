package sourcesync

import (
	"github.com/wheelhouse-operator/wheelhouse/internal/checkout"
	api "github.com/wheelhouse-operator/wheelhouse/libs/api/v1beta2"
	"github.com/wheelhouse-operator/wheelhouse/libs/api/wheelhouse/v1alpha1"
)

// PinsCharts reports whether a Source pins a repository of charts to its commit, because both
// read the same commits, or the repository names no ref. head is the remote's default branch, and counts for a Source with no ref.
func PinsCharts(source *v1alpha1.SourceSpec, head string, repo *api.RepoConfigSpec) bool {
	if repo.Git == nil || !checkout.SameRepository(repo.URL, source.URL) {
		return false
	}
	follows := v1alpha1.SourceRef(repo.Git.Ref)
	return follows == source.Ref || follows == (v1alpha1.SourceRef{}) || source.Ref == (v1alpha1.SourceRef{}) && follows == (v1alpha1.SourceRef{Branch: head})
}
