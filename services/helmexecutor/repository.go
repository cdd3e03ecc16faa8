package helmexecutor

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller/controllerutil"

	"github.com/wheelhouse-operator/wheelhouse/internal/bus"
	"github.com/wheelhouse-operator/wheelhouse/internal/helm/chartrepo"
	"github.com/wheelhouse-operator/wheelhouse/internal/kube"
	"github.com/wheelhouse-operator/wheelhouse/internal/serviceconfig"
	api "github.com/wheelhouse-operator/wheelhouse/libs/api/v1beta2"
)

func (e *executor) handleRepository(ctx context.Context, key bus.Key) error {
	return kube.RetryOnConflict(func() error {
		rc, err := serviceconfig.GetRepo(ctx, e.Kube, key.Name)
		switch {
		case err != nil:
			return err
		case rc == nil:
			return e.unregister(ctx, key.Name)
		case rc.DeletionTimestamp != nil:
			return e.removeRepository(ctx, rc)
		}
		if err := e.setFinalizer(ctx, rc, true); err != nil {
			return err
		}
		return e.refreshRepository(ctx, rc)
	})
}

// setFinalizer adds or removes the finalizer, and updates obj.
func (e *executor) setFinalizer(ctx context.Context, obj client.Object, present bool) error {
	before := obj.DeepCopyObject().(client.Object)
	change := controllerutil.RemoveFinalizer
	if present {
		change = controllerutil.AddFinalizer
	}
	if !change(obj, api.Finalizer) {
		return nil
	}
	err := e.Kube.PatchMeta(ctx, before, obj)
	if err != nil && (present || !apierrors.IsNotFound(err)) {
		return fmt.Errorf("write the finalizer of %s: %w", obj.GetName(), err)
	}
	return nil
}

func (e *executor) unregister(ctx context.Context, name string) error {
	e.charts.Forget(name)
	e.seenRevision.Delete(name)
	e.seenNudge.Delete(name)
	return e.Bus.UpdateRepositories(ctx, e.listRepositories, func(entries bus.Repositories) { delete(entries, name) })
}

func (e *executor) removeRepository(ctx context.Context, rc *api.ShturvalRepoConfig) error {
	err := e.unregister(ctx, rc.Name)
	if err == nil {
		return e.setFinalizer(ctx, rc, false)
	}
	after := rc.DeepCopy()
	kube.SetCondition(&after.Status.Conditions, rc.Generation, api.ConditionSync, kube.StatusOf(false), api.ReasonErrorRemoveHelmRepo, err.Error())
	return errors.Join(err, e.Kube.WriteStatus(ctx, rc, after))
}

func (e *executor) refreshRepository(ctx context.Context, rc *api.ShturvalRepoConfig) error {
	repo, failure := e.openRepository(ctx, rc)
	err := e.Bus.UpdateRepositories(ctx, e.listRepositories, func(entries bus.Repositories) {
		delete(entries, rc.Name)
		addEntry(entries, rc)
	})
	if err != nil {
		return err
	}

	var state chartrepo.State
	next := time.Time{}
	if failure == nil {
		since := e.due(rc, repo)
		if !rc.Status.Ready || repo.State().At.Before(since) {
			failure = patiently(ctx, func() (err error) {
				next, err = repo.Refresh(ctx)
				return err
			})
		}
		if errors.Is(failure, chartrepo.ErrSlow) || ctx.Err() != nil {
			return bus.RetryAfter(time.Second)
		}
		// Otherwise an earlier refresh stood in, and another is made as soon as it can be.
		if state = repo.State(); !state.At.Before(since) {
			next = state.At.Add(repo.Interval())
		}
	}

	after := rc.DeepCopy()
	describeRepository(after, state, failure)
	if err := e.Kube.WriteStatus(ctx, rc, after); err != nil {
		return client.IgnoreNotFound(err)
	}
	was, is := meta.FindStatusCondition(rc.Status.Conditions, api.ConditionSync), meta.FindStatusCondition(after.Status.Conditions, api.ConditionSync)
	if failure != nil {
		if was == nil || was.Message != is.Message {
			e.Events.Warning(ctx, after, is.Reason, is.Message)
		}
		return notBefore(failure)
	}
	if !rc.Status.Ready || rc.Status.Revision != after.Status.Revision {
		e.Events.Normal(ctx, after, is.Reason, is.Message)
	}
	return bus.RetryAfter(time.Until(next))
}

// due is how recent a refresh must be: within the interval, and after the last nudge.
func (e *executor) due(rc *api.ShturvalRepoConfig, repo *chartrepo.Repo) time.Time {
	nudge := sighting{value: rc.Annotations[api.AnnotationReconcile]}
	kept, _ := e.seenNudge.LoadOrStore(rc.Name, nudge)
	seen := kept.(sighting)
	if seen.value != nudge.value {
		seen = sighting{nudge.value, time.Now()}
		e.seenNudge.Store(rc.Name, seen)
	}
	return slices.MaxFunc([]time.Time{seen.at, time.Now().Add(-repo.Interval()), e.announced(rc, repo)}, time.Time.Compare)
}

// describeRepository sets the status. state is that of the last good refresh, if there was one.
func describeRepository(rc *api.ShturvalRepoConfig, state chartrepo.State, failure error) {
	s := &rc.Status
	set := func(kind string, holds bool, reason, message string) {
		kube.SetCondition(&s.Conditions, rc.Generation, kind, kube.StatusOf(holds), reason, message)
	}
	s.Ready, s.ObservedGeneration = failure == nil, rc.Generation
	if failure != nil && state.At.IsZero() {
		set(api.ConditionInstall, false, api.ReasonRepoAddOrUpdate, failure.Error())
	} else {
		set(api.ConditionInstall, true, api.ReasonRepoAdded, "The repository is registered")
	}
	if failure != nil {
		set(api.ConditionSync, false, api.ReasonErrorCheckHelmRepo, failure.Error())
		set(api.ConditionReady, false, api.ReasonErrorCheckHelmRepo, failure.Error())
		return
	}
	message := "The registry answers"
	if s.Revision = state.Revision; s.Revision != "" {
		message = fmt.Sprintf("Charts in the index: %d", state.Charts)
	}
	set(api.ConditionSync, true, api.ReasonRepoUpToDate, message)
	set(api.ConditionReady, true, api.ReasonReady, message)
}

// listRepositories builds the entries of repositories.yaml from Kubernetes.
func (e *executor) listRepositories(ctx context.Context) (bus.Repositories, error) {
	var list api.ShturvalRepoConfigList
	if err := e.Kube.List(ctx, &list); err != nil {
		return nil, fmt.Errorf("list the repositories: %w", err)
	}
	entries := bus.Repositories{}
	for i := range list.Items {
		addEntry(entries, &list.Items[i])
	}
	return entries, nil
}

// addEntry leaves registries out, as Helm's own file does.
func addEntry(entries bus.Repositories, rc *api.ShturvalRepoConfig) {
	if base, err := chartrepo.ParseURL(rc.Spec.URL); err == nil && base.Scheme != "oci" && rc.DeletionTimestamp == nil {
		entries[rc.Name] = bus.Repository{URL: chartrepo.Public(base), Insecure: rc.Spec.Insecure}
	}
}
