package windows

import (
	"testing"
	"time"

	api "github.com/wheelhouse-operator/wheelhouse/libs/api/v1beta2"
)

func TestADeletedWindowLingersForTheGrace(t *testing.T) {
	configs := []api.ShturvalServiceConfig{{Status: api.ServiceConfigStatus{ChangeWindows: []string{"freeze"}}}}
	for _, tt := range []struct {
		name    string
		missed  time.Duration
		lingers bool
	}{
		{"it has just gone", 0, true},
		{"the grace is over", 4 * time.Second, false},
		{"four other replicas have had their turn", 15 * time.Second, false},
		{"it may have come back and gone again", time.Hour, true},
	} {
		r := Reporter{Grace: 3 * time.Second, missed: map[string]time.Time{"freeze": time.Now().Add(-tt.missed)}}
		if got := r.lingering(nil, configs)["freeze"]; got != tt.lingers {
			t.Errorf("%s: got %t, want %t", tt.name, got, tt.lingers)
		}
	}
}
