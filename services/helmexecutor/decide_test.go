package helmexecutor

import (
	"testing"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/wheelhouse-operator/wheelhouse/internal/helm/storage"
	"github.com/wheelhouse-operator/wheelhouse/internal/kube"
	api "github.com/wheelhouse-operator/wheelhouse/libs/api/v1beta2"
)

func TestDecide(t *testing.T) {
	type notes = storage.Metadata
	old, next := storage.Input{Chart: "c", Values: "old"}, storage.Input{Chart: "c", Values: "next"}
	start := time.Unix(1000, 0)
	history := func(statuses []string, all ...notes) (h storage.History) {
		for i, n := range all {
			n.DeployedAt = start
			h = append(h, &storage.Record{Revision: i + 1, Status: statuses[i], Metadata: n})
		}
		return h
	}
	running := history([]string{"deployed"}, notes{Input: old})
	failed := func(failure string) storage.History {
		return history([]string{"deployed", "failed"}, notes{Input: old}, notes{Input: next, Fallback: 1, Failure: failure})
	}
	upgraded := history([]string{"superseded", "deployed"}, notes{Input: old}, notes{Input: next, Fallback: 1})
	rolledBack := func(status string) storage.History {
		return history([]string{"superseded", "deployed", status}, notes{Input: old}, notes{Input: next}, notes{Input: old, Rejected: next, Fallback: 1})
	}
	late := start.Add(time.Hour)

	for _, tt := range []struct {
		name  string
		facts facts
		want  step
	}{
		{"no history", facts{wanted: old}, stepInstall},
		{"a failed install", facts{wanted: old, history: history([]string{"failed"}, notes{Input: old, Install: true, Failure: "x"}), rollback: true}, stepInstall},
		{"a failed install that others made", facts{wanted: old, history: history([]string{"failed"}, notes{})}, stepUpgrade},
		{"a kept history", facts{wanted: old, history: history([]string{"superseded", "uninstalled"}, notes{}, notes{})}, stepInstall},
		{"the same input", facts{wanted: old, history: running}, stepRest},
		{"the same chart from another archive", facts{wanted: storage.Input{Source: "mirror", Chart: "c", Values: "old"}, history: running}, stepRest},
		{"new input", facts{wanted: next, history: running}, stepUpgrade},
		{"new APIs", facts{wanted: old, history: running, reshaped: true}, stepUpgrade},
		{"the old input after a failure", facts{wanted: old, history: failed("refused"), rollback: true}, stepUpgrade},
		{"a failure without the policy", facts{wanted: next, history: failed("refused")}, stepUpgrade},
		{"a failure that may pass", facts{wanted: next, history: failed(""), rollback: true}, stepUpgrade},
		{"a failure that would repeat", facts{wanted: next, history: failed("refused"), rollback: true}, stepRollBack},
		{"unhealthy, with time left", facts{wanted: next, history: upgraded, rollback: true, unhealthy: true, now: start, timeout: time.Minute}, stepProbation},
		{"out of time, but not judged", facts{wanted: next, history: upgraded, rollback: true, now: late}, stepProbation},
		{"unhealthy and out of time", facts{wanted: next, history: upgraded, rollback: true, unhealthy: true, now: late}, stepRollBack},
		{"unhealthy after it was healthy", facts{wanted: next, history: upgraded, rollback: true, unhealthy: true, now: late, healthyRevision: 2}, stepRest},
		{"a rejected input", facts{wanted: next, history: rolledBack("deployed"), rollback: true}, stepHold},
		{"a rejected input once the policy is gone", facts{wanted: next, history: rolledBack("deployed")}, stepUpgrade},
		{"a failed rollback", facts{wanted: next, history: rolledBack("failed"), rollback: true}, stepRollBack},
		{"the old input after a rollback", facts{wanted: old, history: rolledBack("deployed"), rollback: true, unhealthy: true, now: late}, stepRest},
	} {
		if got := decide(tt.facts); got != tt.want {
			t.Errorf("%s: got %s, want %s", tt.name, got, tt.want)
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
		if got := bestClaim(ref, []*api.ShturvalServiceConfig{young, other, claim("elsewhere", 0, api.ModeAuto, "other", false)}); got != want {
			t.Errorf("got %s, want %s", got, want)
		}
	}
}

func TestOnlyQuickRepeatsAreAFight(t *testing.T) {
	at, start := field{kube.CoreRef("ConfigMap", "n", "c"), "/data/a"}, time.Unix(0, 0)
	for _, tt := range []struct {
		name  string
		every time.Duration
		value func(i int) string
		want  int
	}{
		{"one value", time.Second, func(int) string { return "same" }, sameValueLimit},
		{"ever new values", time.Second, func(i int) string { return string(rune('a' + i)) }, anyValueLimit},
		{"one value, now and then", 10 * time.Second, func(int) string { return "same" }, 100},
	} {
		f, repairs := newFights(), 0
		for now := start; repairs < 100 && !f.contested(at, tt.value(repairs), now); now = now.Add(tt.every) {
			f.repaired(at, tt.value(repairs), now)
			repairs++
		}
		if repairs != tt.want {
			t.Errorf("%s: gave up after %d repairs, want %d", tt.name, repairs, tt.want)
		}
	}
}
