package serviceconfig

import (
	"regexp"
	"strings"
	"testing"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	api "github.com/wheelhouse-operator/wheelhouse/libs/api/v1beta2"
)

func TestAnIdentityMatchesOnlyAWholeText(t *testing.T) {
	for _, tt := range []struct {
		pattern, text string
		want          bool
	}{
		{"team@example.com", "team@example.com", true},
		{"team@example.com", "team@example.com.example.net", false},
		{"team@example.com", "other-team@example.com", false},
		{"team+ci@example.com", "team+ci@example.com", true},
		{"team+ci@example.com", "teamci@example.com", false},
		{"ci@mail.example.com", "ci@mail-example.com", false},
		{".+@example", "ci@example", true},
		{"a|b", "a-and-more", false},
		{"a|b", "b", true},
		{`^https://example\.com/team/.*$`, "https://example.com/team/charts", true},
		{"(?m)^a$", "a\nb", false},
	} {
		anchored, err := AnchorIdentities([]api.SignerIdentity{{Issuer: tt.pattern, Subject: tt.pattern}})
		if err != nil {
			t.Fatal(err)
		}
		for _, pattern := range []string{anchored[0].Issuer, anchored[0].Subject} {
			if got := regexp.MustCompile(pattern).MatchString(tt.text); got != tt.want {
				t.Errorf("%q on %q: got %v", tt.pattern, tt.text, got)
			}
		}
	}
	for _, escaping := range []string{"a))|((.*", `a\Q`} {
		if _, err := AnchorIdentities([]api.SignerIdentity{{Issuer: "a", Subject: escaping}}); err == nil {
			t.Errorf("%q was taken", escaping)
		}
	}
}

func TestMinVersionAge(t *testing.T) {
	for text, want := range map[api.Age]time.Duration{"": 0, "0d": 0, "7d": 168 * time.Hour, "1d12h": 36 * time.Hour, "1.5h": 90 * time.Minute, "9999d": 9999 * 24 * time.Hour} {
		if got, err := MinVersionAge(&api.ServiceConfigSpec{MinVersionAge: text}); got != want || err != nil {
			t.Errorf("%q: got %s, %v", text, got, err)
		}
	}
}

func TestTooYoungNamesNewContentOfTheRunningVersionOnce(t *testing.T) {
	now, ssc := time.Date(2030, 1, 1, 12, 0, 0, 0, time.UTC), &api.ShturvalServiceConfig{}
	ssc.Spec.MinVersionAge, ssc.Status.CurrentVersion = "1d", "1.0.0"
	seen := func(hoursAgo time.Duration) api.SeenVersion {
		return api.SeenVersion{Version: "1.0.0", FirstSeen: metav1.NewTime(now.Add(-hoursAgo * time.Hour))}
	}
	got := TooYoung(ssc, []api.SeenVersion{seen(30), seen(2), seen(1)}, now)
	if len(got) != 1 || !strings.HasPrefix(got[0], "New content of version 1.0.0 waits until 2030-01-02T11:00:00Z") {
		t.Errorf("got %q", got)
	}
}
