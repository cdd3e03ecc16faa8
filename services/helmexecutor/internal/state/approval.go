package state

import (
	"cmp"
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"github.com/wheelhouse-operator/wheelhouse/internal/digest"
	"github.com/wheelhouse-operator/wheelhouse/internal/helm/storage"
	"github.com/wheelhouse-operator/wheelhouse/internal/serviceconfig"
	api "github.com/wheelhouse-operator/wheelhouse/libs/api/v1beta2"
	"github.com/wheelhouse-operator/wheelhouse/services/helmexecutor/internal/release"
)

// PlanID names the step from the deployed revision to an input, or with no
// input to an uninstall. Users keep it in Git, so its recipe must not change.
//
// Anyone who reads the status sees it. So a Secret counts by its resource
// version: a digest of its content would let a weak password be guessed.
func PlanID(o *Observed, d *Desired) string {
	r := o.Release
	parts := []any{o.Name(), r.Options.NoHooks}
	if deployed := r.History.Deployed(); deployed != nil {
		parts = append(parts, deployed.Revision)
	}
	if d != nil {
		parts = append(parts, d.Input.Chart, publicDigest(o.SSC), VersionsOf(d.Sources), d.APIsChanged,
			r.Options.CRDs, r.Options.TakeOwnership, r.Options.SkipPreflight, r.Options.SkipSchemaValidation)
		if r.Options.Force {
			parts = append(parts, "force")
		}
		if from, to := HelmSwitch(o, d); from != to {
			parts = append(parts, to)
		}
		for _, source := range o.SSC.Spec.ValuesFrom {
			parts = append(parts, serviceconfig.SourceRef(o.SSC, source).String(), source.Key, source.TargetPath)
		}
		for _, ignore := range o.SSC.Spec.DriftIgnore {
			parts = append(parts, ignore)
		}
	}
	if attempts := otherAttempts(r.History, d); attempts != nil {
		parts = append(parts, attempts)
	}
	data, _ := json.Marshal(parts) // plain fields always encode
	return digest.Of(data)[:20]
}

// HelmSwitch returns the Helm that rendered the deployed revision, or else 3, and the one that renders an input.
func HelmSwitch(o *Observed, d *Desired) (from, to api.HelmVersion) {
	if deployed := o.Release.History.Deployed(); deployed != nil {
		from = deployed.Metadata.Input.Helm
	}
	return cmp.Or(from, api.Helm3), cmp.Or(d.Input.Helm, api.Helm3)
}

// otherAttempts identifies the failed revisions of other inputs, since the step
// deletes what they have left. Another try at the same input changes nothing.
func otherAttempts(history storage.History, d *Desired) (attempts []string) {
	live := history.Live()
	for _, record := range live {
		switch input := record.Metadata.Input; {
		case record == history.Deployed() || d != nil && input.Same(d.Input):
		case input.Chart == "":
			attempts = append(attempts, fmt.Sprint(record.Revision)) // others made it
		default:
			// The values may be a Secret's. Only those who can read the records know this UID.
			salt, _, _ := strings.Cut(live[0].Version(), "/")
			attempts = append(attempts, digest.Of(salt, input.Chart, input.Values))
		}
	}
	slices.Sort(attempts)
	return slices.Compact(attempts)
}

// Approval says whether a change may go ahead, and if not, why.
type Approval struct {
	// ID is what the annotation must name.
	ID     string
	Needed bool
	// Risks is set if it is they that need it, and not only spec.approval.
	Risks Risks
}

// ApprovalOf is for an install, an upgrade, a rollback or, with no revision, an uninstall.
//
// The id of a change with risks covers them, so that an approval which was
// given before they were known does not count.
func ApprovalOf(o *Observed, next *Next, risks Risks) Approval {
	ssc := o.SSC
	// A deletion leaves nothing to put an approval in Git with.
	a := Approval{Needed: ssc.Spec.Approval == api.ApprovalManual && ssc.DeletionTimestamp == nil}
	switch {
	case next == nil:
		a.ID = PlanID(o, nil)
	case next.Verb == release.Rollback:
		a.ID, a.Needed = digest.Of(PlanID(o, nil), fmt.Sprint(next.Verb, next.Target))[:20], false
	default:
		a.ID = PlanID(o, next.Desired)
	}
	if o.Release.Options.AllowDataLoss {
		risks.Losses, risks.Survivors = nil, nil
	}
	if parts := risks.identity(ssc); len(parts) > 0 {
		a.ID, a.Needed, a.Risks = digest.Of(append(parts, a.ID)...)[:20], true, risks
	}
	a.Needed = a.Needed && strings.TrimSpace(ssc.Annotations[api.AnnotationApprove]) != a.ID
	return a
}
