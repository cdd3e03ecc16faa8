package healthprober

import (
	"testing"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	api "github.com/wheelhouse-operator/wheelhouse/libs/api/v1beta2"
)

func TestGraceLeft(t *testing.T) {
	installed := time.Unix(1e9, 0)
	for _, tt := range []struct {
		name          string
		underWay      bool
		judged        int
		age, wantLeft time.Duration
	}{
		{"a young rollout waits", true, 1, time.Second, grace - time.Second},
		{"an old one is reported", true, 1, grace, 0},
		{"a known cause is reported at once", false, 1, 0, 0},
		{"so is a revision that was judged before", true, 2, 0, 0},
		{"a clock that is behind delays nothing", true, 1, -time.Hour, 0},
	} {
		ssc := &api.ShturvalServiceConfig{Status: api.ServiceConfigStatus{
			HelmRevision: 2, JudgedHelmRevision: tt.judged,
			Conditions: []metav1.Condition{{Type: api.ConditionInstall, LastTransitionTime: metav1.NewTime(installed)}},
		}}
		if got := graceLeft(ssc, findings{underWay: tt.underWay}, installed.Add(tt.age)); got != tt.wantLeft {
			t.Errorf("%s: got %s, want %s", tt.name, got, tt.wantLeft)
		}
	}
}
