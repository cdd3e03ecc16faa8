// Package repository keeps ShturvalRepoConfigs registered and refreshed, and
// finds charts in them for the releases.
package repository

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"sync"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/wheelhouse-operator/wheelhouse/internal/bus"
	"github.com/wheelhouse-operator/wheelhouse/internal/helm/chartrepo"
	"github.com/wheelhouse-operator/wheelhouse/internal/kube"
	"github.com/wheelhouse-operator/wheelhouse/internal/serviceconfig"
	api "github.com/wheelhouse-operator/wheelhouse/libs/api/v1beta2"
	"github.com/wheelhouse-operator/wheelhouse/services/helmexecutor/internal/status"
)

const (
	defaultInterval = 10 * time.Minute
	leastInterval   = 5 * time.Second
	// slowAfter is how long a worker waits for a repository before it gives up its slot.
	slowAfter = 250 * time.Millisecond
)

// Inputs supplies the objects that describe a repository. Each method returns nil for one that does not exist.
type Inputs interface {
	RepoConfig(ctx context.Context, name string) (*api.ShturvalRepoConfig, error)
	RepoConfigs(ctx context.Context) ([]api.ShturvalRepoConfig, error)
	Login(ctx context.Context, namespace, name string) (*corev1.Secret, error)
}

// Live reads them from the cluster.
type Live struct{ Kube *kube.Client }

// RepoConfig implements Inputs.
func (l Live) RepoConfig(ctx context.Context, name string) (*api.ShturvalRepoConfig, error) {
	return serviceconfig.GetRepo(ctx, l.Kube, name)
}

// Login implements Inputs.
func (l Live) Login(ctx context.Context, namespace, name string) (*corev1.Secret, error) {
	return kube.Lookup[corev1.Secret](ctx, l.Kube, namespace, name)
}

// Catalog is what this process knows of the repositories.
type Catalog struct {
	cacheDir string
	// namespace holds the logins that name none.
	namespace string
	charts    *chartrepo.Client
	// revisions and reconcileRequests hold, by repository, the firstSeen of what this process last acted on.
	revisions, reconcileRequests sync.Map
	// verifiers holds the *verifier of each repository with spec.verify.
	verifiers sync.Map
}

// firstSeen is when this process first saw a value in a repository.
type firstSeen struct {
	value string
	at    time.Time
}

// NewCatalog keeps downloaded charts in cacheDir.
func NewCatalog(cacheDir, namespace string) (*Catalog, error) {
	charts, err := chartrepo.NewClient(cacheDir)
	return &Catalog{cacheDir: cacheDir, namespace: namespace, charts: charts}, err
}

// Scratch returns an empty catalog on the same cache, for an address or a login that is only proposed.
func (c *Catalog) Scratch() (*Catalog, error) { return NewCatalog(c.cacheDir, c.namespace) }

// Repo is a repository that releases can use. Its requests free the worker's slot if they turn out slow.
type Repo struct {
	repo *chartrepo.Repo
	// since is how recent its index must be.
	since time.Time
	// verifier is nil unless its charts must be signed.
	verifier *verifier
	inputs   Inputs
}

// Find returns the repository that a service config names, or a wait if it cannot be used yet.
func (c *Catalog) Find(ctx context.Context, inputs Inputs, name string) (*Repo, error) {
	notReady := func(format string, args ...any) (*Repo, error) {
		return nil, status.Waiting(api.ConditionInstall, api.ReasonRuntimeRepositoryNotReady, status.Recheck, format, args...)
	}
	rc, err := inputs.RepoConfig(ctx, name)
	if err != nil {
		return nil, err
	}
	if rc == nil || rc.DeletionTimestamp != nil {
		return notReady("There is no ShturvalRepoConfig %q; create it, or correct spec.reponame", name)
	}
	ready := meta.FindStatusCondition(rc.Status.Conditions, api.ConditionReady)
	if ready == nil || rc.Status.ObservedGeneration != rc.Generation {
		return notReady("The repository %s has not been read yet", name)
	}
	repo, err := c.open(ctx, inputs, rc)
	var signers *verifier
	if err == nil {
		signers, err = c.verifierOf(ctx, inputs, rc)
	}
	switch {
	case err != nil:
		return notReady("The repository %s is not ready: %w", name, err)
	case !rc.Status.Ready && repo.State().At.IsZero():
		return notReady("The repository %s is not ready: %s", name, ready.Message)
	case rc.Status.Ready:
		return &Repo{repo, c.announced(rc, repo), signers, inputs}, nil
	}
	return &Repo{repo: repo, verifier: signers, inputs: inputs}, nil // the last good index stays in use
}

// Resolve picks a version, from what the repository has said at notBefore or later.
func (r *Repo) Resolve(ctx context.Context, query chartrepo.Query, notBefore time.Time) (chartrepo.ResolvedChart, error) {
	defer releaseSlotIfSlow(ctx)()
	return r.repo.Resolve(ctx, query, latest(r.since, notBefore))
}

// Versions returns those of a chart, lowest first. It asks the repository again if what is known is older than since.
func (r *Repo) Versions(ctx context.Context, chart string, since time.Time) ([]string, error) {
	return r.repo.Versions(ctx, chart, since)
}

// PollEvery is how often a query must be resolved again because a new version would be no event, or 0.
func (r *Repo) PollEvery(query chartrepo.Query) time.Duration { return r.repo.PollEvery(query) }

// open reads a repository's Secret, and returns the repository as this process knows it.
func (c *Catalog) open(ctx context.Context, inputs Inputs, rc *api.ShturvalRepoConfig) (*chartrepo.Repo, error) {
	spec := rc.Spec
	source := chartrepo.Source{
		URL: spec.URL, Insecure: spec.Insecure, PlainHTTP: spec.PlainHTTP, SkipDigestCheck: spec.SkipDigestCheck,
		Username: spec.Username, Password: spec.Password, Interval: defaultInterval,
	}
	if spec.Interval != "" {
		interval, err := serviceconfig.ParseDuration(string(spec.Interval))
		if err != nil {
			return nil, fmt.Errorf("spec.interval: %w", err)
		}
		source.Interval = max(interval, leastInterval)
	}
	if spec.Git != nil {
		return c.openGit(ctx, inputs, rc, source.Interval)
	}
	if spec.SecretRef != nil {
		key := client.ObjectKey{Namespace: cmp.Or(spec.SecretRef.Namespace, c.namespace), Name: spec.SecretRef.Name}
		secret, err := inputs.Login(ctx, key.Namespace, key.Name)
		if err != nil {
			return nil, fmt.Errorf("spec.secretRef: %w", err)
		}
		if secret == nil {
			return nil, fmt.Errorf("spec.secretRef: there is no Secret %s; create it, or correct the reference", key)
		}
		if err := source.UseSecret(secret.Data); err != nil {
			return nil, fmt.Errorf("spec.secretRef: Secret %s: %w", key, err)
		}
	}
	return c.charts.Open(rc.Name, source)
}

func (c *Catalog) forget(name string) {
	c.charts.Forget(name)
	c.revisions.Delete(name)
	c.verifiers.Delete(name)
	c.reconcileRequests.Delete(name)
}

// announced returns how recent an index must be to hold what the status
// announces, which another replica may have written.
func (c *Catalog) announced(rc *api.ShturvalRepoConfig, repo *chartrepo.Repo) time.Time {
	kept, _ := c.revisions.Load(rc.Name)
	seen, _ := kept.(firstSeen)
	if seen.value != rc.Status.Revision {
		seen = firstSeen{value: rc.Status.Revision}
		if seen.value != repo.State().Revision {
			seen.at = time.Now()
		}
		c.revisions.Store(rc.Name, seen)
	}
	if repo.State().Revision == seen.value {
		return time.Time{}
	}
	return seen.at
}

// due is how recent a refresh must be: within the interval, and after the last request to reconcile.
func (c *Catalog) due(rc *api.ShturvalRepoConfig, repo *chartrepo.Repo) time.Time {
	if rc.Spec.Git != nil {
		return time.Now() // any wake-up may be that of a push, and a look costs one listing
	}
	request := firstSeen{value: rc.Annotations[api.AnnotationReconcile]}
	kept, _ := c.reconcileRequests.LoadOrStore(rc.Name, request)
	seen := kept.(firstSeen)
	if seen.value != request.value {
		seen = firstSeen{request.value, time.Now()}
		c.reconcileRequests.Store(rc.Name, seen)
	}
	return latest(seen.at, time.Now().Add(-repo.Interval()), c.announced(rc, repo))
}

func latest(times ...time.Time) time.Time { return slices.MaxFunc(times, time.Time.Compare) }

// releaseSlotIfSlow frees the worker's slot unless the returned function is called soon.
func releaseSlotIfSlow(ctx context.Context) (done func() bool) {
	return time.AfterFunc(slowAfter, func() { bus.ReleaseSlot(ctx) }).Stop
}
