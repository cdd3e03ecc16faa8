package helm

import (
	"context"
	"errors"
	"fmt"
	"path"
	"regexp"
	"slices"
	"strings"

	"helm.sh/helm/v3/pkg/chartutil"
	"helm.sh/helm/v3/pkg/engine"
	"helm.sh/helm/v3/pkg/release"
	"helm.sh/helm/v3/pkg/releaseutil"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/version"

	"github.com/wheelhouse-operator/wheelhouse/internal/kube"
	api "github.com/wheelhouse-operator/wheelhouse/libs/api/v1beta2"
)

// Request is everything that a render depends on.
type Request struct {
	Chart      *Chart
	Release    api.ReleaseReference
	Revision   int
	Install    bool
	Values     map[string]any
	PostRender *api.PostRender

	KubeVersion version.Info
	// APIs are the served API versions. Those of the chart's crds/ are added, as
	// if they were installed already, unless SkipCRDs is set.
	APIs     []string
	SkipCRDs bool

	SkipSchemaValidation bool

	// Lookup gives templates a way to read the cluster. Without it they find nothing.
	Lookup Lookup
	// FetchSchema downloads what a values schema refers to. The default is the function of that name.
	FetchSchema func(ctx context.Context, url string) ([]byte, error)
}

// Result is what a chart renders to.
type Result struct {
	// Release is what Helm would store.
	Release *Release
	// CRDs are those of the chart's crds/ folders.
	CRDs []*unstructured.Unstructured
	// OwnCRDs is how many of them, the first ones, are not a subchart's.
	OwnCRDs int
}

// Render renders in this process, where nothing bounds or stops a template: ctx
// reaches only lookups and downloads. Package renderer is for charts of others.
func Render(ctx context.Context, in Request) (Result, error) {
	loaded, err := in.Chart.take()
	if err != nil {
		return Result{}, err
	}
	if constraint := loaded.Metadata.KubeVersion; constraint != "" && !chartutil.IsCompatibleRange(constraint, in.KubeVersion.GitVersion) {
		return Result{}, fmt.Errorf("the chart needs Kubernetes %s, and the cluster runs %s", constraint, in.KubeVersion.GitVersion)
	}
	values := runtime.DeepCopyJSON(in.Values)
	if err := chartutil.ProcessDependenciesWithMerge(loaded, values); err != nil {
		return Result{}, fmt.Errorf("work out the subcharts: %w", err)
	}
	var crds []*unstructured.Unstructured
	var ownCRDs int
	if !in.SkipCRDs {
		if crds, ownCRDs, err = crdsOf(loaded); err != nil {
			return Result{}, err
		}
	}
	brought := kube.KindsOf(crds)

	capabilities := &chartutil.Capabilities{
		KubeVersion: chartutil.KubeVersion{Version: in.KubeVersion.GitVersion, Major: in.KubeVersion.Major, Minor: in.KubeVersion.Minor},
		APIVersions: slices.Concat(in.APIs, brought.Names()),
		HelmVersion: chartutil.DefaultCapabilities.HelmVersion,
	}
	slices.Sort(capabilities.APIVersions)
	capabilities.APIVersions = slices.Compact(capabilities.APIVersions)
	const skipHelmsValidation = true // checkSchemas stands in for it
	top, err := chartutil.ToRenderValuesWithSchemaValidation(loaded, values, chartutil.ReleaseOptions{
		Name: in.Release.Name, Namespace: in.Release.Namespace, Revision: in.Revision, IsInstall: in.Install, IsUpgrade: !in.Install,
	}, capabilities, skipHelmsValidation)
	if err != nil {
		return Result{}, err
	}
	if !in.SkipSchemaValidation {
		if err := checkSchemas(loaded, top["Values"].(chartutil.Values), schemaLoader{ctx, in.FetchSchema}); err != nil {
			return Result{}, err
		}
	}
	var files map[string]string
	if in.Lookup == nil {
		files, err = engine.Render(loaded, top)
	} else {
		files, err = engine.RenderWithClientProvider(loaded, top, lookupClient{ctx: ctx, lookup: in.Lookup, brought: brought})
	}
	if err != nil {
		return Result{}, withoutProgram(err)
	}

	r := &release.Release{
		Name: in.Release.Name, Namespace: in.Release.Namespace, Version: in.Revision, Chart: loaded, Config: in.Values,
		Info: &release.Info{Notes: files[path.Join(loaded.Name(), "templates", "NOTES.txt")]},
	}
	rendered := &Release{r: r}
	if err := rendered.split(files); err != nil {
		return Result{}, err
	}
	if r.Manifest, err = postRender(r.Manifest, in.PostRender); err != nil {
		return Result{}, fmt.Errorf("spec.postRender: %w", err)
	}
	return Result{rendered, crds, ownCRDs}, nil
}

var quotedProgram = regexp.MustCompile(`error during tpl function execution for "(?:\\.|[^"\\])*": `)

// withoutProgram shortens an error of tpl, which repeats the whole text that it ran.
func withoutProgram(err error) error {
	return errors.New(quotedProgram.ReplaceAllString(err.Error(), ""))
}

// split sorts rendered files into hooks, and a manifest in the order of installation.
func (r *Release) split(files map[string]string) error {
	for name := range files {
		if strings.HasSuffix(name, "NOTES.txt") {
			delete(files, name)
		}
	}
	hooks, documents, err := releaseutil.SortManifests(files, nil, releaseutil.InstallOrder)
	if err != nil {
		return err
	}
	var manifest strings.Builder
	for _, d := range documents {
		manifest.WriteString("---\n# Source: " + d.Name + "\n" + d.Content + "\n")
		if d.Head.Kind != "" {
			r.shape = append(r.shape, d.Name+" "+d.Head.Version+" "+d.Head.Kind)
		}
	}
	slices.Sort(r.shape)
	r.r.Hooks, r.r.Manifest = hooks, manifest.String()
	return nil
}

// SameShape reports whether the templates of two renders gave the same kinds of
// objects. Names are left out, because a chart may draw them at random.
func (r *Release) SameShape(other *Release) bool { return slices.Equal(r.shape, other.shape) }

// SortForRemoval orders objects as Helm deletes them. Kinds that it does not know come first.
func SortForRemoval(refs []kube.Ref) {
	slices.SortStableFunc(refs, func(a, b kube.Ref) int {
		return slices.Index(releaseutil.UninstallOrder, a.Kind) - slices.Index(releaseutil.UninstallOrder, b.Kind)
	})
}

// CheckReleaseName refuses a name that Helm would.
func CheckReleaseName(name string) error {
	if chartutil.ValidateReleaseName(name) != nil {
		return fmt.Errorf("%q cannot name a Helm release, which has at most 53 lower-case letters, digits, hyphens and dots; set spec.releaseName", name)
	}
	return nil
}
