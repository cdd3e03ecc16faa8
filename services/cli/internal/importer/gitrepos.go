package importer

import (
	"cmp"
	"context"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/wheelhouse-operator/wheelhouse/internal/helm/chartrepo"
	"github.com/wheelhouse-operator/wheelhouse/internal/helm/gitcharts"
	api "github.com/wheelhouse-operator/wheelhouse/libs/api/v1beta2"
)

// supplier returns the RepoConfig for the repository of a dependency, or else one that has only its URL.
func (m *importer) supplier(repository string) (_ api.ShturvalRepoConfig, known bool) {
	if i := slices.IndexFunc(m.repos, func(rc api.ShturvalRepoConfig) bool { return gitcharts.Supplies(&rc, repository) }); i >= 0 {
		return m.repos[i], true
	}
	rc := api.ShturvalRepoConfig{Spec: api.RepoConfigSpec{URL: repository}}
	rc.Name = repository
	return rc, false
}

// openRepo reads a RepoConfig whose Secrets are in the cluster. Each repository is fetched once in an import.
func (m *importer) openRepo(ctx context.Context, rc api.ShturvalRepoConfig) (*chartrepo.Repo, error) {
	if m.charts == nil {
		charts, err := chartrepo.NewClient(m.CacheDir)
		if err != nil {
			return nil, err
		}
		m.charts = charts
	}
	read := func(ref api.SecretReference) (map[string][]byte, error) {
		var secret corev1.Secret
		err := m.kube.Get(ctx, client.ObjectKey{Namespace: cmp.Or(ref.Namespace, m.SystemNamespace), Name: ref.Name}, &secret)
		return secret.Data, err
	}
	if rc.Spec.Git != nil {
		settings, err := gitcharts.ReadSettings(&rc.Spec, time.Hour, read)
		if err != nil {
			return nil, err
		}
		return gitcharts.Open(m.charts, rc.Name, settings, m.fetchDependency), nil
	}
	source := sourceOf(rc.Spec)
	if rc.Spec.SecretRef != nil {
		data, err := read(*rc.Spec.SecretRef)
		if err := cmp.Or(err, source.UseSecret(data)); err != nil {
			return nil, err
		}
	}
	return m.charts.Open(rc.Name, source)
}

func (m *importer) fetchDependency(ctx context.Context, repository string, q chartrepo.Query, since time.Time) (resolved chartrepo.ResolvedChart, archive []byte, _ error) {
	rc, _ := m.supplier(repository)
	repo, err := m.openRepo(ctx, rc)
	if err == nil {
		resolved, err = repo.Resolve(ctx, q, since)
	}
	if err == nil {
		archive, err = repo.Download(ctx, resolved)
	}
	return resolved, archive, err
}

func sourceOf(spec api.RepoConfigSpec) chartrepo.Source {
	return chartrepo.Source{
		URL: spec.URL, Insecure: spec.Insecure, PlainHTTP: spec.PlainHTTP, Username: spec.Username, Password: spec.Password, Interval: time.Hour,
		SkipDigestCheck: spec.SkipDigestCheck,
	}
}
