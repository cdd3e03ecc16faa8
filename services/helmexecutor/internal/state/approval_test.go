package state

import (
	"testing"

	"github.com/wheelhouse-operator/wheelhouse/internal/helm/storage"
	api "github.com/wheelhouse-operator/wheelhouse/libs/api/v1beta2"
	"github.com/wheelhouse-operator/wheelhouse/services/helmexecutor/internal/release"
)

func TestPlanIDCoversFailedRevisions(t *testing.T) {
	input := func(values string) storage.Input { return storage.Input{Chart: "c", Values: values} }
	id := func(w *Desired, failed []storage.Input) string {
		history := storage.History{{Revision: 1, Status: storage.Deployed, Metadata: storage.Metadata{Input: input("old")}}}
		for i, attempt := range failed {
			history = append(history, &storage.Record{Revision: i + 2, Status: storage.Failed, Metadata: storage.Metadata{Input: attempt}})
		}
		return PlanID(&Observed{SSC: &api.ShturvalServiceConfig{}, Release: &release.Release{History: history}}, w)
	}
	type failed = []storage.Input
	upgrade := &Desired{Input: input("next")}
	for _, tt := range []struct {
		name        string
		w           *Desired
		shown, then failed
		covered     bool
	}{
		{"the approved input has failed", upgrade, nil, failed{input("next")}, true},
		{"another input has failed", upgrade, nil, failed{input("other")}, false},
		{"that input was tried again", upgrade, failed{input("other")}, failed{input("other"), input("other")}, true},
		{"a third input has failed", upgrade, failed{input("other")}, failed{input("third")}, false},
		{"the Helm CLI has failed once more", upgrade, failed{{}}, failed{{}, {}}, false},
		{"an upgrade has failed before an uninstall", nil, nil, failed{input("next")}, false},
	} {
		if covered := id(tt.w, tt.shown) == id(tt.w, tt.then); covered != tt.covered {
			t.Errorf("%s: covered is %t, want %t", tt.name, covered, tt.covered)
		}
	}
}
