package helmexecutor

import (
	"context"
	"fmt"
	"time"

	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/wheelhouse-operator/wheelhouse/internal/helm/storage"
	"github.com/wheelhouse-operator/wheelhouse/internal/kube"
	api "github.com/wheelhouse-operator/wheelhouse/libs/api/v1beta2"
	"github.com/wheelhouse-operator/wheelhouse/services/helmexecutor/internal/release"
)

// deploy installs or upgrades. Nothing of the release is touched until every check has passed.
func (p *pass) deploy(ctx context.Context, r *release.Release, w *wanted, verb release.Verb, fallback int) error {
	if p.atRest(r) {
		// The new input came from a repository or a Secret, so these were passed over.
		if err := p.awaitDependencies(ctx, true); err != nil {
			return err
		}
		if err := p.awaitTheirVersions(ctx); err != nil {
			return err
		}
	}
	if err := p.awaitApproval(r, w); err != nil {
		return err
	}
	if err := p.peekGate(ctx); err != nil {
		return err
	}
	content, crds, err := p.render(ctx, r, w, nil)
	if err != nil {
		return err
	}
	// The server dry-runs nothing in a namespace that does not exist.
	if err := p.ensureNamespace(ctx); err != nil {
		return err
	}
	revision := release.Revision{
		Verb: verb, Content: content, CRDs: crds, APIs: w.apis, Description: "Install complete",
		Metadata: storage.Metadata{Owner: p.ssc.Name, OwnerUID: p.ssc.UID, Input: w.input, APIs: w.apisDigest, Fallback: fallback},
	}
	doing, done := api.ReasonInstalling, "Installed"
	if verb == release.Upgrade {
		revision.Description, doing, done = "Upgrade complete", api.ReasonUpgrading, "Upgraded"
	}
	d, err := r.Prepare(ctx, revision)
	if err != nil {
		return notDeployed(r, err, api.ReasonErrorUpdateService)
	}

	what := fmt.Sprintf("%s %s as revision %d of %s", w.chart.Name, w.chart.Version, d.Record.Revision, place(r.Store.Release))
	err = p.throughGate(ctx, api.ConditionInstall, func() error {
		// Rendering and checking take time, so what allows the write is read once more.
		if err := p.awaitDependencies(ctx, false); err != nil {
			return err
		}
		if err := p.announce(ctx, r, w, doing, doing+" "+what); err != nil {
			return err
		}
		if err := d.Run(ctx); err != nil {
			return notDeployed(r, err, api.ReasonErrorUpdateService)
		}
		return nil
	})
	if err == nil {
		p.reportDeployed(ctx, d, done, done+" "+what)
		p.noteDeployed(r, d.Objects)
		err = p.settle(ctx, r, w)
	}
	if r.History.Last() == d.Record {
		p.tidy(ctx, r)
	}
	return err
}

// announce claims the release in the status and ends its readiness, before the first write to it.
func (p *pass) announce(ctx context.Context, r *release.Release, w *wanted, reason, message string) error {
	last := r.History.Last()
	retrying := last != nil && last.Status == storage.Failed && last.Metadata.Input.Same(w.input)
	return p.writeIfWanted(ctx, func(s *api.ServiceConfigStatus) {
		s.Release = &r.Store.Release
		// A failure stays in view while it is tried again.
		c := meta.FindStatusCondition(s.Conditions, api.ConditionInstall)
		if !retrying || c == nil || c.Reason != api.ReasonErrorInstallService && c.Reason != api.ReasonErrorUpdateService {
			p.set(s, api.ConditionInstall, metav1.ConditionUnknown, reason, message)
		}
	})
}

func (p *pass) reportDeployed(ctx context.Context, d *release.Operation, reason, message string) {
	if len(d.Pruned) > 0 {
		message += "; deleted " + someOf(d.Pruned)
	}
	p.Events.Normal(ctx, p.ssc, reason, message)
}

func someOf(refs []kube.Ref) string {
	names := make([]string, len(refs))
	for i, ref := range refs {
		names[i] = ref.String()
	}
	return kube.JoinFirstFew(names, ", ")
}

// tidy bounds the history. What it fails to do, the next pass does.
func (p *pass) tidy(ctx context.Context, r *release.Release) {
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), 30*time.Second)
	defer cancel()
	if err := r.PruneHistory(ctx); err != nil {
		p.Log.WarnContext(ctx, "cannot tidy the release's history", "object", p.ssc.Name, "error", err)
	}
}

// rollBack returns to the last revision's fallback, and remembers the input that it undoes.
func (p *pass) rollBack(ctx context.Context, r *release.Release) error {
	last := r.History.Last()
	target := r.History.Find(last.Metadata.Fallback)
	notes := storage.Metadata{
		Owner: p.ssc.Name, OwnerUID: p.ssc.UID, Input: target.Metadata.Input, APIs: target.Metadata.APIs,
		Fallback: target.Revision, Rejected: last.Metadata.Rejected, Failure: last.Metadata.Failure,
	}
	if notes.Rejected.Chart == "" {
		notes.Rejected, notes.Failure = last.Metadata.Input, fmt.Sprintf("version %s failed: %s", last.Metadata.Version, last.Metadata.Failure)
		if healthy := meta.FindStatusCondition(p.ssc.Status.Conditions, api.ConditionHealthy); last.Metadata.Failure == "" && healthy != nil {
			notes.Failure = fmt.Sprintf("version %s was not healthy within %s: %s", last.Metadata.Version, r.Options.Timeout, healthy.Message)
		}
	}
	failed := func(err error) error {
		return whileDeployed(r, failure(api.ConditionInstall, api.ReasonErrorRollbackService,
			fmt.Errorf("cannot roll back to revision %d: %w. The rollback is due because %s", target.Revision, err, notes.Failure)), api.ReasonErrorUpdateService)
	}

	stored, err := r.Load(ctx, target)
	if err != nil {
		return failed(err)
	}
	r.Options.Description = ""
	d, err := r.Prepare(ctx, release.Revision{
		Verb: release.Rollback, Content: stored.Release, APIs: stored.APIs, Metadata: notes,
		Description: fmt.Sprintf("Rollback to %d", target.Revision),
	})
	if err != nil {
		return failed(err)
	}
	err = p.throughGate(ctx, api.ConditionInstall, func() error {
		// The old revision's health must not make the rejected input ready.
		err := p.writeIfWanted(ctx, func(s *api.ServiceConfigStatus) {
			if meta.IsStatusConditionTrue(s.Conditions, api.ConditionInstall) {
				p.set(s, api.ConditionInstall, metav1.ConditionFalse, api.ReasonReleaseRollback, "Rolling back, because "+notes.Failure)
			}
		})
		if err == nil {
			if err = d.Run(ctx); err != nil {
				return failed(err)
			}
		}
		return err
	})
	if r.History.Last() == d.Record {
		p.tidy(ctx, r)
	}
	if err != nil {
		return err
	}
	p.reportDeployed(ctx, d, "RolledBack", fmt.Sprintf("Rolled back to %s %s as revision %d", d.Record.Metadata.ChartName, d.Record.Metadata.Version, d.Record.Revision))
	p.noteDeployed(r, d.Objects)
	return held(r)
}

func held(r *release.Release) error {
	notes := r.History.Last().Metadata
	return waiting(api.ConditionInstall, api.ReasonReleaseRollback, time.Hour,
		"Rolled back to version %s, and holding there until the chart or the values change, because %s", notes.Version, notes.Failure)
}
