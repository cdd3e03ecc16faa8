package serviceconfig

import (
	"regexp"
	"testing"
	"time"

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
