package nextcommit

import (
	"context"
	"fmt"
	"io/fs"
	"maps"
	"slices"

	"github.com/wheelhouse-operator/wheelhouse/internal/kube"
	"github.com/wheelhouse-operator/wheelhouse/internal/lint"
	"github.com/wheelhouse-operator/wheelhouse/internal/serviceconfig/overview"
	"github.com/wheelhouse-operator/wheelhouse/internal/sourcesync"
	api "github.com/wheelhouse-operator/wheelhouse/libs/api/v1beta2"
	"github.com/wheelhouse-operator/wheelhouse/libs/api/wheelhouse/v1alpha1"
)

// ReadHolds says why the Source would hold the commit for approval, or returns nil.
func (c *Commit) ReadHolds(ctx context.Context, cluster *kube.Client) ([]string, error) {
	releases, err := overview.Read(ctx, cluster)
	if err != nil {
		return nil, err
	}
	stakes := c.stakes(releases)
	for _, ssc := range stakes.Uninstalls {
		if stakes.Data[ssc.Name], err = sourcesync.ReadData(ctx, cluster, ssc.Name); err != nil {
			return nil, err
		}
	}
	return stakes.Reasons(), nil
}

func (c *Commit) stakes(releases *overview.Snapshot) sourcesync.Stakes {
	owned := map[string]bool{}
	for _, ref := range kube.ParseInventory(c.source.Status.Inventory) {
		if ref.Kind == api.KindServiceConfig {
			owned[ref.Name] = true
		}
	}
	return sourcesync.Stakes{
		Releases: releases, Owns: func(name string) bool { return owned[name] },
		Uninstalls: sourcesync.Uninstalls(releases, c.after(releases)), Data: map[string][]string{},
		Emptied: len(c.Objects) == 0 && len(c.Deleted) > 0,
	}
}

// after returns the service configs and the patches that there will be.
func (c *Commit) after(before *overview.Snapshot) *overview.Snapshot {
	configs, patches := maps.Clone(before.Configs), map[string]api.ShturvalServicePatch{}
	for _, patch := range slices.Concat(slices.Collect(maps.Values(before.Patches))...) {
		patches[patch.Name] = patch
	}
	for _, ref := range c.Deleted {
		switch ref.Kind {
		case api.KindServiceConfig:
			delete(configs, ref.Name)
		case api.KindServicePatch:
			delete(patches, ref.Name)
		}
	}
	for _, obj := range c.Objects {
		switch obj.GetKind() {
		case api.KindServiceConfig:
			configs[obj.GetName()] = decode[api.ShturvalServiceConfig](obj)
		case api.KindServicePatch:
			patches[obj.GetName()] = *decode[api.ShturvalServicePatch](obj)
		}
	}
	after := overview.New(nil, slices.Collect(maps.Values(patches)))
	after.Configs = configs
	return after
}

// findConflicts looks for objects that another Source has applied. It returns an
// error for each that this checkout still gives to that Source, and remarks on what it cannot tell.
func (c *Commit) findConflicts(root fs.FS, sources map[string]v1alpha1.Source) (errs []lint.Finding) {
	for _, name := range slices.Sorted(maps.Keys(sources)) {
		other, applied := sources[name], map[kube.Ref]bool{}
		for _, ref := range kube.ParseInventory(other.Status.Inventory) {
			// Sources may share a Namespace.
			applied[sourcesync.Stored(ref)] = name != c.source.Name && ref.Kind != "Namespace"
		}
		var declares func(kube.Ref) bool
		read := false
		for _, obj := range c.Objects {
			ref := sourcesync.Stored(kube.RefOf(obj.Unstructured))
			if !applied[ref] {
				continue
			}
			if !read && sameRemote(other, c.source) {
				if theirs, err := objectsOf(root, other); err == nil {
					declares = holds(theirs)
				}
			}
			switch read = true; {
			case declares != nil && declares(ref):
				errs = append(errs, errorIn(obj, fmt.Sprintf("is also in the Source %s; remove it from one of the two", name)))
			case sourcesync.Requests(&other).Suspended:
				c.remark("%s belongs to the Source %s, so the commit is not applied while that is suspended", ref, name)
			case declares == nil:
				c.remark("%s belongs to the Source %s, so the commit is not applied while that has it too", ref, name)
			}
		}
	}
	return errs
}
