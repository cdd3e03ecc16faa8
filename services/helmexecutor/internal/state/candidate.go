package state

import (
	"context"

	"k8s.io/apimachinery/pkg/version"

	"github.com/wheelhouse-operator/wheelhouse/internal/helm"
	"github.com/wheelhouse-operator/wheelhouse/internal/kube"
	api "github.com/wheelhouse-operator/wheelhouse/libs/api/v1beta2"
)

// Candidate is a release with a version of its chart that nobody has asked for. It can only be rendered.
type Candidate struct {
	helm.Surface
	reader   *Reader
	observed *Observed
	desired  *Desired
}

// ReadCandidate downloads a version of a release's chart, and verifies it if its repository asks for that.
func (r *Reader) ReadCandidate(ctx context.Context, o *Observed, chartVersion string) (*Candidate, error) {
	other := *o
	other.SSC = o.SSC.DeepCopy()
	other.SSC.Spec.Chart, other.SSC.Spec.Version, other.SSC.Status.PatchedVersion = o.SSC.Spec.ChartName(), chartVersion, api.PatchedVersion{}
	d, err := r.readValues(ctx, other.SSC)
	if err != nil {
		return nil, err
	}
	d.Input.Helm = r.HelmVersionOf(o)
	if err := r.findChart(ctx, &other, d); err != nil {
		return nil, err
	}
	if err := d.loadChart(ctx, &other); err != nil {
		return nil, err
	}
	surface, err := d.chart.Surface()
	return &Candidate{surface, r, &other, d}, err
}

// Values are those that the release is given.
func (c *Candidate) Values() map[string]any { return c.desired.Values }

// Render renders with other values, on the cluster as it is.
func (c *Candidate) Render(ctx context.Context, values map[string]any) (helm.Result, error) {
	d := *c.desired
	d.Values = values
	return c.reader.Render(ctx, c.observed, &d)
}

// RenderOn renders as if the cluster had another version and other APIs.
func (c *Candidate) RenderOn(ctx context.Context, kubeVersion version.Info, apis []string) (helm.Result, error) {
	d := *c.desired
	d.cluster = &kube.Served{Version: kubeVersion, Names: apis}
	return c.reader.Render(ctx, c.observed, &d)
}
