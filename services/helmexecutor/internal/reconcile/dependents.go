package reconcile

import (
	"context"
	"reflect"
	"time"

	"github.com/wheelhouse-operator/wheelhouse/internal/serviceconfig"
	api "github.com/wheelhouse-operator/wheelhouse/libs/api/v1beta2"
	"github.com/wheelhouse-operator/wheelhouse/services/helmexecutor/internal/status"
)

// awaitDependents returns a wait while something needs the release. It may miss a
// dependency that is newer than the service config's last write, which confirmNoDependents does not.
func (d dependencies) awaitDependents(ctx context.Context, w *status.Writer) error {
	return d.waitForBlockers(ctx, w, w.Version(), w.Began)
}

// confirmNoDependents follows the status write that begins an uninstall, and misses nothing that came before that write.
func (d dependencies) confirmNoDependents(ctx context.Context, w *status.Writer) error {
	version := w.Version()
	if version == w.SSC.ResourceVersion {
		version = noVersion // a retry writes nothing that would show how far the watch has come
	}
	// Even a list that this very step has made may be older than the write.
	return d.waitForBlockers(ctx, w, version, time.Now())
}

// waitForBlockers goes by a watch that has brought the given version of the service config, or by a list that began at notBefore or later.
func (d dependencies) waitForBlockers(ctx context.Context, w *status.Writer, version string, notBefore time.Time) error {
	graph, err := d.graph.asOf(ctx, w.SSC.Name, version, notBefore)
	var blockers []string
	if err == nil {
		blockers, err = d.blockers(ctx, graph, w.SSC.Name, notBefore)
	}
	switch {
	case err != nil:
		return status.Failed(api.ConditionUninstall, api.ReasonErrorCheckSscStatus, err)
	case len(blockers) > 0:
		return status.Waiting(api.ConditionUninstall, api.ReasonWaitingUninstallDependency, status.Recheck,
			"The release keeps running for what depends on it: %s; remove those, or their dependency, first", serviceconfig.NameOthers(w.SSC, blockers))
	}
	return nil
}

// blockers confirms a wait live. The graph may be older than the event that was to end it, and no second one would come.
func (d dependencies) blockers(ctx context.Context, graph serviceconfig.Graph, name string, notBefore time.Time) ([]string, error) {
	for {
		blockers := graph.Blockers(name)
		if len(blockers) == 0 {
			return nil, nil
		}
		// Here a change to others than the blockers can end the wait too.
		if graph[name].Class != "" || graph.Cycle(name) != nil {
			listed, err := d.graph.since(ctx, notBefore)
			return listed.Blockers(name), err
		}
		switch first, err := serviceconfig.Get(ctx, d.kube, blockers[0]); {
		case err != nil:
			return nil, err
		case first == nil:
			delete(graph, blockers[0])
		case reflect.DeepEqual(serviceconfig.NodeOf(first), graph[first.Name]):
			return blockers, nil
		default:
			graph[first.Name] = serviceconfig.NodeOf(first)
		}
	}
}
