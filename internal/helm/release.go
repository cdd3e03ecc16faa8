package helm

import (
	"bytes"
	"cmp"
	"compress/gzip"
	"encoding/base64"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"strings"
	"sync"

	"helm.sh/helm/v3/pkg/release"
	helmtime "helm.sh/helm/v3/pkg/time"

	"github.com/wheelhouse-operator/wheelhouse/internal/helm/values"
	api "github.com/wheelhouse-operator/wheelhouse/libs/api/v1beta2"
)

// Release is one revision of a release, as Helm stores it.
type Release struct {
	r *release.Release
	// shape is known for a release that was rendered, not for one that was read.
	shape []string
	// applyMethod is what Helm 4 adds to every record, and Helm 3 to none.
	applyMethod string
}

// The apply methods. Helm 4 upgrades a release by the method of its last record.
const (
	clientSideApply = "csa"
	serverSideApply = "ssa"
)

// record is the JSON of a release.
type record struct {
	*release.Release
	ApplyMethod string `json:"apply_method,omitempty"`
}

// newRelease completes what a render has given from its request.
func newRelease(in Request, r *release.Release, shape []string) *Release {
	r.Name, r.Namespace, r.Version, r.Config = in.Release.Name, in.Release.Namespace, in.Revision, in.Values
	rendered := &Release{r: r, shape: shape}
	if in.HelmVersion == api.Helm4 {
		rendered.applyMethod = clientSideApply
	}
	return rendered
}

// HelmVersion is that of the Helm which made the revision.
func (r *Release) HelmVersion() api.HelmVersion {
	if r.applyMethod != "" {
		return api.Helm4
	}
	return api.Helm3
}

// ServerSideApply reports whether the Helm CLI would upgrade the release by server-side apply.
func (r *Release) ServerSideApply() bool { return r.applyMethod == serverSideApply }

// Manifest is the release's objects, without its hooks.
func (r *Release) Manifest() string { return r.r.Manifest }

// Values are those that the release was given.
func (r *Release) Values() map[string]any { return r.r.Config }

// Text is all that the release was given and has rendered.
func (r *Release) Text() string {
	parts := []string{r.r.Manifest, r.r.Info.Notes}
	for _, h := range r.r.Hooks {
		parts = append(parts, h.Manifest)
	}
	values.Strings(r.r.Config, func(text string) { parts = append(parts, text) })
	return strings.Join(parts, "\n")
}

// ChartName is the name of the release's chart.
func (r *Release) ChartName() string { return r.r.Chart.Name() }

// ChartVersion is the version of the release's chart.
func (r *Release) ChartVersion() string { return r.r.Chart.Metadata.Version }

// MadeFrom reports whether a release came from a chart and values. Helm stores
// no subcharts, so the chart's version stands for them.
func (r *Release) MadeFrom(c *Chart, config map[string]any) (bool, error) {
	loaded, err := c.peek()
	if err != nil {
		return false, err
	}
	return r.ChartName() == c.Name && WithoutFluxDigest(r.ChartVersion()) == WithoutFluxDigest(c.Version) && sameFiles(r.r.Chart.Templates, loaded.Templates) &&
		bytes.Equal(values.Canonical(r.r.Config), values.Canonical(config)), nil
}

// Copy returns a release that Begin and Mark can change while this one stays as it is.
func (r *Release) Copy() *Release {
	content, info := *r.r, *r.r.Info
	content.Info = &info
	return &Release{&content, r.shape, r.applyMethod}
}

// Begin makes the release a new revision. earlier is the one before it, or nil.
func (r *Release) Begin(revision int, earlier *Release) {
	now := helmtime.Now()
	info := release.Info{FirstDeployed: now, LastDeployed: now, Notes: r.r.Info.Notes}
	if earlier != nil {
		info.FirstDeployed = earlier.r.Info.FirstDeployed
		if r.applyMethod != "" {
			r.applyMethod = cmp.Or(earlier.applyMethod, r.applyMethod)
		}
	}
	r.r.Version, r.r.Info = revision, &info
}

// Mark sets what `helm history` shows. An empty description keeps the old one.
func (r *Release) Mark(status, description string) {
	r.r.Info.Status = release.Status(status)
	if description != "" {
		r.r.Info.Description = description
	}
}

// A compressor takes a megabyte to set up.
var compressors = sync.Pool{New: func() any { return gzip.NewWriter(nil) }}

// Encode gives the content of a release Secret: JSON, gzipped, in base64.
func (r *Release) Encode() ([]byte, error) {
	var out bytes.Buffer
	text := base64.NewEncoder(base64.StdEncoding, &out)
	zipped := compressors.Get().(*gzip.Writer)
	defer compressors.Put(zipped)
	zipped.Reset(text)
	if err := errors.Join(json.NewEncoder(zipped).Encode(record{r.r, r.applyMethod}), zipped.Close(), text.Close()); err != nil {
		return nil, fmt.Errorf("encode the release: %w", err)
	}
	return out.Bytes(), nil
}

// Decode reads the content of a release Secret.
func Decode(payload []byte) (*Release, error) {
	data, err := base64.StdEncoding.AppendDecode(nil, payload)
	if err != nil {
		return nil, errors.New("its content is not base64")
	}
	var text io.Reader = bytes.NewReader(data)
	if bytes.HasPrefix(data, gzipMagic) { // early Helm 3 did not compress
		if text, err = gzip.NewReader(text); err != nil {
			return nil, fmt.Errorf("its content is damaged: %w", err)
		}
	}
	r := record{Release: &release.Release{}}
	if json.NewDecoder(io.LimitReader(text, 2*maxUnpacked)).Decode(&r) != nil || r.Info == nil || r.Chart == nil || r.Chart.Metadata == nil {
		return nil, errors.New("its content is not a Helm release")
	}
	return &Release{r: r.Release, applyMethod: r.ApplyMethod}, nil
}
