package changelog

import (
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/wheelhouse-operator/wheelhouse/internal/helm/storage"
	"github.com/wheelhouse-operator/wheelhouse/internal/helm/values"
	api "github.com/wheelhouse-operator/wheelhouse/libs/api/v1beta2"
)

func TestPaths(t *testing.T) {
	for _, tt := range []struct{ before, after, want string }{
		{`{a: 1, b: {c: x}}`, `{a: 1.0, b: {c: x}}`, ``},
		{`{}`, `{b: {c: 1, d: [1]}, a: 2}`, `a b.c b.d`},
		{`{b: {c: 1}, l: [1, 2]}`, `{l: [2, 1]}`, `b.c l`},
		{`{a: {b: 1}}`, `{a: text}`, `a`},
		{`{}`, `{a: null, b: {}}`, `a b`},
		{`{a: null}`, `{a: null, x.y/z: 1}`, `x\.y/z`},
	} {
		before, _ := values.FromYAML([]byte(tt.before))
		after, _ := values.FromYAML([]byte(tt.after))
		if got, more := Paths(before, after); strings.Join(got, " ") != tt.want || more != 0 {
			t.Errorf("%s to %s: got %q and %d more, want %q", tt.before, tt.after, got, more, tt.want)
		}
	}
	many := map[string]any{}
	for i := range maxPaths + 3 {
		many[fmt.Sprint(i)] = i
	}
	if got, more := Paths(nil, many); len(got) != maxPaths || more != 3 {
		t.Errorf("got %d paths and %d more", len(got), more)
	}
}

func TestRetriesAreOneChangeAndOldOnesGo(t *testing.T) {
	var changes []api.Change
	for i := range 2 * Length {
		changes = Add(changes, api.Change{ID: "same", Revision: i + 1, Outcome: api.OutcomeDeployed})
	}
	changes = Add(changes, api.Change{ID: "bad", Outcome: api.OutcomeFailed, Paths: []string{"tag"}})
	for revision := 41; revision <= 43; revision++ {
		changes = Add(changes, api.Change{ID: "bad", Revision: revision, Outcome: api.OutcomeFailed})
	}
	want := api.Change{ID: "bad", Revision: 43, Outcome: api.OutcomeFailed, Paths: []string{"tag"}, Attempts: 3}
	if len(changes) != Length || changes[0].Revision != 22 || !reflect.DeepEqual(changes[Length-1], want) {
		t.Errorf("got %+v", changes)
	}
}

func TestReadJoinsTheRecordAndTheStatus(t *testing.T) {
	stored := Log{Changes: []api.Change{{ID: "a", Revision: 1, Outcome: api.OutcomeDeployed}, {ID: "b", Revision: 2, Outcome: api.OutcomeDeployed}}}
	history := storage.History{{Revision: 2}, {Revision: 3, Foreign: true}}
	known := &api.ServiceConfigStatus{HealthyHelmRevision: 2, UnrecordedChanges: []api.Change{{ID: "b", Outcome: api.OutcomeFailed}, {ID: "c", Outcome: api.OutcomeFailed}}}
	log, err := Read(history, known, func(r *storage.Record) (storage.Body, error) {
		if r.Foreign {
			t.Error("a record of Helm's was read")
		}
		return storage.Body{Changelog: stored.Encode()}, nil
	})
	var got []string
	for _, c := range log.Changes {
		got = append(got, c.ID+":"+c.Outcome)
	}
	if want := "a:Deployed b:Healthy c:Failed"; err != nil || strings.Join(got, " ") != want {
		t.Errorf("got %q and %v, want %q", got, err, want)
	}
}

func TestCauses(t *testing.T) {
	log := Log{Inputs: map[string]string{"SSC web": "1", "SSP sale": "1", "SSP old": "1"}}
	causes, versions := log.Causes([]Input{{"SSC web", "1", "flux"}, {"SSP sale", "2", "kubectl"}})
	want := []api.ChangeCause{{Object: "SSP sale", By: "kubectl"}, {Object: "SSP old", Gone: true}}
	if !slices.Equal(causes, want) || !maps.Equal(versions, map[string]string{"SSC web": "1", "SSP sale": "2"}) {
		t.Errorf("got %v and %v", causes, versions)
	}
}
