package compat

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/wheelhouse-operator/wheelhouse/tests/chartserver"
	"github.com/wheelhouse-operator/wheelhouse/tests/cluster"
)

func TestSideBySide(t *testing.T) {
	released, current := versions(t)
	s := newSite(t, released, chartserver.App)
	services := []string{"watcher", "patch-merger", "helm-executor", "health-prober"}

	// The release makes the bus's stream and buckets, and the working tree finds them in use.
	old := s.start(released, cluster.Layout{Serve: services})
	s.install("lasting")
	s.atRevision(1, "lasting")
	next := s.start(current, cluster.Layout{Serve: services, NATSURL: old.NATS.URL})

	// With both of each service, chance decides who gets an event. The other mixes force each hand-over across versions.
	for i, mix := range []struct {
		name              string
		released, current []string
		releases          int
	}{
		{"both", services, services, 6},
		{"released-watcher", services[:1], services[1:], 2},
		{"released-workers", services[1:], services[:1], 2},
		{"released-executor", []string{"helm-executor"}, []string{"watcher", "patch-merger", "health-prober"}, 2},
	} {
		s.runOnly(old, mix.released)
		s.runOnly(next, mix.current)
		if !s.step(mix.name, func(s site) {
			var names []string
			for n := range mix.releases {
				names = append(names, fmt.Sprint(mix.name, "-", n))
			}
			s.patch(kindSSC, "lasting", "spec: {customvalues: {greeting: "+mix.name+"}}")
			s.takeThroughLife(names)
			s.atRevision(i+2, "lasting")
			s.await(mix.name, kindConfigMap, "lasting", "data", "greeting")
		}) {
			return
		}
	}
	for name, w := range map[string]*cluster.Wheelhouse{"released": old, "new": next} {
		if !strings.Contains(w.Serving("helm-executor")[0].Output(), "both-") {
			t.Errorf("the %s executor did none of the work while both ran", name)
		}
	}
}

// runOnly leaves the named services of an installation running, and no others.
func (s site) runOnly(w *cluster.Wheelhouse, services []string) {
	s.Helper()
	var wanted cluster.Wheelhouse
	for _, r := range w.Replicas {
		if slices.Contains(services, r.Name) {
			wanted.Replicas = append(wanted.Replicas, r)
		} else {
			must(s.T, r.Stop())
		}
	}
	must(s.T, wanted.Start(s.Context()))
}

func (s site) install(name string) {
	s.Helper()
	s.apply(fmt.Sprintf(`{apiVersion: ops.shturval.tech/v1beta2, kind: ShturvalServiceConfig, metadata: {name: %s},
 spec: {chart: app, version: 1.0.0, namespace: %s, reponame: charts}}`, name, namespace))
}

// takeThroughLife installs, upgrades, repairs and removes releases, all at once.
func (s site) takeThroughLife(names []string) {
	for _, name := range names {
		s.install(name)
	}
	s.atRevision(1, names...)

	for _, name := range names {
		s.patch(kindSSC, name, `spec: {customvalues: {greeting: upgraded}}`)
	}
	s.atRevision(2, names...)

	for _, name := range names {
		s.patch(kindConfigMap, name, `data: {greeting: by-hand}`)
		s.delete(kindService, name)
	}
	for _, name := range names {
		s.await("upgraded", kindConfigMap, name, "data", "greeting")
		s.awaitAny(kindService, name, "metadata", "uid")
	}
	s.atRevision(2, names...)

	for _, name := range names {
		s.delete(kindSSC, name)
	}
	for _, name := range names {
		s.await("", kindSSC, name, "metadata", "uid")
		s.await("", kindDeployment, name, "metadata", "uid")
		if revision, left := s.revisions()[name]; left {
			s.Errorf("release %s is removed, and its revision %d is left", name, revision)
		}
	}
}
