package helmexecutor

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/api/meta"

	"github.com/wheelhouse-operator/wheelhouse/internal/digest"
	"github.com/wheelhouse-operator/wheelhouse/internal/helm"
	"github.com/wheelhouse-operator/wheelhouse/internal/helm/chartrepo"
	"github.com/wheelhouse-operator/wheelhouse/internal/helm/storage"
	"github.com/wheelhouse-operator/wheelhouse/internal/helm/values"
	"github.com/wheelhouse-operator/wheelhouse/internal/redact"
	"github.com/wheelhouse-operator/wheelhouse/internal/serviceconfig"
	"github.com/wheelhouse-operator/wheelhouse/internal/telemetry"
	api "github.com/wheelhouse-operator/wheelhouse/libs/api/v1beta2"
	"github.com/wheelhouse-operator/wheelhouse/services/helmexecutor/internal/release"
)

// wanted is what a service config asks for.
type wanted struct {
	input  storage.Input
	values map[string]any
	// valuesFrom is a digest of the versions of the valuesFrom objects.
	valuesFrom string

	repo *chartrepo.Repo
	pick chartrepo.ResolvedChart
	// chart is nil until it is needed. A release that is up to date needs no download.
	chart *helm.Chart

	// apis and apisDigest are set if the chart asks which APIs are served.
	apis       []string
	apisDigest string
	reshaped   bool
	// adopted is true when a revision that others made turned out to be this input.
	adopted bool
	// lookAgain is set when a new version would be no event.
	lookAgain time.Duration
}

// want works out the input, and how the deployed revision relates to it.
func (p *pass) want(ctx context.Context, r *release.Release) (*wanted, error) {
	w := &wanted{}
	var err error
	if w.values, w.valuesFrom, err = p.readValues(ctx); err != nil {
		return nil, whileDeployed(r, failure(api.ConditionInstall, api.ReasonErrConvertParams, err), api.ReasonErrorCheckValuesDrift)
	}
	w.input.Values = valuesDigest(w.values, p.ssc.Spec.PostRender)

	deployed := r.History.Deployed()
	if deployed != nil {
		w.apisDigest = deployed.Metadata.APIs
	}
	err = p.findChart(ctx, r, w)
	if err == nil && deployed != nil && deployed.Metadata.Input.Chart == "" {
		err = p.compareForeign(ctx, r, w)
	}
	if err == nil && deployed != nil && deployed.Metadata.APIs != "" && deployed.Metadata.Input.Same(w.input) {
		err = p.compareAPIs(ctx, r, w)
	}
	if err != nil && ctx.Err() == nil && p.atRest(r) && deployed.Metadata.Input.Values == w.input.Values {
		// The repository's trouble is in its own status. It makes no running release unready.
		p.Log.WarnContext(ctx, "cannot look for a newer chart", "object", p.ssc.Name, "error", redact.Error(ctx, err))
		w.input, w.apisDigest, w.reshaped, w.lookAgain = deployed.Metadata.Input, deployed.Metadata.APIs, false, fallbackLook
		if errors.Is(err, chartrepo.ErrSlow) {
			w.lookAgain = time.Second
		}
		return w, nil
	}
	return w, err
}

// valuesDigest is stored on Helm records: a change to it would upgrade every release.
func valuesDigest(config map[string]any, postRender *api.PostRender) string {
	changes, _ := json.Marshal(postRender) // plain fields always encode
	if postRender == nil || bytes.Equal(changes, []byte("{}")) {
		changes = nil
	}
	return digest.Of(values.Canonical(config), changes)
}

// whileDeployed makes Sync false too, if there is a release to be out of step.
func whileDeployed(r *release.Release, s *setback, syncReason string) *setback {
	if r.History.Deployed() != nil {
		s.syncReason = syncReason
	}
	return s
}

// notDeployed is the setback of an install or an upgrade, whichever is due.
func notDeployed(r *release.Release, cause error, syncReason string) *setback {
	if r.History.Deployed() == nil {
		return failure(api.ConditionInstall, api.ReasonErrorInstallService, cause)
	}
	return whileDeployed(r, failure(api.ConditionInstall, api.ReasonErrorUpdateService, cause), syncReason)
}

// findChart picks the version, and learns the digest of its content.
func (p *pass) findChart(ctx context.Context, r *release.Release, w *wanted) error {
	spec := &p.ssc.Spec
	var since time.Time
	var err error
	if w.repo, since, err = p.repository(ctx, spec.RepoName); err != nil {
		return err
	}
	query := chartrepo.Query{Chart: spec.Chart, Version: spec.Version}
	deployed := r.History.Deployed()
	if deployed != nil && deployed.Metadata.ChartName == spec.Chart {
		query.Installed = deployed.Metadata.Version
	}
	resolve := func(since time.Time) error {
		return patiently(ctx, func() (err error) {
			w.pick, err = w.repo.Resolve(ctx, query, since)
			return err
		})
	}
	err = resolve(since)
	if err == nil && w.pick.Version == query.Installed && w.pick.Source != deployed.Metadata.Input.Source && w.pick.KnownAt.Before(deployed.Metadata.DeployedAt) {
		// The version was published again, and this replica may know the older archive.
		err = resolve(deployed.Metadata.DeployedAt)
	}
	if err != nil {
		return p.repositorySetback(r, err, api.ReasonRepositoryNotUpdated)
	}
	if w.repo.PollEvery(query) > 0 {
		w.lookAgain = w.repo.Interval()
	}

	w.input.Source = w.pick.Source
	for _, record := range slices.Backward(r.History) {
		for _, known := range []storage.Input{record.Metadata.Input, record.Metadata.Rejected} {
			if known.Source == w.pick.Source && known.Chart != "" {
				w.input.Chart = known.Chart
				return nil
			}
		}
	}
	return p.loadChart(ctx, r, w)
}

// repository returns a repository, and how recent its index must be.
func (p *pass) repository(ctx context.Context, name string) (*chartrepo.Repo, time.Time, error) {
	notReady := func(format string, args ...any) (*chartrepo.Repo, time.Time, error) {
		return nil, time.Time{}, waiting(api.ConditionInstall, api.ReasonRuntimeRepositoryNotReady, fallbackLook, format, args...)
	}
	rc, err := serviceconfig.GetRepo(ctx, p.Kube, name)
	if err != nil {
		return nil, time.Time{}, err
	}
	if rc == nil || rc.DeletionTimestamp != nil {
		return notReady("There is no ShturvalRepoConfig %q; create it, or correct spec.reponame", name)
	}
	ready := meta.FindStatusCondition(rc.Status.Conditions, api.ConditionReady)
	if ready == nil || rc.Status.ObservedGeneration != rc.Generation {
		return notReady("The repository %s has not been read yet", name)
	}
	repo, err := p.openRepository(ctx, rc)
	switch {
	case err != nil:
		return notReady("The repository %s is not ready: %w", name, err)
	case !rc.Status.Ready && repo.State().At.IsZero():
		return notReady("The repository %s is not ready: %s", name, ready.Message)
	case rc.Status.Ready:
		return repo, p.announced(rc, repo), nil
	}
	return repo, time.Time{}, nil // the last good index stays in use
}

// repositorySetback sorts an error of a repository. reason is for one that is the repository's fault, or "".
func (p *pass) repositorySetback(r *release.Release, err error, reason string) error {
	var missing *chartrepo.NotOfferedError
	err = fmt.Errorf("repository %s: %w", p.ssc.Spec.RepoName, err)
	switch {
	case errors.Is(err, chartrepo.ErrSlow):
		return &setback{condition: api.ConditionInstall, reason: api.ReasonRepositoryNotUpdated, cause: err, wait: time.Second}
	case errors.As(err, &missing) || reason == "":
		return notDeployed(r, err, api.ReasonErrorUpdateService)
	}
	return failure(api.ConditionInstall, reason, err)
}

// loadChart downloads the chart, unless that has been done.
func (p *pass) loadChart(ctx context.Context, r *release.Release, w *wanted) error {
	if w.chart != nil {
		return nil
	}
	err := telemetry.Step(ctx, "download", func(ctx context.Context) error {
		var archive []byte
		err := patiently(ctx, func() (err error) {
			archive, err = w.repo.Download(ctx, w.pick)
			return err
		})
		if err == nil {
			w.chart, err = helm.Load(archive)
		}
		return err
	})
	if err != nil {
		return p.repositorySetback(r, fmt.Errorf("%s %s: %w", p.ssc.Spec.Chart, w.pick.Version, err), "")
	}
	w.input.Chart = w.chart.Digest
	return nil
}
