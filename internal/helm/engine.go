package helm

import (
	"fmt"

	"helm.sh/helm/v3/pkg/chart"
	"helm.sh/helm/v3/pkg/release"

	api "github.com/wheelhouse-operator/wheelhouse/libs/api/v1beta2"
)

// engine is the part of one version of Helm that turns a chart into manifests.
// Both versions store the same record, so both answer in Helm 3's types.
type engine interface {
	// open loads a chart, and works out the subcharts that some values switch on. It may change the values.
	open(c *Chart, values map[string]any) (openChart, error)
	// sort splits rendered files into hooks, and documents in the order of installation.
	sort(files map[string]string) ([]*release.Hook, []document, error)
}

// openChart is a chart that is ready for one render.
type openChart struct {
	*chart.Chart
	// coalesce lays the values over the defaults of the chart and its subcharts.
	coalesce func() (map[string]any, error)
	// execute runs the templates. check sees the coalesced values first.
	execute func(in scope, check func(values map[string]any) error) (files map[string]string, err error)
}

// scope is what templates see beside the chart and its values.
type scope struct {
	Request
	apis []string
	// lookup is nil if templates are to find nothing.
	lookup *lookupClient
}

// document is one YAML document of a manifest.
type document struct {
	template, content string
	apiVersion, kind  string
}

// engineOf takes any version but 4 for 3, as records and requests that name none mean.
func engineOf(version api.HelmVersion) engine {
	if version == api.Helm4 {
		return helm4{}
	}
	return helm3{}
}

func loadFailure(err error) error { return fmt.Errorf("load the chart: %w", err) }

func subchartFailure(err error) error { return fmt.Errorf("work out the subcharts: %w", err) }
