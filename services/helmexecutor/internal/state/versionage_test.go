package state

import (
	"context"
	"fmt"
	"slices"
	"testing"
	"time"

	"github.com/wheelhouse-operator/wheelhouse/internal/helm/chartrepo"
	"github.com/wheelhouse-operator/wheelhouse/internal/helm/storage"
	api "github.com/wheelhouse-operator/wheelhouse/libs/api/v1beta2"
	"github.com/wheelhouse-operator/wheelhouse/services/helmexecutor/internal/release"
)

func TestAFastPublisherNeitherFillsTheStatusNorStarvesTheRelease(t *testing.T) {
	const age = 7 * 24 * time.Hour
	var seen sightings
	began, published := time.Unix(1e9, 1), map[string]time.Time{}
	lastTaken := began
	for hour := range 5000 {
		now, version := began.Add(time.Duration(hour)*time.Hour), fmt.Sprintf("1.%d.0", hour)
		published[version] = now
		if seen = seen.with(chartrepo.ResolvedChart{Version: version, Source: version}, now); len(seen) > mostSeen {
			t.Fatalf("%d versions are kept", len(seen))
		}
		old, next := seen.ofAge(age, now)
		if len(old) > 0 {
			if lastTaken = now; now.Sub(published[old[0].Version]) < age {
				t.Fatalf("%s was taken after %s", old[0].Version, now.Sub(published[old[0].Version]))
			}
			seen = seen.without(func(v api.SeenVersion) bool { return slices.Contains(old, v) })
		}
		if next <= 0 || next > longestAgeWait || now.Sub(lastTaken) > age+2*time.Hour {
			t.Fatalf("after %d hours the next look is in %s, and the last version was taken %s ago", hour, next, now.Sub(lastTaken))
		}
	}
}

func TestAWithdrawnVersionLosesItsAge(t *testing.T) {
	now := time.Now()
	hourAgo := now.Add(-time.Hour)
	chart := func(version, source string, knownAt time.Time) chartrepo.ResolvedChart {
		return chartrepo.ResolvedChart{Version: version, Source: source, KnownAt: knownAt}
	}
	running := &storage.Record{Status: storage.Deployed, Metadata: storage.Metadata{Input: storage.Input{Source: "runs"}}}
	for name, tt := range map[string]struct {
		seen, newest chartrepo.ResolvedChart
		kept         bool
	}{
		"withdrawn":                     {chart("1.1.0", "new", hourAgo), chart("1.0.0", "runs", now), false},
		"reverted in Git":               {chart("1.0.0", "new", hourAgo), chart("1.0.0", "runs", now), false},
		"unknown to an older index":     {chart("1.1.0", "new", hourAgo), chart("1.0.0", "runs", hourAgo.Add(-time.Minute)), true},
		"running before the age was up": {chart("1.0.0", "runs", hourAgo), chart("1.0.0", "runs", now), false},
	} {
		o := &Observed{SSC: &api.ShturvalServiceConfig{}, Release: &release.Release{History: storage.History{running}}}
		o.SSC.Spec.MinVersionAge = "1d"
		d := &Desired{Resolved: tt.newest, Seen: sightings{}.with(tt.seen, tt.seen.KnownAt)}
		err := d.holdBack(context.Background(), o, chartrepo.Query{Version: "1.x", Installed: "1.0.0"}, running.Metadata.Input)
		if err != nil || (len(d.Seen) == 1) != tt.kept {
			t.Errorf("%s: got %v, %v", name, d.Seen, err)
		}
	}
	seen := sightings{}.with(chart("1.1.0", "lower", hourAgo), hourAgo).with(chart("1.2.0", "higher", hourAgo), hourAgo)
	if got := seen.stillWanted(chartrepo.Query{Version: "1.x", Installed: "1.0.0"}, chart("1.1.0", "lower", now)); !slices.Equal(got, seen[:1]) {
		t.Errorf("once 1.2.0 is withdrawn, %v are kept", got)
	}
}
