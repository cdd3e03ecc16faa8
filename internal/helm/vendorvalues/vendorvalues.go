// Package vendorvalues finds the values that a chart built on okdp-lib-chart
// hands to each chart that it vendors. It renders offline, and writes nothing.
package vendorvalues

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"helm.sh/helm/v3/pkg/chart/loader"
	"helm.sh/helm/v3/pkg/chartutil"
	"helm.sh/helm/v3/pkg/cli/values"
	"helm.sh/helm/v3/pkg/releaseutil"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/version"
	"sigs.k8s.io/yaml"

	"github.com/wheelhouse-operator/wheelhouse/internal/helm"
	"github.com/wheelhouse-operator/wheelhouse/internal/helm/renderer"
	api "github.com/wheelhouse-operator/wheelhouse/libs/api/v1beta2"
)

// requestAPI makes the library emit its values ConfigMaps where the chart or
// the platform turned them off. A value to that effect would show in the result.
const requestAPI = "values.wheelhouse.dev/v1"

const chartLabel = "okdp.io/vendor-values"

// limits are wide, since no flag raises them. They turn a template that never ends into a message.
var limits = renderer.Limits{Timeout: 5 * time.Minute, Memory: 2 << 30}

// Instance is a release to render, with the meaning of helm template's flags.
type Instance struct {
	ChartDir    string
	Release     string
	Namespace   string
	Files       []string
	Set         []string
	APIVersions []string
	KubeVersion string
}

// Received is what one call of okdp.vendor.render gave its chart.
type Received struct {
	Chart     string // the directory under vendor/
	Upstream  string // its name and version
	ConfigMap string
	Values    string // YAML
}

// Render returns what each vendored chart receives, ordered by chart.
func Render(ctx context.Context, in Instance) ([]Received, error) {
	manifest, err := render(ctx, in)
	if err != nil {
		return nil, err
	}
	var received []Received
	documents := releaseutil.SplitManifests(manifest)
	for _, key := range slices.Sorted(maps.Keys(documents)) {
		var cm corev1.ConfigMap
		if !strings.Contains(documents[key], chartLabel) || yaml.Unmarshal([]byte(documents[key]), &cm) != nil {
			continue
		}
		if cm.Kind == "ConfigMap" && cm.Labels[chartLabel] != "" {
			received = append(received, Received{
				Chart:     cm.Labels[chartLabel],
				Upstream:  cm.Annotations["okdp.io/vendor-chart"],
				ConfigMap: cm.Name,
				Values:    cm.Data["values.yaml"],
			})
		}
	}
	slices.SortStableFunc(received, func(a, b Received) int {
		return cmp.Or(cmp.Compare(a.Chart, b.Chart), cmp.Compare(a.ConfigMap, b.ConfigMap))
	})
	return received, nil
}

// render gives the manifest of helm template. Helm's own action for that would
// link every typed client of Kubernetes into the binary, which each service maps.
func render(ctx context.Context, in Instance) (string, error) {
	chart, err := loader.Load(in.ChartDir)
	if err == nil {
		err = helm.CheckInstallable(chart)
	}
	if err != nil {
		return "", fmt.Errorf("load chart %s: %w", in.ChartDir, err)
	}
	given, err := (&values.Options{ValueFiles: in.Files, Values: in.Set}).MergeValues(nil)
	if err != nil {
		return "", fmt.Errorf("read the values: %w", err)
	}
	// Helm's default comes from a flag of its own build, and is 1.20 without it.
	kubeVersion, err := chartutil.ParseKubeVersion(in.KubeVersion)
	if err != nil {
		return "", fmt.Errorf("--kube-version %q: %w", in.KubeVersion, err)
	}
	if err := chartutil.ValidateReleaseName(in.Release); err != nil {
		return "", fmt.Errorf("release name %q: %w", in.Release, err)
	}
	pool := renderer.NewPool(limits)
	defer pool.Close()
	rendered, err := pool.Render(ctx, renderer.Job{Request: helm.Request{
		Chart:   helm.Loaded(chart),
		Release: api.ReleaseReference{Name: in.Release, Namespace: in.Namespace}, Revision: 1, Install: true, Values: given, SetValues: given, SkipCRDs: true,
		KubeVersion: version.Info{GitVersion: kubeVersion.Version, Major: kubeVersion.Major, Minor: kubeVersion.Minor},
		APIs:        slices.Concat(chartutil.DefaultVersionSet, in.APIVersions, []string{requestAPI}),
	}})
	if limit, ok := errors.AsType[*renderer.LimitError](err); ok {
		return "", fmt.Errorf("render %s: %s", in.ChartDir, limit.Problem)
	}
	if err != nil {
		return "", fmt.Errorf("render %s: %w", in.ChartDir, err)
	}
	return rendered.Release.Manifest(), nil
}
