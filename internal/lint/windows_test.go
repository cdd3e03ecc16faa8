package lint

import (
	"strings"
	"testing"
)

func TestChangeWindowFindings(t *testing.T) {
	const nightly = `action: allow, schedule: "0 2 * * *", duration: 2h`
	for spec, want := range map[string]string{
		nightly: "[]",
		nightly + ", selector: {matchLabels: {tier: prod}}":                "warning: ChangeWindow w: spec.selector: selects none",
		nightly + ", timeZone: Berlin":                                     `error: ChangeWindow w: spec.timeZone: "Berlin" is no time zone`,
		`action: deny, schedule: "0 0 30 2 *", duration: 1h`:               "spec.schedule: \"0 0 30 2 *\" never comes",
		`action: deny, schedule: "0 0 * * *", duration: 2d`:                "spec.duration: must be a duration in seconds, minutes or hours, such as 90m or 48h",
		`action: deny, from: 2027-12-20T18:00:00Z, until: 2028-01-03`:      `spec.until: "2028-01-03" is not a date with a time of day`,
		`action: deny, from: 2020-01-01T00:00:00Z, until: 2020-01-02 8:00`: "[]",
		`action: allow, from: 2020-01-01 00:00, until: 2020-01-02 00:00`:   "warning: ChangeWindow w: spec.until: has passed",
	} {
		got := check(t, repo+"---\n"+shop+"---\n{apiVersion: wheelhouse.dev/v1alpha1, kind: ChangeWindow, metadata: {name: w}, spec: {"+spec+"}}\n")
		if !strings.Contains(got, want) || strings.Count(got, "ChangeWindow w") > 1 {
			t.Errorf("%s: got %s, want only %s", spec, got, want)
		}
	}
}
