package reconcile

import (
	"bytes"
	"context"
	"errors"
	"sync"

	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/wheelhouse-operator/wheelhouse/internal/kube"
	"github.com/wheelhouse-operator/wheelhouse/internal/serviceconfig"
	api "github.com/wheelhouse-operator/wheelhouse/libs/api/v1beta2"
	"github.com/wheelhouse-operator/wheelhouse/services/helmexecutor/internal/release"
	"github.com/wheelhouse-operator/wheelhouse/services/helmexecutor/internal/state"
	"github.com/wheelhouse-operator/wheelhouse/services/helmexecutor/internal/status"
)

// supervisor stops an operation when a person says so, and keeps the status true while it waits.
//
// It watches the service config itself. The event for an edit waits for the
// release's lock, and may be with another replica.
type supervisor struct {
	kube   *kube.Client
	inputs state.Inputs
	status *status.Writer
	// sources are the valuesFrom objects that the operation was made from.
	sources []state.Source
	// reason and doing are those of Install while the operation runs. An uninstall has none.
	reason, doing string
	// editWaits reports whether a change window would hold the revision of an edit. It is nil where none can.
	editWaits func(context.Context, *api.ShturvalServiceConfig) bool
}

// stopFor says why an operation that began for one version of a service config must stop, given a later one. It returns nil to go on.
func stopFor(began, now *api.ShturvalServiceConfig, stage release.Stage) *release.StoppedError {
	if now == nil || now.UID != began.UID {
		return nil // nobody is left to say stop, and half an operation helps no one
	}
	was, is := serviceconfig.RequestsOf(began), serviceconfig.RequestsOf(now)
	switch {
	case is.Suspended:
		return &release.StoppedError{Why: "the release was suspended"}
	case now.Status.AppliedMode == api.ModeManual || now.Spec.Mode == api.ModeManual && began.Spec.Mode != api.ModeManual:
		return &release.StoppedError{Why: "the mode was set to manual"}
	case serviceconfig.BeingRemoved(began):
		return nil
	case is.Abort != "" && is.Abort != was.Abort:
		return &release.StoppedError{Why: "it was aborted"}
	case is.Rollback != "" && is.Rollback != was.Rollback:
		return &release.StoppedError{Why: "a rollback was asked for"}
	case stage == release.AwaitingHealth && (now.Generation != began.Generation || now.Status.AppliedRevision != began.Status.AppliedRevision):
		return &release.StoppedError{Why: "its input was edited", ForEdit: true}
	}
	return nil
}

// heeded drops a stop for an edit that cannot go yet. The release would stay half upgraded until its next window.
func (s supervisor) heeded(ctx context.Context, ssc *api.ShturvalServiceConfig, why *release.StoppedError) *release.StoppedError {
	if why != nil && why.ForEdit && s.editWaits != nil && s.editWaits(ctx, ssc) {
		return nil
	}
	return why
}

// Check lets the operation go on if the service config cannot be read. Its own writes then fail, if they must.
func (s supervisor) Check(ctx context.Context, stage release.Stage) *release.StoppedError {
	now, _ := serviceconfig.Get(ctx, s.kube, s.status.SSC.Name)
	return s.heeded(ctx, now, stopFor(s.status.SSC, now, stage))
}

func (s supervisor) Watch(ctx context.Context, stage release.Stage) *release.StoppedError {
	ssc := s.status.SSC
	watching, stop := context.WithCancelCause(ctx)
	var watches sync.WaitGroup
	for i := 0; stage == release.AwaitingHealth && i < len(s.sources); i++ {
		watches.Go(func() {
			if !s.awaitEdit(watching, s.sources[i], ssc.Spec.ValuesFrom[i]) {
				return
			}
			if why := s.heeded(watching, ssc, &release.StoppedError{Why: s.sources[i].Ref.String() + " was edited", ForEdit: true}); why != nil {
				stop(why)
			}
		})
	}
	_ = serviceconfig.Await(watching, s.kube, ssc.Name, func(now *api.ShturvalServiceConfig) bool { // it ends with the context
		if why := s.heeded(watching, now, stopFor(ssc, now, stage)); why != nil {
			stop(why)
		}
		return watching.Err() != nil
	})
	watches.Wait()
	defer stop(nil)
	why, _ := errors.AsType[*release.StoppedError](context.Cause(watching))
	return why
}

// awaitEdit reports whether the key of a valuesFrom entry changed before ctx ended. What an operation writes there is no edit.
func (s supervisor) awaitEdit(ctx context.Context, was state.Source, entry api.ValuesSource) bool {
	target, key := serviceconfig.Target(s.kube, s.status.SSC), state.KeyOf(entry)
	return target.Await(ctx, was.Ref, func(obj *unstructured.Unstructured) bool {
		if obj == nil || obj.GetResourceVersion() == was.Version {
			return false // one that has gone may be back in a moment
		}
		is, err := s.inputs.Source(ctx, target, was.Ref)
		return err == nil && is.Version != "" && is.Writer != kube.ExecutorManager && !bytes.Equal(is.Data[key], was.Data[key])
	}) == nil
}

func (s supervisor) Waiting(ctx context.Context, what string, written []kube.Ref) {
	if s.reason == "" {
		return
	}
	// If this fails, the status stays as it was until the operation ends.
	_ = s.status.Patch(ctx, func(status *api.ServiceConfigStatus) {
		if written != nil {
			status.Inventory = kube.Entries(written) // so that the prober judges what is there
		}
		if meta.IsStatusConditionPresentAndEqual(status.Conditions, api.ConditionInstall, metav1.ConditionUnknown) {
			s.status.SetCondition(status, api.ConditionInstall, metav1.ConditionUnknown, s.reason, s.doing+": waiting for "+what)
		}
	})
}
