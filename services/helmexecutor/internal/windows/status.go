package windows

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/wheelhouse-operator/wheelhouse/internal/bus"
	"github.com/wheelhouse-operator/wheelhouse/internal/changewindow"
	"github.com/wheelhouse-operator/wheelhouse/internal/host"
	"github.com/wheelhouse-operator/wheelhouse/internal/kube"
	"github.com/wheelhouse-operator/wheelhouse/internal/serviceconfig"
	api "github.com/wheelhouse-operator/wheelhouse/libs/api/v1beta2"
	"github.com/wheelhouse-operator/wheelhouse/libs/api/wheelhouse/v1alpha1"
)

// recheck is the longest that a timer is trusted, since the clock may be corrected.
const recheck = time.Hour

// findingLasts is how long after the grace a replica trusts its finding that a window
// has gone. The replicas take turns, so it must outlast a round of them all.
const findingLasts = time.Minute

// Reporter writes the status of the windows, and status.changeWindows of the service configs.
// All windows share one key on the bus, so one call of Handle runs at a time.
type Reporter struct {
	Kube   *kube.Client
	Events *host.Events
	// Grace is how long a window that has been deleted still holds its releases.
	Grace time.Duration

	// missed has, for each deleted window that a status still names, when this process first found it gone.
	missed map[string]time.Time
}

// Handle looks at all windows, whatever the key.
func (r *Reporter) Handle(ctx context.Context, _ bus.Key) error {
	windows, err := changewindow.List(ctx, r.Kube)
	if err != nil {
		return err
	}
	var configs api.ShturvalServiceConfigList
	if err := r.Kube.List(ctx, &configs); err != nil {
		return fmt.Errorf("list the service configs: %w", err)
	}
	lingering := r.lingering(windows, configs.Items)
	for i := range configs.Items {
		if err := r.mark(ctx, &configs.Items[i], windows, lingering); err != nil {
			return err
		}
	}

	now, again := kube.Now(), recheck
	var failures []error
	for _, w := range windows {
		after := describe(w, configs.Items, now)
		if until := after.Status.Until; until != nil {
			again = min(again, until.Sub(now))
		}
		was := meta.FindStatusCondition(w.Status.Conditions, api.ConditionReady)
		err := r.Kube.WriteStatus(ctx, w.ChangeWindow, after)
		if failures = append(failures, client.IgnoreNotFound(err)); err == nil && w.Invalid != nil && (was == nil || was.ObservedGeneration != w.Generation) {
			r.Events.Warning(ctx, after, v1alpha1.ReasonWindowInvalid, w.Invalid.Error())
		}
	}
	if len(lingering) > 0 {
		again = min(again, r.Grace)
	} else if len(windows) == 0 {
		return nil
	}
	return cmp.Or(errors.Join(failures...), bus.RetryAfter(again))
}

// lingering names the windows that have been deleted within the grace. Replacing one deletes it for a moment.
func (r *Reporter) lingering(windows []changewindow.Window, configs []api.ShturvalServiceConfig) map[string]bool {
	missed, lingering := map[string]time.Time{}, map[string]bool{}
	for i := range configs {
		for _, name := range configs[i].Status.ChangeWindows {
			if slices.ContainsFunc(windows, func(w changewindow.Window) bool { return w.Name == name }) {
				continue
			}
			// Another replica may have seen it come back and go again since, so an old finding does not count.
			if missed[name] = r.missed[name]; time.Since(missed[name]) > r.Grace+findingLasts {
				missed[name] = time.Now()
			}
			if time.Since(missed[name]) < r.Grace {
				lingering[name] = true
			}
		}
	}
	r.missed = missed
	return lingering
}

// mark names a service config's windows in its status.
func (r *Reporter) mark(ctx context.Context, ssc *api.ShturvalServiceConfig, windows []changewindow.Window, lingering map[string]bool) error {
	name, attempted := ssc.Name, false
	return client.IgnoreNotFound(kube.RetryOnConflict(func() (err error) {
		if attempted {
			if ssc, err = serviceconfig.Get(ctx, r.Kube, name); ssc == nil {
				return err
			}
		}
		attempted = true
		names := slices.DeleteFunc(slices.Clone(ssc.Status.ChangeWindows), func(name string) bool { return !lingering[name] })
		for _, w := range windows {
			if w.Selects(ssc) {
				names = append(names, w.Name)
			}
		}
		if slices.Sort(names); slices.Equal(names, ssc.Status.ChangeWindows) {
			return nil
		}
		after := ssc.DeepCopy()
		after.Status.ChangeWindows = names
		return r.Kube.WriteStatus(ctx, ssc, after)
	}))
}

// describe returns a window with its status at a time.
func describe(w changewindow.Window, configs []api.ShturvalServiceConfig, now time.Time) *v1alpha1.ChangeWindow {
	after := w.DeepCopy()
	s := &after.Status
	s.ObservedGeneration, s.Active, s.Until, s.Releases = w.Generation, false, nil, 0
	for i := range configs {
		if w.Selects(&configs[i]) {
			s.Releases++
		}
	}
	if w.Invalid != nil {
		kube.SetCondition(&s.Conditions, w.Generation, api.ConditionReady, metav1.ConditionFalse, v1alpha1.ReasonWindowInvalid,
			w.Invalid.Error()+". Until that is corrected, its releases are neither upgraded nor removed")
		return after
	}

	var until time.Time
	if s.Active, until = w.At(now); !until.IsZero() {
		s.Until = new(metav1.NewTime(until))
	}
	verb := "denies"
	if w.Spec.Action == v1alpha1.WindowAllow {
		verb = "allows"
	}
	reason, message := v1alpha1.ReasonWindowActive, "It "+verb+" changes until "+until.Format(time.RFC3339)
	switch {
	case s.Active && s.Until == nil:
		message = "It " + verb + " changes, and no end is in sight"
	case s.Active:
	case s.Until != nil:
		reason, message = v1alpha1.ReasonWindowInactive, "It "+verb+" changes from "+until.Format(time.RFC3339)
	case w.Spec.Action == v1alpha1.WindowAllow:
		reason, message = v1alpha1.ReasonWindowEnded, "It has ended. Its releases are changed only in their other allow windows, until it is deleted"
	default:
		reason, message = v1alpha1.ReasonWindowEnded, "It has ended, and can be deleted"
	}
	kube.SetCondition(&s.Conditions, w.Generation, api.ConditionReady, metav1.ConditionTrue, reason, message)
	return after
}
