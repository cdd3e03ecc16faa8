package helmexecutor

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/wheelhouse-operator/wheelhouse/internal/digest"
	"github.com/wheelhouse-operator/wheelhouse/internal/helm/storage"
	"github.com/wheelhouse-operator/wheelhouse/internal/serviceconfig"
	api "github.com/wheelhouse-operator/wheelhouse/libs/api/v1beta2"
	"github.com/wheelhouse-operator/wheelhouse/services/helmexecutor/internal/release"
)

// planID names the step from the deployed revision to an input, or with no
// input to an uninstall. Users keep it in Git, so its recipe must not change.
//
// Anyone who reads the status sees it. So a Secret counts by its resource
// version: a digest of its content would let a weak password be guessed.
func (p *pass) planID(r *release.Release, w *wanted) string {
	parts := []any{place(r.Store.Release), r.Options.NoHooks}
	if deployed := r.History.Deployed(); deployed != nil {
		parts = append(parts, deployed.Revision)
	}
	if w != nil {
		applied, _ := serviceconfig.Values(p.ssc.Status.AppliedCustomValues) // want has read them
		parts = append(parts, w.input.Chart, valuesDigest(applied, p.ssc.Spec.PostRender), w.valuesFrom, w.reshaped,
			r.Options.CRDs, r.Options.TakeOwnership, r.Options.SkipPreflight, r.Options.SkipSchemaValidation)
		for _, source := range p.ssc.Spec.ValuesFrom {
			parts = append(parts, serviceconfig.SourceRef(p.ssc, source).String(), source.Key, source.TargetPath)
		}
		for _, ignore := range p.ssc.Spec.DriftIgnore {
			parts = append(parts, ignore)
		}
	}
	if attempts := otherAttempts(r.History, w); attempts != nil {
		parts = append(parts, attempts)
	}
	data, _ := json.Marshal(parts) // plain fields always encode
	return digest.Of(data)[:20]
}

// otherAttempts identifies the failed revisions of other inputs, since the step
// deletes what they have left. Another try at the same input changes nothing.
func otherAttempts(history storage.History, w *wanted) (attempts []string) {
	live := history.Live()
	for _, record := range live {
		switch input := record.Metadata.Input; {
		case record == history.Deployed() || w != nil && input.Same(w.input):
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

// needsApproval is false for a deletion, which leaves nothing to put an approval in Git with.
func (p *pass) needsApproval(id string) bool {
	return p.ssc.Spec.Approval == api.ApprovalManual && p.ssc.DeletionTimestamp == nil &&
		strings.TrimSpace(p.ssc.Annotations[api.AnnotationApprove]) != id
}

// awaitApproval returns a setback while the step to an input, or with none the uninstall, lacks its approval.
func (p *pass) awaitApproval(r *release.Release, w *wanted) error {
	id := p.planID(r, w)
	if !p.needsApproval(id) {
		return nil
	}
	p.note(func(s *api.ServiceConfigStatus) { s.PendingPlan = id })
	condition, what, wait := api.ConditionUninstall, "The uninstall", time.Hour
	if w != nil {
		condition, what = api.ConditionInstall, "The upgrade to "+p.ssc.Spec.Chart+" "+w.pick.Version
		if r.History.Deployed() == nil {
			what = "The install of " + p.ssc.Spec.Chart + " " + w.pick.Version
		}
		if w.lookAgain > 0 {
			wait = w.lookAgain
		}
	}
	return waiting(condition, api.ReasonWaitingApproval, wait, "%s waits for approval as the plan %s; `wheelhouse approve %s` shows it and asks", what, id, p.ssc.Name)
}
