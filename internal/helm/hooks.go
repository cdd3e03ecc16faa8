package helm

import (
	"cmp"
	"slices"

	"helm.sh/helm/v3/pkg/release"
	helmtime "helm.sh/helm/v3/pkg/time"
)

// Phase is when a hook runs, such as "pre-upgrade".
type Phase string

// DeletePolicy is a moment at which a hook's objects may be deleted.
type DeletePolicy = release.HookDeletePolicy

// The moments.
const (
	BeforeCreation = release.HookBeforeHookCreation
	OnSuccess      = release.HookSucceeded
	OnFailure      = release.HookFailed
)

// Hook is one hook of a release.
type Hook struct{ h *release.Hook }

// AllHooks returns the hooks of every phase.
func (r *Release) AllHooks() []Hook {
	hooks := make([]Hook, len(r.r.Hooks))
	for i, h := range r.r.Hooks {
		hooks[i] = Hook{h}
	}
	return hooks
}

// Hooks returns the hooks of a phase, in the order in which they run.
func (r *Release) Hooks(phase Phase) []Hook {
	hooks := slices.DeleteFunc(r.AllHooks(), func(h Hook) bool { return !h.RunsOn(phase) })
	slices.SortStableFunc(hooks, func(a, b Hook) int {
		return cmp.Or(cmp.Compare(a.h.Weight, b.h.Weight), cmp.Compare(a.h.Name, b.h.Name))
	})
	return hooks
}

// RunsOn reports whether the hook is for a phase.
func (h Hook) RunsOn(phase Phase) bool { return slices.Contains(h.h.Events, release.HookEvent(phase)) }

// Succeeded reports whether the hook ran for its revision, and ended well.
func (h Hook) Succeeded() bool { return h.h.LastRun.Phase == release.HookPhaseSucceeded }

// Manifest is the hook's object.
func (h Hook) Manifest() string { return h.h.Manifest }

// Template is the file that the hook came from.
func (h Hook) Template() string { return h.h.Path }

// DeletedOn reports whether the hook's objects are deleted at a moment.
func (h Hook) DeletedOn(moment DeletePolicy) bool {
	return slices.Contains(h.h.DeletePolicies, moment) || len(h.h.DeletePolicies) == 0 && moment == BeforeCreation
}

// Start notes in the release that the hook runs, and returns the call that notes its end.
func (h Hook) Start() (end func(succeeded bool)) {
	h.h.LastRun = release.HookExecution{StartedAt: helmtime.Now(), Phase: release.HookPhaseRunning}
	return func(succeeded bool) {
		h.h.LastRun.CompletedAt, h.h.LastRun.Phase = helmtime.Now(), release.HookPhaseFailed
		if succeeded {
			h.h.LastRun.Phase = release.HookPhaseSucceeded
		}
	}
}
