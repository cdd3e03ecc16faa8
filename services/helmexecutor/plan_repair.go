package helmexecutor

import (
	"cmp"
	"context"
	"fmt"
	"reflect"
	"slices"

	"github.com/wheelhouse-operator/wheelhouse/internal/health"
	"github.com/wheelhouse-operator/wheelhouse/internal/kube"
	"github.com/wheelhouse-operator/wheelhouse/internal/redact"
	api "github.com/wheelhouse-operator/wheelhouse/libs/api/v1beta2"
	apiv1 "github.com/wheelhouse-operator/wheelhouse/proto/wheelhouse/api/v1"
	"github.com/wheelhouse-operator/wheelhouse/services/helmexecutor/internal/apply"
	"github.com/wheelhouse-operator/wheelhouse/services/helmexecutor/internal/plan/objectdiff"
	"github.com/wheelhouse-operator/wheelhouse/services/helmexecutor/internal/release"
)

// planRest is for a release that gets no revision. Its objects may still change,
// where drift repair reaches what it has left alone so far.
func (p planning) planRest(ctx context.Context, r *release.Release, w *wanted) error {
	live := p.proposal.live[p.ssc.Name]
	if !p.holds(r) {
		p.out.Notes = append(p.out.Notes, "The release that runs is taken over with no new revision")
	} else if live != nil && live.Status.CurrentMode == api.ModeAuto && live.Status.AppliedMode == api.ModeAuto &&
		reflect.DeepEqual(live.Spec.DriftIgnore, p.ssc.Spec.DriftIgnore) {
		return p.nothing()
	}
	manifest, err := r.Objects(ctx, r.History.Deployed())
	if err != nil {
		return err
	}
	effects, refusal := p.repairs(ctx, r, manifest)
	if len(effects) == 0 && refusal == nil {
		return p.nothing()
	}
	p.out.Action = apiv1.Action_ACTION_REPAIR
	if err := p.noteManifestSecrets(ctx, r, w, manifest); err != nil {
		return err
	}
	if p.ssc.Spec.Approval == api.ApprovalManual {
		p.out.Notes = append(p.out.Notes, "Drift repair does not wait for approval; spec.driftIgnore keeps a field as it is")
	}
	p.show(ctx, release.Preview{Effects: effects}, "")
	return refusal
}

// repairs returns all that drift repair would write, and the first of its failures.
func (p planning) repairs(ctx context.Context, r *release.Release, manifest []apply.Object) (effects []apply.Effect, refusal error) {
	for _, obj := range manifest {
		ref := kube.RefOf(obj)
		var spared []string
		for _, c := range p.ssc.Status.Contested {
			if c.Object == ref.Entry() && c.Until.After(p.began) {
				spared = append(spared, c.Path)
			}
		}
		effect, err := r.Applier.PreviewRepair(ctx, obj, manifest, spared)
		switch {
		case err != nil:
			refusal = cmp.Or(refusal, fmt.Errorf("cannot repair drift: %w; correct the object, or name the field in spec.driftIgnore", err))
		case effect == nil:
		case effect.Before == nil && ref.GroupKind() == health.Job && !slices.Contains(p.ssc.Status.UnfinishedJobs, ref.Entry()):
			// It may have done its work, and does not run again.
		default:
			effects = append(effects, *effect)
		}
	}
	return effects, refusal
}

// noteManifestSecrets masks the secrets of a stored manifest. Only a render shows what the chart looks up, and where it puts that.
func (p planning) noteManifestSecrets(ctx context.Context, r *release.Release, w *wanted, manifest []apply.Object) error {
	apply.NoteSecrets(ctx, manifest...)
	if err := p.noteFormerSecrets(ctx, r, w); err != nil {
		return err
	}
	content, crds, err := p.render(ctx, r, w, nil)
	if err != nil {
		return err
	}
	rendered, err := r.Applier.Objects(ctx, content.Manifest(), kube.KindsOf(crds))
	if err != nil {
		return err
	}
	stored := map[kube.Ref]apply.Object{}
	for _, obj := range manifest {
		stored[kube.RefOf(obj).ID()] = obj
	}
	for _, obj := range rendered {
		for _, text := range objectdiff.FormerSecrets(stored[kube.RefOf(obj).ID()], obj, func(text string) string { return redact.Text(ctx, text) }) {
			redact.Note(ctx, text)
		}
	}
	return nil
}
