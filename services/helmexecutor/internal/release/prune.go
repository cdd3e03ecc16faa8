package release

import (
	"context"
	"slices"

	"github.com/wheelhouse-operator/wheelhouse/internal/bus"
	"github.com/wheelhouse-operator/wheelhouse/internal/helm/storage"
	"github.com/wheelhouse-operator/wheelhouse/internal/kube"
	"github.com/wheelhouse-operator/wheelhouse/services/helmexecutor/internal/apply"
)

// prune deletes the dropped objects. Those that must outlive a finalizer it leaves to the
// record, so that no revision, least of all a rollback, fails for a finalizer's sake.
func (op *Operation) prune(ctx context.Context, s *supervision) error {
	pruning, err := op.plan.Prune(ctx)
	op.Pruned = pruning.Deleted
	if err == nil && len(pruning.Held) > 0 && len(op.post) > 0 && !op.release.Options.NoWait {
		// Post hooks come after the pruning, and wait for workloads that may need what a dropped one holds.
		if err := op.awaitFinalized(ctx, s, pruning.Finalizing); err != nil {
			return err
		}
		pruning, err = op.plan.Prune(ctx)
		op.Pruned = append(op.Pruned, slices.DeleteFunc(pruning.Deleted, func(ref kube.Ref) bool { return slices.Contains(op.Pruned, ref) })...)
	}
	// A hook takes the place of a dropped object that has its name.
	hooks := apply.Refs(objectsOf(op.post))
	op.unpruned = slices.DeleteFunc(pruning.Left(), func(ref kube.Ref) bool {
		return slices.ContainsFunc(hooks, func(hook kube.Ref) bool { return hook.ID() == ref.ID() })
	})
	return err
}

// awaitFinalized gives each object the timeout from when its deletion began, so one that is stuck delays no later revision.
func (op *Operation) awaitFinalized(ctx context.Context, s *supervision, going []apply.Object) error {
	bus.ReleaseSlot(ctx)
	s.written = op.Objects
	for _, obj := range going {
		timeout := op.release.Options.Timeout
		waiting, cancel := context.WithTimeout(ctx, min(timeout, timeout-kube.Now().Sub(obj.GetDeletionTimestamp().Time)))
		what := "the deletion of " + apply.Pruning{Finalizing: []apply.Object{obj}}.Awaited() + " before the " + string(op.post[0].phase) + " hooks"
		// Running out of time is no failure, and the question below shows a stop.
		_ = s.wait(ctx, AwaitingHealth, what, func() error { return op.release.Applier.AwaitFinalized(waiting, obj) })
		cancel()
	}
	return s.ask(ctx, AwaitingHealth, 0)
}

// Pruning reports whether the deployed revision has objects left to delete. An attempt after it takes those over.
func (r *Release) Pruning() bool {
	last := r.History.Last()
	return last != nil && last.Status == storage.Deployed && last.Metadata.Pruning
}

// PreviewPruning says what the deployed revision still waits for. It writes nothing.
func (r *Release) PreviewPruning(ctx context.Context) (apply.Pruning, error) {
	body, err := r.LoadBody(ctx, r.History.Last())
	if err != nil {
		return apply.Pruning{}, err
	}
	return r.Applier.PreviewPruneLeft(ctx, kube.ParseInventory(body.Leftovers))
}

// ResumePruning deletes what the deployed revision has left, as far as it can without waiting.
func (r *Release) ResumePruning(ctx context.Context, supervisor Supervisor) (pruning apply.Pruning, err error) {
	last := r.History.Last()
	body, err := r.LoadBody(ctx, last)
	if err != nil {
		return pruning, err
	}
	err = Supervised(ctx, supervisor, func(ctx context.Context) (err error) {
		if pruning, err = r.Applier.PruneLeft(ctx, kube.ParseInventory(body.Leftovers)); err != nil || len(pruning.Finalizing) > 0 {
			return err
		}
		last.Metadata.Pruning = false
		return r.Store.Save(ctx, last, storage.Body{})
	})
	return pruning, err
}
