package helm

import (
	"bytes"
	"cmp"
	"regexp"
	"slices"
	"strings"

	"helm.sh/helm/v3/pkg/chart"
	"helm.sh/helm/v3/pkg/chartutil"

	"github.com/wheelhouse-operator/wheelhouse/internal/helm/values"
)

// KubeRange is a chart's kubeVersion. An empty one allows any.
type KubeRange string

// Allows reports whether the chart would be rendered on a version of Kubernetes.
func (r KubeRange) Allows(version string) bool {
	return r == "" || chartutil.IsCompatibleRange(string(r), version)
}

// KubeRange is that of the release's chart.
func (r *Release) KubeRange() KubeRange { return KubeRange(r.r.Chart.Metadata.KubeVersion) }

// Surface is what a chart shows of itself without being rendered.
type Surface struct {
	KubeRange KubeRange
	// Defaults are those of the chart and of every subchart, switched on or not.
	Defaults map[string]any
	// Named are the paths that templates spell out, such as image.tag for .Values.image.tag, sorted.
	Named []string
}

// Surface reads a chart's files.
func (c *Chart) Surface() (Surface, error) {
	loaded, err := c.peek()
	if err != nil {
		return Surface{}, err
	}
	return surfaceOf(loaded)
}

// Surface is that of the chart in a Helm record, which has no subcharts.
func (r *Release) Surface() (Surface, error) { return surfaceOf(r.r.Chart) }

var namedValue = regexp.MustCompile(`\.Values((?:\.\w+)+)`)

func surfaceOf(c *chart.Chart) (Surface, error) {
	s := Surface{KubeRange: KubeRange(c.Metadata.KubeVersion), Defaults: map[string]any{}}
	for _, sub := range c.Dependencies() {
		var keys []string
		for _, d := range c.Metadata.Dependencies {
			if d.Name == sub.Name() {
				keys = append(keys, cmp.Or(d.Alias, d.Name))
			}
		}
		if keys == nil {
			keys = []string{sub.Name()}
		}
		for _, key := range keys {
			inner, err := surfaceOf(sub)
			if err != nil {
				return s, err
			}
			s.addSubchart(key, inner, sub.Metadata.Type == "library")
		}
	}
	for _, template := range c.Templates {
		// The notes name a value mostly to say that it is gone.
		if strings.HasSuffix(template.Name, "NOTES.txt") {
			continue
		}
		for _, match := range namedValue.FindAllSubmatch(template.Data, -1) {
			s.Named = append(s.Named, string(bytes.TrimPrefix(match[1], []byte("."))))
		}
	}
	own, err := values.FromJSON(values.Canonical(c.Values))
	values.Overlay(s.Defaults, own)
	s.Named = slices.Compact(slices.Sorted(slices.Values(s.Named)))
	return s, err
}

func (s *Surface) addSubchart(key string, inner Surface, isLibrary bool) {
	s.Defaults[key] = inner.Defaults
	if global, ok := inner.Defaults["global"].(map[string]any); ok {
		values.Overlay(s.Defaults, map[string]any{"global": global})
	}
	for _, path := range inner.Named {
		// A library's templates run on the values of the chart that includes them.
		if s.Named = append(s.Named, key+"."+path); isLibrary || strings.HasPrefix(path, "global.") {
			s.Named = append(s.Named, path)
		}
	}
}

// Output is all that a release would write: its manifest, and then its hooks.
func (r *Release) Output() string {
	parts := []string{r.r.Manifest}
	for _, h := range r.r.Hooks {
		parts = append(parts, h.Manifest)
	}
	return strings.Join(parts, "\n---\n")
}
