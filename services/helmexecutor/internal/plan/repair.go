package plan

import (
	"cmp"
	"context"
	"fmt"
	"reflect"
	"slices"

	"github.com/wheelhouse-operator/wheelhouse/internal/kube"
	"github.com/wheelhouse-operator/wheelhouse/internal/objectdiff"
	"github.com/wheelhouse-operator/wheelhouse/internal/redact"
	"github.com/wheelhouse-operator/wheelhouse/internal/serviceconfig"
	api "github.com/wheelhouse-operator/wheelhouse/libs/api/v1beta2"
	apiv1 "github.com/wheelhouse-operator/wheelhouse/proto/wheelhouse/api/v1"
	"github.com/wheelhouse-operator/wheelhouse/services/helmexecutor/internal/apply"
	"github.com/wheelhouse-operator/wheelhouse/services/helmexecutor/internal/release"
	"github.com/wheelhouse-operator/wheelhouse/services/helmexecutor/internal/state"
)

// inSync is for a release that gets no revision. Its objects may still change,
// where drift repair reaches what it has left alone so far.
func (p planner) inSync(ctx context.Context, d *state.Desired) error {
	o, r := p.observed, p.observed.Release
	live := p.proposal.live[o.SSC.Name]
	crds, err := p.proposal.reader.CRDs(ctx, o.SSC, r)
	if err == nil {
		crds, err = r.MissingCRDs(ctx, crds)
	}
	if err != nil {
		return err
	}
	if err := p.noteUnpruned(ctx); err != nil {
		return err
	}
	if !o.Holds() {
		p.note("The release that runs is taken over with no new revision")
	} else if len(crds) == 0 && live != nil && !serviceconfig.RequestsOf(live).Suspended && live.Status.CurrentMode == api.ModeAuto && live.Status.AppliedMode == api.ModeAuto &&
		reflect.DeepEqual(live.Spec.DriftIgnore, o.SSC.Spec.DriftIgnore) {
		return p.nothing()
	}
	manifest, err := r.Objects(ctx, r.History.Deployed())
	if err != nil {
		return err
	}
	effects, refusal := repairs(ctx, o, manifest, kube.KindsOf(crds))
	for _, crd := range slices.Backward(crds) {
		effects = slices.Insert(effects, 0, apply.Effect{After: crd})
	}
	if len(effects) == 0 && refusal == nil {
		return p.nothing()
	}
	p.out.Action = apiv1.Action_ACTION_REPAIR
	if err := noteManifestSecrets(ctx, p.proposal, o, d, manifest); err != nil {
		return err
	}
	if o.SSC.Spec.Approval == api.ApprovalManual {
		p.note("Drift repair does not wait for approval; spec.driftIgnore keeps a field as it is")
	}
	show(ctx, p.out, release.Preview{Effects: effects})
	p.brings.AddEffects(effects)
	return refusal
}

// repairs returns all that drift repair would write, and the first of its failures. brought are the kinds of the CRDs that come back first.
func repairs(ctx context.Context, o *state.Observed, manifest []apply.Object, brought kube.Kinds) (effects []apply.Effect, refusal error) {
	contested := state.Contested(o.SSC, kube.Now())
	for _, obj := range manifest {
		ref := kube.RefOf(obj)
		var effect *apply.Effect
		spared, _, err := state.Spared(ctx, o.Release, contested, obj, manifest)
		if err == nil {
			effect, err = o.Release.Applier.PreviewRepair(ctx, obj, manifest, spared)
		}
		switch _, later := brought[ref.GroupVersionKind]; {
		case later:
			effects = append(effects, apply.Effect{After: obj, Unchecked: true})
		case err != nil:
			refusal = cmp.Or(refusal, fmt.Errorf("cannot repair drift: %w; correct the object, or name the field in spec.driftIgnore", err))
		case effect != nil && (effect.Before != nil || !state.StaysMissing(o.SSC, ref)):
			effects = append(effects, *effect)
		}
	}
	return effects, refusal
}

// noteManifestSecrets masks the secrets of a stored manifest. Only a render shows what the chart looks up, and where it puts that.
func noteManifestSecrets(ctx context.Context, pr *proposal, o *state.Observed, d *state.Desired, manifest []apply.Object) error {
	apply.NoteSecrets(ctx, manifest...)
	if err := noteFormerSecrets(ctx, pr, o, d); err != nil {
		return err
	}
	result, err := pr.reader.Render(ctx, o, d)
	if err != nil {
		return err
	}
	rendered, err := o.Release.Applier.Objects(ctx, result.Release.Manifest(), kube.KindsOf(result.CRDs))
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
