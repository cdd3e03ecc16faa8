package release

import (
	"cmp"
	"context"
	"slices"

	"github.com/wheelhouse-operator/wheelhouse/internal/helm"
	"github.com/wheelhouse-operator/wheelhouse/internal/kube"
	api "github.com/wheelhouse-operator/wheelhouse/libs/api/v1beta2"
	"github.com/wheelhouse-operator/wheelhouse/services/helmexecutor/internal/apply"
)

// Preview is what an operation would do.
type Preview struct {
	Effects  []apply.Effect
	Hooks    []HookRun
	Warnings []api.ServerWarning

	// hookKinds are those whose CRDs are hooks.
	hookKinds kube.Kinds
}

// Brings is what the operation adds to the cluster that others may need.
func (p Preview) Brings() apply.Expected {
	brings := apply.NewExpected()
	brings.Add(apply.Expected{Kinds: p.hookKinds})
	brings.AddEffects(p.Effects)
	return brings
}

// HookRun is one object of a hook that would run.
type HookRun struct {
	Phase  helm.Phase
	Object kube.Ref
}

func runsOf(hooks []hook) (runs []HookRun) {
	for _, h := range hooks {
		for _, obj := range h.objects {
			runs = append(runs, HookRun{h.phase, kube.RefOrPattern(obj)})
		}
	}
	return runs
}

// Preview prepares a revision as a real operation does, and writes nothing. With
// the error that would stop the operation, it still returns all that can be seen.
// earlier are the warnings in the status.
func (r *Release) Preview(ctx context.Context, rev Revision, earlier []api.ServerWarning) (Preview, error) {
	op, refusal := r.Prepare(ctx, rev)
	if op == nil || op.plan == nil {
		return Preview{}, refusal
	}
	hooks := slices.Concat(op.pre, op.post)
	ctx = op.hearing.Listen(ctx)
	if op.hearing.Strict && r.Options.SkipPreflight {
		// The namespace is missing. The server reads the hooks before it says so.
		op.plan.DryRunHooks(ctx, objectsOf(hooks))
	}
	op.hearing.foreseen = op.plan.UnknownFields(objectsOf(hooks))
	effects, err := op.plan.Preview(ctx, objectsOf(hooks), len(op.pre) > 0)
	for _, e := range effects {
		refusal = cmp.Or(refusal, e.Refusal)
	}
	return Preview{effects, runsOf(hooks), op.Warnings(ctx, earlier), kube.KindsOf(objectsOf(hooks))}, cmp.Or(op.refuseUnknownFields(ctx), refusal, err)
}

// PreviewUnchecked is what an install would create once the objects that are in
// its way have gone. The server cannot dry-run that yet.
func (r *Release) PreviewUnchecked(ctx context.Context, rev Revision) (p Preview, err error) {
	manifest, err := r.Applier.Objects(ctx, rev.Content.Manifest(), kube.KindsOf(rev.CRDs))
	if err != nil {
		return p, err
	}
	apply.NoteSecrets(ctx, manifest...)
	for _, obj := range manifest {
		p.Effects = append(p.Effects, apply.Effect{After: obj, Unchecked: true})
	}
	p.Hooks, err = r.hookRuns(ctx, rev.Content, "pre-install", "post-install")
	return p, err
}

func (r *Release) hookRuns(ctx context.Context, content *helm.Release, phases ...helm.Phase) (runs []HookRun, err error) {
	for _, phase := range phases {
		hooks, err := r.hooks(ctx, content, phase, nil)
		if err != nil {
			return nil, err
		}
		apply.NoteSecrets(ctx, objectsOf(hooks)...)
		runs = append(runs, runsOf(hooks)...)
	}
	return runs, nil
}

// PreviewUninstall is what Uninstall would do.
func (r *Release) PreviewUninstall(ctx context.Context, inventory []kube.Ref) (p Preview, err error) {
	past, loaded, err := r.past(ctx)
	if err != nil {
		return p, err
	}
	if ran := r.History.Deployed(); ran != nil {
		phases := []helm.Phase{"pre-delete", "post-delete"}
		if r.History.Last().Metadata.Deleting {
			phases = phases[1:]
		}
		if p.Hooks, err = r.hookRuns(ctx, loaded[ran.Revision].Release, phases...); err != nil {
			return p, err
		}
	}
	past.Leftovers = append(past.Leftovers, inventory...)
	p.Effects, err = r.Applier.PreviewRemoval(ctx, past)
	return p, err
}
