package plan

import (
	"context"

	"github.com/wheelhouse-operator/wheelhouse/internal/kube"
	"github.com/wheelhouse-operator/wheelhouse/services/helmexecutor/internal/apply"
)

// notePruningOrder says which finalizers the other deletions would wait for.
func (p planner) notePruningOrder(effects []apply.Effect) {
	var first []kube.Ref
	others := false
	for _, e := range effects {
		switch {
		case e.After != nil:
		case !apply.GoesFirst(kube.RefOf(e.Before)):
			others = true
		case len(e.Before.GetFinalizers()) > 0:
			first = append(first, kube.RefOf(e.Before))
		}
	}
	if others && len(first) > 0 {
		p.note(kube.JoinRefs(first) + " goes first, and the other deletions wait for its finalizers")
	}
}

// noteUnpruned says what the deployed revision has yet to delete.
func (p planner) noteUnpruned(ctx context.Context) error {
	if !p.observed.Release.Pruning() {
		return nil
	}
	pruning, err := p.observed.Release.PreviewPruning(ctx)
	if len(pruning.Held) > 0 {
		p.note("The deployed revision deletes " + kube.JoinRefs(pruning.Held) + " once " + pruning.Awaited() + " has gone")
	}
	return err
}
