package revisions

import (
	"cmp"
	"context"
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/wheelhouse-operator/wheelhouse/internal/changelog"
	"github.com/wheelhouse-operator/wheelhouse/internal/helm"
	"github.com/wheelhouse-operator/wheelhouse/internal/helm/storage"
	"github.com/wheelhouse-operator/wheelhouse/internal/serviceconfig"
	api "github.com/wheelhouse-operator/wheelhouse/libs/api/v1beta2"
)

// Change is one entry of the history.
type Change struct {
	api.Change
	// Kept is true while the revision's record exists, for a diff or a rollback.
	Kept bool `json:"kept"`
}

// DescribeCauses has a phrase for the commit, and for each edit that caused the change.
func (c Change) DescribeCauses() (causes []string) {
	if c.Commit.ID != "" {
		causes = append(causes, "commit "+serviceconfig.DescribeCommit(c.Commit))
	}
	for _, cause := range c.Causes {
		text := cause.Object
		if cause.Gone {
			text += " is gone"
		}
		if cause.By != "" && c.Commit.ID == "" {
			text += " by " + cause.By
		}
		causes = append(causes, text)
	}
	return causes
}

// Changes returns the last changes, oldest first. A revision that the log does
// not have, such as one of the Helm CLI's, is described from its record.
func (r *Release) Changes(ctx context.Context) ([]Change, error) {
	bodies := map[int]storage.Body{}
	return r.changes(func(record *storage.Record) (storage.Body, error) {
		if body, read := bodies[record.Revision]; read {
			return body, nil
		}
		body, err := r.store.Load(ctx, record)
		bodies[record.Revision] = body
		return body, client.IgnoreNotFound(err) // it was pruned a moment ago
	})
}

func (r *Release) changes(load func(*storage.Record) (storage.Body, error)) ([]Change, error) {
	log, err := changelog.Read(r.History, &r.SSC.Status, load)
	if err != nil {
		return nil, err
	}
	all := log.Changes
	for _, record := range r.History[max(len(r.History)-changelog.Length, 0):] {
		if slices.ContainsFunc(all, func(c api.Change) bool {
			return record.Revision <= c.Revision && record.Revision > c.Revision-max(c.Attempts, 1)
		}) {
			continue
		}
		c, err := r.describe(record, load)
		if err != nil {
			return nil, err
		}
		// A change that made no revision has only its time to go by.
		at := len(all)
		for at > 0 && (all[at-1].Revision > c.Revision || all[at-1].Revision == 0 && all[at-1].Time.After(c.Time.Time)) {
			at--
		}
		all = slices.Insert(all, at, c)
	}
	shown := []Change{}
	for _, c := range all[max(len(all)-changelog.Length, 0):] {
		record := r.History.Find(c.Revision)
		if record != nil && c.Outcome == api.OutcomeDeployed && record.Metadata.Tests.Outcome == api.TestsFailed {
			c.Outcome, c.Message = api.OutcomeFailed, "Its tests have failed: "+record.Metadata.Tests.Why
		}
		shown = append(shown, Change{c, record != nil})
	}
	return shown, nil
}

// describe leaves out Helm's own account of a failure, which may quote a secret.
func (r *Release) describe(record *storage.Record, load func(*storage.Record) (storage.Body, error)) (c api.Change, err error) {
	read := func(record *storage.Record) (content *helm.Release) {
		if record != nil && err == nil {
			var body storage.Body
			body, err = load(record)
			content, _ = helm.Decode(body.Payload) // a damaged record still has its labels
		}
		return content
	}
	known := record.Metadata
	c = api.Change{
		Time: metav1.NewTime(cmp.Or(known.DeployedAt, record.Heartbeat)), Revision: record.Revision,
		Action: api.ChangeUpgrade, Version: known.Version, Outcome: api.OutcomeDeployed, Message: known.Failure,
	}
	content := read(record)
	if content != nil {
		c.Time, c.Version = metav1.NewTime(cmp.Or(content.Began(), c.Time.Time)), content.ChartVersion()
		if previous := read(r.History.Find(record.Revision - 1)); previous != nil {
			c.Paths, c.MorePaths = changelog.Paths(previous.Values(), content.Values())
		}
	}
	switch {
	case record.Revision == 1 || known.Install:
		c.Action = api.ChangeInstall
	case known.Rejected.Chart != "" || content != nil && content.IsRollback():
		c.Action = api.ChangeRollback
	}
	switch {
	case record.Status == storage.Failed:
		c.Outcome = api.OutcomeFailed
	case strings.HasPrefix(record.Status, storage.Pending):
		c.Outcome = api.OutcomePending
	case known.Healthy || record.Revision == r.SSC.Status.HealthyHelmRevision ||
		slices.ContainsFunc(r.History, func(later *storage.Record) bool { return later.Metadata.LastHealthy == record.Revision }):
		c.Outcome = api.OutcomeHealthy
	}
	return c, err
}
