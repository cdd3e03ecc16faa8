package release

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/wheelhouse-operator/wheelhouse/internal/bus"
	"github.com/wheelhouse-operator/wheelhouse/internal/helm"
	"github.com/wheelhouse-operator/wheelhouse/internal/kube"
	"github.com/wheelhouse-operator/wheelhouse/internal/telemetry"
	"github.com/wheelhouse-operator/wheelhouse/services/helmexecutor/internal/apply"
)

type hook struct {
	helm.Hook
	phase   helm.Phase
	objects []apply.Object
}

// hooks returns those of a phase, in the order in which they run.
func (r *Release) hooks(ctx context.Context, content *helm.Release, phase helm.Phase, brought kube.Kinds) ([]hook, error) {
	if r.Options.NoHooks {
		return nil, nil
	}
	var hooks []hook
	for _, h := range content.Hooks(phase) {
		objects, err := r.Applier.Objects(ctx, h.Manifest(), brought)
		if err != nil {
			return nil, fmt.Errorf("the hook %s: %w", h.Template(), err)
		}
		hooks = append(hooks, hook{h, phase, objects})
	}
	return hooks, nil
}

func objectsOf(hooks []hook) []apply.Object {
	var objects []apply.Object
	for _, h := range hooks {
		objects = append(objects, h.objects...)
	}
	return objects
}

// hookRunner runs the hooks of one operation.
type hookRunner struct {
	release     *Release
	supervision *supervision
	// starting, if set, is told of each Job or Pod: before it is created, or as soon as it has a name.
	starting func(context.Context, kube.Ref) error
}

// run runs the hooks of one phase, one after the other, and stops at the first that fails.
func (hr hookRunner) run(ctx context.Context, hooks []hook) error {
	if len(hooks) == 0 {
		return nil
	}
	r := hr.release
	return telemetry.Step(ctx, "hooks "+string(hooks[0].phase), func(ctx context.Context) error {
		for i, h := range hooks {
			end := h.Start()
			err := hr.runOne(ctx, h)
			if end(err == nil); err != nil {
				// The failure is the news. What cannot be deleted now is replaced at the next run.
				_ = r.deleteHooks(ctx, hooks[i:i+1], helm.OnFailure)
				_ = r.deleteHooks(ctx, hooks[:i], helm.OnSuccess)
				return fmt.Errorf("the %s hook failed: %w", h.phase, err)
			}
		}
		// Only now, since a later hook may need an earlier one's service account.
		return r.deleteHooks(ctx, hooks, helm.OnSuccess)
	})
}

func (hr hookRunner) runOne(ctx context.Context, h hook) error {
	applier := hr.release.Applier
	ctx, cancel := context.WithTimeout(ctx, hr.release.Options.Timeout)
	defer cancel()
	track := func(obj apply.Object) error {
		if hr.starting == nil || !apply.Runs(obj) || obj.GetName() == "" {
			return nil
		}
		return hr.starting(ctx, kube.RefOf(obj))
	}
	for _, obj := range h.objects {
		if err := track(obj); err != nil {
			return err
		}
		if err := cmp.Or(applier.StartHook(ctx, obj, h.DeletedOn(helm.BeforeCreation)), track(obj)); err != nil {
			return err
		}
	}
	for _, obj := range h.objects {
		if apply.Runs(obj) {
			bus.ReleaseSlot(ctx)
			what := fmt.Sprintf("the %s hook %s", h.phase, kube.RefOf(obj))
			if err := hr.supervision.wait(ctx, Writing, what, func() error { return applier.AwaitHook(ctx, obj) }); err != nil {
				return err
			}
		}
	}
	return nil
}

func (r *Release) deleteHooks(ctx context.Context, hooks []hook, moment helm.DeletePolicy) error {
	ctx, cancel := context.WithTimeout(ctx, r.Options.Timeout)
	defer cancel()
	for _, h := range slices.Backward(hooks) {
		for _, obj := range h.objects {
			if h.DeletedOn(moment) && obj.GetName() != "" {
				if err := r.Applier.DeleteHook(ctx, obj); err != nil {
					return fmt.Errorf("clean up after the %s hooks: %w", h.phase, err)
				}
			}
		}
	}
	return nil
}

// HooksInTheWay picks, from the hooks that earlier attempts have left, those that a rollback would start again.
func (r *Release) HooksInTheWay(ctx context.Context, rollback Revision, left []kube.Ref) []kube.Ref {
	if len(left) == 0 {
		return nil
	}
	c, _, _ := r.contentsOf(ctx, rollback) // Prepare reports what cannot be read
	own := objectsOf(slices.Concat(c.pre, c.post))
	return slices.DeleteFunc(slices.Clone(left), func(ref kube.Ref) bool {
		return !slices.ContainsFunc(own, func(obj apply.Object) bool {
			return kube.RefOf(obj) == ref || obj.GetGenerateName() != "" && strings.HasPrefix(ref.Name, obj.GetGenerateName())
		})
	})
}
