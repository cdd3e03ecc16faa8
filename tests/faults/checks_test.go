package faults

import (
	"slices"
	"strings"
	"testing"
	"time"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
)

// rollout is the facts of an edit that is carried out as it should be.
func rollout(release string, revision int, needs ...string) []fact {
	in := input{revision, 1, 1}
	return []fact{
		{kind: edited, release: release, part: 0, count: revision},
		{kind: edited, release: release, part: 1, count: 1},
		{kind: edited, release: release, part: 2, count: 1},
		{kind: judged, release: release, needs: needs},
		{kind: recorded, release: release, revision: revision, input: in, status: "pending-upgrade", held: true},
		{kind: applied, release: release, input: in},
		{kind: removed, release: release, input: input{revision - 1, 1, 1}},
		{kind: recorded, release: release, revision: revision, input: in, status: "deployed"},
		{kind: judged, release: release, needs: needs, ready: true},
	}
}

func TestEachCheckCatchesItsBreak(t *testing.T) {
	good := slices.Concat(rollout("db", 1), rollout("shop", 1, "db"), rollout("db", 2), rollout("shop", 2, "db"))
	begin := func(revision, spec int) fact {
		return fact{kind: recorded, release: "shop", revision: revision, input: input{spec, 1, 1}, status: "pending-upgrade", held: true}
	}
	edit := func(release string) fact { return fact{kind: edited, release: release, count: 3} }
	byDeadline := func(facts []fact) error { return converged(facts, time.Time{}) }
	late := rollout("shop", 3, "db")
	late[len(late)-1].at = time.Now()

	for _, tt := range []struct {
		name  string
		check func([]fact) error
		more  []fact
		want  string
	}{
		{"an edit is never carried out", byDeadline, []fact{edit("shop")}, "wants edits-3-1-1"},
		{"an edit is ready too late", byDeadline, late, "ready is false"},
		{"a lasting object is deleted", nothingWantedIsDeleted, []fact{{kind: removed, release: "db", object: "its claim"}}, "its claim was deleted"},
		{"an object of the current input is deleted", nothingWantedIsDeleted, []fact{{kind: removed, release: "db", input: input{2, 1, 1}}}, "was deleted"},
		{"two revisions at once", oneWriterGoingForwards, []fact{begin(3, 3), begin(4, 3)}, "another was under way"},
		{"a pruned revision is made again", oneWriterGoingForwards, []fact{begin(1, 2)}, "began again"},
		{"a revision with an older spec", oneWriterGoingForwards, []fact{begin(3, 1)}, "goes back"},
		{"objects with an older spec", oneWriterGoingForwards, []fact{{kind: applied, release: "shop", input: input{1, 1, 1}}}, "went back"},
		{"a write without the record", oneWriterGoingForwards, []fact{{kind: applied, release: "shop", input: input{3, 1, 1}}}, "did not hold"},
		{"a dependency's old readiness counts", dependenciesFirst, []fact{edit("db"), edit("shop"), begin(3, 3)}, "db had not been ready"},
		{"the same input again", noNeedlessRevision, []fact{begin(3, 2)}, "repeats"},
	} {
		t.Run(tt.name, func(t *testing.T) {
			if err := tt.check(good); err != nil {
				t.Fatalf("a good history is refused: %v", err)
			}
			if err := tt.check(slices.Concat(good, tt.more)); err == nil || !strings.Contains(err.Error(), tt.want) {
				t.Errorf("got %v, want an error with %q", err, tt.want)
			}
		})
	}
}

func TestTheSecretCheckLooksEverywhere(t *testing.T) {
	with := func(kind, field, value string) history {
		return history{writes: []write{{Unstructured: &unstructured.Unstructured{Object: map[string]any{"kind": kind, field: map[string]any{"x": value}}}}}}
	}
	if err := noSecretShown(with("Secret", "data", planted)); err != nil {
		t.Errorf("a Secret may hold a secret: %v", err)
	}
	for name, h := range map[string]history{
		"log":               {texts: map[string]string{"a log": "error: " + planted}},
		"status, in base64": with("ShturvalServiceConfig", "status", "cGxhbnRlZC1zZWNyZXQtMQ=="),
		"a Secret's notes":  with("Secret", "metadata", planted),
	} {
		if noSecretShown(h) == nil {
			t.Errorf("a secret in the %s was missed", name)
		}
	}
}
