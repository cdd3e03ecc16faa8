package apply

import (
	"context"

	"github.com/wheelhouse-operator/wheelhouse/internal/health"
	"github.com/wheelhouse-operator/wheelhouse/internal/kube"
)

// Awaited are the objects that post hooks wait for: the built-in ones, as with
// Helm's --wait. It leaves claims out, since one may be bound only once a hook mounts it.
func (p *Plan) Awaited() (refs []kube.Ref) {
	for _, c := range p.changes {
		if kind := c.ref.GroupKind(); kube.BuiltIn(kind.Group) && health.Varies(kind) && kind != health.Claim {
			refs = append(refs, c.ref)
		}
	}
	return refs
}

// AwaitHealthy waits for one object.
func (a *Applier) AwaitHealthy(ctx context.Context, ref kube.Ref) error {
	var verdict health.Verdict
	err := a.Target.Await(ctx, ref, func(live Object) bool {
		if verdict = (health.Verdict{}); live != nil {
			verdict = health.Assess(live)
		} else if ref.GroupKind() != health.Job {
			verdict.Problem = "is missing"
		}
		return verdict.Healthy() || verdict.Failed
	})
	if !verdict.Healthy() {
		return &UnhealthyError{ref, verdict.Problem}
	}
	return err
}

// UnhealthyError says that an object failed, or did not get there in time.
type UnhealthyError struct {
	Object  kube.Ref
	Problem string
}

func (e *UnhealthyError) Error() string { return e.Object.String() + " " + e.Problem }
