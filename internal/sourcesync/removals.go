package sourcesync

import (
	"context"
	"fmt"
	"slices"

	"github.com/wheelhouse-operator/wheelhouse/internal/kube"
	"github.com/wheelhouse-operator/wheelhouse/internal/serviceconfig"
	"github.com/wheelhouse-operator/wheelhouse/internal/serviceconfig/overview"
	"github.com/wheelhouse-operator/wheelhouse/internal/stateful"
	api "github.com/wheelhouse-operator/wheelhouse/libs/api/v1beta2"
	"github.com/wheelhouse-operator/wheelhouse/libs/api/wheelhouse/v1alpha1"
)

// freeUninstalls is how many releases one commit may uninstall unasked.
const freeUninstalls = 3

// Runs reports whether a service config has a release that nobody has asked to go. One that is back from a backup may have.
func Runs(ssc *api.ShturvalServiceConfig, patches []api.ShturvalServicePatch) bool {
	holds := ssc.Status.Release != nil || ssc.Status.InstalledRevision == 0 && ssc.Status.CurrentMode == "" && slices.Contains(ssc.Finalizers, api.Finalizer) ||
		ssc.Status.CurrentMode == api.ModeManual
	return holds && ssc.DeletionTimestamp == nil && serviceconfig.MergedMode(ssc, patches) != api.ModeAbsent
}

// Uninstalls returns the service configs whose release a commit removes, by a deletion or by the mode absent.
func Uninstalls(before, after *overview.Snapshot) (all []*api.ShturvalServiceConfig) {
	renamed := Renamed(before, after)
	for _, name := range before.Names() {
		was, is := before.Configs[name], after.Configs[name]
		orphaned := renamed[name] != "" || was.Spec.DeletionPolicy == api.DeletionOrphan || serviceconfig.MergedMode(was, before.Patches[name]) == api.ModeManual
		if Runs(was, before.Patches[name]) && (is == nil && !orphaned || is != nil && serviceconfig.MergedMode(is, after.Patches[name]) == api.ModeAbsent) {
			all = append(all, was)
		}
	}
	return all
}

// Renamed gives, for each service config that a commit deletes, another that names its release and
// its chart. The release passes from the one to the other, and is not uninstalled.
func Renamed(before, after *overview.Snapshot) map[string]string {
	type claim struct {
		release api.ReleaseReference
		chart   string
	}
	claimants, renamed := map[claim]string{}, map[string]string{}
	for name, ssc := range after.Configs {
		if ssc.DeletionTimestamp == nil && serviceconfig.MergedMode(ssc, after.Patches[name]) != api.ModeAbsent {
			claimants[claim{serviceconfig.WantedRelease(ssc), ssc.Spec.ChartName()}] = name
		}
	}
	for name, was := range before.Configs {
		if is := after.Configs[name]; (is == nil || is.DeletionTimestamp != nil) && was.DeletionTimestamp == nil && was.Status.Release != nil {
			if heir := claimants[claim{*was.Status.Release, was.Spec.ChartName()}]; heir != "" {
				renamed[name] = heir
			}
		}
	}
	return renamed
}

// ReadData names the objects of a release that hold data. One that cannot be read counts as such.
func ReadData(ctx context.Context, c *kube.Client, name string) (data []string, _ error) {
	ssc, err := serviceconfig.Get(ctx, c, name)
	if ssc == nil {
		return nil, err
	}
	if ssc.Status.Release == nil {
		return []string{"objects that wheelhouse has not seen yet"}, nil
	}
	for _, ref := range kube.ParseInventory(ssc.Status.Inventory) {
		if stateful.IsStorage(ref.GroupKind()) {
			data = append(data, ref.String())
		} else if stateful.MayAskForStorage(ref.GroupKind()) {
			if obj, err := c.ReadByList(ctx, ref); err != nil {
				data = append(data, ref.String()+", which could not be read")
			} else if obj != nil && stateful.AsksForStorage(obj) {
				data = append(data, ref.String())
			}
		}
	}
	return data, nil
}

// Stakes is what a commit removes.
type Stakes struct {
	// Releases are as they are before the commit, and Owns tells the Source's own among them.
	Releases *overview.Snapshot
	Owns     func(name string) bool

	Uninstalls []*api.ShturvalServiceConfig
	// Data is what ReadData gives for each of the Uninstalls.
	Data map[string][]string
	// Emptied is true if the commit deletes objects, and has none.
	Emptied bool
}

// Reasons says why the commit needs a person's approval. It is nil if these removals need none.
func (s Stakes) Reasons() (reasons []string) {
	running, ours := 0, 0
	for name, ssc := range s.Releases.Configs {
		if s.Owns(name) && Runs(ssc, s.Releases.Patches[name]) {
			running++
		}
	}
	var names []string
	for _, ssc := range s.Uninstalls {
		if names = append(names, ssc.Name); s.Owns(ssc.Name) {
			ours++
		}
		if data := s.Data[ssc.Name]; len(data) > 0 && ssc.Spec.DataLoss != api.DataLossAllow {
			reasons = append(reasons, "it would "+DescribeRemoval(v1alpha1.Removal{Object: ssc.Name, Uninstalls: true, Data: data}))
		} else if ssc.Spec.IsCritical {
			reasons = append(reasons, "it would remove "+ssc.Name+", which is critical")
		}
	}
	switch few := kube.JoinFirstFew(names, ", "); {
	case ours > 0 && ours == running:
		return slices.Insert(reasons, 0, "it would uninstall all of the source's releases ("+few+")")
	case s.Emptied:
		return slices.Insert(reasons, 0, "it has no object, and would delete all that the source has applied")
	case len(names) > freeUninstalls:
		return slices.Insert(reasons, 0, fmt.Sprintf("it would uninstall %d releases (%s)", len(names), few))
	}
	return reasons
}
