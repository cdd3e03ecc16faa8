package importer

import (
	"context"
	"errors"
	"fmt"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/wheelhouse-operator/wheelhouse/internal/helm"
	"github.com/wheelhouse-operator/wheelhouse/internal/helm/storage"
	"github.com/wheelhouse-operator/wheelhouse/internal/kube"
	"github.com/wheelhouse-operator/wheelhouse/internal/redact"
)

const argoGroup = "argoproj.io"

var argoVersion = schema.GroupVersion{Group: argoGroup, Version: "v1alpha1"}

// FromArgoCD imports the Applications that have a Helm source. Options.Namespace is that of their destination.
func FromArgoCD(ctx context.Context, c *kube.Client, o Options) (*Result, error) {
	m, err := begin(ctx, c, o)
	if err != nil {
		return nil, err
	}
	resource, err := c.APIs.Find(ctx, argoVersion.WithKind("Application"))
	if kube.IsNotServed(err) {
		return nil, errors.New("this cluster has no Application kind of Argo CD; use `wheelhouse import helm`, or another --context")
	} else if err != nil {
		return nil, err
	}
	list, err := c.Dynamic.Resource(resource.GroupVersionResource).List(ctx, metav1.ListOptions{})
	if err != nil {
		return nil, fmt.Errorf("list the Applications: %w", err)
	}
	remotes, err := newArgoRemotes(m)
	if err != nil {
		return nil, err
	}
	defer remotes.close()

	var all, imported []*application
	for _, item := range list.Items {
		app := &application{}
		err := convert(item.Object, app)
		if all = append(all, app); !m.wants(app.namespace(), app.Metadata.Name, app.release()) {
			continue
		}
		if err == nil {
			masking := redact.With(ctx)
			err = redact.Error(masking, m.fromArgoCD(masking, app, remotes))
		}
		if err != nil {
			m.LeftOut = append(m.LeftOut, app.origin()+": "+err.Error())
		} else {
			imported = append(imported, app)
		}
	}
	makers, err := findMakers(ctx, c.Read, imported, all)
	if err != nil {
		return nil, err
	}
	m.finish()
	m.Steps = argoSteps(imported, makers, m.names)
	return &m.Result, nil
}

func (m *importer) fromArgoCD(ctx context.Context, app *application, remotes *argoRemotes) error {
	source, err := app.chartSource()
	if err == nil {
		err = app.check(source)
	}
	if err != nil {
		return err
	}
	c, notes := app.translate(source.Helm)
	if err := m.checkUnclaimed(ctx, c); err != nil {
		return err
	}
	chart, err := remotes.chartOf(ctx, app, source)
	if err != nil {
		return err
	}
	c.spec.Chart, c.spec.Version = chart.name, chart.version
	v := argoValues{app: app, source: source, chart: chart.Chart, remotes: remotes}
	if err := v.read(ctx, c); err != nil {
		return err
	}
	adoption, err := m.protect(ctx, app, c, chart.Chart)
	if err != nil {
		return err
	}
	for _, repo := range chart.suppliers {
		remotes.configFor(repo)
	}
	c.spec.RepoName = remotes.configFor(chart.repo)
	for _, note := range slices.Concat(chart.notes, v.notes, notes, adoption) {
		m.note(c.origin, "%s", note)
	}
	m.candidates = append(m.candidates, c)
	return nil
}

// checkUnclaimed makes sure that the release will begin with an install of its own.
func (m *importer) checkUnclaimed(ctx context.Context, c *candidate) error {
	if err := helm.CheckReleaseName(c.release.Name); err != nil {
		return err
	}
	if slices.ContainsFunc(m.candidates, func(other *candidate) bool { return other.release == c.release || other.origin == c.origin }) {
		return errors.New("another Application has the same name or release in that namespace; write its service config by hand")
	}
	history, err := storage.Store{Target: m.kube.AsTarget(), Release: c.release}.History(ctx)
	if err == nil && len(history) > 0 {
		// An upgrade from that record would delete whatever it lists and the chart no longer has.
		err = fmt.Errorf("Helm has a record of this release, which Argo CD does not keep current; "+ //nolint:staticcheck // Helm is a name
			"remove it with `kubectl delete secret -n %s -l owner=helm,name=%s`, and import again", c.release.Namespace, c.release.Name)
	}
	return err
}
