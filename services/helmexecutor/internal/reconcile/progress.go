package reconcile

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/wheelhouse-operator/wheelhouse/internal/helm/storage"
	"github.com/wheelhouse-operator/wheelhouse/internal/kube"
	api "github.com/wheelhouse-operator/wheelhouse/libs/api/v1beta2"
	"github.com/wheelhouse-operator/wheelhouse/services/helmexecutor/internal/apply"
	"github.com/wheelhouse-operator/wheelhouse/services/helmexecutor/internal/state"
	"github.com/wheelhouse-operator/wheelhouse/services/helmexecutor/internal/status"
)

// failures are the reasons of an operation that has failed.
var failures = []string{api.ReasonErrorInstallService, api.ReasonErrorUpdateService, api.ReasonErrorRollbackService}

// markInstalling claims the release in the status and ends its readiness, before the first write to it.
func markInstalling(ctx context.Context, c *change, reason, message string) error {
	rel, m := c.observed.Release, c.next.Metadata
	last := rel.History.Last()
	retrying := last != nil && last.Status == storage.Failed && last.Metadata.Input.Same(m.Input) && last.Metadata.Hold.Rollback == m.Hold.Rollback
	return c.status.PatchIfCurrent(ctx, func(s *api.ServiceConfigStatus) {
		s.Release, s.AttemptedHelmRevision, s.AwaitingReplacement = &rel.Store.Release, rel.Next(), nil
		// A failure stays in view while it is tried again.
		if install := meta.FindStatusCondition(s.Conditions, api.ConditionInstall); !retrying || install == nil || !slices.Contains(failures, install.Reason) {
			c.status.SetCondition(s, api.ConditionInstall, metav1.ConditionUnknown, reason, message)
		}
	})
}

// markInstalled writes that the input has been carried out.
func markInstalled(ctx context.Context, c *change) error {
	w, o := c.status, c.observed
	deployed := o.Release.History.Deployed()
	return w.Patch(ctx, func(s *api.ServiceConfigStatus) {
		s.AttemptedHelmRevision, s.AwaitingReplacement = 0, nil
		s.InstalledRevision, s.InstalledValuesFrom = o.SSC.Status.AppliedRevision, state.VersionsOf(c.desired.Sources)
		s.InstalledVersionPatch, s.SignedBy = o.SSC.Status.PatchedVersion.Patch, c.desired.SignedBy
		w.SetCondition(s, api.ConditionInstall, metav1.ConditionTrue, api.ReasonInstalled,
			fmt.Sprintf("%s %s is deployed as revision %d of %s", deployed.Metadata.ChartName, deployed.Metadata.Version, deployed.Revision, o.Name()))
		if synced := meta.FindStatusCondition(s.Conditions, api.ConditionSync); synced == nil || !status.AboutDrift(synced.Reason) {
			w.SetInSync(s)
		}
	})
}

// queueReplacement keeps drift repair from undoing the deletion that a refused upgrade asks for.
func queueReplacement(w *status.Writer, result error) {
	// One that has been deleted is refused no more, and must stay away until the others have been too.
	var entries []string
	was := &w.SSC.Status
	if install := meta.FindStatusCondition(was.Conditions, api.ConditionInstall); install != nil && install.ObservedGeneration == w.SSC.Generation {
		entries = was.AwaitingReplacement
	}
	if refused, ok := errors.AsType[*apply.ReplaceError](result); ok {
		entries = slices.Compact(slices.Sorted(slices.Values(slices.Concat(entries, kube.Entries(refused.Objects)))))
	} else if problem, ok := errors.AsType[*status.ConditionError](result); !ok {
		return
	} else if !slices.Contains([]string{api.ReasonWaitingInstallDependency, api.ReasonWaitingSelfUpdate, api.ReasonRepositoryNotUpdated, api.ReasonProgressing}, problem.Reason) {
		entries = nil // the upgrade is not about to happen
	}
	w.Queue(func(s *api.ServiceConfigStatus) { s.AwaitingReplacement = entries })
}

// catchUp queues what the status has missed of the release's history.
func catchUp(ctx context.Context, w *status.Writer, o *state.Observed) error {
	deployed := o.Release.History.Deployed()
	if deployed == nil {
		if len(o.Survivors) == 0 { // otherwise the status is all that knows of the release
			w.Queue(status.ForgetRevision)
		}
		return nil
	}
	byHand := o.ChangedByHand()
	w.Queue(func(s *api.ServiceConfigStatus) {
		if s.CurrentVersion = deployed.Metadata.Version; !byHand {
			s.HelmVersion = deployed.Metadata.Input.Helm
		}
	})
	if o.Holds() && !deployed.Foreign && deployed.Revision != o.SSC.Status.HelmRevision {
		return queueFromRecord(ctx, w, o) // a worker died between its revision and the status
	}
	return nil
}

// queueFromRecord is queueDeployed with the objects of the deployed record.
func queueFromRecord(ctx context.Context, w *status.Writer, o *state.Observed) error {
	objects, err := o.Release.Objects(ctx, o.Release.History.Deployed())
	if err != nil {
		return status.Failed(api.ConditionInstall, api.ReasonErrCheckSscStatus, err)
	}
	queueDeployed(w, o, apply.Refs(objects))
	return nil
}

// queueDeployed says which revision is deployed, and with which objects.
func queueDeployed(w *status.Writer, o *state.Observed, objects []kube.Ref) {
	deployed, ref := o.Release.History.Deployed(), o.Release.Store.Release
	queueTests(w, deployed)
	w.Queue(func(s *api.ServiceConfigStatus) {
		if s.AttemptedHelmRevision <= deployed.Revision {
			s.AttemptedHelmRevision = 0
		}
		s.Release, s.HelmRevision, s.HelmVersion, s.CurrentVersion = &ref, deployed.Revision, deployed.Metadata.Input.Helm, deployed.Metadata.Version
		s.Inventory, s.FollowsAPIs, s.Contested, s.SignedBy = kube.Entries(objects), deployed.Metadata.APIs != "", nil, ""
		w.SetInSync(s)
	})
}
