package helmexecutor

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/wheelhouse-operator/wheelhouse/internal/helm"
	"github.com/wheelhouse-operator/wheelhouse/internal/helm/storage"
	"github.com/wheelhouse-operator/wheelhouse/internal/kube"
	"github.com/wheelhouse-operator/wheelhouse/internal/serviceconfig"
	"github.com/wheelhouse-operator/wheelhouse/internal/telemetry"
	api "github.com/wheelhouse-operator/wheelhouse/libs/api/v1beta2"
	"github.com/wheelhouse-operator/wheelhouse/services/helmexecutor/internal/release"
)

// deleted removes the release, or lets go of it, and then the finalizer.
func (p *pass) deleted(ctx context.Context) error {
	if !slices.Contains(p.ssc.Finalizers, api.Finalizer) {
		return nil
	}
	why, err := p.letGo(ctx)
	switch {
	case err != nil:
		return err
	case why == "":
		if _, err := p.remove(ctx); err != nil {
			return err
		}
	case p.ssc.Status.Release != nil:
		p.Events.Normal(ctx, p.ssc, "Orphaned", fmt.Sprintf("Left the release %s as it is, because %s", place(*p.ssc.Status.Release), why))
	}
	return p.finalize(ctx, false)
}

// letGo says why a deletion leaves the release alone, or returns "".
func (p *pass) letGo(ctx context.Context) (string, error) {
	if why := orphans(p.ssc); why != "" {
		return why, nil
	}
	if dropped, err := serviceconfig.CRDDeleting(ctx, p.Kube, serviceconfig.Resource); err != nil || dropped {
		return "the CRD is being deleted", err
	}
	manual, err := p.manual(ctx)
	if manual {
		return "the mode is manual", nil
	}
	return "", err
}

// orphans says why deleting a service config never uninstalls its release, or returns "".
func orphans(ssc *api.ShturvalServiceConfig) string {
	switch {
	case ssc.Spec.DeletionPolicy == api.DeletionOrphan:
		return "spec.deletionPolicy is orphan"
	case ssc.Name == api.SelfName:
		return "wheelhouse does not uninstall itself"
	}
	return ""
}

// selfStays refuses mode absent for wheelhouse's own release: the uninstall would stop the executor half-way.
func selfStays(ref api.ReleaseReference) string {
	return fmt.Sprintf("The mode of %s is absent, but wheelhouse does not uninstall itself; set spec.mode back to auto, or delete this service config and run `helm uninstall %s -n %s`",
		api.SelfName, ref.Name, ref.Namespace)
}

// manual reports whether the mode is manual, even if that has not been merged.
func (p *pass) manual(ctx context.Context) (bool, error) {
	if p.ssc.Status.AppliedMode == api.ModeManual {
		return true, nil
	}
	patches, err := serviceconfig.Patches(ctx, p.Kube, p.ssc.Name)
	if apierrors.IsNotFound(err) {
		err = nil // the patches' CRD has gone
	}
	return err == nil && serviceconfig.MergedMode(p.ssc, patches) == api.ModeManual, err
}

func (p *pass) absent(ctx context.Context) error {
	message, err := p.remove(ctx)
	if err != nil {
		return err
	}
	return p.write(ctx, func(s *api.ServiceConfigStatus) {
		forgetRelease(s)
		s.CurrentMode, s.InstalledRevision = api.ModeAbsent, p.ssc.Status.AppliedRevision
		unset(s, api.ConditionInstall, api.ConditionUpdateNamespace)
		p.set(s, api.ConditionUninstall, metav1.ConditionTrue, api.ReasonUninstalled, message)
	})
}

// remove uninstalls the release where it really is, and says what is so afterwards.
func (p *pass) remove(ctx context.Context) (string, error) {
	const gone = "The release is not installed"
	p.note(func(s *api.ServiceConfigStatus) {
		if !meta.IsStatusConditionTrue(s.Conditions, api.ConditionInstall) {
			unset(s, api.ConditionInstall) // nothing is being installed any more
		}
	})
	ref := serviceconfig.WantedRelease(p.ssc)
	if p.ssc.Status.Release != nil {
		ref = *p.ssc.Status.Release
	}
	if helm.CheckReleaseName(ref.Name) != nil {
		return gone, nil
	}
	options, _, badOptions := p.options()
	r, err := p.open(ctx, ref, options, nil)
	if err != nil {
		return "", failure(api.ConditionUninstall, api.ReasonErrorCheckSscStatus, err)
	}
	if len(r.History) == 0 && len(p.ssc.Status.Inventory) == 0 {
		return gone, nil
	}
	refusal, err := p.claim(ctx, r)
	if err != nil {
		return "", failure(api.ConditionUninstall, api.ReasonErrorCheckSscStatus, err)
	}
	last := r.History.Last()
	// Deleting a service config that never took its release asks for nothing. Mode
	// absent does, but once: a release that turns up afterwards is somebody else's.
	asked := p.ssc.DeletionTimestamp == nil && !meta.IsStatusConditionTrue(p.ssc.Status.Conditions, api.ConditionUninstall)
	if refusal != "" || !asked && !p.hasTaken(r) {
		return cmp.Or(refusal, "The release "+place(ref)+" is not this service config's, and was left alone"), nil
	}

	switch {
	case p.ssc.Name == api.SelfName:
		return "", waiting(api.ConditionUninstall, api.ReasonSelfUninstallRefused, time.Hour, "%s", selfStays(ref))
	case p.ssc.Spec.IsCritical:
		return "", waiting(api.ConditionUninstall, api.ReasonServiceIsCritical, time.Hour,
			"The release keeps running because spec.iscritical is true; set it to false to remove the release")
	case badOptions != nil:
		return "", failure(api.ConditionUninstall, api.ReasonErrorConvertParams, badOptions)
	}
	if last == nil || last.Status != storage.Uninstalling {
		if err := p.awaitApproval(r, nil); err != nil {
			return "", err
		}
		if err := p.awaitDependents(ctx); err != nil {
			return "", err
		}
	}
	if err := p.recoverRelease(ctx, r, api.ConditionUninstall); err != nil {
		return "", err
	}
	return gone, p.uninstall(ctx, r, api.ConditionUninstall)
}

// uninstall returns nil once the release is gone. It reports under the given condition.
func (p *pass) uninstall(ctx context.Context, r *release.Release, condition string) error {
	ref := r.Store.Release
	// No hook can be created in a namespace that is going.
	going, err := p.terminating(ctx, ref.Namespace)
	if err != nil {
		return err
	}
	r.Options.NoHooks = r.Options.NoHooks || going

	var remaining []kube.Ref
	err = p.throughGate(ctx, condition, func() error {
		err := p.writeIfWanted(ctx, func(s *api.ServiceConfigStatus) {
			s.Release = &ref
			if c := meta.FindStatusCondition(s.Conditions, condition); c == nil || c.Reason != api.ReasonServiceUninstalling && c.Reason != api.ReasonErrorRemoveService {
				p.set(s, condition, metav1.ConditionFalse, api.ReasonServiceUninstalling, "Uninstalling the release "+place(ref))
			}
		})
		if err != nil {
			return err
		}
		err = telemetry.Step(ctx, "uninstall", func(ctx context.Context) (err error) {
			remaining, err = r.Uninstall(ctx, kube.ParseInventory(p.ssc.Status.Inventory))
			return err
		})
		if err != nil {
			return failure(condition, api.ReasonErrorRemoveService, fmt.Errorf("%w (extraargs.no-hooks skips hooks; spec.deletionPolicy: orphan lets a deletion go on without the uninstall)", err))
		}
		return nil
	})
	if err != nil {
		return err
	}
	if len(remaining) > 0 {
		p.note(forgetRevision)
		// Objects of a revision that failed are in no inventory, so their end is no event.
		return waiting(condition, api.ReasonServiceUninstalling, 5*time.Second, "Waiting for the deletion of %s", someOf(remaining))
	}
	p.note(forgetRelease)
	p.Events.Normal(ctx, p.ssc, api.ReasonUninstalled, "Uninstalled the release "+place(ref))
	return nil
}
