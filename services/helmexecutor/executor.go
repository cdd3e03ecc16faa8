// Package helmexecutor keeps repositories registered and Helm releases as their
// service configs declare them. It is the only service that writes to a release.
//
// All work on one release, drift repair included, runs under that release's
// lock. It never uninstalls in order to recover.
package helmexecutor

import (
	"context"
	"sync"
	"time"

	"k8s.io/utils/lru"

	"github.com/wheelhouse-operator/wheelhouse/internal/bus"
	"github.com/wheelhouse-operator/wheelhouse/internal/helm/chartrepo"
	"github.com/wheelhouse-operator/wheelhouse/internal/helm/renderer"
	"github.com/wheelhouse-operator/wheelhouse/internal/host"
	"github.com/wheelhouse-operator/wheelhouse/internal/serviceconfig"
	api "github.com/wheelhouse-operator/wheelhouse/libs/api/v1beta2"
)

// Service is the helm-executor.
func Service() host.Service {
	return host.Service{Name: "helm-executor", Run: run}
}

type executor struct {
	*host.Env
	charts   *chartrepo.Client
	renderer *renderer.Pool
	gate     *bus.SelfUpdateLock
	// manifests holds the objects of recently repaired releases, by the version of their record.
	manifests *lru.Cache
	fights    *fights
	// seen holds, by repository, the revision and the nudge that this process last acted on.
	seenRevision, seenNudge sync.Map
}

func run(ctx context.Context, env *host.Env) error {
	charts, err := chartrepo.NewClient(env.Settings.RepoCache)
	if err != nil {
		return err
	}
	file, err := newRepositoryFile(env.Settings.RepoConfig)
	if err != nil {
		return err
	}
	e := &executor{Env: env, charts: charts, manifests: lru.New(32), fights: newFights()}
	e.renderer = renderer.NewPool(renderer.Limits{Timeout: env.Settings.RenderTimeout, Memory: env.Settings.RenderMemory.Value()})
	defer e.renderer.Close()
	e.gate = &bus.SelfUpdateLock{
		Bus: env.Bus, Cooldown: env.Settings.SelfUpdateCooldown, WriterLease: env.Settings.PendingTimeout,
		MaxWait: env.Settings.HelmTimeout, Seed: e.selfUpdateUntil,
	}

	stopAPI, err := e.serveAPI()
	if err != nil {
		return err
	}
	defer stopAPI()

	var following sync.WaitGroup
	defer following.Wait()
	following.Go(func() {
		env.Bus.FollowRepositories(ctx, e.listRepositories, func(entries bus.Repositories) {
			if err := file.write(entries); err != nil {
				env.Log.Error("cannot write repositories.yaml", "error", err)
			}
		})
	})
	following.Go(func() { e.lifeline(ctx) })
	env.Consume(ctx,
		bus.Worker{Queue: bus.QueueRepositories, Handle: e.handleRepository},
		bus.Worker{Queue: bus.QueueReleases, Lock: releaseLock, Handle: e.handleRelease},
		bus.Worker{Queue: bus.QueueDrift, Lock: releaseLock, Handle: e.handleDrift},
	)
	return nil
}

// configOf is the service config that a key is about.
func configOf(key bus.Key) string {
	if key.Owner != "" {
		return key.Owner
	}
	return key.Name
}

func releaseLock(key bus.Key) string { return "release/" + configOf(key) }

func (e *executor) selfUpdateUntil(ctx context.Context) (time.Time, error) {
	self, err := serviceconfig.Get(ctx, e.Kube, api.SelfName)
	if self == nil || self.Status.SelfUpdateUntil == nil {
		return time.Time{}, err
	}
	return self.Status.SelfUpdateUntil.Time, nil
}
