package overview

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync"

	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/wheelhouse-operator/wheelhouse/internal/kube"
	"github.com/wheelhouse-operator/wheelhouse/internal/serviceconfig"
	"github.com/wheelhouse-operator/wheelhouse/internal/spelling"
	api "github.com/wheelhouse-operator/wheelhouse/libs/api/v1beta2"
)

// Cause is one link of the chain from a service config to what holds it up.
type Cause struct {
	// Release is the service config that the link is about.
	Release string `json:"release"`
	Reason  string `json:"reason"`
	Message string `json:"message"`
	// Advice is set on a root cause, and on a link that a person can undo. Each line is one thing to do.
	Advice string `json:"advice,omitempty"`
	// Commit last changed the release's input, if a Source applies that. Only the first link about a release has it.
	Commit  api.Commit `json:"commit,omitzero"`
	Because []Cause    `json:"because,omitempty"`
}

// Why explains the state of a service config that exists.
func (s *Snapshot) Why(name string) Cause {
	return s.inquire().about(name)
}

// WhyAll explains those of some service configs that exist. A cause that they share is given once.
func (s *Snapshot) WhyAll(names []string) (causes []Cause) {
	q := s.inquire()
	for _, name := range names {
		if s.Configs[name] != nil && !q.seen[name] {
			causes = append(causes, q.about(name))
		}
	}
	return causes
}

type inquiry struct {
	*Snapshot
	order   serviceconfig.Graph
	cycleOf func(name string) []string
	classes map[string][]string
	seen    map[string]bool
	// trail leads from the question to the present link.
	trail []string
}

func (s *Snapshot) inquire() *inquiry {
	order := s.Order()
	cycles := sync.OnceValue(order.Cycles) // only a wait for a dependency needs them
	cycleOf := func(name string) []string { return cycles()(name) }
	return &inquiry{Snapshot: s, order: order, cycleOf: cycleOf, classes: s.Classes(), seen: map[string]bool{}}
}

// anew is for another question about the same snapshot. It shares the graph, and has seen nothing.
func (q *inquiry) anew() *inquiry {
	next := *q
	next.seen, next.trail = map[string]bool{}, nil
	return &next
}

func (q *inquiry) about(name string) Cause {
	ssc, r := q.Configs[name], q.Release(name)
	c := Cause{Release: name, Reason: r.State, Message: fmt.Sprintf("%s is not ready (%s): %s", name, r.State, r.Message)}
	if at := slices.Index(q.trail, name); at >= 0 {
		c.Message = "The dependencies form a cycle: " + strings.Join(append(slices.Clone(q.trail[at:]), name), " -> ")
		c.Advice = adviceCycle
		return c
	}
	if q.seen[name] {
		c.Message = name + " is not ready, as above"
		return c
	}
	q.seen[name], q.trail, c.Commit = true, append(q.trail, name), ssc.Status.Commit
	defer func() { q.trail = q.trail[:len(q.trail)-1] }()

	switch {
	case r.Ready:
		c.Message = name + " is ready: " + serviceconfig.Readiness(ssc).Message
		if sync := failing(ssc, api.ConditionSync); sync != nil {
			c.Because = []Cause{{Release: name, Reason: sync.Reason, Message: sync.Reason + ": " + sync.Message, Advice: advise(ssc, sync.Reason, "")}}
		}
		c.Because = append(c.Because, pruning(ssc)...)
		if r.Suspended {
			c.Advice = advise(ssc, api.ReasonSuspended, "")
		}
		for _, waits := range serviceconfig.TooYoung(ssc, ssc.Status.SeenVersions, kube.Now()) {
			c.Because = append(c.Because, Cause{Release: name, Reason: api.ReasonWaitingVersionAge, Message: waits, Advice: advise(ssc, api.ReasonWaitingVersionAge, "")})
		}
		return c
	case r.State == api.ReasonWaitingInstallDependency:
		var awaited []string
		if q.Hidden != nil && strings.Contains(r.Message, "form a cycle") && q.cycleOf(name) == nil {
			c.Advice = adviceCycle // it leads through what cannot be seen
		} else if awaited, c.Because = q.dependencies(ssc); awaited != nil {
			c.Message = name + " waits for " + strings.Join(awaited, ", ")
		} else if q.cycleOf(name) != nil {
			c.Advice = adviceCycle // the others in it are ready, so no cause leads round it
		}
	case r.State == api.ReasonWaitingUninstallDependency:
		needs := q.order.NeededBy(name)
		for _, dependent := range slices.Sorted(maps.Keys(needs)) {
			c.Because = append(c.Because, q.dependent(dependent, needs[dependent], name))
		}
	case r.State == api.ReasonErrorServiceNotHealthy:
		c.Message = name + " is installed, but not healthy"
		c.Because, c.Advice = healthProblems(ssc), wayBack(ssc, r.State)
	case slices.Contains(runsMeanwhile, r.State):
		c.Because, c.Advice = healthProblems(ssc), advise(ssc, r.State, r.Message)
		if r.State != api.ReasonTestsFailed && r.State != api.ReasonTestsAborted {
			c.Because = append(c.Because, testProblem(ssc)...)
		}
		if back := wayBack(ssc, r.State); back != "" {
			c.Advice += "\n" + back
		}
	case r.State == api.ReasonRuntimeRepositoryNotReady || r.State == api.ReasonRepositoryNotUpdated:
		if repo := q.Repos[ssc.Spec.RepoName]; repo != nil {
			if ready := meta.FindStatusCondition(repo.Status.Conditions, api.ConditionReady); ready != nil && !repo.Status.Ready {
				c.Message = name + " waits for the repository " + repo.Name
				c.Because = []Cause{{Release: name, Reason: ready.Reason, Message: ready.Message, Advice: advise(ssc, r.State, ready.Message)}}
			}
		}
	}
	if c.Because == nil && c.Advice == "" {
		c.Advice = advise(ssc, r.State, r.Message)
	}
	c.Because = append(c.Because, pruning(ssc)...)
	if r.Suspended && r.State != api.ReasonSuspended {
		c.Because = append(c.Because, Cause{Release: name, Reason: api.ReasonSuspended,
			Message: serviceconfig.RequestsOf(ssc).Suspension(), Advice: advise(ssc, api.ReasonSuspended, "")})
	}
	return c
}

// dependent says why one service config holds back a removal that is waiting. What it needs is that release, or another of its cycle.
func (q *inquiry) dependent(name, needed, waiting string) Cause {
	node, class := q.order[name], q.order[needed].Class
	if node.BeingRemoved {
		return q.about(name)
	}
	c := Cause{Release: name, Reason: api.ReasonWaitingUninstallDependency, Message: name + " depends on " + needed,
		Advice: fmt.Sprintf("Remove %s, or its dependency on %s.", name, needed)}
	if !slices.Contains(node.Dependencies, needed) && slices.Contains(node.Classes, class) {
		c.Message = fmt.Sprintf("%s depends on the class %s, and no other member stays", name, class)
		c.Advice = fmt.Sprintf("Install another member of the class %s, or remove %s or its spec.dependencyclass.", class, name)
	}
	if needed != waiting {
		c.Message += fmt.Sprintf("; %s and %s are in a dependency cycle, and go together", needed, waiting)
	}
	return c
}

// runsMeanwhile are the states that say nothing of the health of what runs.
var runsMeanwhile = []string{
	api.ReasonInstalling, api.ReasonUpgrading, api.ReasonRollingBack,
	api.ReasonReleaseRollback, api.ReasonReleaseAborted, api.ReasonWaitingApproval, api.ReasonUpgradeLoop,
	api.ReasonWaitingChangeWindow, api.ReasonTestsFailed, api.ReasonTestsAborted,
}

// failing returns a condition if it is false.
func failing(ssc *api.ShturvalServiceConfig, kind string) *metav1.Condition {
	if c := meta.FindStatusCondition(ssc.Status.Conditions, kind); c != nil && c.Status == metav1.ConditionFalse {
		return c
	}
	return nil
}

// pruning has a cause if dropped objects have yet to be deleted.
func pruning(ssc *api.ShturvalServiceConfig) []Cause {
	if c := failing(ssc, api.ConditionPrune); c != nil {
		return []Cause{{Release: ssc.Name, Reason: c.Reason, Message: c.Reason + ": " + c.Message, Advice: advise(ssc, c.Reason, "")}}
	}
	return nil
}

// healthProblems has a cause for each object that is not healthy.
func healthProblems(ssc *api.ShturvalServiceConfig) (causes []Cause) {
	if healthy := failing(ssc, api.ConditionHealthy); healthy != nil {
		for problem := range strings.SplitSeq(healthy.Message, "; ") {
			causes = append(causes, Cause{Release: ssc.Name, Reason: healthy.Reason, Message: problem, Advice: advise(ssc, healthy.Reason, problem)})
		}
	}
	return causes
}

// othersOf returns the members of a class, without one.
func (q *inquiry) othersOf(class, self string) []string {
	return slices.DeleteFunc(slices.Clone(q.classes[class]), func(name string) bool { return name == self })
}

// orCorrectDependency is in the advice for a missing dependency or class, and in no other.
const orCorrectDependency = ", or correct spec.dependency"

func (q *inquiry) dependencies(ssc *api.ShturvalServiceConfig) (awaited []string, causes []Cause) {
	missing := func(what, message, advice string) {
		awaited = append(awaited, what)
		causes = append(causes, Cause{Release: ssc.Name, Reason: api.ReasonWaitingInstallDependency, Message: message, Advice: advice})
	}
	hidden := func(need, what string) {
		if q.Hidden[need] == HiddenNotReady {
			missing(what, what+" is not ready", "Wait, or ask whoever looks after "+what+". Your role shows no more of it.")
		}
	}
	for _, name := range ssc.Spec.Dependency {
		if q.Hidden[name] != "" {
			hidden(name, name)
		} else if q.Configs[name] == nil {
			missing(name, name+" does not exist", fmt.Sprintf("Create %s"+orCorrectDependency+" of %s%s", name, ssc.Name,
				strings.TrimSuffix("; "+spelling.Suggest(name, q.Names(), ""), "; ")))
		} else if !q.ServesDependents(name) {
			awaited, causes = append(awaited, name), append(causes, q.about(name))
		}
	}
	for _, class := range ssc.Spec.DependencyClass {
		members := q.othersOf(class, ssc.Name)
		if state := q.Hidden[classPrefix+class]; state == HiddenReady || state != "" && len(members) == 0 {
			hidden(classPrefix+class, "the class "+class)
		} else if len(members) == 0 {
			missing("the class "+class, "No other service config has the class "+class,
				fmt.Sprintf("Give one serviceclass: %s"+orCorrectDependency+"class of %s.", class, ssc.Name))
		} else if !slices.ContainsFunc(members, q.ServesDependents) {
			awaited = append(awaited, "the class "+class)
			for _, name := range members {
				causes = append(causes, q.about(name))
			}
		}
	}
	return awaited, causes
}
