package state

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/wheelhouse-operator/wheelhouse/internal/digest"
	"github.com/wheelhouse-operator/wheelhouse/internal/helm"
	"github.com/wheelhouse-operator/wheelhouse/internal/helm/chartrepo"
	"github.com/wheelhouse-operator/wheelhouse/internal/helm/storage"
	"github.com/wheelhouse-operator/wheelhouse/internal/kube"
	"github.com/wheelhouse-operator/wheelhouse/internal/serviceconfig"
	api "github.com/wheelhouse-operator/wheelhouse/libs/api/v1beta2"
	"github.com/wheelhouse-operator/wheelhouse/services/helmexecutor/internal/status"
)

const (
	// mostSeen bounds status.seenVersions.
	mostSeen = 20
	// longestAgeWait bounds one timer, so that a corrected clock is noticed.
	longestAgeWait = time.Hour
)

// sightings are the versions that have been the newest in a range, in the order in which they were first seen.
// Losing one only starts its clock again.
type sightings []api.SeenVersion

func isSightingOf(chart chartrepo.ResolvedChart) func(api.SeenVersion) bool {
	return func(v api.SeenVersion) bool {
		return v.Version == chart.Version && v.Archive == digest.Of(chart.Source)
	}
}

// with adds a chart unless it has been seen. A full list gives up its latest entry, so
// that the earlier ones come of age however fast a publisher is.
func (s sightings) with(chart chartrepo.ResolvedChart, now time.Time) sightings {
	if slices.ContainsFunc(s, isSightingOf(chart)) {
		return s
	}
	// A status keeps whole seconds, and rounding must not make a version older.
	first := metav1.NewTime(now.Add(time.Second - 1).Truncate(time.Second))
	return append(slices.Clone(s[:min(len(s), mostSeen-1)]), api.SeenVersion{Version: chart.Version, Archive: digest.Of(chart.Source), FirstSeen: first})
}

func (s sightings) without(drop func(api.SeenVersion) bool) sightings {
	return slices.DeleteFunc(slices.Clone(s), drop)
}

// stillWanted leaves out what the range would not take, and what has been withdrawn, so that
// its clock starts again if it comes back. An answer from before a sighting says nothing of it.
func (s sightings) stillWanted(query chartrepo.Query, newest chartrepo.ResolvedChart) sightings {
	return s.without(func(v api.SeenVersion) bool {
		withdrawn := chartrepo.CompareVersions(v.Version, newest.Version) > 0 && newest.KnownAt.After(v.FirstSeen.Time)
		passed := query.Allows(query.Installed) && chartrepo.CompareVersions(v.Version, query.Installed) < 0
		return v.Version != newest.Version && (withdrawn || passed || !query.Allows(v.Version))
	})
}

// ofAge returns those that are old enough, highest version first, and how long it is until the next one will be, or 0.
func (s sightings) ofAge(age time.Duration, now time.Time) (old sightings, next time.Duration) {
	for _, v := range s {
		if left := v.FirstSeen.Add(age).Sub(now); left <= 0 {
			old = append(old, v)
		} else {
			next = min(cmp.Or(next, left), left, longestAgeWait)
		}
	}
	slices.SortStableFunc(old, func(a, b api.SeenVersion) int { return chartrepo.CompareVersions(b.Version, a.Version) })
	return old, next
}

// holdBack applies spec.minVersionAge. It replaces d.Resolved, the newest version in the
// range, with the highest that is old enough, or else with the one that runs.
func (d *Desired) holdBack(ctx context.Context, o *Observed, query chartrepo.Query, deployed storage.Input) error {
	age, err := serviceconfig.MinVersionAge(&o.SSC.Spec)
	if err != nil {
		return status.Failed(api.ConditionInstall, api.ReasonErrConvertParams, err)
	}
	if age == 0 || query.Exact() {
		d.Seen = nil
		return nil
	}
	newest, now := d.Resolved, kube.Now()
	seen := sightings(d.Seen).stillWanted(query, newest)
	if wasTaken(o, newest) {
		// Nothing else waits. Nor does the chart that runs, if the age has been raised since it was taken.
		d.Seen = seen.without(func(v api.SeenVersion) bool {
			if isSightingOf(newest)(v) {
				return newest.Source == deployed.Source && v.FirstSeen.Add(age).After(now)
			}
			return newest.KnownAt.After(v.FirstSeen.Time)
		})
		return nil
	}
	d.Seen = seen.with(newest, now)
	old, next := sightings(d.Seen).ofAge(age, now)
	if next > 0 {
		d.PollAfter = min(cmp.Or(d.PollAfter, next), next)
	}
	for i, v := range old {
		chart, offered, err := d.offered(ctx, o, newest, v.Version)
		if err != nil {
			return err
		}
		if offered && isSightingOf(chart)(v) {
			// The lower ones have had their turn.
			d.Resolved, d.Seen = chart, sightings(d.Seen).without(func(other api.SeenVersion) bool { return slices.Contains(old[i+1:], other) })
			return nil
		}
		d.Seen = sightings(d.Seen).without(func(other api.SeenVersion) bool { return other == v })
	}
	if query.Allows(query.Installed) {
		if stays, err := d.stayAt(ctx, o, newest, helm.WithoutFluxDigest(query.Installed), deployed); stays || err != nil {
			return err
		}
	}
	first := d.Seen[slices.IndexFunc(d.Seen, isSightingOf(newest))].FirstSeen
	return status.Waiting(api.ConditionInstall, api.ReasonWaitingVersionAge, min(d.PollAfter, status.Recheck),
		"No version of %s in the range has been on offer for %s (spec.minVersionAge). Version %s will have been at %s",
		query.Chart, o.SSC.Spec.MinVersionAge, newest.Version, first.Add(age).UTC().Format(time.RFC3339))
}

// stayAt resolves the version that runs, unless that has been withdrawn or published again with other content.
func (d *Desired) stayAt(ctx context.Context, o *Observed, newest chartrepo.ResolvedChart, version string, deployed storage.Input) (bool, error) {
	chart, offered, err := d.offered(ctx, o, newest, version)
	if err != nil || !offered {
		return false, err
	}
	// A revision that others made does not say which archive it came from.
	if d.Resolved = chart; chart.Source != deployed.Source && deployed.Chart != "" {
		if err := d.loadChart(ctx, o); err != nil || d.Input.Chart != deployed.Chart {
			return false, err
		}
	}
	d.Seen = sightings(d.Seen).without(isSightingOf(chart))
	return true, nil
}

func (d *Desired) offered(ctx context.Context, o *Observed, newest chartrepo.ResolvedChart, version string) (chartrepo.ResolvedChart, bool, error) {
	if version == newest.Version {
		return newest, true, nil
	}
	chart, err := d.repo.Resolve(ctx, chartrepo.Query{Chart: o.SSC.Spec.ChartName(), Version: version}, time.Time{})
	if _, withdrawn := errors.AsType[*chartrepo.NotOfferedError](err); withdrawn {
		return chart, false, nil
	} else if err != nil {
		return chart, false, repositoryError(o, err, api.ReasonRepositoryNotUpdated)
	}
	return chart, true, nil
}

// wasTaken reports whether the release runs a chart, is on its way to it, or was rolled back from it.
func wasTaken(o *Observed, chart chartrepo.ResolvedChart) bool {
	return slices.ContainsFunc(o.Release.History.Live(), func(r *storage.Record) bool {
		return slices.Contains([]string{r.Metadata.Input.Source, r.Metadata.Rejected.Source, r.Metadata.Hold.Input.Source}, chart.Source)
	})
}

func awaitsAge(err error) bool {
	problem, ok := errors.AsType[*status.ConditionError](err)
	return ok && problem.Reason == api.ReasonWaitingVersionAge
}
