package stories

import (
	"fmt"
	"testing"
	"time"

	"github.com/wheelhouse-operator/wheelhouse/tests/cluster"
)

// seen waits until a service config has seen a version, and returns the place of that in its status.
func (s *story) seen(name, version string) (position int) {
	s.Helper()
	s.requestRefresh("@")
	s.eventually(func() error {
		ssc, _ := plane.Done(s.Context(), s.fill(name))
		for i, v := range ssc.Status.SeenVersions {
			if position = i; v.Version == version {
				return nil
			}
		}
		return fmt.Errorf("%s has seen %v, and not %s", ssc.Name, ssc.Status.SeenVersions, version)
	})
	return position
}

// backdate stands in for the passing of time.
func (s *story) backdate(name, version string, by time.Duration) {
	s.Helper()
	s.patch("SSC "+name, fmt.Sprintf(`[{op: replace, path: /status/seenVersions/%d/firstSeen, value: %q}]`, s.seen(name, version), time.Now().Add(-by).UTC().Format(time.RFC3339)), "status")
}

func TestAVersionIsTakenUnaidedWhenItComesOfAge(t *testing.T) {
	s := together(t, app)
	began := time.Now()
	s.ssc("@-web", `{version: 1.x, minVersionAge: 1d}`)
	s.says("SSC @-web", "Install", "WaitingVersionAge", "on offer for 1d", "Version 1.0.0")
	s.cli(0, "why @-web").shows("WaitingVersionAge", "name it exactly in spec.version")
	s.running("@-web", `{version: 1.x, minVersionAge: 2s}`)
	if took := time.Since(began); took < 2*time.Second {
		t.Errorf("the version was installed after %s", took)
	}
	s.publish(app.With("1.1.0", nil))
	s.requestRefresh("@")
	s.gets("SSC @-web", "status.currentVersion", "1.1.0")
	ssc := s.ready("@-web")
	if age := s.get("Secret sh.helm.release.v1.@-web.v2").GetCreationTimestamp().Sub(ssc.Status.SeenVersions[len(ssc.Status.SeenVersions)-1].FirstSeen.Time); age < 2*time.Second {
		t.Errorf("the version was taken %s after it was first seen", age)
	}
}

func TestARangeTakesTheHighestVersionThatIsOldEnough(t *testing.T) {
	s := together(t, app)
	s.running("@-web", `version: 1.x`)
	const aged = "version: 1.x\nminVersionAge: 7d\n"
	s.quietly("@-web", func() { s.running("@-web", aged) })
	s.publish(app.With("1.1.0", nil))
	s.seen("@-web", "1.1.0")
	s.publish(app.With("1.2.0", nil))
	s.seen("@-web", "1.2.0")

	// Values still get through, on the version that runs.
	s.running("@-web", aged+"customvalues: {greeting: meanwhile}")
	s.has("ConfigMap @-web", "data.version", "1.0.0")
	s.exposeAPI()
	for _, command := range []string{"why @-web", "status @-web", "plan @-web" + viaAPI, "outdated @-web" + viaAPI} {
		s.cli(0, command).shows("Version 1.1.0 waits until", "Version 1.2.0 waits until", "on offer for 7d")
	}
	s.backdate("@-web", "1.1.0", 8*24*time.Hour)
	s.settled("@-web")
	s.gets("ConfigMap @-web", "data.version", "1.1.0")

	// What is published again has not been seen before, whatever its version.
	s.publish(marked("1.1.0", "swapped"), marked("1.2.0", "swapped"))
	s.requestRefresh("@")
	// Until the new archive has been seen, the earlier one's place in the list may change.
	s.eventually(func() error {
		ssc, _ := plane.Done(s.Context(), s.fill("@-web"))
		if seen := ssc.Status.SeenVersions; len(seen) != 2 || seen[0].Version != "1.2.0" || seen[1].Version != "1.2.0" {
			return fmt.Errorf("it has seen %v, want the two archives of 1.2.0", seen)
		}
		return nil
	})
	s.quietly("@-web", func() { s.backdate("@-web", "1.2.0", 8*24*time.Hour) })
	s.ready("@-web")
	s.lacks("ConfigMap @-web-mark")

	s.running("@-web", "version: 1.2.0\nminVersionAge: 7d")
	s.has("ConfigMap @-web-mark", "data.mark", "swapped")
}

func TestFirstSightOutlivesARestartAndFailsSafeWithoutAStatus(t *testing.T) {
	s := alone(t, cluster.Layout{}, app)
	s.running("@-web", `version: 1.x`)
	s.running("@-web", `{version: 1.x, minVersionAge: 1h}`)
	s.publish(app.With("1.1.0", nil))
	s.restart()
	s.backdate("@-web", "1.1.0", time.Minute)

	// The bus is in this process, so each restart wipes it.
	s.must(s.wheelhouse.Stop())
	s.patch("SSC @-web", `[{op: remove, path: /status}]`, "status")
	lost := time.Now().Truncate(time.Second)
	s.must(s.wheelhouse.Start(s.Context()))
	s.seen("@-web", "1.1.0")
	if ssc := s.ready("@-web"); ssc.Status.CurrentVersion != "1.0.0" || ssc.Status.SeenVersions[0].FirstSeen.Time.Before(lost) {
		t.Fatalf("without its status it runs %s, and has seen %v", ssc.Status.CurrentVersion, ssc.Status.SeenVersions)
	}

	s.must(s.wheelhouse.Stop())
	s.backdate("@-web", "1.1.0", time.Hour-3*time.Second)
	s.must(s.wheelhouse.Start(s.Context()))
	s.gets("ConfigMap @-web", "data.version", "1.1.0")
}
