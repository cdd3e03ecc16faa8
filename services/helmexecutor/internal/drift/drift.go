// Package drift puts the objects of a release back as its deployed manifest
// has them. It makes no revision and runs no hook.
package drift

import (
	"cmp"
	"context"

	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/utils/lru"

	"github.com/wheelhouse-operator/wheelhouse/internal/bus"
	"github.com/wheelhouse-operator/wheelhouse/internal/host"
	"github.com/wheelhouse-operator/wheelhouse/internal/kube"
	"github.com/wheelhouse-operator/wheelhouse/internal/serviceconfig"
	api "github.com/wheelhouse-operator/wheelhouse/libs/api/v1beta2"
	"github.com/wheelhouse-operator/wheelhouse/services/helmexecutor/internal/apply"
	"github.com/wheelhouse-operator/wheelhouse/services/helmexecutor/internal/release"
	"github.com/wheelhouse-operator/wheelhouse/services/helmexecutor/internal/selfupdate"
	"github.com/wheelhouse-operator/wheelhouse/services/helmexecutor/internal/state"
	"github.com/wheelhouse-operator/wheelhouse/services/helmexecutor/internal/status"
)

// Detector handles the events about the objects of releases.
type Detector struct {
	kube       *kube.Client
	reader     *state.Reader
	selfUpdate *selfupdate.Lock
	events     *host.Events
	// manifests holds the objects of recently repaired releases, by the version of their record.
	manifests  *lru.Cache
	contention *contention
}

// New makes a Detector that remembers nothing yet.
func New(c *kube.Client, reader *state.Reader, selfUpdate *selfupdate.Lock, events *host.Events) *Detector {
	return &Detector{kube: c, reader: reader, selfUpdate: selfUpdate, events: events, manifests: lru.New(32), contention: newContention()}
}

// Handle takes the key of one object of a release, or of a service config for all its objects.
func (d *Detector) Handle(ctx context.Context, key bus.Key) error {
	return status.Run(ctx, d.kube, d.events, cmp.Or(key.Owner, key.Name), "repair drift", func(ctx context.Context, w *status.Writer) error {
		return d.check(ctx, w, key)
	})
}

func (d *Detector) check(ctx context.Context, w *status.Writer, key bus.Key) error {
	s := &w.SSC.Status
	if s.Release == nil || s.CurrentMode != api.ModeAuto || s.AppliedMode == api.ModeManual {
		return nil
	}
	// What is wrong with the options is in Install. Without driftIgnore, it is not known what to leave alone.
	ignore, err := apply.CompileIgnore(w.SSC.Spec.DriftIgnore)
	if err != nil {
		return nil
	}
	rel, err := d.reader.Open(ctx, w.SSC, *s.Release, serviceconfig.Options{}, ignore)
	if err != nil || !state.Repairable(w.SSC, rel.History) {
		return err
	}
	manifest, err := d.manifest(ctx, rel)
	if err != nil {
		return status.Failed(api.ConditionSync, api.ReasonErrorCheckDrift, err)
	}

	r := &repairer{
		kube: d.kube, selfUpdate: d.selfUpdate, events: d.events, contention: d.contention,
		status: w, release: rel, manifest: manifest, contested: state.Contested(w.SSC, w.Began),
	}
	// Sync speaks of all objects, so only a look at all can make it true again.
	synced := meta.FindStatusCondition(s.Conditions, api.ConditionSync)
	all := key.Owner == "" || synced != nil && synced.Reason != api.ReasonInSync && status.AboutDrift(synced.Reason)
	for _, obj := range manifest {
		ref := kube.RefOf(obj)
		if all || ref.GroupKind().String() == key.Kind && ref.Namespace == key.Namespace && ref.Name == key.Name {
			if err := r.check(ctx, obj); err != nil {
				return err
			}
		}
	}
	return r.conclude(ctx, synced)
}

// manifest returns the deployed objects. Callers share them, and must not change them.
func (d *Detector) manifest(ctx context.Context, rel *release.Release) ([]apply.Object, error) {
	deployed := rel.History.Deployed()
	if kept, ok := d.manifests.Get(deployed.Version()); ok {
		return kept.([]apply.Object), nil
	}
	objects, err := rel.Objects(ctx, deployed)
	if err == nil {
		d.manifests.Add(deployed.Version(), objects)
	}
	return objects, err
}
