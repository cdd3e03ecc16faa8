package apply

import (
	"context"

	"github.com/wheelhouse-operator/wheelhouse/internal/health"
	"github.com/wheelhouse-operator/wheelhouse/internal/kube"
)

// AwaitHealthy waits for the built-in objects of the manifest, as Helm's --wait
// does. It leaves claims out, since one may be bound only once a hook mounts it.
func (p *Plan) AwaitHealthy(ctx context.Context) error {
	for _, c := range p.changes {
		if kind := c.ref.GroupKind(); !kube.BuiltIn(kind.Group) || !health.Varies(kind) || kind == health.Claim {
			continue
		}
		var verdict health.Verdict
		err := p.Target.Await(ctx, c.ref, func(live Object) bool {
			if verdict = (health.Verdict{}); live != nil {
				verdict = health.Assess(live)
			} else if c.ref.GroupKind() != health.Job {
				verdict.Problem = "is missing"
			}
			return verdict.Healthy() || verdict.Failed
		})
		if !verdict.Healthy() {
			return &UnhealthyError{c.ref, verdict.Problem}
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// UnhealthyError says that an object failed, or did not get there in time.
type UnhealthyError struct {
	Object  kube.Ref
	Problem string
}

func (e *UnhealthyError) Error() string { return e.Object.String() + " " + e.Problem }
