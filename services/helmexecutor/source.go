package helmexecutor

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"time"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/wheelhouse-operator/wheelhouse/internal/bus"
	"github.com/wheelhouse-operator/wheelhouse/internal/helm/chartrepo"
	"github.com/wheelhouse-operator/wheelhouse/internal/serviceconfig"
	api "github.com/wheelhouse-operator/wheelhouse/libs/api/v1beta2"
)

const (
	defaultInterval = 10 * time.Minute
	leastInterval   = 5 * time.Second
	// slowAfter is how long a worker waits for a repository before it gives up its slot.
	slowAfter = 250 * time.Millisecond
)

// openRepository reads a repository's Secret, and returns the repository as this process knows it.
func (e *executor) openRepository(ctx context.Context, rc *api.ShturvalRepoConfig) (*chartrepo.Repo, error) {
	spec := rc.Spec
	source := chartrepo.Source{
		URL: spec.URL, Insecure: spec.Insecure, PlainHTTP: spec.PlainHTTP,
		Username: spec.Username, Password: spec.Password, Interval: defaultInterval,
	}
	if spec.Interval != "" {
		interval, err := serviceconfig.ParseDuration(string(spec.Interval))
		if err != nil {
			return nil, fmt.Errorf("spec.interval: %w", err)
		}
		source.Interval = max(interval, leastInterval)
	}
	if spec.SecretRef != nil {
		key := client.ObjectKey{Namespace: cmp.Or(spec.SecretRef.Namespace, e.Settings.Namespace), Name: spec.SecretRef.Name}
		var secret corev1.Secret
		err := e.Kube.Get(ctx, key, &secret)
		if apierrors.IsNotFound(err) {
			return nil, fmt.Errorf("spec.secretRef: there is no Secret %s; create it, or correct the reference", key)
		}
		if err == nil {
			err = source.UseSecret(secret.Data)
		}
		if err != nil {
			return nil, fmt.Errorf("spec.secretRef: Secret %s: %w", key, err)
		}
	}
	return e.charts.Open(rc.Name, source)
}

// sighting is when this process first saw a value in a repository.
type sighting struct {
	value string
	at    time.Time
}

// announced returns how recent an index must be to hold what the status
// announces, which another replica may have written.
func (e *executor) announced(rc *api.ShturvalRepoConfig, repo *chartrepo.Repo) time.Time {
	kept, _ := e.seenRevision.Load(rc.Name)
	seen, _ := kept.(sighting)
	if seen.value != rc.Status.Revision {
		seen = sighting{value: rc.Status.Revision}
		if seen.value != repo.State().Revision {
			seen.at = time.Now()
		}
		e.seenRevision.Store(rc.Name, seen)
	}
	if repo.State().Revision == seen.value {
		return time.Time{}
	}
	return seen.at
}

// patiently runs a request to a repository, and frees the worker's slot if it turns out slow.
func patiently(ctx context.Context, request func() error) error {
	defer time.AfterFunc(slowAfter, func() { bus.ReleaseSlot(ctx) }).Stop()
	return request()
}

// notBefore delays an error's retry until its repository can be asked again.
func notBefore(err error) error {
	var later *chartrepo.LaterError
	if errors.As(err, &later) {
		return errors.Join(err, bus.RetryAfter(time.Until(later.At)))
	}
	return err
}
