package repository

import (
	"context"
	"errors"
	"fmt"
	"time"

	"k8s.io/apimachinery/pkg/api/meta"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/wheelhouse-operator/wheelhouse/internal/bus"
	"github.com/wheelhouse-operator/wheelhouse/internal/helm/chartrepo"
	"github.com/wheelhouse-operator/wheelhouse/internal/helm/gitcharts"
	"github.com/wheelhouse-operator/wheelhouse/internal/host"
	"github.com/wheelhouse-operator/wheelhouse/internal/kube"
	"github.com/wheelhouse-operator/wheelhouse/internal/serviceconfig"
	api "github.com/wheelhouse-operator/wheelhouse/libs/api/v1beta2"
	"github.com/wheelhouse-operator/wheelhouse/services/helmexecutor/internal/status"
)

// Refresher keeps each repository's status, and its entry on the bus, up to date.
type Refresher struct {
	Kube    *kube.Client
	Bus     *bus.Bus
	Events  *host.Events
	Catalog *Catalog
}

// Handle takes the key of a repository, which need not exist.
func (r *Refresher) Handle(ctx context.Context, key bus.Key) error {
	return kube.RetryOnConflict(func() error {
		rc, err := serviceconfig.GetRepo(ctx, r.Kube, key.Name)
		switch {
		case err != nil:
			return err
		case rc == nil:
			return r.unregister(ctx, key.Name)
		case rc.DeletionTimestamp != nil:
			return r.remove(ctx, rc)
		}
		if err := serviceconfig.SetFinalizer(ctx, r.Kube, rc, true); err != nil {
			return err
		}
		return r.refresh(ctx, rc)
	})
}

func (r *Refresher) unregister(ctx context.Context, name string) error {
	r.Catalog.forget(name)
	return r.Bus.UpdateRepositories(ctx, r.Entries, func(entries bus.Repositories) { delete(entries, name) })
}

func (r *Refresher) remove(ctx context.Context, rc *api.ShturvalRepoConfig) error {
	err := r.unregister(ctx, rc.Name)
	if err == nil {
		return serviceconfig.SetFinalizer(ctx, r.Kube, rc, false)
	}
	after := rc.DeepCopy()
	kube.SetCondition(&after.Status.Conditions, rc.Generation, api.ConditionSync, kube.StatusOf(false), api.ReasonErrorRemoveHelmRepo, err.Error())
	return errors.Join(err, r.Kube.WriteStatus(ctx, rc, after))
}

func (r *Refresher) refresh(ctx context.Context, rc *api.ShturvalRepoConfig) error {
	repo, failure := r.Catalog.open(ctx, Live{r.Kube}, rc)
	var signers *verifier
	if failure == nil {
		signers, failure = r.Catalog.verifierOf(ctx, Live{r.Kube}, rc)
	}
	err := r.Bus.UpdateRepositories(ctx, r.Entries, func(entries bus.Repositories) {
		delete(entries, rc.Name)
		addEntry(entries, rc)
	})
	if err != nil {
		return err
	}

	var last chartrepo.State
	next := time.Time{}
	if failure == nil {
		since := r.Catalog.due(rc, repo)
		if !rc.Status.Ready || repo.State().At.Before(since) {
			done := releaseSlotIfSlow(ctx)
			next, failure = repo.Refresh(ctx)
			done()
		}
		if errors.Is(failure, chartrepo.ErrSlow) || ctx.Err() != nil {
			return bus.RetryAfter(time.Second)
		}
		// Otherwise an earlier refresh stood in, and another is made as soon as it can be.
		if last = repo.State(); !last.At.Before(since) {
			next = last.At.Add(repo.Interval())
		}
	}

	after := rc.DeepCopy()
	describe(after, last, signers, failure)
	if err := r.Kube.WriteStatus(ctx, rc, after); err != nil {
		return client.IgnoreNotFound(err)
	}
	was, is := meta.FindStatusCondition(rc.Status.Conditions, api.ConditionSync), meta.FindStatusCondition(after.Status.Conditions, api.ConditionSync)
	if failure != nil {
		if was == nil || was.Message != is.Message {
			r.Events.Warning(ctx, after, is.Reason, is.Message)
		}
		return status.NotBefore(failure)
	}
	if !rc.Status.Ready || rc.Status.Revision != after.Status.Revision {
		r.Events.Normal(ctx, after, is.Reason, is.Message)
	}
	return bus.RetryAfter(time.Until(next))
}

// describe sets the status. last is the state of the last good refresh, if there was one.
func describe(rc *api.ShturvalRepoConfig, last chartrepo.State, signers *verifier, failure error) {
	s := &rc.Status
	set := func(kind string, holds bool, reason, message string) {
		kube.SetCondition(&s.Conditions, rc.Generation, kind, kube.StatusOf(holds), reason, message)
	}
	s.Ready, s.ObservedGeneration = failure == nil, rc.Generation
	if failure != nil && last.At.IsZero() {
		set(api.ConditionInstall, false, api.ReasonRepoAddOrUpdate, failure.Error())
	} else {
		set(api.ConditionInstall, true, api.ReasonRepoAdded, "The repository is registered")
	}
	if failure != nil {
		set(api.ConditionSync, false, api.ReasonErrorCheckHelmRepo, failure.Error())
		set(api.ConditionReady, false, api.ReasonErrorCheckHelmRepo, failure.Error()+signers.describe())
		return
	}
	message := "The registry answers"
	if s.Revision, s.Commit = last.Revision, ""; rc.Spec.Git != nil {
		s.Commit, message = last.Revision, fmt.Sprintf("Charts at commit %s: %d", gitcharts.Short(last.Revision), last.Charts)
	} else if s.Revision != "" {
		message = fmt.Sprintf("Charts in the index: %d", last.Charts)
	}
	message += signers.describe()
	set(api.ConditionSync, true, api.ReasonRepoUpToDate, message)
	set(api.ConditionReady, true, api.ReasonReady, message)
}

// Entries builds the entries of repositories.yaml from Kubernetes.
func (r *Refresher) Entries(ctx context.Context) (bus.Repositories, error) {
	var list api.ShturvalRepoConfigList
	if err := r.Kube.List(ctx, &list); err != nil {
		return nil, fmt.Errorf("list the repositories: %w", err)
	}
	entries := bus.Repositories{}
	for i := range list.Items {
		addEntry(entries, &list.Items[i])
	}
	return entries, nil
}

// addEntry leaves registries and Git out, as Helm's own file does.
func addEntry(entries bus.Repositories, rc *api.ShturvalRepoConfig) {
	if base, err := chartrepo.ParseURL(rc.Spec.URL); err == nil && base.Scheme != "oci" && rc.Spec.Git == nil && rc.DeletionTimestamp == nil {
		entries[rc.Name] = bus.Repository{URL: chartrepo.Public(base), Insecure: rc.Spec.Insecure}
	}
}
