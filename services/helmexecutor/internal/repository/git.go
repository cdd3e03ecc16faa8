package repository

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/wheelhouse-operator/wheelhouse/internal/helm"
	"github.com/wheelhouse-operator/wheelhouse/internal/helm/chartrepo"
	"github.com/wheelhouse-operator/wheelhouse/internal/helm/gitcharts"
	"github.com/wheelhouse-operator/wheelhouse/internal/helm/signing"
	api "github.com/wheelhouse-operator/wheelhouse/libs/api/v1beta2"
)

// RepoConfigs implements Inputs.
func (l Live) RepoConfigs(ctx context.Context) ([]api.ShturvalRepoConfig, error) {
	var list api.ShturvalRepoConfigList
	err := l.Kube.List(ctx, &list)
	return list.Items, err
}

// openGit is open for a repository with spec.git. interval is that of the spec, if it has one.
func (c *Catalog) openGit(ctx context.Context, inputs Inputs, rc *api.ShturvalRepoConfig, interval time.Duration) (*chartrepo.Repo, error) {
	if rc.Spec.Interval == "" {
		interval = gitcharts.DefaultInterval
	}
	settings, err := gitcharts.ReadSettings(&rc.Spec, interval, func(ref api.SecretReference) (map[string][]byte, error) {
		key := client.ObjectKey{Namespace: cmp.Or(ref.Namespace, c.namespace), Name: ref.Name}
		secret, err := inputs.Login(ctx, key.Namespace, key.Name)
		if secret == nil {
			return nil, cmp.Or(err, fmt.Errorf("there is no Secret %s; create it, or correct the reference", key))
		}
		return secret.Data, nil
	})
	if err != nil {
		return nil, err
	}
	// The first caller's inputs serve all later ones. A plan that proposes other inputs has a catalog of its own.
	return gitcharts.Open(c.charts, rc.Name, settings, func(ctx context.Context, repository string, q chartrepo.Query, since time.Time) (chartrepo.ResolvedChart, []byte, error) {
		repo, err := c.findSupplier(ctx, inputs, repository, q)
		if err != nil {
			return chartrepo.ResolvedChart{}, nil, err
		}
		resolved, err := repo.Resolve(ctx, q, since)
		if err != nil {
			return resolved, nil, err
		}
		archive, err := repo.subchart(ctx, q.Chart, resolved)
		return resolved, archive, err
	}), nil
}

// subchart returns the archive of a dependency, which may be a library chart. It is verified if its repository asks for that.
func (r *Repo) subchart(ctx context.Context, name string, resolved chartrepo.ResolvedChart) ([]byte, error) {
	archive, err := r.repo.Download(ctx, resolved)
	if err != nil || r.verifier == nil {
		return archive, err
	}
	if archive, _, err = r.verify(ctx, resolved, archive); err != nil {
		return nil, err
	}
	chart, err := helm.Inspect(archive)
	if err != nil {
		return nil, err
	}
	return archive, signing.CheckIsChart(chart.Name(), chart.Metadata.Version, chartrepo.Query{Chart: name, Version: resolved.Version})
}

// findSupplier returns the repository of a dependency: a RepoConfig with that name or URL, or else the URL without a login.
func (c *Catalog) findSupplier(ctx context.Context, inputs Inputs, repository string, q chartrepo.Query) (*Repo, error) {
	all, err := inputs.RepoConfigs(ctx)
	if err != nil {
		return nil, fmt.Errorf("list the repositories: %w", err)
	}
	all = slices.DeleteFunc(all, func(rc api.ShturvalRepoConfig) bool { return !gitcharts.Supplies(&rc, repository) })
	if len(all) > 0 {
		// Of several for one URL, one that asks for signatures goes first.
		slices.SortFunc(all, func(a, b api.ShturvalRepoConfig) int { return cmp.Compare(a.Name, b.Name) })
		verifying := slices.IndexFunc(all, func(rc api.ShturvalRepoConfig) bool { return rc.Spec.Verify != nil })
		return c.Find(ctx, inputs, all[max(verifying, 0)].Name)
	}
	if strings.HasPrefix(repository, "@") {
		return nil, errors.New("there is no ShturvalRepoConfig of that name for a Helm repository or a registry; create it, or write the URL in Chart.yaml")
	}
	// No RepoConfig can have a URL as its name.
	opened, err := c.charts.Open(repository, chartrepo.Source{URL: repository, Interval: defaultInterval})
	repo := &Repo{repo: opened}
	if !q.Exact() {
		repo.since = time.Now().Add(-defaultInterval) // nothing else refreshes its index
	}
	return repo, err
}

// FollowsGit reports whether the repository's charts are folders in Git.
func (r *Repo) FollowsGit() bool { return gitcharts.Is(r.repo) }

// CatchUp lists the remote's refs now. It returns an error only while a newer commit may be
// on its way, since the last good commit stays in use when the remote does not answer.
func (r *Repo) CatchUp(ctx context.Context) error {
	defer releaseSlotIfSlow(ctx)()
	if _, err := r.repo.Refresh(ctx); errors.Is(err, chartrepo.ErrSlow) {
		return err
	}
	return nil
}
