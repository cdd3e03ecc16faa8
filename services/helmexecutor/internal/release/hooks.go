package release

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/wheelhouse-operator/wheelhouse/internal/bus"
	"github.com/wheelhouse-operator/wheelhouse/internal/helm"
	"github.com/wheelhouse-operator/wheelhouse/internal/helm/storage"
	"github.com/wheelhouse-operator/wheelhouse/internal/kube"
	"github.com/wheelhouse-operator/wheelhouse/internal/telemetry"
	"github.com/wheelhouse-operator/wheelhouse/services/helmexecutor/internal/apply"
)

type hook struct {
	helm.Hook
	phase   helm.Phase
	objects []apply.Object
	// id is the same in every revision, although the object's name may not be.
	id string
}

// runs reports whether the hook has a Job or a Pod.
func (h hook) runs() bool { return slices.ContainsFunc(h.objects, apply.Runs) }

// hooks returns those of a phase, in the order in which they run.
func (r *Release) hooks(ctx context.Context, content *helm.Release, phase helm.Phase, brought kube.Kinds) ([]hook, error) {
	if r.Options.NoHooks {
		return nil, nil
	}
	var hooks []hook
	inTemplate := map[string]int{}
	for _, h := range content.Hooks(phase) {
		objects, err := r.Applier.Objects(ctx, h.Manifest(), brought)
		if err != nil {
			return nil, fmt.Errorf("the hook %s: %w", h.Template(), err)
		}
		inTemplate[h.Template()]++
		hooks = append(hooks, hook{h, phase, objects, fmt.Sprint(phase, " ", h.Template(), " ", inTemplate[h.Template()])})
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
	// metadata is that of the record that the lease holds. It learns of each Job or Pod, so that no other attempt overlaps it.
	metadata *storage.Metadata
	lease    *storage.Lease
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
	if err := hr.supervision.ask(ctx, Writing, 0); err != nil {
		return err
	}
	for _, obj := range h.objects {
		if err := hr.track(ctx, h, obj); err != nil {
			return err
		}
		if err := cmp.Or(applier.StartHook(ctx, obj, h.DeletedOn(helm.BeforeCreation)), hr.track(ctx, h, obj)); err != nil {
			return err
		}
	}
	for _, obj := range h.objects {
		if apply.Runs(obj) {
			bus.ReleaseSlot(ctx)
			what := fmt.Sprintf("the %s hook %s", h.phase, apply.DescribeHook(obj))
			if err := hr.supervision.wait(ctx, Writing, what, func() error { return applier.AwaitHook(ctx, obj) }); err != nil {
				return err
			}
		}
	}
	if h.phase == "post-install" {
		// The end of the operation saves it. After a crash, the hook's Job shows it.
		noteInstallHook(hr.metadata, h, "")
	}
	return nil
}

// track saves a Job or a Pod in the record: before it is created, or as soon as it has a name.
func (hr hookRunner) track(ctx context.Context, h hook, obj apply.Object) error {
	m, entry := hr.metadata, kube.RefOf(obj).Entry()
	if !apply.Runs(obj) || obj.GetName() == "" || slices.Contains(m.Hooks, entry) {
		return nil
	}
	if m.Hooks = append(m.Hooks, entry); h.phase == "post-install" {
		noteInstallHook(m, h, entry)
	}
	return hr.lease.SaveMetadata(ctx)
}

// noteInstallHook says that a hook has begun or, with no entry, that it is done. One that
// only serves the others, such as their service account, is deleted with them and must be made again.
func noteInstallHook(m *storage.Metadata, h hook, entry string) {
	if !h.runs() && h.DeletedOn(helm.OnSuccess) {
		return
	}
	if m.InstallHooks == nil {
		m.InstallHooks = map[string]string{}
	}
	m.InstallHooks[h.id] = entry
}

// completedInstallHooks returns the hooks that earlier attempts at an install have completed, as in storage.Metadata.
func (r *Release) completedInstallHooks(ctx context.Context) (map[string]string, error) {
	done := maps.Clone(cmp.Or(r.History.Live().Last(), &storage.Record{}).Metadata.InstallHooks)
	for id, entry := range done {
		for _, ref := range kube.ParseInventory([]string{entry}) {
			succeeded, err := r.Applier.HookSucceeded(ctx, ref)
			if err != nil {
				return nil, err
			}
			if done[id] = ""; !succeeded {
				delete(done, id)
			}
		}
	}
	return done, nil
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

// HooksInTheWay returns the Jobs and Pods of earlier attempts' hooks that must have ended before a revision begins.
// For a rollback those are the ones that it would start again. For any other that has such hooks, they are all.
func (r *Release) HooksInTheWay(ctx context.Context, rev Revision) []kube.Ref {
	last := r.History.Live().Last()
	if last == nil || len(last.Metadata.Hooks) == 0 {
		return nil
	}
	c, _ := r.contentsOf(ctx, rev) // Prepare reports what cannot be read
	left, own := kube.ParseInventory(last.Metadata.Hooks), slices.Concat(c.pre, c.post)
	if rev.Verb != Rollback && slices.ContainsFunc(own, hook.runs) {
		return left
	}
	return madeBy(own, left)
}

// madeBy picks the objects that some hooks would make again.
func madeBy(hooks []hook, left []kube.Ref) []kube.Ref {
	return slices.DeleteFunc(slices.Clone(left), func(ref kube.Ref) bool {
		return !slices.ContainsFunc(objectsOf(hooks), func(obj apply.Object) bool {
			return kube.RefOf(obj) == ref || obj.GetGenerateName() != "" && strings.HasPrefix(ref.Name, obj.GetGenerateName())
		})
	})
}
