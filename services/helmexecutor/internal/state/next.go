package state

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/api/meta"

	"github.com/wheelhouse-operator/wheelhouse/internal/helm/storage"
	"github.com/wheelhouse-operator/wheelhouse/internal/kube"
	"github.com/wheelhouse-operator/wheelhouse/internal/redact"
	"github.com/wheelhouse-operator/wheelhouse/internal/serviceconfig"
	api "github.com/wheelhouse-operator/wheelhouse/libs/api/v1beta2"
	"github.com/wheelhouse-operator/wheelhouse/services/helmexecutor/internal/apply"
	"github.com/wheelhouse-operator/wheelhouse/services/helmexecutor/internal/release"
	"github.com/wheelhouse-operator/wheelhouse/services/helmexecutor/internal/status"
)

// Next is the revision that a step would make.
type Next struct {
	release.Revision
	// Desired is the input of an install or an upgrade.
	Desired *Desired
	// Target is the revision that a rollback returns to, and Why the reason for it.
	Target int
	Why    string
}

// NextRevision renders an install or an upgrade. With look, it first makes sure
// that a release without records is really new, which takes a read of each object.
func (r *Reader) NextRevision(ctx context.Context, o *Observed, d *Desired, look bool) (*Next, error) {
	// The record is to know its own secrets, and no others that this step has met.
	own, end := redact.Scope(ctx)
	defer end()
	for i, entry := range o.SSC.Spec.ValuesFrom {
		_ = MergeSource(own, map[string]any{}, entry, d.Sources[i]) // ReadDesired has merged it
	}
	rendered, err := r.Render(own, o, d)
	if err != nil {
		return nil, err
	}
	if look && o.NeedsInstall() && len(o.Release.History) == 0 {
		manifest, err := o.Release.Applier.Objects(ctx, rendered.Release.Manifest(), kube.KindsOf(rendered.CRDs))
		if err == nil {
			err = findSurvivors(ctx, o, apply.Refs(manifest))
		}
		if err != nil {
			return nil, o.NotDeployed(err, "")
		}
		if !o.NeedsInstall() {
			return r.NextRevision(ctx, o, d, false)
		}
	}

	secrets, complete := redact.Within(own, rendered.Release.Text)
	next := &Next{Desired: d, Revision: release.Revision{
		Verb: release.Install, Content: rendered.Release, CRDs: rendered.CRDs, Description: "Install complete", Metadata: newMetadata(o),
		Body: storage.Body{APIs: d.APIs, Secrets: secrets, CRDs: rendered.SubchartCRDs()},
	}}
	m := &next.Metadata
	m.Input, m.APIs, m.Loop, m.KnowsSecrets, m.KnowsCRDs = d.Input, d.APIsDigest, LoopCount(o, d), complete, o.Release.Options.CRDs != api.CRDsSkip
	NoteInputs(m, o.SSC, d)
	if !o.NeedsInstall() {
		next.Verb, next.Description, m.Fallback = release.Upgrade, "Upgrade complete", Fallback(FactsOf(o, d, o.At))
	}
	if len(o.Survivors) > 0 {
		next.Body.Leftovers = o.SSC.Status.Inventory
	}
	return next, nil
}

// NoteInputs puts the patches and the valuesFrom objects that are applied into a record's metadata.
func NoteInputs(m *storage.Metadata, ssc *api.ShturvalServiceConfig, d *Desired) {
	m.Patches, m.VersionPatch, m.Sources = ssc.Status.AppliedPatches, ssc.Status.PatchedVersion.Patch, nil
	for _, source := range d.Sources {
		if source.Version != "" && !slices.Contains(m.Sources, source.Ref.String()) {
			m.Sources = append(m.Sources, source.Ref.String())
		}
	}
}

func newMetadata(o *Observed) storage.Metadata {
	m := storage.Metadata{Owner: o.SSC.Name, OwnerUID: o.SSC.UID, AppliedRevision: o.SSC.Status.AppliedRevision, IntegersFirst: integersFirst(o)}
	if healthy := o.Release.History.LastHealthy(o.SSC.Status.HealthyHelmRevision); healthy != nil {
		m.LastHealthy = healthy.Revision
	}
	return m
}

// NextFallback is the revision of the step RollBack. It remembers the input that it undoes.
func NextFallback(ctx context.Context, o *Observed) (*Next, error) {
	last := o.Release.History.Last().Metadata
	rejected, why := last.Rejected, last.Failure
	if rejected.Chart == "" {
		// After an edit of the values alone, only the revision tells what failed from what it returns to.
		record := o.Release.History.Last()
		what := fmt.Sprintf("revision %d of version %s", record.Revision, last.Version)
		rejected, why = last.Input, what+" failed: "+last.Failure
		if TestVerdict(o.SSC, record) == api.TestsFailed {
			why = fmt.Sprintf("%s failed its tests: %s. `wheelhouse test %s --logs %d` shows their logs", what, last.Tests.Why, o.SSC.Name, record.Revision)
		} else if healthy := meta.FindStatusCondition(o.SSC.Status.Conditions, api.ConditionHealthy); last.Failure == "" && healthy != nil {
			why = fmt.Sprintf("%s was not healthy within %s: %s", what, o.Release.Options.Timeout, healthy.Message)
		}
	}
	next, err := nextRollback(ctx, o, last.Fallback, why)
	next.Metadata.Fallback, next.Metadata.Rejected, next.Metadata.Failure = last.Fallback, rejected, why
	return next, err
}

// NextRequested is the revision of the request RollBackTo. It remembers the input that it holds against.
func (r *Reader) NextRequested(ctx context.Context, o *Observed) (*Next, error) {
	asked := serviceconfig.RequestsOf(o.SSC)
	target, err := asked.RollbackTarget()
	if err != nil {
		return nil, status.Waiting(api.ConditionInstall, api.ReasonErrorRollbackService, time.Hour,
			"%w. Run `wheelhouse rollback %s`, or `wheelhouse resume %[2]s`", err, o.SSC.Name)
	}
	next, err := nextRollback(ctx, o, target, "a person asked for it")
	hold := storage.Hold{Rollback: asked.Rollback, Target: target, Spec: SpecDigest(o.SSC)}
	if last := o.Release.History.Last(); last != nil && last.Metadata.Hold.Rollback == asked.Rollback {
		hold.Spec, hold.Input = last.Metadata.Hold.Spec, last.Metadata.Hold.Input // it is another attempt
	} else if d, err := r.readValues(ctx, o.SSC); err == nil {
		hold.Input = d.Input
	}
	next.Metadata.Hold = hold
	return next, err
}

// nextRollback returns a revision even with an error.
func nextRollback(ctx context.Context, o *Observed, revision int, why string) (*Next, error) {
	next := &Next{Target: revision, Why: why}
	target := o.Release.History.Find(revision)
	if target == nil {
		return next, next.Failed(o, fmt.Errorf("its record is not kept; name another with `wheelhouse rollback %s`, or run `wheelhouse resume %[1]s`", o.SSC.Name))
	}
	if !target.Ran() {
		return next, next.Failed(o, fmt.Errorf("it has never completed, and a rollback would skip its hooks; name another with `wheelhouse rollback %s`, or run `wheelhouse resume %[1]s`", o.SSC.Name))
	}
	stored, err := o.Release.Load(ctx, target)
	if err != nil {
		return next, next.Failed(o, err)
	}
	m, then := newMetadata(o), target.Metadata
	m.Input, m.APIs, m.KnowsSecrets, m.KnowsCRDs = then.Input, then.APIs, then.KnowsSecrets, then.KnowsCRDs
	m.Input.Helm = stored.HelmVersion()
	// The inputs are those that the hold is to end with, which a restore must not lose.
	m.Patches = o.SSC.Status.AppliedPatches
	m.VersionPatch = cmp.Or(o.SSC.Status.PatchedVersion.Patch, then.VersionPatch)
	if made := lastMade(o.Release.History); made != nil {
		if m.Sources = made.Metadata.Sources; made.Metadata.OwnerUID != o.SSC.UID && len(MissingInputs(o, nil)) > 0 {
			m.Patches, m.OwnerUID = made.Metadata.Patches, made.Metadata.OwnerUID // a rollback does not make up for them
		}
	}
	next.Revision = release.Revision{
		Verb: release.Rollback, Content: stored.Release, Metadata: m, Description: fmt.Sprintf("Rollback to %d", revision),
		Body: storage.Body{APIs: stored.APIs, Secrets: stored.Secrets, CRDs: stored.CRDs},
	}
	return next, nil
}

// Failed is the error of a revision that cannot be made.
func (n *Next) Failed(o *Observed, cause error) error {
	if n.Target == 0 {
		return o.NotDeployed(cause, api.ReasonErrorUpdateService)
	}
	return o.OutOfSync(status.Failed(api.ConditionInstall, api.ReasonErrorRollbackService,
		fmt.Errorf("cannot roll back to revision %d: %w. The rollback is due because %s", n.Target, cause, n.Why)), api.ReasonErrorUpdateService)
}
