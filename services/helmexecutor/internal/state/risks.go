package state

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/wheelhouse-operator/wheelhouse/internal/helm/storage"
	"github.com/wheelhouse-operator/wheelhouse/internal/kube"
	api "github.com/wheelhouse-operator/wheelhouse/libs/api/v1beta2"
	"github.com/wheelhouse-operator/wheelhouse/services/helmexecutor/internal/apply"
	"github.com/wheelhouse-operator/wheelhouse/services/helmexecutor/internal/release"
)

// Risks are the reasons for which a change waits for a person, whatever spec.approval says.
//
// An operator acts on every passing state of its input. These are the changes
// that cannot be undone if that input turns out to have been incomplete.
type Risks struct {
	Losses []apply.Loss
	// Survivors are as in Observed.
	Survivors []kube.Ref
	// MissingInputs went into a release that the service config has found, or set its version, and have gone.
	MissingInputs []string
}

// ReadRisks finds the risks of a revision or, with none, of an uninstall.
func ReadRisks(ctx context.Context, o *Observed, next *Next) (risks Risks, err error) {
	risks.Survivors = apply.Refs(o.Survivors)
	// A rollback has its own values.
	if made := lastMade(o.Release.History); made != nil && made.Metadata.OwnerUID != o.SSC.UID && (next == nil || next.Verb != release.Rollback) {
		risks.MissingInputs = MissingInputs(o, cmp.Or(next, &Next{}).Desired)
	}
	if patch := missingVersionPatch(o, next); patch != "" && risks.MissingInputs == nil {
		risks.MissingInputs = []string{"the patch " + patch + ", which last set its version"}
	}
	switch ssc := o.SSC; {
	case next != nil:
		risks.Losses, err = o.Release.Losses(ctx, next.Revision)
	case ssc.DeletionTimestamp == nil && (ssc.Status.EnabledBy != "" || (fromBackup(ssc) || ssc.Status.Commit.ID != "") && !o.hasTaken()):
		// Nobody has asked for it. It is only that a patch is not there, or the status that said it was done.
		// And a Source cannot see the data of a release that its service config has never held.
		risks.Losses, err = o.Release.UninstallLosses(ctx, kube.ParseInventory(ssc.Status.Inventory))
	}
	return risks, err
}

// MissingInputs are the patches and, with d, the optional valuesFrom objects that
// went into the release and do not exist now. A deletion misses none.
func MissingInputs(o *Observed, d *Desired) []string {
	made := lastMade(o.Release.History)
	if made == nil || o.SSC.DeletionTimestamp != nil {
		return nil
	}
	var missing []string
	for _, name := range made.Metadata.Patches {
		if !slices.Contains(o.SSC.Status.AppliedPatches, name) {
			missing = append(missing, "the patch "+name)
		}
	}
	for _, source := range cmp.Or(d, &Desired{}).Sources {
		if source.Version == "" && slices.Contains(made.Metadata.Sources, source.Ref.String()) {
			missing = append(missing, source.Ref.String())
		}
	}
	return slices.Compact(missing)
}

// missingVersionPatch names the patch that last set the version, if it has gone
// and the next revision would change the version. A new version may migrate data for good.
func missingVersionPatch(o *Observed, next *Next) string {
	history := o.Release.History
	if len(history.Live()) == 0 || next == nil || next.Verb == release.Rollback || next.Content.ChartVersion() == history.Live()[0].Metadata.Version {
		return ""
	}
	// The Helm CLI writes its records without our metadata, also the one that it supersedes.
	patch := o.SSC.Status.InstalledVersionPatch
	if made := lastMade(history); made != nil {
		patch = made.Metadata.VersionPatch
	}
	if slices.Contains(o.SSC.Status.AppliedPatches, patch) {
		return ""
	}
	return patch
}

// fromBackup reports whether a service config was created with our finalizer on it.
func fromBackup(ssc *api.ShturvalServiceConfig) bool {
	return slices.Contains(ssc.Finalizers, api.Finalizer) && !slices.Contains([]string{kube.ExecutorManager, ""}, kube.ManagerOf(ssc, "metadata", "finalizers"))
}

// lastMade is the newest live record that a service config has made or taken, or nil.
func lastMade(history storage.History) *storage.Record {
	for _, record := range slices.Backward(history.Live()) {
		if record.Metadata.Owner != "" {
			return record
		}
	}
	return nil
}

// DataLoss says what is at stake, one sentence each, with no full stop.
func (r Risks) DataLoss() (sentences []string) {
	if len(r.Survivors) > 0 {
		sentences = append(sentences, fmt.Sprintf("The release's Helm record is gone, and it still runs %s. "+
			"Restore the record from a backup, or approve a new one: that upgrades the objects in place, and runs no install hook", kube.JoinRefs(r.Survivors)))
	}
	for _, loss := range r.Losses {
		sentences = append(sentences, "It would "+loss.Text)
	}
	return sentences
}

// String says all of the risks, or the first few.
func (r Risks) String() string {
	sentences := r.DataLoss()
	if len(r.MissingInputs) > 0 {
		sentences = slices.Insert(sentences, 0, r.Missing())
	}
	return kube.JoinFirstFew(sentences, ". ")
}

// Missing names the missing inputs.
func (r Risks) Missing() string {
	return "The release was made with input that is missing: " + strings.Join(r.MissingInputs, ", ") + ". Create that, or approve the change without it"
}

// identity differs for other risks, and for the same ones after a restore. It is empty for none.
func (r Risks) identity(ssc *api.ShturvalServiceConfig) (parts []string) {
	for _, loss := range r.Losses {
		parts = append(parts, string(loss.UID)+loss.Text)
	}
	slices.Sort(parts)
	if len(r.Survivors)+len(r.MissingInputs) > 0 {
		parts = append(parts, fmt.Sprint(ssc.UID, len(r.Survivors) > 0, r.MissingInputs))
	}
	return parts
}

// justFoundFor is how long after its creation a service config that took an equal release may still be getting its patches.
const justFoundFor = time.Minute

// JustFound reports whether a service config's input may still be arriving, while a release of its name runs or may be about to be restored.
func JustFound(o *Observed, now time.Time) bool {
	ssc, made := o.SSC, lastMade(o.Release.History)
	switch {
	case ssc.DeletionTimestamp != nil:
		return false
	case len(o.Release.History.Live()) == 0:
		return ssc.Status.Release == nil && fromBackup(ssc) // its records may be next
	case made == nil:
		return !o.Holds()
	}
	return made.Metadata.OwnerUID != ssc.UID || made.Metadata.Adopted && now.Sub(ssc.CreationTimestamp.Time) < justFoundFor
}

// Restored reports whether the deployed revision was made for an earlier service config of this name, or the status has been lost.
func Restored(o *Observed) bool {
	deployed := o.Release.History.Deployed()
	return deployed != nil && deployed.Status == storage.Deployed && deployed.Metadata.Owner == o.SSC.Name &&
		(lastMade(o.Release.History).Metadata.OwnerUID != o.SSC.UID || !o.Holds())
}

// Follows reports whether the status of a suspended service config is to show the deployed revision: one
// that a person has made with Helm, or one that has come back from a backup with all of its input.
func Follows(o *Observed, sources []Source) bool {
	if o.SSC.Status.AppliedMode != api.ModeAuto || o.Release.History.Deployed() == nil || Check(o).Outcome != Proceed {
		return false
	}
	return o.Holds() || Restored(o) && lastMade(o.Release.History).Metadata.OwnerUID != o.SSC.UID && len(MissingInputs(o, &Desired{Sources: sources})) == 0
}
