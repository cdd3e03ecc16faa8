package helm

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"path"
	"regexp"
	"slices"
	"strings"

	"helm.sh/helm/v3/pkg/chart"
	"helm.sh/helm/v3/pkg/chartutil"
	"helm.sh/helm/v3/pkg/release"
	"helm.sh/helm/v3/pkg/releaseutil"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/version"

	"github.com/wheelhouse-operator/wheelhouse/internal/kube"
	api "github.com/wheelhouse-operator/wheelhouse/libs/api/v1beta2"
)

// Request is everything that a render depends on.
type Request struct {
	Chart    *Chart
	Release  api.ReleaseReference
	Revision int
	Install  bool
	// HelmVersion picks the engine. The default is 3.
	HelmVersion api.HelmVersion
	// Values have whole numbers as integers. Templates see them as Helm reads a values file.
	Values map[string]any
	// SetValues are those of Values that were given as with --set, whose integers stay integers.
	SetValues map[string]any
	// IntegersFirst hands all whole numbers over as integers, unless the chart then fails.
	IntegersFirst bool
	PostRender    *api.PostRender

	KubeVersion version.Info
	// APIs are the served API versions. Those of the chart's crds/ are added, as
	// if they were installed already, unless SkipCRDs is set.
	APIs     []string
	SkipCRDs bool

	SkipSchemaValidation bool
	// SubchartNotes puts every NOTES.txt into the notes.
	SubchartNotes bool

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
	out, err := renderNumbers(ctx, in)
	if err != nil {
		if in.HelmVersion != api.Helm4 && ctx.Err() == nil {
			in.HelmVersion = api.Helm4
			if _, under4 := renderNumbers(ctx, in); under4 == nil {
				return Result{}, fmt.Errorf("Helm 4 would render it (set spec.helmVersion to 4), but Helm 3 says: %w", err) //nolint:staticcheck // Helm is a name
			}
		}
		return Result{}, err
	}
	var shape []string
	for _, d := range out.documents {
		if d.kind != "" {
			shape = append(shape, d.template+" "+d.apiVersion+" "+d.kind)
		}
	}
	slices.Sort(shape)
	if err := out.postRender(in.PostRender, in.HelmVersion); err != nil {
		return Result{}, fmt.Errorf("spec.postRender: %w", err)
	}
	var manifest strings.Builder
	for _, d := range out.documents {
		manifest.WriteString("---\n# Source: " + d.template + "\n" + d.content + "\n")
	}
	rendered := newRelease(in, &release.Release{Chart: out.chart, Info: &release.Info{Notes: out.notes}, Manifest: manifest.String(), Hooks: out.hooks}, shape)
	return Result{rendered, out.crds, out.ownCRDs}, nil
}

// output is what one run of the templates gives.
type output struct {
	chart     *chart.Chart
	crds      []*unstructured.Unstructured
	ownCRDs   int
	notes     string
	hooks     []*release.Hook
	documents []document
}

// renderOnce runs the templates on values of its own. floats are the whole numbers that are floats among them.
func renderOnce(ctx context.Context, in Request, values map[string]any, floats []int64) (out output, err error) {
	engine := engineOf(in.HelmVersion)
	opened, err := engine.open(in.Chart, values)
	if err != nil {
		return out, err
	}
	out.chart = opened.Chart
	if constraint := opened.Metadata.KubeVersion; constraint != "" && !chartutil.IsCompatibleRange(constraint, in.KubeVersion.GitVersion) {
		return out, fmt.Errorf("the chart needs Kubernetes %s, and the cluster runs %s", constraint, in.KubeVersion.GitVersion)
	}
	if !in.SkipCRDs {
		if out.crds, out.ownCRDs, err = crdsOf(opened.Chart); err != nil {
			return out, err
		}
	}
	brought := kube.KindsOf(out.crds)
	seen := scope{Request: in, apis: slices.Compact(slices.Sorted(slices.Values(slices.Concat(in.APIs, brought.Names()))))}
	if in.Lookup != nil {
		seen.lookup = &lookupClient{ctx: ctx, lookup: in.Lookup, brought: brought}
	}
	files, err := opened.execute(seen, func(all map[string]any) error {
		if in.SkipSchemaValidation {
			return nil
		}
		return checkSchemas(opened.Chart, all, schemaLoader{ctx, in.FetchSchema})
	})
	if _, invalid := errors.AsType[schemaError](err); invalid {
		return out, err
	} else if err != nil {
		return out, withoutProgram(err)
	}
	restoreDigits(files, floats)
	out.notes = notesOf(files, opened.Name(), in.SubchartNotes)
	maps.DeleteFunc(files, func(name, _ string) bool { return strings.HasSuffix(name, "NOTES.txt") })
	out.hooks, out.documents, err = engine.sort(files)
	return out, err
}

// notesOf gives the chart's own notes first. Helm joins them in no fixed order.
func notesOf(files map[string]string, chartName string, subcharts bool) string {
	own := path.Join(chartName, "templates", "NOTES.txt")
	if !subcharts {
		return files[own]
	}
	notes := []string{files[own]}
	for _, name := range slices.Sorted(maps.Keys(files)) {
		if name != own && strings.HasSuffix(name, "NOTES.txt") {
			notes = append(notes, files[name])
		}
	}
	return strings.Join(slices.DeleteFunc(notes, func(text string) bool { return text == "" }), "\n")
}

var quotedProgram = regexp.MustCompile(`error during tpl function execution for "(?:\\.|[^"\\])*": ?`)

// withoutProgram shortens an error of tpl, which repeats the whole text that it ran.
func withoutProgram(err error) error {
	return errors.New(quotedProgram.ReplaceAllString(err.Error(), ""))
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
