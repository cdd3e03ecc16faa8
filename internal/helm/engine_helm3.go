package helm

import (
	"helm.sh/helm/v3/pkg/chartutil"
	templates "helm.sh/helm/v3/pkg/engine"
	"helm.sh/helm/v3/pkg/release"
	"helm.sh/helm/v3/pkg/releaseutil"
)

// helm3Version is that of the module. Helm's own default lacks the patch number that its CLI gives to charts.
const helm3Version = "v3.22.1"

type helm3 struct{}

func (helm3) open(c *Chart, values map[string]any) (openChart, error) {
	loaded, err := c.take()
	if err != nil {
		return openChart{}, err
	}
	if err := chartutil.ProcessDependenciesWithMerge(loaded, values); err != nil {
		return openChart{}, subchartFailure(err)
	}
	execute := func(in scope, check func(map[string]any) error) (map[string]string, error) {
		capabilities := &chartutil.Capabilities{
			KubeVersion: chartutil.KubeVersion{Version: in.KubeVersion.GitVersion, Major: in.KubeVersion.Major, Minor: in.KubeVersion.Minor},
			APIVersions: in.apis, HelmVersion: chartutil.DefaultCapabilities.HelmVersion,
		}
		capabilities.HelmVersion.Version = helm3Version
		top, err := chartutil.ToRenderValuesWithSchemaValidation(loaded, values, chartutil.ReleaseOptions{
			Name: in.Release.Name, Namespace: in.Release.Namespace, Revision: in.Revision, IsInstall: in.Install, IsUpgrade: !in.Install,
		}, capabilities, skipHelmsValidation)
		if err == nil {
			err = check(top["Values"].(chartutil.Values))
		}
		switch {
		case err != nil:
			return nil, err
		case in.lookup == nil:
			return templates.Render(loaded, top)
		}
		return templates.RenderWithClientProvider(loaded, top, in.lookup)
	}
	return openChart{loaded, func() (map[string]any, error) { return chartutil.CoalesceValues(loaded, values) }, execute}, nil
}

func (helm3) sort(files map[string]string) ([]*release.Hook, []document, error) {
	hooks, manifests, err := releaseutil.SortManifests(files, nil, releaseutil.InstallOrder)
	documents := make([]document, len(manifests))
	for i, m := range manifests {
		documents[i] = document{m.Name, m.Content, m.Head.Version, m.Head.Kind}
	}
	return hooks, documents, err
}
