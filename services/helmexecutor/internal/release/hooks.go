package release

import (
	"context"
	"fmt"
	"slices"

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

// runHooks runs the hooks of one phase, one after the other, and stops at the first that fails.
func (r *Release) runHooks(ctx context.Context, hooks []hook) error {
	if len(hooks) == 0 {
		return nil
	}
	return telemetry.Step(ctx, "hooks "+string(hooks[0].phase), func(ctx context.Context) error {
		for i, h := range hooks {
			end := h.Start()
			err := r.runHook(ctx, h)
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

func (r *Release) runHook(ctx context.Context, h hook) error {
	ctx, cancel := context.WithTimeout(ctx, r.Options.Timeout)
	defer cancel()
	for _, obj := range h.objects {
		if err := r.Applier.StartHook(ctx, obj, h.DeletedOn(helm.BeforeCreation)); err != nil {
			return err
		}
	}
	for _, obj := range h.objects {
		if apply.Runs(obj) {
			bus.ReleaseSlot(ctx)
			if err := r.Applier.AwaitHook(ctx, obj); err != nil {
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
