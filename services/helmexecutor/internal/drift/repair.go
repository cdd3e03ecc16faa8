package drift

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/wheelhouse-operator/wheelhouse/internal/bus"
	"github.com/wheelhouse-operator/wheelhouse/internal/host"
	"github.com/wheelhouse-operator/wheelhouse/internal/kube"
	"github.com/wheelhouse-operator/wheelhouse/internal/serviceconfig"
	api "github.com/wheelhouse-operator/wheelhouse/libs/api/v1beta2"
	"github.com/wheelhouse-operator/wheelhouse/services/helmexecutor/internal/apply"
	"github.com/wheelhouse-operator/wheelhouse/services/helmexecutor/internal/release"
	"github.com/wheelhouse-operator/wheelhouse/services/helmexecutor/internal/selfupdate"
	"github.com/wheelhouse-operator/wheelhouse/services/helmexecutor/internal/state"
	"github.com/wheelhouse-operator/wheelhouse/services/helmexecutor/internal/status"
)

// repairer is one round of repairs on one release.
type repairer struct {
	kube       *kube.Client
	selfUpdate *selfupdate.Lock
	events     *host.Events
	contention *contention

	status   *status.Writer
	release  *release.Release
	manifest []apply.Object

	contested []api.ContestedField
	conflicts []string
	failures  []error
	// withheld is what would be repaired if the release were not suspended.
	withheld []string
	// unsafe is what repairs would do that are left out because they destroy data.
	unsafe []string
}

// check repairs one object if it has drifted. It returns an error only if the round cannot go on.
func (r *repairer) check(ctx context.Context, obj apply.Object) error {
	ref := kube.RefOf(obj)
	spared, losses, err := state.Spared(ctx, r.release, r.contested, obj, r.manifest)
	if err != nil {
		return r.sort(ctx, ref, err)
	}
	for _, loss := range losses {
		r.unsafe = append(r.unsafe, loss.Text)
	}
	found, err := r.release.Applier.Inspect(ctx, obj, r.manifest, spared)
	if found != nil && found.Missing && state.StaysMissing(r.status.SSC, ref) {
		return nil
	}
	if found != nil {
		if r.giveUp(found, spared) {
			return r.check(ctx, obj)
		}
		err = r.repair(ctx, found, func() error { return r.release.Applier.Repair(ctx, found) })
	}
	return r.sort(ctx, ref, err)
}

// sort keeps the result of one object's repair for the end of the round, or returns it if the round cannot go on.
func (r *repairer) sort(ctx context.Context, ref kube.Ref, err error) error {
	var owned *apply.OwnedError
	var wait *status.ConditionError
	switch {
	case err == nil:
	case errors.As(err, &wait) || errors.Is(err, status.ErrStale) || ctx.Err() != nil:
		return err
	case errors.As(err, &owned):
		r.conflicts = append(r.conflicts, fmt.Sprintf("%s now belongs to the Helm release %s, and is left to it; drop it from this release", ref, owned.By))
	case apierrors.HasStatusCause(err, corev1.NamespaceTerminatingCause):
		r.failures = append(r.failures, fmt.Errorf("the namespace %s is terminating, so its objects are not restored", ref.Namespace))
	default:
		r.failures = append(r.failures, err)
	}
	return nil
}

// giveUp marks the fields of a drift that keep being rewritten as contested, and reports whether there were any.
func (r *repairer) giveUp(found *apply.Drift, spared []string) bool {
	before := len(r.contested)
	for _, path := range slices.Sorted(maps.Keys(found.Fields)) {
		if !slices.Contains(spared, path) && r.contention.contested(field{found.Object, path}, found.Fields[path], time.Now()) {
			r.contested = append(r.contested, api.ContestedField{
				Object: found.Object.Entry(), Path: path, Manager: found.Manager, Until: metav1.NewTime(kube.Now().Add(state.ContestedFor)),
			})
		}
	}
	return len(r.contested) > before
}

func (r *repairer) repair(ctx context.Context, found *apply.Drift, write func() error) error {
	ssc, paths := r.status.SSC, slices.Sorted(maps.Keys(found.Fields))
	what := kube.JoinFirstFew(paths, ", ") + " of " + found.Object.String()
	if found.Missing {
		what = found.Object.String()
	}
	if serviceconfig.RequestsOf(ssc).Suspended {
		r.withheld = append(r.withheld, what)
		return nil
	}
	// Whoever suspends the release, or sets the mode to manual, and edits at once must not be overruled.
	now, err := r.status.Reread(ctx)
	if err != nil {
		return err
	}
	if now.Generation != ssc.Generation || serviceconfig.RequestsOf(now).Suspended {
		return status.ErrStale
	}
	if manual, err := state.Manual(ctx, r.kube, ssc); err != nil || manual {
		return err
	}
	if err := r.selfUpdate.Beside(ctx, ssc.Name, api.ConditionSync, write); err != nil {
		return err
	}
	for _, path := range paths {
		r.contention.repaired(field{found.Object, path}, found.Fields[path], time.Now())
	}
	message := "Restored " + what
	if found.Missing {
		message = "Created " + what + " again"
	} else if found.Manager != "" {
		message += ", which " + found.Manager + " had edited"
	}
	driftRepairs.WithLabelValues(ssc.Name).Inc()
	r.events.Normal(ctx, ssc, "DriftRepaired", message)
	return nil
}

// conclude writes Sync, unless that says why an upgrade has not happened.
func (r *repairer) conclude(ctx context.Context, synced *metav1.Condition) error {
	r.status.Queue(func(s *api.ServiceConfigStatus) { s.Contested = r.contested })
	var problem *status.ConditionError
	switch {
	case len(r.failures) > 0:
		// The server may quote a value that came from a Secret.
		if _, err := r.release.Load(ctx, r.release.History.Deployed()); err != nil {
			return fmt.Errorf("a repair failed, and its error cannot be masked: %w", err)
		}
		problem = status.Failed(api.ConditionSync, api.ReasonErrorCheckDrift, fmt.Errorf("cannot repair drift: %w", r.failures[0]))
	case len(r.unsafe) > 0:
		problem = status.Waiting(api.ConditionSync, api.ReasonErrorCheckDrift, time.Hour,
			"A repair would %s, so it is left out. Put the number of replicas into the values, or scale it back yourself", kube.JoinFirstFew(slices.Compact(r.unsafe), "; "))
	case len(r.withheld) > 0:
		problem = status.Waiting(api.ConditionSync, api.ReasonSuspended, time.Hour, "A resume puts back %s", kube.JoinFirstFew(r.withheld, "; "))
	case len(r.conflicts) > 0:
		problem = status.Waiting(api.ConditionSync, api.ReasonOwnershipConflict, time.Hour, "%s", kube.JoinFirstFew(r.conflicts, "; "))
	case len(r.contested) > 0:
		var fields []string
		for _, c := range r.contested {
			fields = append(fields, fmt.Sprintf("%s keeps rewriting %s of %s", cmp.Or(c.Manager, "something"), cmp.Or(c.Path, "the whole"), c.Object))
		}
		problem = status.Waiting(api.ConditionSync, api.ReasonFieldContested, r.contested[0].Until.Sub(kube.Now())+time.Second,
			"%s. It is left alone for now; stop that writer, or add the field to spec.driftIgnore", kube.JoinFirstFew(fields, "; "))
	}

	mine := synced == nil || status.AboutDrift(synced.Reason)
	if problem != nil && mine {
		return problem
	}
	err := r.status.Patch(ctx, func(s *api.ServiceConfigStatus) {
		if mine && (synced == nil || synced.Reason != api.ReasonInSync) {
			r.status.SetInSync(s)
		}
	})
	switch {
	case err != nil || problem == nil:
		return err
	case problem.Wait > 0:
		return bus.RetryAfter(problem.Wait)
	}
	return problem.Cause
}
