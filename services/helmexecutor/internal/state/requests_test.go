package state

import (
	"testing"

	"k8s.io/apimachinery/pkg/types"

	"github.com/wheelhouse-operator/wheelhouse/internal/helm/storage"
	"github.com/wheelhouse-operator/wheelhouse/internal/serviceconfig"
	api "github.com/wheelhouse-operator/wheelhouse/libs/api/v1beta2"
	"github.com/wheelhouse-operator/wheelhouse/services/helmexecutor/internal/apply"
	"github.com/wheelhouse-operator/wheelhouse/services/helmexecutor/internal/release"
)

func TestRequested(t *testing.T) {
	type asked = serviceconfig.Requests
	record := func(status string, hold storage.Hold, hooks ...string) storage.History {
		return storage.History{{Status: status, Metadata: storage.Metadata{Hold: hold, Hooks: hooks}}}
	}
	none, rolledBack, aborted := storage.Hold{}, storage.Hold{Rollback: "1@a"}, storage.Hold{Abort: "x"}
	for _, tt := range []struct {
		name    string
		asked   asked
		history storage.History
		want    Request
	}{
		{"nothing", asked{}, record(storage.Failed, rolledBack), NoRequest},
		{"a rollback", asked{Rollback: "1@a"}, record(storage.Deployed, none), RollBackTo},
		{"a rollback that is done", asked{Rollback: "1@a"}, record(storage.Deployed, rolledBack), NoRequest},
		{"the same revision again", asked{Rollback: "1@b"}, record(storage.Deployed, rolledBack), RollBackTo},
		{"a rollback that has failed", asked{Rollback: "1@a"}, record(storage.Failed, rolledBack), RollBackTo},
		{"an abort", asked{Abort: "x"}, record(storage.Failed, none), Abort},
		{"an abort that is done", asked{Abort: "x"}, record(storage.Failed, aborted), NoRequest},
		{"an abort that comes too late", asked{Abort: "x"}, record(storage.Deployed, none), EndAbort},
		{"an abort with no release", asked{Abort: "x"}, nil, EndAbort},
		{"an abort of what a rollback left running", asked{Abort: "x", Rollback: "1@a"}, record(storage.Deployed, rolledBack, "batch/v1 Job a/b"), Abort},
		{"an abort comes before a rollback", asked{Abort: "x", Rollback: "1@a"}, record(storage.Failed, none), Abort},
		{"and then makes way for it", asked{Abort: "x", Rollback: "1@a"}, record(storage.Failed, aborted), EndAbort},
		{"an aborted rollback", asked{Abort: "x", Rollback: "1@a"}, record(storage.Failed, storage.Hold{Rollback: "1@a", Abort: "x"}), NoRequest},
	} {
		if got := Requested(tt.asked, tt.history); got != tt.want {
			t.Errorf("%s: got %q, want %q", tt.name, got, tt.want)
		}
	}
}

func TestAHoldEndsWithTheChartOrTheValues(t *testing.T) {
	type input = storage.Input
	for _, tt := range []struct {
		name      string
		then, now input
		version   string
		want      bool
	}{
		{"the same input", input{Chart: "c", Values: "v"}, input{Chart: "c", Values: "v"}, "1.0.0", true},
		{"the same chart, as a range", input{Chart: "c", Values: "v"}, input{Chart: "c", Values: "v"}, "1.x", true},
		{"other values", input{Chart: "c", Values: "v"}, input{Chart: "c", Values: "w"}, "1.0.0", false},
		{"another chart", input{Chart: "c", Values: "v"}, input{Chart: "d", Values: "v"}, "1.0.0", false},
		{"nothing can be read", input{Chart: "c", Values: "v"}, input{}, "1.0.0", true},
		{"the repository is back", input{Values: "v"}, input{Chart: "c", Values: "v"}, "1.0.0", true},
		{"the version was edited while it was away", input{Values: "v"}, input{Chart: "c", Values: "v"}, "2.0.0", false},
	} {
		ssc := &api.ShturvalServiceConfig{Spec: api.ServiceConfigSpec{Version: "1.0.0"}}
		hold := storage.Hold{Rollback: "1@a", Spec: SpecDigest(ssc), Input: tt.then}
		ssc.Annotations, ssc.Spec.Version = map[string]string{api.AnnotationRollback: "1@a"}, tt.version
		o := &Observed{SSC: ssc, Release: &release.Release{History: storage.History{{Status: storage.Deployed, Metadata: storage.Metadata{Hold: hold}}}}}
		if got := Held(o, &Desired{Input: tt.now}); got != tt.want {
			t.Errorf("%s: held is %t", tt.name, got)
		}
	}
}

func TestAnApprovalCoversItsRisksAlone(t *testing.T) {
	o := &Observed{SSC: &api.ShturvalServiceConfig{}, Release: &release.Release{}}
	next := &Next{Desired: &Desired{}}
	lose := func(uid types.UID) Risks { return Risks{Losses: []apply.Loss{{Text: "delete a claim", UID: uid}}} }
	plain := ApprovalOf(o, next, Risks{})
	if plain.Needed || plain.ID != PlanID(o, next.Desired) {
		t.Fatalf("a change with no risk gives %+v", plain)
	}
	o.SSC.Annotations = map[string]string{api.AnnotationApprove: plain.ID}
	first := ApprovalOf(o, next, lose("first"))
	if !first.Needed {
		t.Error("an approval from before the loss was known covers it")
	}
	o.SSC.Annotations[api.AnnotationApprove] = first.ID
	if ApprovalOf(o, next, lose("first")).Needed || !ApprovalOf(o, next, lose("second")).Needed {
		t.Error("an approval must cover that very claim, and no other of its name")
	}
	o.Release.Options.AllowDataLoss = true
	if ApprovalOf(o, next, lose("second")).Needed || !ApprovalOf(o, next, Risks{MissingInputs: []string{"p"}}).Needed {
		t.Error("dataLoss: allow must cover a loss, and no missing patch")
	}
}
