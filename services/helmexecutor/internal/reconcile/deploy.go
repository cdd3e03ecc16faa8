package reconcile

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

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
	kube       *kube.Client
	reader     *state.Reader
	before     preconditions
	selfUpdate *selfupdate.Lock
	events     *host.Events
	log        *slog.Logger
}

// deploy installs or upgrades. Nothing of the release is touched until every check has passed.
func (dp deployer) deploy(ctx context.Context, c *change) error {
	o := c.observed
	if err := dp.before.ofDeploy(ctx, c); err != nil {
		return err
	}
	// The server dry-runs nothing in a namespace that does not exist.
	if err := ensureNamespace(ctx, o.Release.Store.Target, c.status, dp.events); err != nil {
		return err
	}
	op, err := o.Release.Prepare(ctx, c.next.Revision)
	if !c.findsObjects && op.FindsObjects() && o.NeedsInstall() && len(o.Release.History) == 0 {
		c.findsObjects = true // they may be those of a release that has lost its record
		return dp.deploy(ctx, c)
	}
	if err != nil {
		return c.next.Failed(o, err)
	}
	// A hold lasts until other input is really carried out, so input that vanishes for a moment does not end it.
	if err := c.status.EndRequests(ctx, api.AnnotationRollback, api.AnnotationAbort); err != nil {
		return err
	}
	if err := dp.run(ctx, c, op); err != nil {
		return err
	}
	if err := markInstalled(ctx, c); err != nil || len(o.Survivors) == 0 {
		return err
	}
	// The same plan would be made if the new record were lost too, and that is to be approved anew.
	return c.status.EndRequests(ctx, api.AnnotationApprove)
}

// rollBack makes the revision that the change has.
func (dp deployer) rollBack(ctx context.Context, c *change) error {
	rel := c.observed.Release
	if err := dp.before.ofRollback(ctx, c); err != nil {
		return err
	}
	rel.Options.Description = ""
	op, err := rel.Prepare(ctx, c.next.Revision)
	if err != nil {
		return c.next.Failed(c.observed, err)
	}
	return dp.run(ctx, c, op)
}

// verbs are the words for an operation: the reason and the message while it runs, and those of its Event.
var verbs = map[release.Verb]struct{ reason, doing, event, done string }{
	release.Install:  {api.ReasonInstalling, "Installing", "Installed", "Installed"},
	release.Upgrade:  {api.ReasonUpgrading, "Upgrading", "Upgraded", "Upgraded"},
	release.Rollback: {api.ReasonRollingBack, "Rolling back to", "RolledBack", "Rolled back to"},
}

// run carries a checked operation out.
func (dp deployer) run(ctx context.Context, c *change, op *release.Operation) error {
	o, m, verb := c.observed, op.Record.Metadata, verbs[c.next.Verb]
	what := fmt.Sprintf(" %s %s as revision %d of %s", m.ChartName, m.Version, op.Record.Revision, o.Name())
	watch := supervisor{kube: dp.kube, inputs: dp.reader.Inputs, status: c.status, reason: verb.reason, doing: verb.doing + what}
	if c.next.Verb != release.Install {
		// A person who has approved this operation is at hand to approve the next.
		watch.editWaits = func(ctx context.Context, ssc *api.ShturvalServiceConfig) bool {
			return dp.reader.WindowWait(ctx, ssc, nil, c.plan) != nil
		}
	}
	err := dp.selfUpdate.Run(ctx, c.status, api.ConditionInstall, func() error {
		if c.next.Verb != release.Rollback {
			watch.sources = c.desired.Sources
			// Rendering and checking take time, so what allows the write is read once more.
			if err := dp.before.windowOpen(ctx, c); err != nil {
				return err
			}
			if err := dp.before.dependencies.awaitReady(ctx, o.SSC, false); err != nil {
				return err
			}
		}
		if err := o.Release.StopTests(ctx, api.TestsStopped, "a new revision began"); err != nil {
			return c.next.Failed(o, fmt.Errorf("stop the tests of the deployed revision: %w", err))
		}
		queueTests(c.status, o.Release.History.Deployed())
		// What the dry run has shown may be why the operation will wait.
		c.status.QueueWarnings(ctx, dp.events, op.Warnings(ctx, c.status.Warnings()))
		if err := markInstalling(ctx, c, verb.reason, watch.doing); err != nil {
			return err
		}
		log, err := logWith(ctx, c, op.Record.Revision)
		if err == nil {
			err = op.Run(ctx, watch, log)
		}
		if err != nil {
			return c.next.Failed(o, err)
		}
		return nil
	})
	if o.Release.History.Last() != op.Record {
		return err
	}

	c.status.QueueWarnings(ctx, dp.events, op.Warnings(ctx, c.status.Warnings()))
	c.status.Queue(func(s *api.ServiceConfigStatus) {
		if s.UnrecordedChanges = nil; op.Record.Metadata.Untouched {
			s.AttemptedHelmRevision = 0
		}
	})
	if stop, ok := errors.AsType[*release.StoppedError](err); ok {
		// What stopped it is an event of its own. A person may need any record, so only an edit lets them be pruned.
		c.recorded = stop.ForEdit
		message := fmt.Sprintf("Revision %d was stopped, because %s", op.Record.Revision, stop.Why)
		dp.events.Warning(ctx, o.SSC, "Stopped", message)
		return cmp.Or(c.status.Patch(ctx, func(s *api.ServiceConfigStatus) {
			c.status.SetCondition(s, api.ConditionInstall, metav1.ConditionFalse, api.ReasonProgressing, message)
		}), status.ErrStale)
	}
	c.recorded = true
	if err == nil {
		message := verb.done + what
		if len(op.Pruned) > 0 {
			message += "; deleted " + kube.JoinRefs(op.Pruned)
		}
		dp.events.Normal(ctx, o.SSC, verb.event, message)
		queueDeployed(c.status, o, op.Objects)
	}
	return err
}

// pruneHistory bounds the history after a new record. What it fails to do, the next reconcile does.
func (dp deployer) pruneHistory(ctx context.Context, c *change) {
	if !c.recorded {
		return
	}
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), 30*time.Second)
	defer cancel()
	ssc := c.observed.SSC
	if err := c.observed.Release.PruneHistory(ctx, ssc.Status.HealthyHelmRevision); err != nil {
		dp.log.WarnContext(ctx, "cannot prune the release's history", "object", ssc.Name, "error", err)
	}
}
