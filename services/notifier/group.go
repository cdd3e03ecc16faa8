package notifier

import (
	"fmt"
	"slices"

	"github.com/wheelhouse-operator/wheelhouse/internal/serviceconfig"
	"github.com/wheelhouse-operator/wheelhouse/internal/serviceconfig/overview"
	api "github.com/wheelhouse-operator/wheelhouse/libs/api/v1beta2"
	"github.com/wheelhouse-operator/wheelhouse/libs/api/wheelhouse/v1alpha1"
)

// grouping finds the releases whose trouble has one root cause, so that one message stands for them all.
type grouping struct {
	snapshot *overview.Snapshot
	why      func(name string) overview.Cause
	classes  map[string][]string
	wants    func(v1alpha1.NotifierEvent) bool
	releases map[string]*observation
	visited  map[string]bool
	// shared has the releases of each cause that is no release, such as a repository or a missing dependency.
	shared map[string][]*observation
	// waits are by the dependencies that are awaited. Thousands may await the same, and one explanation may go through all releases.
	waits map[string]wait
}

// wait is why some dependencies are not ready.
type wait struct {
	roots []overview.Cause
	// fault is a cause that is no release's trouble and will not end by itself, or "".
	fault string
}

// observeReleases returns every release by name. Those that another's message stands for are held.
func (p *planner) observeReleases(wants func(v1alpha1.NotifierEvent) bool) map[string]*observation {
	p.why = p.Explainer()
	g := &grouping{
		snapshot: p.Snapshot, why: p.why, classes: p.Classes(), wants: wants,
		releases: map[string]*observation{}, visited: map[string]bool{}, shared: map[string][]*observation{}, waits: map[string]wait{},
	}
	names := p.Names()
	for _, name := range names {
		g.releases[name] = observeRelease(p.Snapshot, name, p.spec.Selector, wants)
	}
	for _, name := range names {
		g.visit(g.releases[name])
	}
	for _, members := range g.shared {
		// The release that has spoken for the others goes on doing so.
		lead := slices.MinFunc(members, func(a, b *observation) int { return p.rankAsLead(a) - p.rankAsLead(b) })
		for _, o := range members {
			if o != lead {
				o.heldBy = lead
			}
		}
	}
	for _, name := range names {
		if o := g.releases[name]; o.heldBy != nil {
			o.state = stateHeld
			if root := o.root(); o.selected {
				root.relevant, root.affected = true, append(root.affected, name)
			}
		}
	}
	return g.releases
}

func (p *planner) rankAsLead(o *observation) int {
	switch e := p.ledger.Entries[o.subject()]; {
	case e != nil && e.knows(o.trouble):
		return 0
	case o.selected:
		return 1
	}
	return 2
}

// root is the release whose message stands for this one, which may be itself.
func (o *observation) root() *observation {
	for o.heldBy != nil {
		o = o.heldBy
	}
	return o
}

// visit finds what holds a release up. No release ends up held by itself, even in a cycle of dependencies.
func (g *grouping) visit(o *observation) {
	if g.visited[o.name] {
		return
	}
	g.visited[o.name] = true
	switch reason := g.snapshot.Release(o.name).State; {
	case o.state == stateTrouble && o.trouble.event == v1alpha1.EventUnhealthy:
		for _, name := range g.needs(o.ssc) {
			if other := g.releases[name]; other != nil && other.trouble.event == v1alpha1.EventUnhealthy && g.hold(o, other) {
				return
			}
		}
	case o.state == stateTrouble && (reason == api.ReasonRuntimeRepositoryNotReady || reason == api.ReasonRepositoryNotUpdated):
		cause := "repository " + o.ssc.Spec.RepoName
		g.shared[cause] = append(g.shared[cause], o)
	case reason == api.ReasonWaitingInstallDependency:
		g.visitWaiting(o)
	}
}

func (g *grouping) hold(o, by *observation) bool {
	if g.visit(by); by.root() == o {
		return false
	}
	o.heldBy = by
	return true
}

// needs returns a release's dependencies, and the members of each class that has no healthy one.
func (g *grouping) needs(ssc *api.ShturvalServiceConfig) []string {
	names := slices.Clone(ssc.Spec.Dependency)
	for _, class := range ssc.Spec.DependencyClass {
		if !slices.ContainsFunc(g.classes[class], func(name string) bool { return g.releases[name].healthy }) {
			names = append(names, g.classes[class]...)
		}
	}
	return names
}

// visitWaiting makes a wait trouble of its own only if no other release's message would explain it, and it will not end by itself.
func (g *grouping) visitWaiting(o *observation) {
	w := g.waitOf(o)
	for _, root := range w.roots {
		// A release that only waits too is no root cause.
		if other := g.releases[root.Release]; other.state == stateTrouble && other.trouble.reason != api.ReasonWaitingInstallDependency && g.hold(o, other) {
			return
		}
	}
	if w.fault == "" {
		return
	}
	o.take([]trouble{newTrouble(v1alpha1.EventFailed, api.ReasonWaitingInstallDependency, w.fault)}, g.wants)
	if o.state == stateTrouble {
		g.shared[w.fault] = append(g.shared[w.fault], o)
	}
}

// waitOf goes by `why`.
func (g *grouping) waitOf(o *observation) wait {
	awaited := fmt.Sprint(o.ssc.Spec.Dependency, o.ssc.Spec.DependencyClass, serviceconfig.Class(o.ssc))
	if w, known := g.waits[awaited]; known {
		return w
	}
	w := wait{roots: g.why(o.name).Actionable()}
	for _, root := range w.roots {
		if root.IsCycle() {
			w.fault = "cycle " + slices.Min(append(g.snapshot.Order().Cycle(root.Release), root.Release))
		} else if root.IsMissingDependency() || root.Reason == api.ReasonAbsent {
			w.fault = root.Message
		}
		if w.fault != "" {
			break
		}
	}
	g.waits[awaited] = w
	return w
}
