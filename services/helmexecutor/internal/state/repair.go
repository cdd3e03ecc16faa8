package state

import (
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/wheelhouse-operator/wheelhouse/internal/health"
	"github.com/wheelhouse-operator/wheelhouse/internal/helm/chartrepo"
	"github.com/wheelhouse-operator/wheelhouse/internal/helm/storage"
	"github.com/wheelhouse-operator/wheelhouse/internal/kube"
	"github.com/wheelhouse-operator/wheelhouse/internal/redact"
	"github.com/wheelhouse-operator/wheelhouse/internal/serviceconfig"
	api "github.com/wheelhouse-operator/wheelhouse/libs/api/v1beta2"
	"github.com/wheelhouse-operator/wheelhouse/services/helmexecutor/internal/apply"
	"github.com/wheelhouse-operator/wheelhouse/services/helmexecutor/internal/release"
)

// Repairable reports whether the deployed manifest is what a release's objects
// should be. After an attempt that wrote objects, it is not. A record from before a
// restore waits until the service config has taken it, which brings objects back in order.
func Repairable(ssc *api.ShturvalServiceConfig, history storage.History) bool {
	live := history.Live()
	touched := func(attempt *storage.Record) bool { return !attempt.Metadata.Untouched }
	return len(live) > 0 && live[0].Status == storage.Deployed && live[0].Metadata.OwnerUID == ssc.UID && !slices.ContainsFunc(live[1:], touched)
}

// StaysMissing reports whether an object that is missing is not brought back. A Job may have
// done its work, unless it was seen unfinished. Another object may have made way for an upgrade.
func StaysMissing(ssc *api.ShturvalServiceConfig, ref kube.Ref) bool {
	return ref.GroupKind() == health.Job && !slices.Contains(ssc.Status.UnfinishedJobs, ref.Entry()) ||
		slices.Contains(ssc.Status.AwaitingReplacement, ref.Entry())
}

// CRDs returns the CRDs of the deployed revision's crds/ folders. Where its record lacks those of
// the subcharts, they come from the repository, if that still has the very chart.
func (r *Reader) CRDs(ctx context.Context, ssc *api.ShturvalServiceConfig, rel *release.Release) ([]apply.Object, error) {
	deployed := rel.History.Deployed()
	crds, err := rel.CRDs(ctx, deployed)
	if err != nil || deployed.Metadata.KnowsCRDs || rel.Options.CRDs == api.CRDsSkip {
		return crds, err
	}
	stored, err := rel.Load(ctx, deployed)
	if err != nil || !stored.HasSubcharts() {
		return crds, err
	}
	all, err := r.downloadCRDs(ctx, ssc, deployed.Metadata, stored.Values())
	if err != nil {
		r.Log.WarnContext(ctx, "cannot find the CRDs of the subcharts", "object", ssc.Name, "error", redact.Error(ctx, err))
		return crds, nil
	}
	return all, nil
}

func (r *Reader) downloadCRDs(ctx context.Context, ssc *api.ShturvalServiceConfig, m storage.Metadata, values map[string]any) ([]apply.Object, error) {
	repo, err := r.Catalog.Find(ctx, r.Inputs, ssc.Spec.RepoName)
	if err != nil {
		return nil, err
	}
	query := chartrepo.Query{Chart: m.ChartName, Version: m.Version}
	if asked, err := chartrepo.ParseQuery(ssc.Spec.Chart, serviceconfig.Version(ssc)); err == nil && asked.Digest != "" {
		query.Digest = asked.Digest // the version's tag may have moved
	}
	resolved, err := repo.Resolve(ctx, query, time.Time{})
	if err != nil {
		return nil, err
	}
	chart, _, err := repo.Load(ctx, m.ChartName, resolved)
	if err != nil {
		return nil, err
	}
	if chart.Digest != m.Input.Chart {
		return nil, fmt.Errorf("%s %s has been published again with other content", m.ChartName, m.Version)
	}
	return chart.CRDs(m.Input.Helm, values)
}

// ContestedFor is how long a contested field is left alone.
const ContestedFor = 5 * time.Minute

// Contested returns the fields that drift repair leaves alone at a time. A wrong clock cannot make that last longer.
func Contested(ssc *api.ShturvalServiceConfig, now time.Time) []api.ContestedField {
	return slices.DeleteFunc(slices.Clone(ssc.Status.Contested), func(c api.ContestedField) bool {
		return !c.Until.After(now) || c.Until.After(now.Add(2*ContestedFor))
	})
}

// Spared returns the paths of one object that drift repair leaves alone, and the data that it would destroy if it did not.
func Spared(ctx context.Context, rel *release.Release, contested []api.ContestedField, obj apply.Object, manifest []apply.Object) (paths []string, losses []apply.Loss, err error) {
	for _, c := range contested {
		if c.Object == kube.RefOf(obj).Entry() {
			paths = append(paths, c.Path)
		}
	}
	if !rel.Options.AllowDataLoss {
		losses, err = rel.Applier.LossByScaling(ctx, obj, manifest, apply.Past{})
	}
	if len(losses) > 0 {
		paths = append(paths, "/spec/replicas", "/spec/ordinals")
	}
	return paths, losses, err
}
