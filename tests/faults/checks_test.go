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
		{kind: judged, release: release, config: config{needs: needs}},
		{kind: recorded, release: release, revision: revision, input: in, status: "pending-upgrade", held: true},
		{kind: applied, release: release, input: in},
		{kind: removed, release: release, input: input{revision - 1, 1, 1}},
		{kind: recorded, release: release, revision: revision, input: in, status: "deployed"},
		{kind: judged, release: release, config: config{needs: needs, ready: true}},
	}
}

var good = slices.Concat(rollout("db", 1), rollout("shop", 1, "db"), rollout("db", 2), rollout("shop", 2, "db"))

// These are facts of the release shop.

func stored(revision, spec int, status string) fact {
	return fact{kind: recorded, release: "shop", revision: revision, input: input{spec, 1, 1}, status: status, held: strings.HasPrefix(status, "pending")}
}
func begin(revision, spec int) fact { return stored(revision, spec, "pending-upgrade") }
func deleted(revision int) fact     { return stored(revision, 0, "") }
func says(c config) fact            { return fact{kind: judged, release: "shop", config: c} }
func runs(spec int) fact            { return fact{kind: applied, release: "shop", input: input{spec, 1, 1}} }

var (
	claimGoes = fact{kind: removed, release: "shop", claim: true, object: "its claim"}
	handEdit  = fact{kind: drifted, release: "shop"}
	suspend   = says(config{suspend: true})
	stopped   = says(config{suspend: true, suspended: true})
	announced = []fact{says(config{announced: true}), says(config{announced: true, suspend: true})}
	rollback  = []fact{says(config{rollBack: true}), stored(3, 1, "pending-rollback"), runs(1), stored(3, 1, "deployed")}
)

func TestTheChecksAllowWhatAPersonAskedFor(t *testing.T) {
	for name, more := range map[string][]fact{
		"an approved loss":                  {says(config{plan: "a"}), says(config{plan: "a", approved: "a"}), claimGoes},
		"a removal":                         {says(config{removal: true}), claimGoes},
		"a rollback, and its end":           append(slices.Clone(rollback), says(config{}), begin(4, 2), runs(2)),
		"a new record":                      {deleted(1), deleted(2), begin(1, 2)},
		"an operation that had been begun":  append(slices.Clone(announced), begin(3, 3), stored(3, 3, "failed"), stopped),
		"a repair that had been sent":       {handEdit, stopped, runs(2)},
		"an upgrade after a resume":         {stopped, says(config{}), begin(3, 3), runs(3)},
		"a second attempt at a new release": {{kind: hooked, release: "new"}, {kind: hooked, release: "new"}},
	} {
		for _, check := range []func([]fact) error{
			nothingWantedIsDeleted, oneWriterGoingForwards, noNeedlessRevision, claimsStay, installedOnce, suspendedIsLeftAlone,
		} {
			if err := check(slices.Concat(good, more)); err != nil {
				t.Errorf("%s is refused: %v", name, err)
			}
		}
	}
}

func TestEachCheckCatchesItsBreak(t *testing.T) {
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
		{"a lasting object is deleted", nothingWantedIsDeleted, []fact{{kind: removed, release: "db", object: "its Service"}}, "its Service was deleted"},
		{"an object of the current input is deleted", nothingWantedIsDeleted, []fact{{kind: removed, release: "db", input: input{2, 1, 1}}}, "was deleted"},
		{"two revisions at once", oneWriterGoingForwards, []fact{begin(3, 3), begin(4, 3)}, "another was under way"},
		{"a pruned revision is made again", oneWriterGoingForwards, []fact{deleted(1), begin(1, 2)}, "began again"},
		{"a revision with an older spec", oneWriterGoingForwards, []fact{begin(3, 1)}, "goes back"},
		{"objects with an older spec", oneWriterGoingForwards, []fact{{kind: applied, release: "shop", input: input{1, 1, 1}}}, "went back"},
		{"a write without the record", oneWriterGoingForwards, []fact{{kind: applied, release: "shop", input: input{3, 1, 1}}}, "did not hold"},
		{"a dependency's old readiness counts", dependenciesFirst, []fact{edit("db"), edit("shop"), begin(3, 3)}, "db had not been ready"},
		{"the same input again", noNeedlessRevision, []fact{begin(3, 2)}, "repeats"},
		{"a rollback out of the blue", oneWriterGoingForwards, rollback[1:], "nobody asked for"},
		{"an older spec after a rollback", oneWriterGoingForwards, append(slices.Clone(rollback), begin(4, 1)), "goes back"},
		{"an older spec in a new record", oneWriterGoingForwards, []fact{deleted(1), deleted(2), begin(1, 1)}, "goes back"},
		{"a claim goes unasked", claimsStay, []fact{claimGoes}, "its claim was deleted"},
		{"a claim goes while its plan waits", claimsStay, []fact{says(config{plan: "a", approved: "b"}), claimGoes}, "its claim was deleted"},
		{"a claim goes on the approval of a new record", claimsStay,
			[]fact{deleted(1), deleted(2), says(config{plan: "a"}), begin(1, 2), says(config{plan: "a", approved: "a"}), claimGoes}, "its claim was deleted"},
		{"a release without records is installed again", installedOnce, []fact{deleted(1), deleted(2), {kind: hooked, release: "shop"}}, "hook ran"},
		{"an upgrade begins while suspended", suspendedIsLeftAlone, []fact{suspend, announced[1], begin(3, 3)}, "began after"},
		{"a stopped upgrade is tried again", suspendedIsLeftAlone, append(slices.Clone(announced), begin(3, 3), stored(3, 3, "failed"), begin(4, 3)), "revision 4 began after"},
		{"an upgrade goes on while suspended", suspendedIsLeftAlone, []fact{begin(3, 3), handEdit, stopped, runs(3)}, "was written after"},
		{"a record is pruned while suspended", suspendedIsLeftAlone, []fact{stopped, deleted(1)}, "was written after"},
		{"drift is repaired while suspended", suspendedIsLeftAlone, []fact{stopped, handEdit, runs(2)}, "was written after"},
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
