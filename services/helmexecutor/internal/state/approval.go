package state

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"github.com/wheelhouse-operator/wheelhouse/internal/digest"
	"github.com/wheelhouse-operator/wheelhouse/internal/helm/storage"
	"github.com/wheelhouse-operator/wheelhouse/internal/serviceconfig"
	api "github.com/wheelhouse-operator/wheelhouse/libs/api/v1beta2"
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
		applied, _ := serviceconfig.Values(o.SSC.Status.AppliedCustomValues) // ReadDesired has read them
		parts = append(parts, d.Input.Chart, valuesDigest(applied, o.SSC.Spec.PostRender), VersionsOf(d.Sources), d.APIsChanged,
			r.Options.CRDs, r.Options.TakeOwnership, r.Options.SkipPreflight, r.Options.SkipSchemaValidation)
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

// NeedsApproval is false for a deletion, which leaves nothing to put an approval in Git with.
func NeedsApproval(o *Observed, id string) bool {
	return o.SSC.Spec.Approval == api.ApprovalManual && o.SSC.DeletionTimestamp == nil &&
		strings.TrimSpace(o.SSC.Annotations[api.AnnotationApprove]) != id
}
