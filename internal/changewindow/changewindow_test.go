package changewindow

import (
	"math/rand/v2"
	"strings"
	"testing"
	"time"

	"sigs.k8s.io/yaml"

	api "github.com/wheelhouse-operator/wheelhouse/libs/api/v1beta2"
)

// windows are named a, b and so on.
func windows(t *testing.T, specs ...string) (all []Window) {
	t.Helper()
	for i, spec := range specs {
		var object map[string]any
		if err := yaml.Unmarshal([]byte("{metadata: {name: "+string(rune('a'+i))+"}, spec: {"+spec+"}}"), &object); err != nil {
			t.Fatal(err)
		}
		all = append(all, Decode(object))
	}
	return all
}

func at(t *testing.T, text string) time.Time {
	t.Helper()
	parsed, err := time.Parse(time.RFC3339, text)
	if err != nil {
		t.Fatal(err)
	}
	return parsed
}

func production() *api.ShturvalServiceConfig {
	ssc := &api.ShturvalServiceConfig{}
	ssc.Labels = map[string]string{"tier": "production"}
	return ssc
}

func outcome(wait *Wait) string {
	switch {
	case wait == nil:
		return "now"
	case wait.Until.IsZero():
		return "never"
	}
	return wait.Until.Format(time.RFC3339)
}

// In 2027, Berlin's clocks jump from 02:00 to 03:00 on 28 March, and go back from 03:00 to 02:00 on 31 October.
func TestWindowsAcrossClockChanges(t *testing.T) {
	const (
		nightly = `action: allow, schedule: "30 2 * * *", duration: 20m, timeZone: Europe/Berlin`
		weekend = `action: deny, schedule: "0 0 * * sat", duration: 48h, timeZone: Europe/Berlin`
	)
	for _, tt := range []struct{ name, spec, now, want string }{
		{"a skipped start comes when the clock jumps", nightly, "2027-03-27T12:00:00+01:00", "2027-03-28T03:00:00+02:00"},
		{"and lasts its whole duration", nightly, "2027-03-28T03:19:59+02:00", "now"},
		{"and no longer", nightly, "2027-03-28T03:20:00+02:00", "2027-03-29T02:30:00+02:00"},
		{"a start just after the jump is not moved", `action: allow, schedule: "5 3 * * *", duration: 1h, timeZone: Europe/Berlin`, "2027-03-28T01:00:00+01:00", "2027-03-28T03:05:00+02:00"},
		{"a repeated start comes the first time", nightly, "2027-10-30T12:00:00+02:00", "2027-10-31T02:30:00+02:00"},
		{"and the second", nightly, "2027-10-31T02:55:00+02:00", "2027-10-31T02:30:00+01:00"},
		{"and then on the next day", nightly, "2027-10-31T02:55:00+01:00", "2027-11-01T02:30:00+01:00"},
		{"a start just after the repeated hour is not early", `action: allow, schedule: "0 3 * * *", duration: 1h, timeZone: Europe/Berlin`, "2027-10-31T01:00:00+02:00", "2027-10-31T03:00:00+01:00"},
		{"a denial has no hole in the repeated hour", `action: deny, schedule: "* 0-5 * * *", duration: 1m, timeZone: Europe/Berlin`, "2027-10-31T01:00:00+02:00", "2027-10-31T06:00:00+01:00"},
		{"nor in the skipped one", `action: deny, schedule: "* 0-5 * * *", duration: 1m, timeZone: Europe/Berlin`, "2027-03-28T01:00:00+01:00", "2027-03-28T06:00:00+02:00"},
		{"a moved start brings no others with it", `action: deny, schedule: "*/20 2 * * *", duration: 30m, timeZone: Europe/Berlin`, "2027-03-28T03:00:00+02:00", "2027-03-28T03:30:00+02:00"},
		{"a duration is time that passes, in spring", weekend, "2027-03-27T12:00:00+01:00", "2027-03-29T01:00:00+02:00"},
		{"and in autumn", weekend, "2027-10-30T12:00:00+02:00", "2027-10-31T23:00:00+01:00"},
		{"a start after two changes keeps its wall time", `action: allow, schedule: "0 9 1 12 *", duration: 1h, timeZone: America/New_York`, "2027-01-05T00:00:00Z", "2027-12-01T09:00:00-05:00"},
		{"a skipped midnight", `action: allow, schedule: "0 0 * * sun", duration: 1h, timeZone: America/Havana`, "2027-03-13T12:00:00-05:00", "2027-03-14T01:00:00-04:00"},
		{"a change by half an hour", `action: allow, schedule: "15 2 * * *", duration: 10m, timeZone: Australia/Lord_Howe`, "2027-10-02T12:00:00+10:30", "2027-10-03T02:30:00+11:00"},
		{"an offset of 45 minutes", `action: allow, schedule: "0 2 * * *", duration: 1h, timeZone: Asia/Kathmandu`, "2027-06-01T00:00:00Z", "2027-06-02T02:00:00+05:45"},
		{"the last day of a far leap year", nightly, "2040-12-31T12:00:00+01:00", "2041-01-01T02:30:00+01:00"},
		{"a start on that day", nightly, "2040-12-30T12:00:00+01:00", "2040-12-31T02:30:00+01:00"},
		{"29 February", `action: allow, schedule: "0 0 29 2 *", duration: 1h, timeZone: Europe/Berlin`, "2028-03-01T00:00:00Z", "2032-02-29T00:00:00+01:00"},
		{"a single window in local time", `action: deny, from: "2027-03-27 18:00", until: "2027-03-29 08:00", timeZone: Europe/Berlin`, "2027-03-27T17:00:00Z", "2027-03-29T08:00:00+02:00"},
	} {
		t.Run(tt.name, func(t *testing.T) {
			if wait := WaitOf(production(), windows(t, tt.spec), at(t, tt.now)); outcome(wait) != tt.want {
				t.Errorf("at %s the upgrade %v; want %s", tt.now, wait, tt.want)
			}
		})
	}
}

func TestWindowsTogether(t *testing.T) {
	const (
		now       = "2027-06-05T02:30:00Z" // a Saturday
		nights    = `action: allow, schedule: "0 2 * * *", duration: 2h`
		mondays   = `action: allow, schedule: "0 9 * * mon", duration: 1h`
		evenings  = `action: allow, schedule: "0 20 * * *", duration: 1h`
		freeze    = `action: deny, from: "2027-06-01T00:00:00Z", until: "2027-06-10T12:00:00Z"`
		staging   = `, selector: {matchLabels: {tier: staging}}`
		brokenDay = `action: allow, schedule: "0 0 30 2 *", duration: 1h`
	)
	for _, tt := range []struct {
		name      string
		specs     []string
		want, why string
	}{
		{"no window", nil, "now", ""},
		{"inside an allow", []string{nights}, "now", ""},
		{"outside it", []string{mondays}, "2027-06-07T09:00:00Z", "allowed only in the change window a"},
		{"one allow is enough", []string{mondays, nights}, "now", ""},
		{"the earliest allow counts", []string{mondays, evenings}, "2027-06-05T20:00:00Z", "a, b"},
		{"deny wins, and the next allow follows", []string{nights, freeze}, "2027-06-11T02:00:00Z", "denied by the change window b"},
		{"a deny that ends inside an allow", []string{nights, `action: deny, from: "2027-06-05 01:00", until: "2027-06-05 03:00"`}, "2027-06-05T03:00:00Z", ""},
		{"a later deny covers the next allow", []string{mondays, `action: deny, from: "2027-06-07 00:00", until: "2027-06-08 00:00"`}, "2027-06-14T09:00:00Z", ""},
		{"denies that touch", []string{`action: deny, from: "2027-06-10T14:00+02:00", until: "2027-06-12 00:00"`, freeze}, "2027-06-12T00:00:00Z", ""},
		{"a window includes its start", []string{`action: deny, schedule: "30 2 * * *", duration: 1m`}, "2027-06-05T02:31:00Z", ""},
		{"and not its end", []string{`action: deny, schedule: " @daily ", duration: 150m`}, "now", ""},
		{"a deny that has ended", []string{`action: deny, from: "2020-01-01 00:00", until: "2020-01-02 00:00"`}, "now", ""},
		{"an allow that has ended", []string{`action: allow, from: "2020-01-01 00:00", until: "2020-01-02 00:00"`}, "never", "no opening is in sight"},
		{"a deny that begins each minute for weeks", []string{`action: deny, schedule: "* * 1-20 6 *", duration: 1m`}, "2027-06-21T00:00:00Z", ""},
		{"starts that overlap, and then leave a gap", []string{`action: deny, schedule: "20,30,40,55 2 * * *", duration: 12m`}, "2027-06-05T02:52:00Z", ""},
		{"a deny without a gap", []string{`action: deny, schedule: "* * * * *", duration: 1h`}, "never", "no opening is in sight"},
		{"another release's windows", []string{freeze + staging, brokenDay + staging}, "now", ""},
		{"a window that cannot be understood", []string{nights, brokenDay}, "never", "b cannot be understood: spec.schedule"},
		{"a selector that cannot be understood", []string{nights + `, selector: {matchExpressions: [{key: tier, operator: Is}]}`}, "never", "spec.selector"},
		{"a spec that does not fit the type", []string{`action: [allow]` + staging}, "never", "a cannot be understood"},
	} {
		t.Run(tt.name, func(t *testing.T) {
			wait := WaitOf(production(), windows(t, tt.specs...), at(t, now))
			if outcome(wait) != tt.want || wait != nil && !strings.Contains(wait.Why, tt.why) {
				t.Errorf("the upgrade %v; want %s, and %q", wait, tt.want, tt.why)
			}
		})
	}
}

func TestAWindowThatHasJustGoneStillHolds(t *testing.T) {
	ssc := production()
	ssc.Status.ChangeWindows = []string{"freeze"}
	if wait := WaitOf(ssc, nil, time.Now()); wait == nil || !wait.Passing {
		t.Errorf("got %v, want a passing wait", wait)
	}
}

func TestSundayMayEndTheWeek(t *testing.T) {
	for written, same := range map[string]string{
		"7": "sun", "SAT-SUN": "sat,sun", "6-7": "0,6", "wed,fri-mon": "0,1,3,5,6", "1-7/2": "0,1,3,5", "0-7": "0-6", "sun-sun": "0", "*/2": "0,2,4,6",
	} {
		got, err := parseSchedule("0 2 * * "+written, time.UTC)
		if want, _ := parseSchedule("0 2 * * "+same, time.UTC); err != nil || got.line.Dow != want.line.Dow {
			t.Errorf("the weekdays %s are not %s: %v", written, same, err)
		}
	}
}

func TestMistakesNameTheirField(t *testing.T) {
	for spec, want := range map[string]string{
		`schedule: "TZ=UTC", duration: 1h`:                         "spec.schedule: a zone belongs in spec.timeZone",
		`schedule: "CRON_TZ=UTC 0 2 * * *", duration: 1h`:          "spec.schedule: a zone belongs in spec.timeZone",
		`schedule: "0 0 30 2 *", duration: 1h`:                     "never comes",
		`schedule: ", * * * *", duration: 1h`:                      "never comes",
		`schedule: "0 2 * * 6-8", duration: 1h`:                    "spec.schedule: end of range (8)",
		`schedule: "@every 1h", duration: 1h`:                      "spec.schedule: @every",
		`schedule: "0 0 2 * * *", duration: 1h`:                    "spec.schedule: expected exactly 5 fields",
		`schedule: "0 2 * * *"`:                                    "spec.duration",
		`schedule: "0 2 * * *", duration: 0s`:                      "spec.duration",
		`schedule: "0 2 * * *", duration: 1h, timeZone: Berlin`:    "spec.timeZone",
		`schedule: "0 2 * * *", duration: 1h, timeZone: Local`:     "spec.timeZone",
		`schedule: "0 2 * * *", duration: 1h, from: "2027-01-01"`:  "set either",
		`from: "2027-01-01 00:00", until: "2027-01-04"`:            "spec.until: \"2027-01-04\" is not a date with a time of day",
		`until: "2027-01-04 00:00"`:                                "spec.from",
		`from: "2027-01-04 00:00", until: "2027-01-04t00:00:00z "`: "spec.until: must be later",
	} {
		if got := windows(t, "action: deny, "+spec)[0].Invalid; got == nil || !strings.Contains(got.Error(), want) {
			t.Errorf("%s: got %v, want %q", spec, got, want)
		}
	}
}

func TestAWindowSaysWhenItChanges(t *testing.T) {
	const office = `action: deny, schedule: "0 9-16 * * *", duration: 90m`
	for _, tt := range []struct {
		spec, now string
		active    bool
		until     string
	}{
		{office, "2027-06-05T08:00:00Z", false, "2027-06-05T09:00:00Z"},
		{office, "2027-06-05T09:10:00Z", true, "2027-06-05T17:30:00Z"},
		{`action: deny, schedule: "* * * * *", duration: 1m`, "2027-06-05T09:10:00Z", true, "0001-01-01T00:00:00Z"},
		{`action: deny, from: "2020-01-01 00:00", until: "2020-01-02 00:00"`, "2027-06-05T09:10:00Z", false, "0001-01-01T00:00:00Z"},
	} {
		if active, until := windows(t, tt.spec)[0].At(at(t, tt.now)); active != tt.active || !until.Equal(at(t, tt.until)) {
			t.Errorf("%s at %s: got %t until %s, want %t until %s", tt.spec, tt.now, active, until, tt.active, tt.until)
		}
	}
}

// The time that a release is told is the first minute at which it may go, and it is told the same time all through the wait.
func TestTheOpeningIsTheFirstFreeMinute(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	pick := func(from ...string) string { return from[random.IntN(len(from))] }
	spec := func(action string) string {
		return "action: " + action + `, schedule: "` + pick("0", "30", "*/20") + " " + pick("2", "1-3", "*/5") + ` * * *", duration: ` + pick("7m", "1h", "150m") +
			", timeZone: " + pick("Europe/Berlin", "Europe/London", "UTC")
	}
	for range 60 {
		specs := []string{spec("allow"), spec("deny"), spec(pick("allow", "deny"))}
		all := windows(t, specs...)
		now := at(t, pick("2027-03-27T22:00:00Z", "2027-10-30T22:00:00Z")).Add(time.Duration(random.IntN(300)) * time.Minute)
		wait := WaitOf(production(), all, now)
		if wait == nil || wait.Until.IsZero() {
			continue
		}
		for ; now.Before(wait.Until) && now.Add(30*time.Hour).After(wait.Until); now = now.Add(time.Minute) {
			if later := WaitOf(production(), all, now); later == nil || !later.Until.Equal(wait.Until) {
				t.Fatalf("%q: it %v, but at %s it %v", specs, wait, now, later)
			}
		}
		if late := WaitOf(production(), all, wait.Until); late != nil {
			t.Fatalf("%q: it %v, and then it %v", specs, wait, late)
		}
	}
}
