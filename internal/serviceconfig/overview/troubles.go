package overview

import (
	"cmp"
	"maps"
	"slices"
	"strings"
	"time"

	api "github.com/wheelhouse-operator/wheelhouse/libs/api/v1beta2"
)

// Survey is the state of every release, and the root causes among them.
type Survey struct {
	Releases map[string]Surveyed
	// Troubles has failures before approvals, and those that hold up the most first.
	Troubles []Trouble

	inquiry *inquiry
}

// Surveyed is a release with its place among the others.
type Surveyed struct {
	Release
	Standing Standing
	// HeldBy are the service configs that it waits for.
	HeldBy []string
}

// InCycle reports whether it waits for dependencies that form a cycle.
func (r Surveyed) InCycle() bool {
	return r.State == api.ReasonWaitingInstallDependency && strings.Contains(r.Message, "form a cycle")
}

// Trouble is a root cause that needs a person.
type Trouble struct {
	// Title is the name of a release, or else names a repository, a missing dependency or a cycle.
	Title string
	// Release is the one at fault, or else the first that meets the fault.
	Release  string
	Standing Standing
	// Holds are the releases that wait because of it, the nearest first.
	Holds []string
}

// Survey takes time in proportion to the releases, and to what each root cause holds up.
func (s *Snapshot) Survey(now time.Time) *Survey {
	v := &Survey{Releases: make(map[string]Surveyed, len(s.Configs)), inquiry: s.inquire()}
	names := s.Names()
	for _, name := range names {
		r := s.Release(name)
		v.Releases[name] = Surveyed{Release: r, Standing: StandingOf(s.Configs[name], r.State, now)}
	}
	waiters, sharedBy := map[string][]string{}, map[string][]string{}
	for _, name := range names {
		r := v.Releases[name]
		var faults []string
		r.HeldBy, faults = v.awaited(s.Configs[name], r.State)
		for _, other := range r.HeldBy {
			waiters[other] = append(waiters[other], name)
		}
		for _, fault := range faults {
			sharedBy[fault], r.Standing = append(sharedBy[fault], name), Failing
		}
		if r.InCycle() {
			r.Standing = Failing
		}
		v.Releases[name] = r
	}

	explained := map[string]bool{}
	add := func(title string, standing Standing, first ...string) {
		reached := behind(waiters, first)
		for _, name := range reached {
			explained[name] = true
		}
		if title == first[0] {
			reached = reached[1:]
		}
		v.Troubles = append(v.Troubles, Trouble{title, first[0], standing, reached})
	}
	for _, fault := range slices.Sorted(maps.Keys(sharedBy)) {
		add(fault, Failing, sharedBy[fault]...)
	}
	for _, name := range names {
		switch r := v.Releases[name]; {
		case explained[name]:
		case r.InCycle():
			add("A cycle of dependencies", Failing, name)
		case r.Standing <= NeedsApproval, r.Standing == Paused && waiters[name] != nil:
			add(name, r.Standing, name)
		case r.State == api.ReasonWaitingUninstallDependency && r.HeldBy == nil:
			add(name, r.Standing, name)
		}
	}
	slices.SortStableFunc(v.Troubles, func(a, b Trouble) int {
		return cmp.Or(cmp.Compare(a.Standing, b.Standing), cmp.Compare(len(b.Holds), len(a.Holds)))
	})
	return v
}

// awaited returns the service configs that one waits for, and the faults outside any service config that it meets.
func (v *Survey) awaited(ssc *api.ShturvalServiceConfig, state string) (names, faults []string) {
	switch state {
	case api.ReasonRuntimeRepositoryNotReady, api.ReasonRepositoryNotUpdated:
		return nil, []string{"The repository " + ssc.Spec.RepoName}
	case api.ReasonWaitingUninstallDependency:
		return slices.DeleteFunc(v.inquiry.order.Blockers(ssc.Name), func(name string) bool { return v.Releases[name].Ready }), nil
	case api.ReasonWaitingInstallDependency:
		for _, name := range ssc.Spec.Dependency {
			if v.inquiry.Hidden[name] != "" {
				continue
			}
			if _, exists := v.Releases[name]; !exists {
				faults = append(faults, "The missing "+name)
			} else if !v.inquiry.ServesDependents(name) {
				names = append(names, name)
			}
		}
		for _, class := range ssc.Spec.DependencyClass {
			if v.inquiry.Hidden[classPrefix+class] != "" {
				continue
			}
			if members := v.inquiry.othersOf(class, ssc.Name); len(members) == 0 {
				faults = append(faults, "The missing class "+class)
			} else if !slices.ContainsFunc(members, v.inquiry.ServesDependents) {
				names = append(names, members...)
			}
		}
	}
	return names, faults
}

// behind returns the first, and then all that wait for them, each once.
func behind(waiters map[string][]string, first []string) (all []string) {
	seen := map[string]bool{}
	for queue := slices.Clone(first); len(queue) > 0; queue = queue[1:] {
		if name := queue[0]; !seen[name] {
			seen[name], all, queue = true, append(all, name), append(queue, waiters[name]...)
		}
	}
	return all
}

// RootCause is the end of the chain that Why gives for a trouble's release, with the advice on the way.
func (v *Survey) RootCause(t Trouble) Cause {
	root := v.inquiry.anew().about(t.Release)
	if t.Standing == Failing {
		for root.Because != nil {
			// A missing dependency is a cause about the release itself, beside those about others.
			deeper := root.Because[max(slices.IndexFunc(root.Because, func(c Cause) bool { return c.Release == t.Release }), 0)]
			if root.Reason != api.ReasonErrorServiceNotHealthy && root.Reason != api.ReasonWaitingChangeWindow && root.Advice != "" && StandingOfReason(root.Reason) == Failing {
				break // what runs may be unhealthy too, but is not what has failed
			}
			deeper.Advice = strings.TrimSpace(deeper.Advice + "\n" + root.Advice)
			root = deeper
		}
	}
	if r := v.Releases[t.Release]; strings.HasPrefix(root.Message, t.Release+" is not ready (") {
		root.Message = r.Message
	}
	return root
}
