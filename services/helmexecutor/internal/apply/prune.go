package apply

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/wheelhouse-operator/wheelhouse/internal/kube"
)

// Pruning is how far the deletion of dropped objects has come.
type Pruning struct {
	Deleted []kube.Ref
	// Finalizing is empty when nothing is left to do. They count even if nothing is
	// held, since the next revision may be the one that drops their controller.
	Finalizing []Object
	// Held stay until Finalizing are gone.
	Held []kube.Ref
}

// Left names what a later call must be given to go on.
func (p Pruning) Left() []kube.Ref { return slices.Concat(Refs(p.Finalizing), p.Held) }

// Awaited names the objects that are waited for, with their finalizers.
func (p Pruning) Awaited() string {
	names := make([]string, len(p.Finalizing))
	for i, live := range p.Finalizing {
		names[i] = fmt.Sprintf("%s (%s)", kube.RefOf(live), strings.Join(live.GetFinalizers(), ", "))
	}
	return kube.JoinFirstFew(names, ", ")
}

// Prune deletes those of the dropped objects that may be deleted, in the order of an uninstall. It does not wait.
func (p *Plan) Prune(ctx context.Context) (Pruning, error) {
	return p.prune(ctx, p.Dropped(), p.past)
}

// PruneLeft goes on with what an earlier pruning has left.
func (a *Applier) PruneLeft(ctx context.Context, left []kube.Ref) (Pruning, error) {
	return a.prune(ctx, left, Past{})
}

// PreviewPruneLeft is what PruneLeft would find. It writes nothing.
func (a *Applier) PreviewPruneLeft(ctx context.Context, left []kube.Ref) (Pruning, error) {
	return a.noting(new([]Effect)).prune(ctx, left, Past{})
}

func (a *Applier) prune(ctx context.Context, refs []kube.Ref, past Past) (p Pruning, err error) {
	first, rest := removalStages(refs)
	if p.Deleted, err = a.delete(ctx, first, past); err != nil {
		return p, err
	}
	if p.Finalizing, err = a.terminating(ctx, p.Deleted); err != nil {
		return p, err
	}
	// No finalizer needs an admission webhook, and one whose server is broken blocks the cluster.
	isWebhook := func(ref kube.Ref) bool { return strings.HasSuffix(ref.Kind, "WebhookConfiguration") }
	webhooks, err := a.delete(ctx, slices.DeleteFunc(slices.Clone(rest), func(ref kube.Ref) bool { return !isWebhook(ref) }), past)
	if p.Deleted, rest = append(p.Deleted, webhooks...), slices.DeleteFunc(rest, isWebhook); err != nil {
		return p, err
	}
	if len(p.Finalizing) > 0 {
		// Only the manifests say what is to be kept, and a later call does not have them.
		p.Held, err = a.noting(new([]Effect)).delete(ctx, rest, past)
		return p, err
	}
	deleted, err := a.delete(ctx, rest, past)
	p.Deleted = append(p.Deleted, deleted...)
	return p, err
}

// AwaitFinalized waits until an object that is being deleted is gone, or has been marked to be kept.
func (a *Applier) AwaitFinalized(ctx context.Context, going Object) error {
	return a.Target.Await(ctx, kube.RefOf(going), func(live Object) bool {
		return live == nil || live.GetUID() != going.GetUID() || keeps(live)
	})
}
