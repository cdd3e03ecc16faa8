package helm

import (
	"fmt"

	"helm.sh/helm/v3/pkg/chartutil"
	"k8s.io/apimachinery/pkg/runtime"

	"github.com/wheelhouse-operator/wheelhouse/internal/helm/values"
)

// GivenValues are those that the release was given, without the chart's defaults, with whole numbers as integers.
func (r *Release) GivenValues() (map[string]any, error) {
	return values.FromJSON(values.Canonical(r.r.Config))
}

// Coalesce returns what the templates see as .Values: the given ones over the
// defaults of the chart and of the subcharts that they switch on.
func (c *Chart) Coalesce(given map[string]any) (map[string]any, error) {
	loaded, err := c.take()
	if err != nil {
		return nil, err
	}
	given = runtime.DeepCopyJSON(given)
	if err := chartutil.ProcessDependenciesWithMerge(loaded, given); err != nil {
		return nil, fmt.Errorf("work out the subcharts: %w", err)
	}
	all, err := chartutil.CoalesceValues(loaded, given)
	if err != nil {
		return nil, err
	}
	return values.FromJSON(values.Canonical(all))
}
