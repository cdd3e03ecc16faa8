package helmexecutor

import (
	"context"
	"fmt"

	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/wheelhouse-operator/wheelhouse/internal/helm/storage"
	"github.com/wheelhouse-operator/wheelhouse/internal/kube"
	api "github.com/wheelhouse-operator/wheelhouse/libs/api/v1beta2"
	"github.com/wheelhouse-operator/wheelhouse/services/helmexecutor/internal/apply"
	"github.com/wheelhouse-operator/wheelhouse/services/helmexecutor/internal/release"
)

// observe notes what is deployed, from its record.
func (p *pass) observe(ctx context.Context, r *release.Release) error {
	objects, err := r.Objects(ctx, r.History.Deployed())
	if err == nil {
		p.noteDeployed(r, apply.Refs(objects))
	}
	return err
}

func (p *pass) noteDeployed(r *release.Release, objects []kube.Ref) {
	deployed, ref := r.History.Deployed(), r.Store.Release
	p.note(func(s *api.ServiceConfigStatus) {
		s.Release, s.HelmRevision, s.CurrentVersion = &ref, deployed.Revision, deployed.Metadata.Version
		s.Inventory, s.FollowsAPIs, s.Contested = entries(objects), deployed.Metadata.APIs != "", nil
		p.set(s, api.ConditionSync, metav1.ConditionTrue, api.ReasonInSync, inSync)
	})
}

func entries(refs []kube.Ref) []string {
	var list []string
	for _, ref := range refs {
		list = append(list, ref.Entry())
	}
	return list
}

// forgetRevision says that nothing is deployed. The inventory stays, for objects that outlived their records.
func forgetRevision(s *api.ServiceConfigStatus) {
	s.HelmRevision, s.CurrentVersion, s.FollowsAPIs, s.Contested = 0, "", false, nil
	unset(s, api.ConditionSync)
}

func forgetRelease(s *api.ServiceConfigStatus) {
	forgetRevision(s)
	s.Release, s.Inventory, s.InstalledValuesFrom = nil, nil, ""
}

// rest records that the deployed revision is what is wanted. It touches no object of the release.
func (p *pass) rest(ctx context.Context, r *release.Release, w *wanted) error {
	deployed := r.History.Deployed()
	if err := p.ensureNamespace(ctx); err != nil {
		return err
	}
	notes := deployed.Metadata
	notes.Owner, notes.OwnerUID, notes.Input, notes.APIs = p.ssc.Name, p.ssc.UID, w.input, w.apisDigest
	if notes.Rejected.Chart != "" {
		// The input has moved on, so what was rejected may be tried again.
		notes.Rejected, notes.Failure, notes.Fallback = storage.Input{}, "", 0
	}
	if notes != deployed.Metadata || w.adopted {
		var baseline storage.Body
		if w.adopted {
			baseline.APIs = w.apis
		}
		deployed.Metadata = notes
		if err := r.Store.Save(ctx, deployed, baseline); err != nil {
			return err
		}
	}
	if w.adopted || !p.holds(r) || p.ssc.Status.HelmRevision != deployed.Revision {
		if err := p.observe(ctx, r); err != nil {
			return failure(api.ConditionInstall, api.ReasonErrCheckSscStatus, err)
		}
	}
	if !p.holds(r) {
		p.Events.Normal(ctx, p.ssc, "Adopted", fmt.Sprintf("Took over revision %d of the release %s as it is", deployed.Revision, place(r.Store.Release)))
	}
	if err := p.settle(ctx, r, w); err != nil {
		return err
	}
	if deployed.Metadata.DeployedAt.IsZero() {
		return nil // taking a release over prunes nothing
	}
	return r.PruneHistory(ctx)
}

// settle writes that the pass's input has been carried out.
func (p *pass) settle(ctx context.Context, r *release.Release, w *wanted) error {
	deployed := r.History.Deployed()
	return p.write(ctx, func(s *api.ServiceConfigStatus) {
		s.InstalledRevision, s.InstalledValuesFrom = p.ssc.Status.AppliedRevision, w.valuesFrom
		p.set(s, api.ConditionInstall, metav1.ConditionTrue, api.ReasonInstalled,
			fmt.Sprintf("%s %s is deployed as revision %d of %s", deployed.Metadata.ChartName, deployed.Metadata.Version, deployed.Revision, place(r.Store.Release)))
		if sync := meta.FindStatusCondition(s.Conditions, api.ConditionSync); sync == nil || !aboutDrift(sync.Reason) {
			p.set(s, api.ConditionSync, metav1.ConditionTrue, api.ReasonInSync, inSync)
		}
	})
}
