// Package changewindow says when a release may be upgraded or removed.
//
// It goes by the specs of the ChangeWindows and a time that it is given, never
// by a status. A window that cannot be understood holds its releases at all times.
package changewindow

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime"

	"github.com/wheelhouse-operator/wheelhouse/internal/kube"
	"github.com/wheelhouse-operator/wheelhouse/libs/api/wheelhouse/v1alpha1"
)

// The names of ChangeWindows in the API.
var (
	Kind     = v1alpha1.GroupVersion.WithKind(v1alpha1.KindChangeWindow)
	Resource = v1alpha1.GroupVersion.WithResource("changewindows")
)

// Window is a ChangeWindow whose spec has been read.
type Window struct {
	*v1alpha1.ChangeWindow
	// Invalid says what is wrong with the spec, or is nil.
	Invalid *FieldError

	selector labels.Selector
	zone     *time.Location
	// A window has either a schedule and a duration, or a single span.
	schedule *schedule
	duration time.Duration
	single   span
}

// span includes its start, and not its end.
type span struct{ start, end time.Time }

// FieldError is a mistake in one field of a spec.
type FieldError struct {
	Field string
	Cause error
}

func (e *FieldError) Error() string { return "spec." + e.Field + ": " + e.Cause.Error() }

// List reads the cluster's windows, sorted by name. A cluster without their CRD has none.
func List(ctx context.Context, c *kube.Client) ([]Window, error) {
	list, err := c.Dynamic.Resource(Resource).List(ctx, metav1.ListOptions{})
	if apierrors.IsNotFound(err) {
		return nil, nil
	} else if err != nil {
		return nil, fmt.Errorf("list the change windows: %w", err)
	}
	windows := make([]Window, len(list.Items))
	for i, item := range list.Items {
		windows[i] = Decode(item.Object)
	}
	return windows, nil
}

// Decode is Parse for an unstructured object.
func Decode(object map[string]any) Window {
	var typed v1alpha1.ChangeWindow
	if err := runtime.DefaultUnstructuredConverter.FromUnstructured(object, &typed); err != nil {
		return Window{ChangeWindow: &typed, selector: labels.Everything(), Invalid: &FieldError{"*", fmt.Errorf("%w; correct it, or upgrade wheelhouse", err)}}
	}
	return Parse(&typed)
}

// Parse reads a spec. If its selector cannot be read, the window selects every service config.
func Parse(cw *v1alpha1.ChangeWindow) Window {
	w := Window{ChangeWindow: cw, selector: labels.Everything()}
	if cw.Spec.Selector != nil {
		selector, err := metav1.LabelSelectorAsSelector(cw.Spec.Selector)
		if err != nil {
			w.Invalid = &FieldError{"selector", err}
			return w
		}
		w.selector = selector
	}
	w.Invalid = w.parseTimes()
	return w
}

// Void is a window that selects nothing. It stands for one that a plan takes as deleted.
func Void(name string) Window {
	return Window{ChangeWindow: &v1alpha1.ChangeWindow{ObjectMeta: metav1.ObjectMeta{Name: name}}, selector: labels.Nothing()}
}

func (w *Window) parseTimes() *FieldError {
	spec := &w.Spec
	var err error
	zone := cmp.Or(strings.TrimSpace(spec.TimeZone), "UTC")
	// Local would be the zone of whichever machine asks.
	if w.zone, err = time.LoadLocation(zone); err != nil || zone == "Local" {
		return &FieldError{"timeZone", fmt.Errorf("%q is no time zone; name one such as Europe/Berlin or UTC", zone)}
	}
	switch recurs, single := spec.Schedule != "" || spec.Duration != "", spec.From != "" || spec.Until != ""; {
	case spec.Action != v1alpha1.WindowAllow && spec.Action != v1alpha1.WindowDeny:
		return &FieldError{"action", errors.New("must be allow or deny")}
	case recurs == single:
		return &FieldError{"schedule", errors.New("set either schedule and duration, or from and until")}
	case recurs:
		if w.schedule, err = parseSchedule(spec.Schedule, w.zone); err != nil {
			return &FieldError{"schedule", err}
		}
		if w.duration, err = time.ParseDuration(string(spec.Duration)); err != nil || w.duration < time.Second {
			return &FieldError{"duration", fmt.Errorf("%q is not a length of time of a second or more; write it as 90m or 48h", spec.Duration)}
		}
		return nil
	}
	if w.single.start, err = parseTime(spec.From, w.zone); err != nil {
		return &FieldError{"from", err}
	}
	if w.single.end, err = parseTime(spec.Until, w.zone); err != nil {
		return &FieldError{"until", err}
	}
	if !w.single.end.After(w.single.start) {
		return &FieldError{"until", errors.New("must be later than from")}
	}
	return nil
}

// parseTime refuses a date alone, since people disagree on whether "until the 4th" includes that day.
func parseTime(text string, zone *time.Location) (time.Time, error) {
	joined := strings.Replace(strings.ToUpper(strings.TrimSpace(text)), " ", "T", 1)
	for _, layout := range []string{time.RFC3339, "2006-01-02T15:04Z07:00", "2006-01-02T15:04:05", "2006-01-02T15:04"} {
		if t, err := time.ParseInLocation(layout, joined, zone); err == nil {
			return t, nil
		}
	}
	return time.Time{}, fmt.Errorf(`%q is not a date with a time of day; write it as 2027-12-20T18:00:00Z or "2027-12-20 18:00"`, text)
}

// Selects reports whether the window bears on a service config.
func (w Window) Selects(ssc metav1.Object) bool {
	return w.selector.Matches(labels.Set(ssc.GetLabels()))
}

// spanFrom returns the first span that has not ended by t, in the window's zone.
func (w Window) spanFrom(t time.Time) (s span, found bool) {
	if w.schedule == nil {
		return span{w.single.start.In(w.zone), w.single.end.In(w.zone)}, w.single.end.After(t)
	}
	start := w.schedule.next(t.Add(-w.duration))
	if start.IsZero() {
		return span{}, false
	}
	return span{start, w.schedule.lastInHour(start, w.duration).Add(w.duration)}, true
}

// At reports whether a valid window is active at a time, and when that changes. until is zero if no change is in sight.
func (w Window) At(now time.Time) (active bool, until time.Time) {
	s, found := w.spanFrom(now)
	if !found {
		return false, time.Time{}
	} else if s.start.After(now) {
		return false, s.start
	}
	for range mostSteps {
		next, found := w.spanFrom(s.end)
		if !found || next.start.After(s.end) {
			return true, s.end
		}
		s = next // the two touch or overlap
	}
	return true, time.Time{}
}
