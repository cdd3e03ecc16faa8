package gitcharts

import (
	"slices"
	"strings"

	"helm.sh/helm/v3/pkg/chart"

	"github.com/wheelhouse-operator/wheelhouse/internal/helm"
)

// NamedRepositories returns those that a packed folder and its subcharts name for their dependencies, as Supplies takes them.
func NamedRepositories(archive []byte) (repositories []string, _ error) {
	root, err := helm.Inspect(archive)
	if err != nil {
		return nil, err
	}
	for queue := []*chart.Chart{root}; len(queue) > 0; queue = append(queue[1:], queue[0].Dependencies()...) {
		for _, named := range helm.RepositoriesOf(queue[0]) {
			if named != "" && !strings.HasPrefix(named, "file://") {
				repositories = append(repositories, normalRepository(named))
			}
		}
	}
	return slices.Compact(slices.Sorted(slices.Values(repositories))), nil
}
