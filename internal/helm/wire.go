package helm

import (
	"encoding/json"
	"errors"
	"fmt"

	"helm.sh/helm/v3/pkg/chart"
	"helm.sh/helm/v3/pkg/chart/loader"
	"helm.sh/helm/v3/pkg/release"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	utiljson "k8s.io/apimachinery/pkg/util/json"
	"k8s.io/apimachinery/pkg/version"

	api "github.com/wheelhouse-operator/wheelhouse/libs/api/v1beta2"
)

// WireRequest is a Request without its functions, as plain data that
// encoding/gob carries to another process of the same binary.
type WireRequest struct {
	Files       []*loader.BufferedFile
	Release     api.ReleaseReference
	Revision    int
	HelmVersion api.HelmVersion
	Values      wireValue
	SetValues   wireValue
	PostRender  *api.PostRender
	KubeVersion version.Info
	APIs        []string

	Install, IntegersFirst, SkipCRDs, SkipSchemaValidation, SubchartNotes bool
}

// Wire prepares a request for sending.
func (r Request) Wire() (*WireRequest, error) {
	values, err := toWire(r.Values)
	if err != nil {
		return nil, err
	}
	set, err := toWire(r.SetValues)
	return &WireRequest{
		Files: r.Chart.files, Release: r.Release, Revision: r.Revision, HelmVersion: r.HelmVersion, Values: values, SetValues: set, PostRender: r.PostRender,
		KubeVersion: r.KubeVersion, APIs: r.APIs, Install: r.Install, IntegersFirst: r.IntegersFirst, SkipCRDs: r.SkipCRDs, SkipSchemaValidation: r.SkipSchemaValidation,
		SubchartNotes: r.SubchartNotes,
	}, err
}

// Request is what was sent.
func (w *WireRequest) Request() Request {
	for _, file := range w.Files {
		if file.Data == nil { // as gob delivers an empty file, which Helm would take for none
			file.Data = []byte{}
		}
	}
	values, _ := w.Values.value().(map[string]any)
	set, _ := w.SetValues.value().(map[string]any)
	return Request{
		Chart: &Chart{files: w.Files}, Release: w.Release, Revision: w.Revision, HelmVersion: w.HelmVersion, Values: values, SetValues: set, PostRender: w.PostRender,
		KubeVersion: w.KubeVersion, APIs: w.APIs, Install: w.Install, IntegersFirst: w.IntegersFirst, SkipCRDs: w.SkipCRDs, SkipSchemaValidation: w.SkipSchemaValidation,
		SubchartNotes: w.SubchartNotes,
	}
}

// WireResult is a Result without what the sender of the request already has.
type WireResult struct {
	Manifest, Notes string
	Hooks           []*release.Hook
	Shape           []string
	// Metadata and Defaults are JSON, as they are stored. They are the parts of
	// the chart that Helm changes when it works out the subcharts.
	Metadata, Defaults []byte
	// CRDs are JSON, from which they were read.
	CRDs    [][]byte
	OwnCRDs int
}

// Wire prepares a result for sending.
func (r Result) Wire() (*WireResult, error) {
	content := r.Release.r
	w := &WireResult{Manifest: content.Manifest, Notes: content.Info.Notes, Hooks: content.Hooks, Shape: r.Release.shape, OwnCRDs: r.OwnCRDs}
	var failed error
	encode := func(value any) []byte {
		data, err := json.Marshal(value)
		failed = errors.Join(failed, err)
		return data
	}
	w.Metadata, w.Defaults = encode(content.Chart.Metadata), encode(content.Chart.Values)
	for _, crd := range r.CRDs {
		w.CRDs = append(w.CRDs, encode(crd.Object))
	}
	return w, failed
}

// Size is about how many bytes it takes to send the result.
func (w *WireResult) Size() int {
	size := len(w.Manifest) + len(w.Notes) + len(w.Metadata) + len(w.Defaults)
	for _, hook := range w.Hooks {
		size += len(hook.Manifest)
	}
	for _, crd := range w.CRDs {
		size += len(crd)
	}
	return size
}

// Result completes what was sent from the request that it answers.
func (w *WireResult) Result(req Request) (Result, error) {
	loaded, err := req.Chart.peek()
	if err != nil {
		return Result{}, err
	}
	stored := &chart.Chart{Lock: loaded.Lock, Templates: loaded.Templates, Schema: loaded.Schema, Files: loaded.Files}
	err = errors.Join(json.Unmarshal(w.Metadata, &stored.Metadata), json.Unmarshal(w.Defaults, &stored.Values))
	content := &release.Release{Chart: stored, Info: &release.Info{Notes: w.Notes}, Manifest: w.Manifest, Hooks: w.Hooks}
	result := Result{Release: newRelease(req, content, w.Shape), OwnCRDs: w.OwnCRDs}
	for _, data := range w.CRDs {
		crd := &unstructured.Unstructured{}
		err = errors.Join(err, utiljson.Unmarshal(data, &crd.Object))
		result.CRDs = append(result.CRDs, crd)
	}
	if err != nil {
		return Result{}, fmt.Errorf("read the result of the render: %w", err)
	}
	return result, nil
}
