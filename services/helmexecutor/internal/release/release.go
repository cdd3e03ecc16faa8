// Package release carries out Helm's operations: install, upgrade, rollback and uninstall.
//
// It follows Helm's order of steps and leaves Helm's records, but does not call
// Helm's actions. Those write before they have checked, go on after their
// context has ended, and update their records unconditionally.
package release

import (
	"cmp"
	"context"
	"fmt"

	"github.com/wheelhouse-operator/wheelhouse/internal/changelog"
	"github.com/wheelhouse-operator/wheelhouse/internal/helm"
	"github.com/wheelhouse-operator/wheelhouse/internal/helm/storage"
	"github.com/wheelhouse-operator/wheelhouse/internal/kube"
	"github.com/wheelhouse-operator/wheelhouse/internal/redact"
	"github.com/wheelhouse-operator/wheelhouse/internal/serviceconfig"
	api "github.com/wheelhouse-operator/wheelhouse/libs/api/v1beta2"
	"github.com/wheelhouse-operator/wheelhouse/services/helmexecutor/internal/apply"
)

// Release is one release, as it was when its history was read.
type Release struct {
	Store   storage.Store
	History storage.History
	Applier *apply.Applier
	Options serviceconfig.Options
	// NoteValues, if set, is shown the values of each revision that is read, and whose record does not say which are secret.
	NoteValues func(context.Context, map[string]any)

	// loaded has the records that have been read, by their versions.
	loaded map[string]Stored
	// contents has the revision that was last looked at.
	contents map[*helm.Release]contents
}

// Stored is the content of a record.
type Stored struct {
	*helm.Release
	storage.Body
}

// Load reads one revision. The content is the caller's to mark.
func (r *Release) Load(ctx context.Context, record *storage.Record) (Stored, error) {
	if stored, ok := r.loaded[record.Version()]; ok {
		return Stored{stored.Copy(), stored.Body}, nil
	}
	body, err := r.Store.Load(ctx, record)
	if err != nil {
		return Stored{}, err
	}
	decoded, err := helm.Decode(body.Payload)
	if err != nil {
		return Stored{}, fmt.Errorf("the Helm record of revision %d cannot be read: %w; "+
			"restore its Secret from a backup. Without one, delete that Secret: the objects stay, and `wheelhouse approve` makes a new record for them", record.Revision, err)
	}
	for _, secret := range body.Secrets {
		redact.Note(ctx, secret)
	}
	if r.NoteValues != nil && !record.Metadata.KnowsSecrets {
		r.NoteValues(ctx, decoded.Values())
	}
	if r.loaded == nil {
		r.loaded = map[string]Stored{}
	}
	r.loaded[record.Version()] = Stored{decoded, body}
	return Stored{decoded.Copy(), body}, nil
}

// LoadBody is Load for what is stored beside the content, which need not be readable.
func (r *Release) LoadBody(ctx context.Context, record *storage.Record) (storage.Body, error) {
	if stored, ok := r.loaded[record.Version()]; ok {
		return stored.Body, nil
	}
	return r.Store.Load(ctx, record)
}

// CompleteMetadata adds what the live revisions' metadata lacks, because others made them or because it names no Helm.
func (r *Release) CompleteMetadata(ctx context.Context) error {
	live := r.History.Live()
	if len(live) == 0 {
		return nil
	}
	m := &live[0].Metadata
	if m.Input.Helm == 0 && m.Input.Chart != "" && !m.DeployedAt.IsZero() {
		m.Input.Helm, m.IntegersFirst = api.Helm3, true // this is how wheelhouse rendered every such revision
	}
	if m.ChartName == "" || m.Input.Helm == 0 {
		stored, err := r.Load(ctx, live[0])
		if err != nil {
			return err
		}
		m.ChartName, m.Version, m.Input.Helm = stored.ChartName(), stored.ChartVersion(), stored.HelmVersion()
	}
	// A failed attempt stays one at the same input, which an approval and a running hook go by.
	for _, attempt := range live[1:] {
		attempt.Metadata.Input.Helm = cmp.Or(attempt.Metadata.Input.Helm, m.Input.Helm)
	}
	return nil
}

// Objects reads the objects of one revision.
func (r *Release) Objects(ctx context.Context, record *storage.Record) ([]apply.Object, error) {
	stored, err := r.Load(ctx, record)
	if err != nil {
		return nil, err
	}
	return r.Applier.Objects(ctx, stored.Manifest(), nil)
}

// past reads the revisions whose objects may exist, and returns them by number.
func (r *Release) past(ctx context.Context) (apply.Past, map[int]Stored, error) {
	var past apply.Past
	loaded := map[int]Stored{}
	for _, record := range r.History.Live() {
		stored, err := r.Load(ctx, record)
		if err != nil {
			return past, nil, err
		}
		loaded[record.Revision] = stored
		objects, err := r.Applier.Objects(ctx, stored.Manifest(), nil)
		if err != nil {
			return past, nil, fmt.Errorf("the manifest of revision %d: %w", record.Revision, err)
		}
		if record == r.History.Deployed() {
			past.Deployed = objects
		} else {
			past.Attempted = append(past.Attempted, objects...)
		}
		if record != r.History.Deployed() || record.Metadata.Pruning {
			past.Leftovers = append(past.Leftovers, kube.ParseInventory(stored.Leftovers)...)
		}
	}
	return past, loaded, nil
}

// mark gives a record and its content a new status, and returns the content.
func mark(record *storage.Record, content *helm.Release, status, description string) ([]byte, error) {
	record.Status = status
	content.Mark(status, description)
	return content.Encode()
}

// restate gives a stored revision a new status, unless somebody has written it meanwhile.
func (r *Release) restate(ctx context.Context, record *storage.Record, content *helm.Release, status, description string) error {
	payload, err := mark(record, content, status, description)
	if err != nil {
		return err
	}
	return r.Store.Save(ctx, record, storage.Body{Payload: payload})
}

// Recover ends an operation whose worker has died. A pending revision becomes a
// failed one, which the next operation goes on from. Nothing is deleted.
func (r *Release) Recover(ctx context.Context) error {
	last := r.History.Last()
	last.Holder = ""
	if last.Status == storage.Uninstalling {
		return r.Store.Save(ctx, last, storage.Body{})
	}
	stored, err := r.Load(ctx, last)
	if err != nil {
		return err
	}
	last.Metadata.Install = last.Status == storage.Pending+string(Install)
	var body storage.Body
	if stored.Changelog != nil {
		log := changelog.Decode(stored.Changelog)
		log.End(last.Revision, api.OutcomeFailed, "its worker went silent")
		body.Changelog = log.Encode()
	}
	if body.Payload, err = mark(last, stored.Release, storage.Failed, "Interrupted: its worker went silent"); err != nil {
		return err
	}
	return r.Store.Save(ctx, last, body)
}

// CancelUninstall calls off an uninstall that has stopped. The next revision is an upgrade, which brings back what is missing.
func (r *Release) CancelUninstall(ctx context.Context) error {
	last := r.History.Last()
	stored, err := r.Load(ctx, last)
	if err != nil {
		return err
	}
	return r.restate(ctx, last, stored.Release, storage.Superseded, "The uninstall was called off")
}
