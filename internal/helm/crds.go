package helm

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"helm.sh/helm/v3/pkg/chart"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"

	"github.com/wheelhouse-operator/wheelhouse/internal/kube"
	api "github.com/wheelhouse-operator/wheelhouse/libs/api/v1beta2"
)

// crdsOf reads the crds/ folders of a chart and its subcharts. The first own of them are the chart's.
func crdsOf(c *chart.Chart) (crds []*unstructured.Unstructured, own int, err error) {
	for _, file := range c.CRDObjects() {
		objects, err := kube.Decode(string(file.File.Data))
		if err != nil {
			return nil, 0, fmt.Errorf("%s: %w", file.Filename, err)
		}
		if crds = append(crds, objects...); slices.Contains(c.Files, file.File) {
			own = len(crds)
		}
	}
	return crds, own, nil
}

// OwnCRDs reads the crds/ folder of the stored chart. Helm stores no subchart.
func (r *Release) OwnCRDs() ([]*unstructured.Unstructured, error) {
	crds, _, err := crdsOf(r.r.Chart)
	return crds, err
}

// HasSubcharts reports whether the stored chart names any.
func (r *Release) HasSubcharts() bool { return len(r.r.Chart.Metadata.Dependencies) > 0 }

// CRDs reads the crds/ folders of the chart, and of the subcharts that some values switch on. It runs no template.
func (c *Chart) CRDs(version api.HelmVersion, given map[string]any) ([]*unstructured.Unstructured, error) {
	opened, err := engineOf(version).open(c, runtime.DeepCopyJSON(given))
	if err != nil {
		return nil, err
	}
	crds, _, err := crdsOf(opened.Chart)
	return crds, err
}

// SubchartCRDs is a manifest of the CRDs that the release's record would lack.
func (r Result) SubchartCRDs() string {
	var manifest strings.Builder
	for _, crd := range r.CRDs[r.OwnCRDs:] {
		data, _ := json.Marshal(crd.Object) // it came from JSON
		manifest.WriteString("---\n" + string(data) + "\n")
	}
	return manifest.String()
}
