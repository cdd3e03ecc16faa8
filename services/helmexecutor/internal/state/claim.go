package state

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/wheelhouse-operator/wheelhouse/internal/kube"
	"github.com/wheelhouse-operator/wheelhouse/internal/serviceconfig"
	api "github.com/wheelhouse-operator/wheelhouse/libs/api/v1beta2"
)

// readClaims finds out whose the release is, and which chart it runs.
func (r *Reader) readClaims(ctx context.Context, o *Observed) (err error) {
	if o.OtherOwner, err = otherOwner(ctx, r.Kube, o); err != nil || o.OtherOwner != "" {
		return err
	}
	return o.Release.CompleteMetadata(ctx)
}

// otherOwner names the service config that has a better claim on the release than this one, or "".
func otherOwner(ctx context.Context, c *kube.Client, o *Observed) (string, error) {
	if last := o.Release.History.Last(); o.Holds() && last != nil && last.Metadata.OwnerUID == o.SSC.UID && !serviceconfig.BeingRemoved(o.SSC) {
		return "", nil // one with a better claim puts its name on the record, and then wakes this one
	}
	ref := o.Release.Store.Release
	// The server's cache may answer: at this version it has every older claim.
	// After etcd has been restored, that version may never come.
	ctx, cancel := context.WithTimeout(ctx, 10*time.Second)
	defer cancel()
	var list api.ShturvalServiceConfigList
	err := c.List(ctx, &list, client.MatchingFields{"spec.releaseName": ref.Name}, &client.ListOptions{Raw: &metav1.ListOptions{
		ResourceVersion: o.SSC.ResourceVersion, ResourceVersionMatch: metav1.ResourceVersionMatchNotOlderThan,
	}})
	if err != nil {
		return "", fmt.Errorf("list the claims on the release %s: %w", o.Name(), err)
	}
	claims := []*api.ShturvalServiceConfig{o.SSC}
	for i := range list.Items {
		claims = append(claims, &list.Items[i])
	}
	names := []string{ref.Name}
	var owner string
	if made := lastMade(o.Release.History); made != nil {
		owner = made.Metadata.Owner
	}
	if last := o.Release.History.Last(); last != nil {
		names = append(names, last.Metadata.Owner, owner)
	}
	for _, name := range names {
		if name == "" || slices.ContainsFunc(claims, func(claim *api.ShturvalServiceConfig) bool { return claim.Name == name }) {
			continue
		}
		other, err := serviceconfig.Get(ctx, c, name)
		if err != nil {
			return "", err
		}
		if other != nil {
			claims = append(claims, other)
		}
	}
	if best := bestClaim(ref, owner, claims); best != o.SSC.Name {
		return best, nil
	}
	return "", nil
}

// bestClaim names the service config that gets a release: the one that holds
// it, else one that wants it to run, else the oldest. A restore loses both the status
// and the age, so among those that want it to run, the owner that its record names comes first.
func bestClaim(ref api.ReleaseReference, owner string, all []*api.ShturvalServiceConfig) string {
	rank := func(c *api.ShturvalServiceConfig) int {
		switch {
		case c.Status.Release != nil && *c.Status.Release == ref:
			return 0
		case serviceconfig.WantedRelease(c) != ref:
			return 4
		case serviceconfig.BeingRemoved(c):
			return 3
		case c.Name != owner:
			return 2
		}
		return 1
	}
	return slices.MinFunc(all, func(a, b *api.ShturvalServiceConfig) int {
		return cmp.Or(rank(a)-rank(b), a.CreationTimestamp.Compare(b.CreationTimestamp.Time), cmp.Compare(a.Name, b.Name))
	}).Name
}
