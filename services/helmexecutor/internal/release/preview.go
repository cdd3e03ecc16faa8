package release

import (
	"cmp"
	"context"
	"slices"

	"github.com/wheelhouse-operator/wheelhouse/internal/helm"
	"github.com/wheelhouse-operator/wheelhouse/internal/kube"
	"github.com/wheelhouse-operator/wheelhouse/services/helmexecutor/internal/apply"
)

// Preview is what an operation would do.
type Preview struct {
	Effects []apply.Effect
	Hooks   []HookRun
}

// HookRun is one object of a hook that would run.
type HookRun struct {
	Phase  helm.Phase
	Object kube.Ref
}

func runsOf(hooks []hook) (runs []HookRun) {
	for _, h := range hooks {
		for _, obj := range h.objects {
			ref := kube.RefOf(obj)
			ref.Name = cmp.Or(ref.Name, obj.GetGenerateName()+"*")
			runs = append(runs, HookRun{h.phase, ref})
		}
	}
	return runs
}

// Preview prepares a revision as a real operation does, and writes nothing. With
// the error that would stop the operation, it still returns all that can be seen.
func (r *Release) Preview(ctx context.Context, rev Revision) (Preview, error) {
	op, refusal := r.Prepare(ctx, rev)
	if op == nil || op.plan == nil {
		return Preview{}, refusal
	}
	hooks := slices.Concat(op.pre, op.post)
	effects, err := op.plan.Preview(ctx, objectsOf(hooks), len(op.pre) > 0)
	for _, e := range effects {
		refusal = cmp.Or(refusal, e.Refusal)
	}
	return Preview{effects, runsOf(hooks)}, cmp.Or(refusal, err)
}

// PreviewUninstall is what Uninstall would do.
func (r *Release) PreviewUninstall(ctx context.Context, inventory []kube.Ref) (p Preview, err error) {
	past, loaded, err := r.past(ctx)
	if err != nil {
		return p, err
	}
	if ran := r.History.Deployed(); ran != nil {
		for _, phase := range []helm.Phase{"pre-delete", "post-delete"} {
			hooks, err := r.hooks(ctx, loaded[ran.Revision].Release, phase, nil)
			if err != nil {
				return p, err
			}
			p.Hooks = append(p.Hooks, runsOf(hooks)...)
		}
	}
	past.Leftovers = append(past.Leftovers, inventory...)
	p.Effects, err = r.Applier.PreviewRemoval(ctx, past)
	return p, err
}
