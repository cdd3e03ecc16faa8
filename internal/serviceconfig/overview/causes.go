package overview

import (
	"regexp"
	"slices"
	"strings"
)

// Explainer is Why for a caller that asks about many service configs. It builds their graph once.
func (s *Snapshot) Explainer() func(name string) Cause {
	q := s.inquire()
	return func(name string) Cause { return q.anew().about(name) }
}

// Actionable returns the links of a chain that have advice, each root cause before what it holds up.
func (c Cause) Actionable() (links []Cause) {
	for _, cause := range c.Because {
		links = append(links, cause.Actionable()...)
	}
	if c.Advice != "" {
		links = append(links, c)
	}
	return links
}

// IsCycle reports whether the link closes a cycle of dependencies.
func (c Cause) IsCycle() bool { return c.Advice == adviceCycle }

// IsMissingDependency reports whether the link names a dependency or a class that does not exist.
// The reason does not tell: a release keeps it for a moment after its dependencies have become ready.
func (c Cause) IsMissingDependency() bool { return strings.Contains(c.Advice, orCorrectDependency) }

// HealthProblems has a cause for each object of a service config that is not healthy, whatever else it waits for.
func (s *Snapshot) HealthProblems(name string) []Cause { return healthProblems(s.Configs[name]) }

// givenUp matches a problem that its controller has declared. An object that is merely not ready may be on its way.
var givenUp = regexp.MustCompile(`^\w+ \S+ (?:has failed|has lost its volume|cannot create its Pods|has passed its progress deadline)`)

// Stuck reports whether a release's health problems include one that more time for a rollout will not end.
func Stuck(problems []Cause) bool {
	return slices.ContainsFunc(problems, func(c Cause) bool { return stuckPod.MatchString(c.Message) || givenUp.MatchString(c.Message) })
}
