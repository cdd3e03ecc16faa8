package state

import (
	"testing"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/wheelhouse-operator/wheelhouse/internal/helm/storage"
	api "github.com/wheelhouse-operator/wheelhouse/libs/api/v1beta2"
)

func TestDecide(t *testing.T) {
	type metadata = storage.Metadata
	old, next := storage.Input{Chart: "c", Values: "old"}, storage.Input{Chart: "c", Values: "next"}
	start := time.Unix(1000, 0)
	history := func(statuses []string, all ...metadata) (h storage.History) {
		for i, n := range all {
			n.DeployedAt = start
			h = append(h, &storage.Record{Revision: i + 1, Status: statuses[i], Metadata: n})
		}
		return h
	}
	running := history([]string{"deployed"}, metadata{Input: old})
	failed := func(failure string) storage.History {
		return history([]string{"deployed", "failed"}, metadata{Input: old}, metadata{Input: next, Fallback: 1, Failure: failure})
	}
	upgraded := history([]string{"superseded", "deployed"}, metadata{Input: old}, metadata{Input: next, Fallback: 1})
	rolledBack := func(status string) storage.History {
		return history([]string{"superseded", "deployed", status}, metadata{Input: old}, metadata{Input: next}, metadata{Input: old, Rejected: next, Fallback: 1})
	}
	late := start.Add(time.Hour)

	for _, tt := range []struct {
		name  string
		facts Facts
		want  Step
	}{
		{"no history", Facts{Desired: old}, Install},
		{"a failed install", Facts{Desired: old, History: history([]string{"failed"}, metadata{Input: old, Install: true, Failure: "x"}), Rollback: true}, Install},
		{"a failed install that others made", Facts{Desired: old, History: history([]string{"failed"}, metadata{})}, Upgrade},
		{"a kept history", Facts{Desired: old, History: history([]string{"superseded", "uninstalled"}, metadata{}, metadata{})}, Install},
		{"the same input", Facts{Desired: old, History: running}, InSync},
		{"the same chart from another archive", Facts{Desired: storage.Input{Source: "mirror", Chart: "c", Values: "old"}, History: running}, InSync},
		{"a revision of others that is this input", Facts{Desired: old, History: history([]string{"deployed"}, metadata{}), Adopted: true}, InSync},
		{"a revision of others that is not", Facts{Desired: old, History: history([]string{"deployed"}, metadata{})}, Upgrade},
		{"a failure of others after this input", Facts{Desired: old, History: history([]string{"deployed", "failed"}, metadata{}, metadata{}), Adopted: true}, Upgrade},
		{"new input", Facts{Desired: next, History: running}, Upgrade},
		{"new APIs", Facts{Desired: old, History: running, APIsChanged: true}, Upgrade},
		{"the old input after a failure", Facts{Desired: old, History: failed("refused"), Rollback: true}, Upgrade},
		{"a failure without the policy", Facts{Desired: next, History: failed("refused")}, Upgrade},
		{"a failure that may pass", Facts{Desired: next, History: failed(""), Rollback: true}, Upgrade},
		{"a failure that would repeat", Facts{Desired: next, History: failed("refused"), Rollback: true}, RollBack},
		{"unhealthy, with time left", Facts{Desired: next, History: upgraded, Rollback: true, Unhealthy: true, Now: start, Timeout: time.Minute}, AwaitHealth},
		{"out of time, but not judged", Facts{Desired: next, History: upgraded, Rollback: true, Now: late}, AwaitHealth},
		{"unhealthy and out of time", Facts{Desired: next, History: upgraded, Rollback: true, Unhealthy: true, Now: late}, RollBack},
		{"unhealthy after it was healthy", Facts{Desired: next, History: upgraded, Rollback: true, Unhealthy: true, Now: late, HealthyRevision: 2}, InSync},
		{"unhealthy after a restore", Facts{Desired: next, History: upgraded, Rollback: true, Unhealthy: true, Now: late, Found: true}, InSync},
		{"unhealthy, once healthy, with the status lost", Facts{Desired: next, Rollback: true, Unhealthy: true, Now: late,
			History: history([]string{"superseded", "deployed"}, metadata{Input: old}, metadata{Input: next, Fallback: 1, Healthy: true})}, InSync},
		{"failed tests", Facts{Desired: next, History: upgraded, Rollback: true, Tests: api.TestsFailed, Now: start, Timeout: time.Minute}, RollBack},
		{"failed tests without the policy", Facts{Desired: next, History: upgraded, Tests: api.TestsFailed}, InSync},
		{"failed tests after they had passed", Facts{Desired: next, History: upgraded, Rollback: true, Tests: api.TestsFailed, HealthyRevision: 2}, InSync},
		{"aborted tests", Facts{Desired: next, History: upgraded, Rollback: true, Tests: api.TestsAborted, Unhealthy: true, Now: late}, InSync},
		{"a record that is gone", Facts{Desired: old, RecordGone: true}, Upgrade},
		{"a person's rollback", Facts{Desired: next, History: running, Held: true}, Hold},
		{"a person's rollback to this very input", Facts{Desired: old, History: running, Held: true}, InSync},
		{"an aborted install", Facts{Desired: old, History: history([]string{"failed"}, metadata{Input: old, Install: true}), Held: true}, Hold},
		{"an abort under the policy", Facts{Desired: next, History: failed("refused"), Rollback: true, Held: true}, Hold},
		{"a rejected input", Facts{Desired: next, History: rolledBack("deployed"), Rollback: true}, Hold},
		{"a rejected input once the policy is gone", Facts{Desired: next, History: rolledBack("deployed")}, Upgrade},
		{"a failed rollback", Facts{Desired: next, History: rolledBack("failed"), Rollback: true}, RollBack},
		{"the old input after a rollback", Facts{Desired: old, History: rolledBack("deployed"), Rollback: true, Unhealthy: true, Now: late}, InSync},
	} {
		tt.facts.DeployedAt = start
		if got := Decide(tt.facts).Step; got != tt.want {
			t.Errorf("%s: got %s, want %s", tt.name, got, tt.want)
		}
	}

	for _, tt := range []struct {
		name  string
		facts Facts
		want  time.Duration
	}{
		{"in sync", Facts{Desired: old, History: running}, 0},
		{"a range on a registry", Facts{Desired: old, History: running, PollAfter: time.Minute}, time.Minute},
		{"held, with a range on a registry", Facts{Desired: next, History: rolledBack("deployed"), Rollback: true, PollAfter: time.Minute}, time.Minute},
		{"time left to become healthy", Facts{Desired: next, History: upgraded, Rollback: true, Now: start, Timeout: time.Minute}, time.Minute},
		{"a poll before that time is up", Facts{Desired: next, History: upgraded, Rollback: true, Now: start, Timeout: time.Hour, PollAfter: time.Minute}, time.Minute},
		{"a verdict that is late", Facts{Desired: next, History: upgraded, Rollback: true, Now: late}, time.Second},
	} {
		tt.facts.DeployedAt = start
		if got := Decide(tt.facts).LookAgain; got != tt.want {
			t.Errorf("%s: looks again after %s, want %s", tt.name, got, tt.want)
		}
	}
}

// These digests are on users' Helm records. If one changes, every release is upgraded.
func TestTheDigestOfValuesNeverChanges(t *testing.T) {
	values := map[string]any{"b": []any{int64(1), 2.5, nil}, "a": map[string]any{"c": "<text>"}}
	patched := &api.PostRender{
		Images:  []api.KustomizeImage{{Name: "a", NewName: "b", NewTag: "c", Digest: "d"}},
		Patches: []api.KustomizePatch{{Patch: "p", Target: &api.Selector{Kind: "K", Name: "n"}}},
	}
	for got, want := range map[string]string{
		valuesDigest(nil, nil): "a9d5593e0d128846b860d3d1437566a1", valuesDigest(values, &api.PostRender{}): "e799faa26ceebf1584c27559bbf925eb", valuesDigest(values, patched): "6e20f2d810ba11de8846e1d8e651e4d3",
	} {
		if got != want {
			t.Errorf("got %s, want %s", got, want)
		}
	}
}

func TestBestClaim(t *testing.T) {
	ref := api.ReleaseReference{Name: "r", Namespace: "n"}
	claim := func(name string, created int64, mode api.Mode, namespace string, holds bool) *api.ShturvalServiceConfig {
		c := &api.ShturvalServiceConfig{
			ObjectMeta: metav1.ObjectMeta{Name: name, CreationTimestamp: metav1.Unix(created, 0)},
			Spec:       api.ServiceConfigSpec{Mode: mode, ReleaseName: "r", Namespace: namespace},
		}
		if holds {
			c.Status.Release = &ref
		}
		return c
	}
	young := claim("a-young", 2, api.ModeAuto, "n", false)
	for want, other := range map[string]*api.ShturvalServiceConfig{
		"older": claim("older", 1, api.ModeManual, "n", false), "holder": claim("holder", 3, api.ModeAbsent, "moved", true),
		"a-young": claim("absent", 1, api.ModeAbsent, "n", false),
	} {
		if got := bestClaim(ref, "", []*api.ShturvalServiceConfig{young, other, claim("elsewhere", 0, api.ModeAuto, "other", false)}); got != want {
			t.Errorf("got %s, want %s", got, want)
		}
	}
}

func TestAfterARestoreTheRecordsOwnerHasTheBestClaim(t *testing.T) {
	ref := api.ReleaseReference{Name: "r", Namespace: "n"}
	var claims []*api.ShturvalServiceConfig
	for _, name := range []string{"a", "b"} {
		claims = append(claims, &api.ShturvalServiceConfig{ObjectMeta: metav1.ObjectMeta{Name: name}, Spec: api.ServiceConfigSpec{ReleaseName: "r", Namespace: "n"}})
	}
	if got := bestClaim(ref, "b", claims); got != "b" {
		t.Errorf("got %s", got)
	}
}
