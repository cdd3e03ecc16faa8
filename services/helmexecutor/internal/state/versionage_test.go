package state

import (
	"fmt"
	"slices"
	"testing"
	"time"

	"github.com/wheelhouse-operator/wheelhouse/internal/helm/chartrepo"
	api "github.com/wheelhouse-operator/wheelhouse/libs/api/v1beta2"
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
