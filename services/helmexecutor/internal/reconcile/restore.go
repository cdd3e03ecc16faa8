package reconcile

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"github.com/wheelhouse-operator/wheelhouse/internal/host"
	"github.com/wheelhouse-operator/wheelhouse/internal/kube"
	"github.com/wheelhouse-operator/wheelhouse/internal/redact"
	api "github.com/wheelhouse-operator/wheelhouse/libs/api/v1beta2"
	"github.com/wheelhouse-operator/wheelhouse/services/helmexecutor/internal/release"
	"github.com/wheelhouse-operator/wheelhouse/services/helmexecutor/internal/selfupdate"
	"github.com/wheelhouse-operator/wheelhouse/services/helmexecutor/internal/state"
	"github.com/wheelhouse-operator/wheelhouse/services/helmexecutor/internal/status"
)

// restorer brings a release's objects back from its record, after the record has come back from a backup.
type restorer struct {
	kube         *kube.Client
	reader       *state.Reader
	dependencies dependencies
	selfUpdate   *selfupdate.Lock
	events       *host.Events
}

// restore comes before any render, since a chart may refuse to render unless it can look up its own objects.
func (r restorer) restore(ctx context.Context, w *status.Writer, o *state.Observed) error {
	rel := o.Release
	crds, err := r.reader.CRDs(ctx, o.SSC, rel)
	var lost []release.Lost
	if err == nil {
		lost, err = rel.Lost(ctx, crds)
	}
	if err != nil {
		return status.Failed(api.ConditionInstall, api.ReasonErrCheckSscStatus, err)
	}
	lost = slices.DeleteFunc(lost, func(l release.Lost) bool { return state.StaysMissing(o.SSC, kube.RefOf(l.Object)) })
	if len(lost) == 0 {
		return nil
	}
	if err := r.dependencies.awaitRunning(ctx, o.SSC); err != nil {
		return err
	}
	return r.selfUpdate.Beside(ctx, o.SSC.Name, api.ConditionInstall, func() error {
		if err := w.PatchIfCurrent(ctx, func(*api.ServiceConfigStatus) {}); err != nil {
			return err
		}
		var created []kube.Ref
		var refusal error
		stopped := release.Supervised(ctx, supervisor{kube: r.kube, status: w}, func(ctx context.Context) error {
			for i := 0; i < len(lost) && ctx.Err() == nil; i++ {
				err := rel.Applier.Create(ctx, lost[i].Object, lost[i].Origin)
				if refusal = cmp.Or(refusal, err); err == nil {
					created = append(created, kube.RefOf(lost[i].Object))
				}
			}
			return ctx.Err()
		})
		if len(created) > 0 {
			r.events.Normal(ctx, o.SSC, "Restored", fmt.Sprintf("Created %s again, from the record of revision %d", kube.JoinRefs(created), rel.History.Deployed().Revision))
		}
		// It may take an upgrade to mend what this cluster refuses. Drift repair tries again, and reports it in Sync.
		if refusal != nil && stopped == nil {
			r.events.WarnDeduplicated(ctx, o.SSC, "NotRestored", redact.Text(ctx, refusal.Error()))
		}
		if stopped != nil {
			return cmp.Or(ctx.Err(), status.ErrStale)
		}
		return nil
	})
}
