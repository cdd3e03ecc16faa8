package helmexecutor

import (
	"context"
	"errors"
	"fmt"
	"time"

	"k8s.io/apimachinery/pkg/api/meta"

	"github.com/wheelhouse-operator/wheelhouse/internal/bus"
	"github.com/wheelhouse-operator/wheelhouse/internal/helm"
	"github.com/wheelhouse-operator/wheelhouse/internal/helm/chartrepo"
	"github.com/wheelhouse-operator/wheelhouse/internal/helm/storage"
	"github.com/wheelhouse-operator/wheelhouse/internal/serviceconfig"
	api "github.com/wheelhouse-operator/wheelhouse/libs/api/v1beta2"
	"github.com/wheelhouse-operator/wheelhouse/services/helmexecutor/internal/release"
)

func (e *executor) handleRelease(ctx context.Context, key bus.Key) error {
	return e.look(ctx, key.Name, "reconcile", (*pass).reconcile)
}

func (p *pass) reconcile(ctx context.Context) error {
	if p.ssc.DeletionTimestamp != nil {
		return p.deleted(ctx)
	}
	if !serviceconfig.Merged(p.ssc) {
		return nil // the merge is an event
	}
	if err := p.finalize(ctx, true); err != nil {
		return err
	}
	p.note(func(s *api.ServiceConfigStatus) { s.PendingPlan = "" })
	switch p.ssc.Status.AppliedMode {
	case api.ModeManual:
		return p.write(ctx, func(s *api.ServiceConfigStatus) {
			s.CurrentMode, s.InstalledRevision, s.Contested = api.ModeManual, p.ssc.Status.AppliedRevision, nil
			unset(s, api.ConditionInstall, api.ConditionSync, api.ConditionUninstall)
		})
	case api.ModeAbsent:
		return p.absent(ctx)
	}
	p.note(func(s *api.ServiceConfigStatus) {
		s.CurrentMode = api.ModeAuto
		unset(s, api.ConditionUninstall)
	})
	return p.auto(ctx)
}

// auto gathers the facts about a release, decides, and acts.
func (p *pass) auto(ctx context.Context) error {
	r, err := p.takeRelease(ctx)
	if err != nil {
		return err
	}
	// A release that runs what was last asked for does not need its dependencies or its repository.
	if !p.atRest(r) {
		if err := p.awaitDependencies(ctx, true); err != nil {
			return err
		}
	}
	w, err := p.want(ctx, r)
	if err != nil {
		return err
	}

	healthy := meta.FindStatusCondition(p.ssc.Status.Conditions, api.ConditionHealthy)
	f := facts{
		history: r.History, wanted: w.input, reshaped: w.reshaped, now: time.Now(),
		rollback: r.Options.Rollback, timeout: r.Options.Timeout, healthyRevision: p.ssc.Status.HealthyHelmRevision,
		unhealthy: healthy != nil && healthy.Reason == api.ReasonErrorServiceNotHealthy &&
			p.ssc.Status.JudgedHelmRevision == r.Next()-1,
	}
	next := decide(f)
	switch next {
	case stepInstall:
		err = p.deploy(ctx, r, w, release.Install, 0)
	case stepUpgrade:
		if err = p.deploy(ctx, r, w, release.Upgrade, fallback(f)); err != nil {
			if f.history = r.History; decide(f) == stepRollBack {
				return p.rollBack(ctx, r)
			}
		}
	case stepRollBack:
		return p.rollBack(ctx, r)
	case stepHold:
		return held(r)
	default:
		err = p.rest(ctx, r, w)
	}
	if err != nil {
		return err
	}

	wait := w.lookAgain
	if f.history, f.reshaped = r.History, false; decide(f) == stepProbation || decide(f) == stepRollBack {
		left := max(time.Until(r.History.Last().Metadata.DeployedAt.Add(f.timeout)), time.Second)
		if wait == 0 || left < wait {
			wait = left
		}
	}
	if wait > 0 {
		return bus.RetryAfter(wait)
	}
	return nil
}

// takeRelease returns the release that the spec names, if this service config
// may work on it, with no operation left unfinished.
func (p *pass) takeRelease(ctx context.Context) (*release.Release, error) {
	ref := serviceconfig.WantedRelease(p.ssc)
	options, ignore, err := p.options()
	if err = errors.Join(err, helm.CheckReleaseName(ref.Name), chartrepo.CheckVersion(p.ssc.Spec.Version)); err != nil {
		return nil, failure(api.ConditionInstall, api.ReasonErrConvertParams, err)
	}
	cannotTell := func(err error) error { return failure(api.ConditionInstall, api.ReasonErrCheckSscStatus, err) }

	if old := p.ssc.Status.Release; old != nil && *old != ref {
		there, err := p.open(ctx, *old, options, ignore)
		if err != nil {
			return nil, cannotTell(err)
		}
		if len(there.History.Live()) > 0 {
			return nil, waiting(api.ConditionInstall, api.ReasonReleaseMoved, fallbackLook,
				"The release is %s, and the spec now names %s. Nothing was changed. To move it, set the mode to absent, which uninstalls it, and then to auto; or undo the edit",
				place(*old), place(ref))
		}
		p.note(forgetRelease)
	}
	r, err := p.open(ctx, ref, options, ignore)
	if err != nil {
		return nil, cannotTell(err)
	}
	refusal, err := p.claim(ctx, r)
	if err != nil {
		return nil, cannotTell(err)
	}
	if refusal != "" {
		p.note(forgetRelease)
		return nil, waiting(api.ConditionInstall, api.ReasonReleaseClaimed, fallbackLook, "%s", refusal)
	}

	if err := p.recoverRelease(ctx, r, api.ConditionInstall); err != nil {
		return nil, err
	}
	if last := r.History.Last(); last != nil && last.Status == storage.Uninstalling {
		// An uninstall that a service config asked for is finished, since its hooks may have run. No other is.
		if last.Metadata.Deleting || last.Metadata.Was != "" && !p.ssc.Spec.IsCritical {
			err = p.uninstall(ctx, r, api.ConditionInstall)
		} else {
			err = r.CancelUninstall(ctx)
		}
		if err != nil {
			return nil, err
		}
	}
	deployed := r.History.Deployed()
	if deployed == nil {
		p.note(forgetRevision)
		return r, nil
	}
	p.note(func(s *api.ServiceConfigStatus) { s.CurrentVersion = deployed.Metadata.Version })
	if p.holds(r) && !deployed.Foreign && deployed.Revision != p.ssc.Status.HelmRevision {
		// A worker died between its revision and the status.
		if err := p.observe(ctx, r); err != nil {
			return nil, cannotTell(err)
		}
	}
	return r, nil
}

// recoverRelease waits for an operation that is alive, and ends one that is not.
func (p *pass) recoverRelease(ctx context.Context, r *release.Release, condition string) error {
	last := r.History.Last()
	if last == nil || !last.Busy() {
		return nil
	}
	status := last.Status
	if left := r.Store.DeadIn(last, time.Now()); left > 0 {
		// The end of another replica's operation is no event.
		return waiting(condition, api.ReasonReleasePending, min(left, 5*time.Second),
			"Revision %d is %s. It is recovered once its worker has been silent for %s", last.Revision, status, p.Settings.PendingTimeout)
	}
	if err := r.Recover(ctx); err != nil {
		return failure(condition, api.ReasonReleasePending, fmt.Errorf("recover revision %d: %w", last.Revision, err))
	}
	p.Events.Warning(ctx, p.ssc, "Recovered", fmt.Sprintf("Revision %d was left %s, and its worker is gone; going on from there", last.Revision, status))
	return nil
}

func (p *pass) holds(r *release.Release) bool {
	held := p.ssc.Status.Release
	return held != nil && *held == r.Store.Release
}

// atRest reports whether the release runs the spec and the patches as they are.
func (p *pass) atRest(r *release.Release) bool {
	last, s := r.History.Last(), &p.ssc.Status
	return p.holds(r) && last != nil && last.Status == storage.Deployed && !last.Foreign && s.InstalledRevision == s.AppliedRevision
}
