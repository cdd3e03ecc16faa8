package importer

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/wheelhouse-operator/wheelhouse/internal/helm"
	"github.com/wheelhouse-operator/wheelhouse/internal/kube"
	api "github.com/wheelhouse-operator/wheelhouse/libs/api/v1beta2"
)

// FromHelm imports the releases that have Helm records.
func FromHelm(ctx context.Context, c *kube.Client, o Options) (*Result, error) {
	m, err := begin(ctx, c, o)
	if err != nil {
		return nil, err
	}
	candidateRepos, err := m.candidateRepos(ctx)
	if err != nil {
		return nil, err
	}
	records, err := c.Metadata.Resource(kube.Secrets).Namespace(o.Namespace).List(ctx, metav1.ListOptions{LabelSelector: "owner=helm,status notin (uninstalled,superseded)"})
	if err != nil {
		return nil, fmt.Errorf("list the Helm records: %w", err)
	}
	releases := map[string]api.ReleaseReference{}
	for _, record := range records.Items {
		releases[record.Namespace+"/"+record.Labels["name"]] = api.ReleaseReference{Namespace: record.Namespace, Name: record.Labels["name"]}
	}
	for _, origin := range slices.Sorted(maps.Keys(releases)) {
		if ref := releases[origin]; m.wants(ref.Namespace, ref.Name, ref) {
			if err := m.fromHelm(ctx, origin, ref, candidateRepos); err != nil {
				m.LeftOut = append(m.LeftOut, origin+": "+err.Error())
			}
		}
	}
	if m.candidates != nil {
		m.Steps = []string{
			"1. Stop whatever runs helm upgrade on these releases; wheelhouse would undo it.",
			"2. Helm records neither order nor post-renderers: add spec.dependency and spec.postRender where you used them.",
			"3. " + stepApply, "4. " + stepWait,
		}
	}
	return m.finish(), nil
}

func (m *importer) fromHelm(ctx context.Context, origin string, ref api.ReleaseReference, candidateRepos []*candidateRepo) error {
	r, err := m.readRelease(ctx, origin, ref)
	if err != nil {
		return err
	}
	if strings.Contains(r.Manifest(), helm.FluxLabel+":") {
		return fmt.Errorf("it was installed by Flux; use `wheelhouse import flux`")
	}
	found, same, troubles := search(ctx, candidateRepos, r)
	if found == nil {
		return fmt.Errorf("no repository offers %s %s; name one with --repo%s", r.ChartName(), r.ChartVersion(), troubles)
	}
	if found.config == "" {
		found.config = m.addRepo(found.name, found.spec, found.secret)
	}
	if children := helmReleasesIn(r.Manifest()); children != nil {
		m.note(origin, "its chart makes HelmReleases of Flux (%s), and drift repair will keep them there; if they are to move in too, do that first", kube.JoinFirstFew(children, ", "))
	}
	if !same {
		m.note(origin, "%s %s in the repository %s has other templates than those that run, so it will be upgraded", r.ChartName(), r.ChartVersion(), found.config)
	}
	m.candidates = append(m.candidates, &candidate{origin: origin, release: ref, values: r.values, spec: api.ServiceConfigSpec{
		Mode: api.ModeAuto, RepoName: found.config, Chart: r.ChartName(), Version: helm.WithoutFluxDigest(r.ChartVersion()), HelmVersion: r.HelmVersion(),
	}})
	return nil
}
