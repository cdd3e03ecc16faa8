package changewindow

import (
	"fmt"
	"slices"
	"time"

	"github.com/wheelhouse-operator/wheelhouse/internal/kube"
	api "github.com/wheelhouse-operator/wheelhouse/libs/api/v1beta2"
	"github.com/wheelhouse-operator/wheelhouse/libs/api/wheelhouse/v1alpha1"
)

// mostSteps bounds a search through windows that follow each other without a gap.
const mostSteps = 5000

// Wait is the time for which a release may not be changed.
type Wait struct {
	// Until is in the zone of the window that ends the wait. It is zero if no end is in sight.
	Until time.Time
	// Why completes "because".
	Why string
	// Passing is true when the wait should end within seconds, although it has no time.
	Passing bool
}

// NeedsPerson reports whether the wait will not end by itself.
func (w *Wait) NeedsPerson() bool { return w.Until.IsZero() && !w.Passing }

// String completes a subject, such as "The upgrade".
func (w *Wait) String() string {
	if w.Until.IsZero() {
		return "waits, because " + w.Why
	}
	return fmt.Sprintf("waits until %s, because %s", w.Until.Format(time.RFC3339), w.Why)
}

// WaitOf returns nil if a release may be upgraded or removed now. It does no I/O and reads no clock.
func WaitOf(ssc *api.ShturvalServiceConfig, all []Window, now time.Time) *Wait {
	var allows, denies []Window
	var allowing, denying []string
	for _, w := range all {
		switch {
		case !w.Selects(ssc):
		case w.Invalid != nil:
			return &Wait{Why: fmt.Sprintf("the change window %s cannot be understood: %v", w.Name, w.Invalid)}
		case w.Spec.Action == v1alpha1.WindowAllow:
			allows, allowing = append(allows, w), append(allowing, w.Name)
		default:
			if s, found := w.spanFrom(now); found && !s.start.After(now) {
				denying = append(denying, w.Name)
			}
			denies = append(denies, w)
		}
	}
	wait := &Wait{Until: opening(allows, denies, now)}
	switch {
	case wait.Until.Equal(now):
		return justDeleted(ssc, all)
	case denying != nil:
		wait.Why = "changes are denied by the change window " + kube.JoinFirstFew(denying, ", ")
	default:
		wait.Why = "changes are allowed only in the change window " + kube.JoinFirstFew(allowing, ", ")
	}
	if wait.Until.IsZero() {
		wait.Why += ", and no opening is in sight"
	}
	return wait
}

// justDeleted holds a release whose status still names a window that has gone. That may be back in a moment.
func justDeleted(ssc *api.ShturvalServiceConfig, all []Window) *Wait {
	for _, name := range ssc.Status.ChangeWindows {
		if !slices.ContainsFunc(all, func(w Window) bool { return w.Name == name }) {
			return &Wait{Passing: true, Why: "the change window " + name + " has just been deleted, and may be back in a moment"}
		}
	}
	return nil
}

// opening returns the first time, at or after the given one, that no window denies and, if any allow, one does. It is zero if there is none.
func opening(allows, denies []Window, at time.Time) time.Time {
	for range mostSteps {
		tried := at
		if allows != nil {
			if at = firstActive(allows, at); at.IsZero() {
				break
			}
		}
		for _, w := range denies {
			if s, found := w.spanFrom(at); found && !s.start.After(at) {
				at = s.end
			}
		}
		if at.Equal(tried) {
			return at
		}
	}
	return time.Time{}
}

// firstActive returns the first time, at or after the given one, at which one of some windows is active, or zero.
func firstActive(windows []Window, at time.Time) (first time.Time) {
	for _, w := range windows {
		switch s, found := w.spanFrom(at); {
		case !found:
		case !s.start.After(at):
			return at
		case first.IsZero() || s.start.Before(first):
			first = s.start
		}
	}
	return first
}
