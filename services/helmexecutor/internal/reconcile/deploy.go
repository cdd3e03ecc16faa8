package reconcile

import (
	"context"
	"fmt"
	"log/slog"
	"time"

	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/wheelhouse-operator/wheelhouse/internal/helm/storage"
	"github.com/wheelhouse-operator/wheelhouse/internal/host"
	"github.com/wheelhouse-operator/wheelhouse/internal/kube"
	api "github.com/wheelhouse-operator/wheelhouse/libs/api/v1beta2"
	"github.com/wheelhouse-operator/wheelhouse/services/helmexecutor/internal/release"
	"github.com/wheelhouse-operator/wheelhouse/services/helmexecutor/internal/selfupdate"
	"github.com/wheelhouse-operator/wheelhouse/services/helmexecutor/internal/state"
	"github.com/wheelhouse-operator/wheelhouse/services/helmexecutor/internal/status"
)

// deployer makes a release's revisions.
type deployer struct {
	reader     *state.Reader
	before     preconditions
	selfUpdate *selfupdate.Lock
	events     *host.Events
	log        *slog.Logger
}

// deploy installs or upgrades. Nothing of the release is touched until every check has passed.
func (dp deployer) deploy(ctx context.Context, c change, verb release.Verb) error {
	o, d, rel := c.observed, c.desired, c.observed.Release
	if err := dp.before.ofDeploy(ctx, c); err != nil {
		return err
	}
	rendered, err := dp.reader.Render(ctx, o, d)
	if err != nil {
		return err
	}
	// The server dry-runs nothing in a namespace that does not exist.
	if err := ensureNamespace(ctx, rel.Store.Target, c.status, dp.events); err != nil {
		return err
	}
	revision := release.Revision{
		Verb: verb, Content: rendered.Release, CRDs: rendered.CRDs, APIs: d.APIs, Description: "Install complete",
		Metadata: storage.Metadata{Owner: o.SSC.Name, OwnerUID: o.SSC.UID, Input: d.Input, APIs: d.APIsDigest},
	}
	doing, done := api.ReasonInstalling, "Installed"
	if verb == release.Upgrade {
		revision.Metadata.Fallback = state.Fallback(state.FactsOf(o, d, o.At))
		revision.Description, doing, done = "Upgrade complete", api.ReasonUpgrading, "Upgraded"
	}
	op, err := rel.Prepare(ctx, revision)
	if err != nil {
		return o.NotDeployed(err, api.ReasonErrorUpdateService)
	}
	defer dp.pruneHistory(ctx, o, op)

	what := fmt.Sprintf("%s %s as revision %d of %s", op.Record.Metadata.ChartName, op.Record.Metadata.Version, op.Record.Revision, o.Name())
	err = dp.selfUpdate.Run(ctx, c.status, api.ConditionInstall, func() error {
		// Rendering and checking take time, so what allows the write is read once more.
		if err := dp.before.dependencies.awaitReady(ctx, o.SSC, false); err != nil {
			return err
		}
		if err := markInstalling(ctx, c, doing, doing+" "+what); err != nil {
			return err
		}
		if err := op.Run(ctx); err != nil {
			return o.NotDeployed(err, api.ReasonErrorUpdateService)
		}
		return nil
	})
	if err != nil {
		return err
	}
	dp.reportDeployed(ctx, c, op, done, done+" "+what)
	return markInstalled(ctx, c)
}

// rollBack returns to the last revision's fallback, and remembers the input that it undoes.
func (dp deployer) rollBack(ctx context.Context, c change) error {
	o, rel := c.observed, c.observed.Release
	target, metadata := state.RollbackOf(o)
	failed := func(err error) error {
		return o.OutOfSync(status.Failed(api.ConditionInstall, api.ReasonErrorRollbackService,
			fmt.Errorf("cannot roll back to revision %d: %w. The rollback is due because %s", target.Revision, err, metadata.Failure)), api.ReasonErrorUpdateService)
	}
	stored, err := rel.Load(ctx, target)
	if err != nil {
		return failed(err)
	}
	rel.Options.Description = ""
	op, err := rel.Prepare(ctx, release.Revision{
		Verb: release.Rollback, Content: stored.Release, APIs: stored.APIs, Metadata: metadata,
		Description: fmt.Sprintf("Rollback to %d", target.Revision),
	})
	if err != nil {
		return failed(err)
	}
	defer dp.pruneHistory(ctx, o, op)

	err = dp.selfUpdate.Run(ctx, c.status, api.ConditionInstall, func() error {
		// The old revision's health must not make the rejected input ready.
		err := c.status.PatchIfCurrent(ctx, func(s *api.ServiceConfigStatus) {
			if meta.IsStatusConditionTrue(s.Conditions, api.ConditionInstall) {
				c.status.SetCondition(s, api.ConditionInstall, metav1.ConditionFalse, api.ReasonReleaseRollback, "Rolling back, because "+metadata.Failure)
			}
		})
		if err == nil {
			if err = op.Run(ctx); err != nil {
				return failed(err)
			}
		}
		return err
	})
	if err == nil {
		made := op.Record
		dp.reportDeployed(ctx, c, op, "RolledBack", fmt.Sprintf("Rolled back to %s %s as revision %d", made.Metadata.ChartName, made.Metadata.Version, made.Revision))
	}
	return err
}

func (dp deployer) reportDeployed(ctx context.Context, c change, op *release.Operation, reason, message string) {
	if len(op.Pruned) > 0 {
		message += "; deleted " + kube.JoinRefs(op.Pruned)
	}
	dp.events.Normal(ctx, c.observed.SSC, reason, message)
	queueDeployed(c.status, c.observed, op.Objects)
}

// pruneHistory bounds the history, if the operation has added to it. What it fails to do, the next reconcile does.
func (dp deployer) pruneHistory(ctx context.Context, o *state.Observed, op *release.Operation) {
	if o.Release.History.Last() != op.Record {
		return
	}
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), 30*time.Second)
	defer cancel()
	if err := o.Release.PruneHistory(ctx); err != nil {
		dp.log.WarnContext(ctx, "cannot prune the release's history", "object", o.SSC.Name, "error", err)
	}
}
