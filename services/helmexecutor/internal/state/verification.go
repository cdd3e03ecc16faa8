package state

import (
	"context"
	"errors"
	"fmt"

	"k8s.io/apimachinery/pkg/api/meta"

	"github.com/wheelhouse-operator/wheelhouse/internal/helm/chartrepo"
	"github.com/wheelhouse-operator/wheelhouse/internal/helm/signing"
	api "github.com/wheelhouse-operator/wheelhouse/libs/api/v1beta2"
	"github.com/wheelhouse-operator/wheelhouse/services/helmexecutor/internal/status"
)

// verifyChart learns the digest of a chart that must be signed. A Helm record
// cannot stand in for that, since it may be older than the repository's keys.
func (d *Desired) verifyChart(ctx context.Context, o *Observed, query chartrepo.Query) error {
	known, ok := d.repo.Verified(o.SSC.Spec.ChartName(), d.Resolved)
	if ok {
		d.Input.Chart, d.SignedBy = known.Digest, known.Signer
	} else {
		if err := d.loadChart(ctx, o); err != nil {
			return err
		}
		known.Version = d.chart.Version
	}
	if known.Version == d.Resolved.Version || query.Digest != "" {
		return nil
	}
	// An index may offer any 1.x under the version "1", which passes for 1.0.0.
	if err := signing.CheckIsChart(query.Chart, known.Version, query); err != nil {
		return repositoryError(o, fmt.Errorf("%s %s: %w", query.Chart, d.Resolved.Version, err), "")
	}
	return nil
}

func notVerified(err error) bool {
	_, refused := errors.AsType[*signing.RefusedError](err)
	return refused
}

// standingRefusal returns the error that a release at rest must show although the
// repository's other troubles are passed over, or nil. An outage does not clear a refused chart.
func standingRefusal(o *Observed, err error) error {
	if notVerified(err) {
		return err
	}
	if c := meta.FindStatusCondition(o.SSC.Status.Conditions, api.ConditionInstall); c != nil && c.Reason == api.ReasonVerificationFailed && !awaitsAge(err) {
		return status.Failed(api.ConditionInstall, api.ReasonVerificationFailed, errors.New(c.Message))
	}
	return nil
}
