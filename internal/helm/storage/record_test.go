package storage

import (
	"crypto/rand"
	"reflect"
	"slices"
	"testing"
	"time"
)

func TestSurplusSparesTheLastHealthyRevision(t *testing.T) {
	ours := func(status string, lastHealthy int) *Record {
		return &Record{Status: status, Metadata: Metadata{LastHealthy: lastHealthy, DeployedAt: time.Unix(1, 0)}}
	}
	helms := func(status string) *Record { return &Record{Status: status, Foreign: true} }
	for _, tt := range []struct {
		name          string
		history       History
		limit, judged int
		want          []int
	}{
		{"all were healthy", History{ours(Superseded, 0), ours(Superseded, 1), ours(Deployed, 2)}, 2, 3, []int{1}},
		{"two bad edits", History{ours(Superseded, 0), ours(Superseded, 1), ours(Deployed, 1)}, 2, 1, []int{2}},
		{"two bad edits, and no status", History{ours(Superseded, 0), ours(Superseded, 1), ours(Deployed, 1)}, 2, 0, []int{2}},
		{"a good edit after a bad one", History{ours(Superseded, 0), ours(Superseded, 1), ours(Deployed, 1)}, 2, 3, []int{2}},
		{"a bad edit, and a failed one", History{ours(Superseded, 0), ours(Deployed, 1), ours(Failed, 1)}, 2, 1, nil},
		{"a limit of one, while it is unhealthy", History{ours(Superseded, 0), ours(Deployed, 1)}, 1, 1, nil},
		{"a limit of one, once it is healthy", History{ours(Superseded, 0), ours(Deployed, 1)}, 1, 2, []int{1}},
		{"what ran before wheelhouse", History{helms(Superseded), helms(Superseded), ours(Superseded, 0), ours(Deployed, 0)}, 2, 0, []int{1, 3}},
		{"the judged one is not kept", History{ours(Superseded, 0), ours(Superseded, 1), ours(Deployed, 1)}, 1, 9, []int{2}},
		{"no limit", History{ours(Superseded, 0), ours(Superseded, 1), ours(Deployed, 2)}, 0, 3, nil},
	} {
		for i, r := range tt.history {
			r.Revision = i + 1
		}
		var got []int
		for _, r := range tt.history.Surplus(tt.limit, tt.judged) {
			got = append(got, r.Revision)
		}
		if !slices.Equal(got, tt.want) {
			t.Errorf("%s: prunes %v, want %v", tt.name, got, tt.want)
		}
	}
}

func TestABodyKeepsWhatFits(t *testing.T) {
	noise := make([]byte, 600<<10)
	_, _ = rand.Read(noise)
	small := Body{Payload: noise, Secrets: []string{"two\nlines", "\xff\x00"}, CRDs: "kind: A", Changelog: []byte("{}"), APIs: []string{"v1"}}
	large := small
	large.CRDs = string(noise)
	for knowsCRDs, body := range map[bool]Body{true: small, false: large} {
		m := Metadata{KnowsCRDs: true, KnowsSecrets: true}
		body.Fit(&m)
		want := small
		if !knowsCRDs {
			want.CRDs = ""
		}
		if got := bodyOf(body.data()); !reflect.DeepEqual(got, want) || m.KnowsCRDs != knowsCRDs || !m.KnowsSecrets {
			t.Errorf("got %q, %d bytes of CRDs and %+v", got.Secrets, len(got.CRDs), m)
		}
	}
}
