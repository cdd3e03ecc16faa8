package serviceconfig

import (
	"maps"
	"slices"

	api "github.com/wheelhouse-operator/wheelhouse/libs/api/v1beta2"
)

// Node is a service config's place in the order of installs and removals.
type Node struct {
	Dependencies, Classes []string
	Class                 string
	// BeingRemoved is true when it is being deleted or is absent.
	BeingRemoved bool
	// Holds is true while it holds a release.
	Holds    bool
	Critical bool
}

// NodeOf describes a service config.
func NodeOf(ssc *api.ShturvalServiceConfig) Node {
	return Node{
		Dependencies: ssc.Spec.Dependency, Classes: ssc.Spec.DependencyClass, Class: Class(ssc),
		BeingRemoved: BeingRemoved(ssc), Holds: ssc.Status.Release != nil, Critical: ssc.Spec.IsCritical || ssc.Name == api.SelfName,
	}
}

// Graph holds service configs by name. It need not hold all of them.
type Graph map[string]Node

// Beneath returns some known nodes, and all of g that they depend on, directly or not. Where g differs, the known ones count.
// It looks at the rest of g only to find the members of a class.
func (g Graph) Beneath(known Graph) Graph {
	found, queue := maps.Clone(known), slices.Collect(maps.Values(known))
	add := func(name string) {
		_, had := found[name]
		if node, exists := g[name]; exists && !had {
			found[name], queue = node, append(queue, node)
		}
	}
	for classes := map[string]bool{"": true}; len(queue) > 0; queue = queue[1:] {
		for _, name := range queue[0].Dependencies {
			add(name)
		}
		for _, class := range queue[0].Classes {
			if classes[class] {
				continue
			}
			classes[class] = true
			for name, member := range g {
				if member.Class == class {
					add(name)
				}
			}
		}
	}
	return found
}

// edges gives, for each service config, those that it cannot do without.
func (g Graph) edges() map[string][]string {
	members := map[string][]string{}
	for name, n := range g {
		if n.Class != "" && (n.Holds || !n.BeingRemoved) {
			members[n.Class] = append(members[n.Class], name)
		}
	}
	edges := make(map[string][]string, len(g))
	for name, n := range g {
		needs := slices.Clone(n.Dependencies)
		for _, class := range n.Classes {
			needs = append(needs, g.vital(members[class], name)...)
		}
		slices.Sort(needs)
		edges[name] = needs
	}
	return edges
}

// vital returns the members of a class that a dependent cannot do without: the
// only one there is, or else those that run, unless one of them stays.
func (g Graph) vital(members []string, dependent string) []string {
	others := slices.DeleteFunc(slices.Clone(members), func(m string) bool { return m == dependent })
	if len(others) == 1 {
		return others
	}
	running := slices.DeleteFunc(others, func(m string) bool { return !g[m].Holds })
	if slices.ContainsFunc(running, func(m string) bool { return !g[m].BeingRemoved }) {
		return nil
	}
	return running
}

// reach returns everything that can be reached from start in one step or
// more, each with the one before it on a shortest way.
func reach(edges map[string][]string, start string) map[string]string {
	from := map[string]string{}
	for queue := []string{start}; len(queue) > 0; queue = queue[1:] {
		for _, next := range edges[queue[0]] {
			if _, seen := from[next]; !seen {
				from[next] = queue[0]
				queue = append(queue, next)
			}
		}
	}
	return from
}

// Cycle returns a shortest chain of dependencies from name back to itself, or nil.
func (g Graph) Cycle(name string) []string { return cycle(g.edges(), name) }

// Cycles returns Cycle for a caller that asks about many. Where there is none, all of that takes linear time.
// The result is safe for concurrent use.
func (g Graph) Cycles() func(name string) []string {
	edges, leadsToOne := g.edges(), map[string]bool{}
	var visit func(name string) bool
	visit = func(name string) bool {
		if _, asked := leadsToOne[name]; !asked {
			leadsToOne[name] = true // to meet it again before the answer is known is to go round
			leadsToOne[name] = slices.ContainsFunc(edges[name], visit)
		}
		return leadsToOne[name]
	}
	for name := range edges {
		visit(name)
	}
	return func(name string) []string {
		if !leadsToOne[name] {
			return nil
		}
		return cycle(edges, name)
	}
}

func cycle(edges map[string][]string, name string) []string {
	from := reach(edges, name)
	if _, cyclic := from[name]; !cyclic {
		return nil
	}
	chain := []string{name}
	for at := from[name]; at != name; at = from[at] {
		chain = append(chain, at)
	}
	chain = append(chain, name)
	slices.Reverse(chain)
	return chain
}

// Blockers returns those that must go before name's release may be removed.
// The members of a cycle go together, once they are all being removed and nothing
// outside the cycle needs any of them.
func (g Graph) Blockers(name string) []string {
	return slices.Sorted(maps.Keys(g.NeededBy(name)))
}

// NeededBy gives, for each of the Blockers, the release that it needs: name itself if it can, or else another of name's cycle.
func (g Graph) NeededBy(name string) map[string]string {
	edges := g.edges()
	dependents := map[string][]string{}
	for dependent, needs := range edges {
		if n := g[dependent]; n.Holds || !n.BeingRemoved {
			for _, needed := range needs {
				dependents[needed] = append(dependents[needed], dependent)
			}
		}
	}
	needs, needers := reach(edges, name), reach(dependents, name)
	together := func(other string) bool {
		_, needed := needs[other]
		_, needing := needers[other]
		return other == name || needed && needing && g[other].BeingRemoved && !g[other].Critical
	}
	blockers := map[string]string{}
	for needed, list := range dependents {
		if !together(needed) {
			continue
		}
		for _, blocker := range slices.DeleteFunc(list, together) {
			if known, has := blockers[blocker]; !has || needed == name || known != name && needed < known {
				blockers[blocker] = needed
			}
		}
	}
	return blockers
}
