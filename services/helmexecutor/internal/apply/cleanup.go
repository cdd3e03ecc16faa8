package apply

import (
	"context"
	"slices"

	"github.com/wheelhouse-operator/wheelhouse/internal/kube"
)

// DeleteNew deletes the objects that Apply has added to the release, and returns them.
// Those that may hold data stay, and then so do the new Secrets, which may be its keys.
func (p *Plan) DeleteNew(ctx context.Context) ([]kube.Ref, error) {
	var added []Object
	var stores bool
	for _, c := range p.changes {
		if c.live != nil || c.known {
			continue
		}
		losses, err := p.Losses(ctx, Past{Attempted: []Object{c.desired}}, nil, nil, nil)
		if err != nil {
			return nil, err
		}
		if stores = stores || len(losses) > 0 || asksForStorage(c.desired.Object["spec"]); len(losses) == 0 {
			added = append(added, c.desired)
		}
	}
	added = slices.DeleteFunc(added, func(obj Object) bool { return stores && obj.GroupVersionKind().GroupKind() == kube.SecretKind })
	// What waits for a finalizer stays in the failed revision, for the next one to keep or prune.
	pruning, err := p.prune(ctx, Refs(added), Past{Attempted: added})
	return pruning.Deleted, err
}
