package watcher

import (
	"fmt"
	"testing"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/wheelhouse-operator/wheelhouse/internal/bus"
	api "github.com/wheelhouse-operator/wheelhouse/libs/api/v1beta2"
)

func TestWhenAFingerprintCanSpareADriftCheck(t *testing.T) {
	for _, tt := range []struct {
		name   string
		change func(*api.ShturvalServiceConfig)
		want   bool
	}{
		{"in sync, although not ready", func(*api.ShturvalServiceConfig) {}, true},
		{"out of sync", func(c *api.ShturvalServiceConfig) { c.Status.Conditions[0].Status = metav1.ConditionFalse }, false},
		{"an attempt is open", func(c *api.ShturvalServiceConfig) { c.Status.AttemptedHelmRevision = 2 }, false},
		{"a field is contested", func(c *api.ShturvalServiceConfig) { c.Status.Contested = []api.ContestedField{{}} }, false},
		{"manual", func(c *api.ShturvalServiceConfig) { c.Status.AppliedMode = api.ModeManual }, false},
		{"with an account", func(c *api.ShturvalServiceConfig) { c.Spec.ServiceAccountName = "team" }, false},
	} {
		ssc := &api.ShturvalServiceConfig{Status: api.ServiceConfigStatus{
			Release: &api.ReleaseReference{Name: "db", Namespace: "db"}, HelmRevision: 1, AppliedMode: api.ModeAuto,
			Conditions: []metav1.Condition{{Type: api.ConditionSync, Status: metav1.ConditionTrue}},
		}}
		tt.change(ssc)
		if got := summarizeSettled(ssc).inSync; got != tt.want {
			t.Errorf("%s: inSync = %t, want %t", tt.name, got, tt.want)
		}
	}
}

func TestAReleaseThatIsNotReadyLeadsTheDriftChecks(t *testing.T) {
	r := &releases{watcher: &watcher{outbox: newOutbox()}, configs: summaryCache[config]{}}
	const failing = 500
	for i := range 1000 {
		c := &config{settled: settled{inSync: true}}
		c.forDependents.ready = i != failing
		r.configs[types.NamespacedName{Name: fmt.Sprint(i)}] = c
	}
	r.wakeWhere(bus.QueueDrift, resync, func(*config) bool { return true })
	if first := r.outbox.deferred[bus.QueueDrift][0].Name; first != fmt.Sprint(failing) {
		t.Errorf("the release %s is checked first, want %d", first, failing)
	}
}
