package helmexecutor

import (
	"testing"

	"github.com/wheelhouse-operator/wheelhouse/internal/helmrecord"
	api "github.com/wheelhouse-operator/wheelhouse/libs/api/v1beta2"
	"github.com/wheelhouse-operator/wheelhouse/services/internal/helmexecutor/release"
)

func TestPlanIDCoversFailedRevisions(t *testing.T) {
	input := func(values string) helmrecord.Input { return helmrecord.Input{Chart: "c", Values: values} }
	id := func(w *wanted, failed []helmrecord.Input) string {
		history := helmrecord.History{{Revision: 1, Status: helmrecord.Deployed, Notes: helmrecord.Notes{Input: input("old")}}}
		for i, attempt := range failed {
			history = append(history, &helmrecord.Record{Revision: i + 2, Status: helmrecord.Failed, Notes: helmrecord.Notes{Input: attempt}})
		}
		return (&pass{ssc: &api.ShturvalServiceConfig{}}).planID(&release.Release{History: history}, w)
	}
	type failed = []helmrecord.Input
	upgrade := &wanted{input: input("next")}
	for _, tt := range []struct {
		name        string
		w           *wanted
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
