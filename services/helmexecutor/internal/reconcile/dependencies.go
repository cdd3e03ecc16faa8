package reconcile

import (
	"cmp"
	"context"
	"time"

	"github.com/wheelhouse-operator/wheelhouse/internal/helm/chartrepo"
	"github.com/wheelhouse-operator/wheelhouse/internal/kube"
	"github.com/wheelhouse-operator/wheelhouse/internal/serviceconfig"
	api "github.com/wheelhouse-operator/wheelhouse/libs/api/v1beta2"
	"github.com/wheelhouse-operator/wheelhouse/services/helmexecutor/internal/state"
	"github.com/wheelhouse-operator/wheelhouse/services/helmexecutor/internal/status"
)

// dependencies holds installs, upgrades and removals to their order.
type dependencies struct {
	kube   *kube.Client
	reader *state.Reader
	graph  *graphView
}

// awaitReady returns a wait unless all that a service config depends on is ready.
func (d dependencies) awaitReady(ctx context.Context, ssc *api.ShturvalServiceConfig, lookForCycle bool) error {
	if len(ssc.Spec.Dependency)+len(ssc.Spec.DependencyClass) == 0 {
		return nil
	}
	r := d.readerFor(ssc)
	unmet, err := r.unmet(ctx)
	var cycle []string
	// What is ready waits for no release that does not exist yet. A cycle through a manual one shows at the first upgrade.
	switch {
	case err != nil || !lookForCycle:
	case unmet != nil:
		cycle, err = d.cycleBehindWait(ctx, r)
	case ssc.Status.Release != nil:
		cycle, err = r.cycle(ctx)
	}
	switch {
	case err != nil:
		return err
	case cycle != nil:
		return waitForDependency("The dependencies form a cycle: %s; remove one of them", serviceconfig.NameCycle(ssc, cycle))
	case unmet != nil:
		return waitForDependency("Waiting for %s", kube.JoinFirstFew(unmet, "; "))
	}
	return nil
}

// longWalk is how many reads the search for one cycle may take, before the next ones share a list.
const longWalk = 4

// cycleBehindWait is for a release that waits either way. So a graph that lags can only delay a better message.
func (d dependencies) cycleBehindWait(ctx context.Context, r *dependencyReader) ([]string, error) {
	began, read := time.Now(), len(r.byName)
	known := serviceconfig.Graph{}
	for name, ssc := range r.byName {
		if ssc != nil {
			known[name] = serviceconfig.NodeOf(ssc)
		}
	}
	if f := d.graph.followed(); f != nil && f.beneath(known).Cycle(r.ssc.Name) == nil {
		return nil, nil
	}
	cycle, err := r.cycle(ctx)
	if err == nil && len(r.byName)-read > longWalk && d.graph.followed() == nil {
		_, err = d.graph.since(ctx, began)
	}
	return cycle, err
}

// awaitRunning is awaitReady for a restore. A dependency that runs will do, although it is held or its next change waits.
func (d dependencies) awaitRunning(ctx context.Context, ssc *api.ShturvalServiceConfig) error {
	r := d.readerFor(ssc)
	r.runningWillDo = true
	unmet, err := r.unmet(ctx)
	if err != nil || unmet == nil {
		return err
	}
	// Those of a cycle ran together before the backup, and have no order.
	if cycle, err := r.cycle(ctx); err != nil || cycle != nil {
		return err
	}
	// The health of one that is not ready is no event.
	return status.Waiting(api.ConditionInstall, api.ReasonWaitingInstallDependency, 5*time.Second, "Waiting for %s", kube.JoinFirstFew(unmet, "; "))
}

func (d dependencies) readerFor(ssc *api.ShturvalServiceConfig) *dependencyReader {
	return &dependencyReader{kube: d.kube, reader: d.reader, ssc: ssc, byName: map[string]*api.ShturvalServiceConfig{ssc.Name: ssc}, byClass: map[string][]string{}}
}

func waitForDependency(format string, args ...any) error {
	return status.Waiting(api.ConditionInstall, api.ReasonWaitingInstallDependency, status.Recheck, format, args...)
}

// awaitVersions returns a wait while a dependency's range has a newer version on
// offer. One refresh may bring new versions of both, and no status shows that yet.
func (d dependencies) awaitVersions(ctx context.Context, ssc *api.ShturvalServiceConfig) error {
	for _, name := range ssc.Spec.Dependency {
		other, err := serviceconfig.Get(ctx, d.kube, name)
		if other == nil {
			return cmp.Or(err, status.ErrStale)
		}
		if serviceconfig.OnlyWaitsForWindow(other) {
			continue
		}
		if behind, err := d.reader.BehindGit(ctx, other); err != nil {
			return err
		} else if behind {
			return status.Waiting(api.ConditionInstall, api.ReasonWaitingInstallDependency, 5*time.Second, "Waiting for %s, which has yet to take its chart's change in Git", name)
		}
		query, err := chartrepo.ParseQuery(other.Spec.Chart, serviceconfig.VersionRange(other))
		if query.Installed = other.Status.CurrentVersion; err != nil || query.Exact() || other.Status.AppliedMode != api.ModeAuto {
			continue
		}
		// A dependency whose repository is in trouble stays as it is.
		repo, err := d.reader.Catalog.Find(ctx, d.reader.Inputs, other.Spec.RepoName)
		if err != nil {
			continue
		}
		if offered, err := repo.Resolve(ctx, query, time.Time{}); err == nil && query.MovesTo(offered) {
			if serviceconfig.HasAccount(ssc) {
				return waitForDependency("Waiting for %s, which has yet to move to a newer version", name)
			}
			return waitForDependency("Waiting for %s, which has yet to move to version %s", name, offered.Version)
		}
	}
	return nil
}
