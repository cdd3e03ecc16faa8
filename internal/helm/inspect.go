package helm

import (
	"bytes"
	"slices"

	"helm.sh/helm/v3/pkg/chart"
	"helm.sh/helm/v3/pkg/chart/loader"
)

// Inspect reads an archive within the limits of Load, but takes a library chart, and one that lacks its dependencies.
func Inspect(archive []byte) (*chart.Chart, error) {
	if err := checkUnpackedSize(archive); err != nil {
		return nil, err
	}
	loaded, err := loader.LoadArchive(bytes.NewReader(archive))
	if err != nil {
		return nil, loadFailure(err)
	}
	return loaded, nil
}

// DependencyRepositories are the repositories that the stored chart's Chart.yaml and Chart.lock name.
func (r *Release) DependencyRepositories() []string { return RepositoriesOf(r.r.Chart) }

// RepositoriesOf returns those that a chart's own Chart.yaml and Chart.lock name.
func RepositoriesOf(c *chart.Chart) (repositories []string) {
	dependencies := c.Metadata.Dependencies
	if c.Lock != nil {
		dependencies = slices.Concat(dependencies, c.Lock.Dependencies)
	}
	for _, d := range dependencies {
		if d != nil && !slices.Contains(repositories, d.Repository) {
			repositories = append(repositories, d.Repository)
		}
	}
	return repositories
}
