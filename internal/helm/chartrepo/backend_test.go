package chartrepo

import (
	"testing"
	"time"
)

func TestOnlyARangeOnARegistryIsPolled(t *testing.T) {
	client, err := NewClient(t.TempDir())
	if err != nil {
		t.Fatal(err)
	}
	for _, tt := range []struct {
		url, version string
		want         time.Duration
	}{
		{"oci://127.0.0.1/charts", "1.x", time.Minute},
		{"oci://127.0.0.1/charts", "", time.Minute},
		{"oci://127.0.0.1/charts", "1.2.3", 0},
		{"https://127.0.0.1/charts", "1.x", 0},
	} {
		repo, err := client.Open("charts", Source{URL: tt.url, Interval: time.Minute})
		if err != nil {
			t.Fatal(err)
		}
		if got := repo.PollEvery(Query{Chart: "app", Version: tt.version}); got != tt.want {
			t.Errorf("%q in %s is polled every %s, want %s", tt.version, tt.url, got, tt.want)
		}
	}
}
