package helmexecutor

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
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/wheelhouse-operator/wheelhouse/internal/bus"
	"github.com/wheelhouse-operator/wheelhouse/internal/health"
	"github.com/wheelhouse-operator/wheelhouse/internal/helm/storage"
	"github.com/wheelhouse-operator/wheelhouse/internal/kube"
	"github.com/wheelhouse-operator/wheelhouse/internal/serviceconfig"
	api "github.com/wheelhouse-operator/wheelhouse/libs/api/v1beta2"
	"github.com/wheelhouse-operator/wheelhouse/services/helmexecutor/internal/apply"
	"github.com/wheelhouse-operator/wheelhouse/services/helmexecutor/internal/release"
)

const inSync = "The objects match the release's manifest"

// aboutDrift reports whether a reason of Sync is drift repair's to change.
func aboutDrift(reason string) bool {
	return slices.Contains([]string{
		api.ReasonInSync, api.ReasonErrorCheckDrift, api.ReasonOwnershipConflict, api.ReasonFieldContested, api.ReasonWaitingSelfUpdate,
	}, reason)
}

// handleDrift takes the key of one object of a release, or of a service config for all its objects.
func (e *executor) handleDrift(ctx context.Context, key bus.Key) error {
	return e.look(ctx, configOf(key), "repair drift", func(p *pass, ctx context.Context) error { return p.repairDrift(ctx, key) })
}

func (p *pass) repairDrift(ctx context.Context, key bus.Key) error {
	s := &p.ssc.Status
	if s.Release == nil || s.CurrentMode != api.ModeAuto || s.AppliedMode == api.ModeManual {
		return nil
	}
	// What is wrong with the options is in Install. Without driftIgnore, it is not known what to leave alone.
	ignore, err := apply.CompileIgnore(p.ssc.Spec.DriftIgnore)
	if err != nil {
		return nil
	}
	r, err := p.open(ctx, *s.Release, serviceconfig.Options{}, ignore)
	if err != nil {
		return err
	}
	// After an attempt that wrote objects, the deployed manifest is no longer what they should be.
	live := r.History.Live()
	touched := func(attempt *storage.Record) bool { return !attempt.Metadata.Untouched }
	if len(live) == 0 || live[0].Status != storage.Deployed || live[0].Metadata.Owner != p.ssc.Name || slices.ContainsFunc(live[1:], touched) {
		return nil
	}
	manifest, err := p.manifest(ctx, r)
	if err != nil {
		return failure(api.ConditionSync, api.ReasonErrorCheckDrift, err)
	}

	m := &mending{pass: p, release: r, manifest: manifest}
	m.contested = slices.DeleteFunc(slices.Clone(s.Contested), func(c api.ContestedField) bool { return !c.Until.After(p.began) })
	// Sync speaks of all objects, so only a look at all can make it true again.
	sync := meta.FindStatusCondition(s.Conditions, api.ConditionSync)
	all := key.Owner == "" || sync != nil && sync.Reason != api.ReasonInSync && aboutDrift(sync.Reason)
	for _, obj := range manifest {
		ref := kube.RefOf(obj)
		if all || ref.GroupKind().String() == key.Kind && ref.Namespace == key.Namespace && ref.Name == key.Name {
			if err := m.mend(ctx, obj); err != nil {
				return err
			}
		}
	}
	return m.conclude(ctx, sync)
}

// manifest returns the deployed objects. Callers share them, and must not change them.
func (p *pass) manifest(ctx context.Context, r *release.Release) ([]apply.Object, error) {
	deployed := r.History.Deployed()
	if kept, ok := p.manifests.Get(deployed.Version()); ok {
		return kept.([]apply.Object), nil
	}
	objects, err := r.Objects(ctx, deployed)
	if err == nil {
		p.manifests.Add(deployed.Version(), objects)
	}
	return objects, err
}

// mending is the state of one round of repairs.
type mending struct {
	*pass
	release   *release.Release
	manifest  []apply.Object
	contested []api.ContestedField
	conflicts []string
	failures  []error
}

// mend repairs one object. It returns an error only if the round cannot go on.
func (m *mending) mend(ctx context.Context, obj apply.Object) error {
	ref := kube.RefOf(obj)
	var spared []string
	for _, c := range m.contested {
		if c.Object == ref.Entry() {
			spared = append(spared, c.Path)
		}
	}
	drift, err := m.release.Applier.Inspect(ctx, obj, m.manifest, spared)
	// A Job that has gone may have done its work, so only one that was seen unfinished runs again.
	if drift != nil && drift.Missing && ref.GroupKind() == health.Job && !slices.Contains(m.ssc.Status.UnfinishedJobs, ref.Entry()) {
		return nil
	}
	if drift != nil {
		if m.giveUp(drift, spared) {
			return m.mend(ctx, obj)
		}
		err = m.repair(ctx, drift)
	}

	var owned *apply.OwnedError
	var wait *setback
	switch {
	case err == nil:
	case errors.As(err, &wait) || errors.Is(err, errOvertaken) || ctx.Err() != nil:
		return err
	case errors.As(err, &owned):
		m.conflicts = append(m.conflicts, fmt.Sprintf("%s now belongs to the Helm release %s, and is left to it; drop it from this release", ref, owned.By))
	case apierrors.HasStatusCause(err, corev1.NamespaceTerminatingCause):
		m.failures = append(m.failures, fmt.Errorf("the namespace %s is terminating, so its objects are not restored", ref.Namespace))
	default:
		m.failures = append(m.failures, err)
	}
	return nil
}

// giveUp notes the fields of a drift that are being fought over, and reports whether there were any.
func (m *mending) giveUp(drift *apply.Drift, spared []string) bool {
	before := len(m.contested)
	for _, path := range slices.Sorted(maps.Keys(drift.Fields)) {
		if !slices.Contains(spared, path) && m.fights.contested(field{drift.Object, path}, drift.Fields[path], time.Now()) {
			m.contested = append(m.contested, api.ContestedField{
				Object: drift.Object.Entry(), Path: path, Manager: drift.Manager, Until: metav1.NewTime(time.Now().Add(truce)),
			})
		}
	}
	return len(m.contested) > before
}

func (m *mending) repair(ctx context.Context, drift *apply.Drift) error {
	// Whoever sets the mode to manual and edits at once must not be overruled.
	if err := m.reread(ctx); err != nil {
		return err
	}
	if m.latest.Generation != m.ssc.Generation {
		return errOvertaken
	}
	if manual, err := m.manual(ctx); err != nil || manual {
		return err
	}
	if m.ssc.Name != api.SelfName {
		leave, err := m.gate.TryRLock(ctx)
		if err != nil {
			return m.atGate(api.ConditionSync, err)
		}
		defer leave()
	}
	if err := m.release.Applier.Repair(ctx, drift); err != nil {
		return err
	}
	paths := slices.Sorted(maps.Keys(drift.Fields))
	for _, path := range paths {
		m.fights.repaired(field{drift.Object, path}, drift.Fields[path], time.Now())
	}
	message := fmt.Sprintf("Restored %s of %s", kube.JoinFirstFew(paths, ", "), drift.Object)
	if drift.Missing {
		message = fmt.Sprintf("Created %s again", drift.Object)
	}
	driftRepairs.WithLabelValues(m.ssc.Name).Inc()
	m.Events.Normal(ctx, m.ssc, "DriftRepaired", message)
	return nil
}

// conclude writes Sync, unless that says why an upgrade has not happened.
func (m *mending) conclude(ctx context.Context, sync *metav1.Condition) error {
	m.note(func(s *api.ServiceConfigStatus) { s.Contested = m.contested })
	var s *setback
	switch {
	case len(m.failures) > 0:
		// The server may quote a value that came from a Secret.
		if _, err := m.release.Load(ctx, m.release.History.Deployed()); err != nil {
			return fmt.Errorf("a repair failed, and its error cannot be masked: %w", err)
		}
		s = failure(api.ConditionSync, api.ReasonErrorCheckDrift, fmt.Errorf("cannot repair drift: %w", m.failures[0]))
	case len(m.conflicts) > 0:
		s = waiting(api.ConditionSync, api.ReasonOwnershipConflict, time.Hour, "%s", kube.JoinFirstFew(m.conflicts, "; "))
	case len(m.contested) > 0:
		var fields []string
		for _, c := range m.contested {
			fields = append(fields, fmt.Sprintf("%s keeps rewriting %s of %s", cmp.Or(c.Manager, "something"), cmp.Or(c.Path, "the whole"), c.Object))
		}
		s = waiting(api.ConditionSync, api.ReasonFieldContested, time.Until(m.contested[0].Until.Time)+time.Second,
			"%s. It is left alone for now; stop that writer, or add the field to spec.driftIgnore", kube.JoinFirstFew(fields, "; "))
	}

	mine := sync == nil || aboutDrift(sync.Reason)
	if s != nil && mine {
		return s
	}
	err := m.write(ctx, func(status *api.ServiceConfigStatus) {
		if mine && (sync == nil || sync.Reason != api.ReasonInSync) {
			m.set(status, api.ConditionSync, metav1.ConditionTrue, api.ReasonInSync, inSync)
		}
	})
	switch {
	case err != nil || s == nil:
		return err
	case s.wait > 0:
		return bus.RetryAfter(s.wait)
	}
	return s.cause
}
