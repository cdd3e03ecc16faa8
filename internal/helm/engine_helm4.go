package helm

import (
	"encoding/json"
	"fmt"

	chart3 "helm.sh/helm/v3/pkg/chart"
	release3 "helm.sh/helm/v3/pkg/release"
	"helm.sh/helm/v4/pkg/chart/common"
	commonutil "helm.sh/helm/v4/pkg/chart/common/util"
	"helm.sh/helm/v4/pkg/chart/loader/archive"
	chart "helm.sh/helm/v4/pkg/chart/v2"
	"helm.sh/helm/v4/pkg/chart/v2/loader"
	chartutil "helm.sh/helm/v4/pkg/chart/v2/util"
	templates "helm.sh/helm/v4/pkg/engine"
	releaseutil "helm.sh/helm/v4/pkg/release/v1/util"
)

// helm4Version is as helm3Version.
const helm4Version = "v4.3.2"

type helm4 struct{}

func (helm4) open(c *Chart, values map[string]any) (openChart, error) {
	files := make([]*archive.BufferedFile, len(c.files))
	for i, file := range c.files {
		files[i] = &archive.BufferedFile{Name: file.Name, Data: file.Data}
	}
	loaded, err := loader.LoadFiles(files)
	if err != nil {
		return openChart{}, loadFailure(err)
	}
	if version := loaded.Metadata.APIVersion; version != chart.APIVersionV1 && version != chart.APIVersionV2 {
		return openChart{}, fmt.Errorf("its Chart.yaml has the apiVersion %q, and Helm 4 installs only v1 and v2; correct the chart, or set spec.helmVersion to 3", version)
	}
	if err := chartutil.ProcessDependencies(loaded, values); err != nil {
		return openChart{}, subchartFailure(err)
	}
	execute := func(in scope, check func(map[string]any) error) (map[string]string, error) {
		capabilities := &common.Capabilities{
			KubeVersion: common.KubeVersion{Version: in.KubeVersion.GitVersion, Major: in.KubeVersion.Major, Minor: in.KubeVersion.Minor},
			APIVersions: in.apis, HelmVersion: common.DefaultCapabilities.HelmVersion,
		}
		capabilities.HelmVersion.Version = helm4Version
		top, err := commonutil.ToRenderValuesWithSchemaValidation(loaded, values, common.ReleaseOptions{
			Name: in.Release.Name, Namespace: in.Release.Namespace, Revision: in.Revision, IsInstall: in.Install, IsUpgrade: !in.Install,
		}, capabilities, skipHelmsValidation)
		if err == nil {
			err = check(top["Values"].(common.Values))
		}
		switch {
		case err != nil:
			return nil, err
		case in.lookup == nil:
			return templates.Render(loaded, top)
		}
		return templates.RenderWithClientProvider(loaded, top, in.lookup)
	}
	stored, err := asHelm3(loaded)
	return openChart{stored, func() (map[string]any, error) { return commonutil.CoalesceValues(loaded, values) }, execute}, err
}

func (helm4) sort(files map[string]string) (hooks []*release3.Hook, documents []document, err error) {
	sorted, manifests, err := releaseutil.SortManifests(files, nil, releaseutil.InstallOrder)
	if err != nil {
		return nil, nil, err
	}
	for _, m := range manifests {
		documents = append(documents, document{m.Name, m.Content, m.Head.Version, m.Head.Kind})
	}
	err = recode(sorted, &hooks)
	return hooks, documents, err
}

// asHelm3 gives a chart and its subcharts in Helm 3's types. The files' content is shared.
func asHelm3(c *chart.Chart) (*chart3.Chart, error) {
	convert := func(files []*common.File) (converted []*chart3.File) {
		for _, file := range files {
			converted = append(converted, &chart3.File{Name: file.Name, Data: file.Data})
		}
		return converted
	}
	out := &chart3.Chart{Templates: convert(c.Templates), Files: convert(c.Files), Values: c.Values, Schema: c.Schema}
	if err := recode([]any{c.Metadata, c.Lock}, &[]any{&out.Metadata, &out.Lock}); err != nil {
		return nil, err
	}
	for _, sub := range c.Dependencies() {
		converted, err := asHelm3(sub)
		if err != nil {
			return nil, err
		}
		out.AddDependency(converted)
	}
	return out, nil
}

// recode goes through JSON, the form in which both versions of Helm read each other's records.
func recode(from, into any) error {
	data, err := json.Marshal(from)
	if err != nil {
		return err
	}
	return json.Unmarshal(data, into)
}
