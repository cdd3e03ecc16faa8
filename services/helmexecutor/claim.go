package helmexecutor

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/wheelhouse-operator/wheelhouse/internal/serviceconfig"
	api "github.com/wheelhouse-operator/wheelhouse/libs/api/v1beta2"
	"github.com/wheelhouse-operator/wheelhouse/services/helmexecutor/internal/release"
)

// rival names the service config that has a better claim on the release than this one, or "".
func (p *pass) rival(ctx context.Context, r *release.Release) (string, error) {
	if last := r.History.Last(); p.holds(r) && last != nil && last.Metadata.OwnerUID == p.ssc.UID && !serviceconfig.BeingRemoved(p.ssc) {
		return "", nil // one with a better claim puts its name on the record, and then wakes this one
	}
	ref := r.Store.Release
	// The server's cache may answer: at this version it has every older claim.
	var list api.ShturvalServiceConfigList
	err := p.Kube.List(ctx, &list, client.MatchingFields{"spec.releaseName": ref.Name}, &client.ListOptions{Raw: &metav1.ListOptions{
		ResourceVersion: p.ssc.ResourceVersion, ResourceVersionMatch: metav1.ResourceVersionMatchNotOlderThan,
	}})
	if err != nil {
		return "", fmt.Errorf("list the claims on the release %s: %w", place(ref), err)
	}
	claims := []*api.ShturvalServiceConfig{p.ssc}
	for i := range list.Items {
		claims = append(claims, &list.Items[i])
	}
	names := []string{ref.Name}
	if last := r.History.Last(); last != nil {
		names = append(names, last.Metadata.Owner)
	}
	for _, name := range names {
		if name == "" || slices.ContainsFunc(claims, func(c *api.ShturvalServiceConfig) bool { return c.Name == name }) {
			continue
		}
		other, err := serviceconfig.Get(ctx, p.Kube, name)
		if err != nil {
			return "", err
		}
		if other != nil {
			claims = append(claims, other)
		}
	}
	if best := bestClaim(ref, claims); best != p.ssc.Name {
		return best, nil
	}
	return "", nil
}

// bestClaim names the service config that gets a release: the one that holds
// it, else one that wants it to run, else the oldest.
func bestClaim(ref api.ReleaseReference, all []*api.ShturvalServiceConfig) string {
	rank := func(c *api.ShturvalServiceConfig) int {
		switch {
		case c.Status.Release != nil && *c.Status.Release == ref:
			return 0
		case serviceconfig.WantedRelease(c) != ref:
			return 3
		case serviceconfig.BeingRemoved(c):
			return 2
		}
		return 1
	}
	return slices.MinFunc(all, func(a, b *api.ShturvalServiceConfig) int {
		return cmp.Or(rank(a)-rank(b), a.CreationTimestamp.Compare(b.CreationTimestamp.Time), cmp.Compare(a.Name, b.Name))
	}).Name
}

// checkChart refuses a release of another chart that this service config has
// never held: an upgrade, or an uninstall, would delete a stranger's objects.
// It also fills in the chart of a revision that others made.
func (p *pass) checkChart(ctx context.Context, r *release.Release) (mismatch string, err error) {
	live := r.History.Live()
	if len(live) == 0 {
		return "", nil
	}
	record := live[0]
	if record.Metadata.ChartName == "" {
		stored, err := r.Load(ctx, record)
		if err != nil {
			return "", err
		}
		record.Metadata.ChartName, record.Metadata.Version = stored.ChartName(), stored.ChartVersion()
	}
	if p.hasTaken(r) || record.Metadata.ChartName == p.ssc.Spec.Chart {
		return "", nil
	}
	return fmt.Sprintf("The release %s exists, and runs the chart %s, not %s. It was left alone; correct spec.chart, or set another spec.releaseName",
		place(r.Store.Release), record.Metadata.ChartName, p.ssc.Spec.Chart), nil
}

// hasTaken reports whether this very object, and no earlier one of its name, has worked on the release.
func (p *pass) hasTaken(r *release.Release) bool {
	last := r.History.Last()
	return p.holds(r) || last != nil && last.Metadata.OwnerUID == p.ssc.UID
}

// claim says why this service config may not touch the release, or returns "".
func (p *pass) claim(ctx context.Context, r *release.Release) (refusal string, err error) {
	rival, err := p.rival(ctx, r)
	if err != nil {
		return "", err
	}
	if rival != "" {
		return fmt.Sprintf("The release %s belongs to the service config %s; set another spec.releaseName or spec.namespace, or delete one of the two",
			place(r.Store.Release), rival), nil
	}
	return p.checkChart(ctx, r)
}
