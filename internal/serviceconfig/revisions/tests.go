package revisions

import (
	"context"
	"fmt"

	"github.com/wheelhouse-operator/wheelhouse/internal/helm/storage"
)

// TestResults returns the results of a revision's last run of its tests. The executor has masked their logs.
func (r *Release) TestResults(ctx context.Context, revision int) (*storage.Record, []storage.TestResult, error) {
	record, err := r.Find(revision)
	if err != nil {
		return nil, nil, err
	}
	if record.Metadata.Tests.Outcome == "" {
		return nil, nil, fmt.Errorf("wheelhouse has not tested revision %d of %s; `wheelhouse test %[2]s` tests the deployed one", revision, r.SSC.Name)
	}
	body, err := r.store.Load(ctx, record)
	return record, body.TestResults, err
}
