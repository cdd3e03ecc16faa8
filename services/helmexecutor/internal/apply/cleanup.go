package apply

import (
	"context"

	"github.com/wheelhouse-operator/wheelhouse/internal/kube"
)

// DeleteNew deletes the objects that Apply has added to the release, and returns them.
// Those that may hold data stay. So do Secrets: a hook may have used one as the key to some data.
func (p *Plan) DeleteNew(ctx context.Context) ([]kube.Ref, error) {
	var added []Object
	for _, c := range p.changes {
		if c.live != nil || c.known || c.ref.GroupKind() == kube.SecretKind {
			continue
		}
		losses, err := p.Losses(ctx, Past{Attempted: []Object{c.desired}}, nil, nil, nil)
		if err != nil {
			return nil, err
		}
		if len(losses) == 0 {
			added = append(added, c.desired)
		}
	}
	// What waits for a finalizer stays in the failed revision, for the next one to keep or prune.
	pruning, err := p.prune(ctx, Refs(added), Past{Attempted: added})
	return pruning.Deleted, err
}
