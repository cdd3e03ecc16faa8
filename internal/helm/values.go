package helm

import (
	"k8s.io/apimachinery/pkg/runtime"

	"github.com/wheelhouse-operator/wheelhouse/internal/helm/values"
	api "github.com/wheelhouse-operator/wheelhouse/libs/api/v1beta2"
)

// GivenValues are those that the release was given, without the chart's defaults, with whole numbers as integers.
func (r *Release) GivenValues() (map[string]any, error) {
	return values.FromJSON(values.Canonical(r.r.Config))
}

// Coalesce returns what the templates see as .Values: the given ones over the
// defaults of the chart and of the subcharts that they switch on.
func (c *Chart) Coalesce(version api.HelmVersion, given map[string]any) (map[string]any, error) {
	opened, err := engineOf(version).open(c, runtime.DeepCopyJSON(given))
	if err != nil {
		return nil, err
	}
	all, err := opened.coalesce()
	if err != nil {
		return nil, err
	}
	return values.FromJSON(values.Canonical(all))
}
