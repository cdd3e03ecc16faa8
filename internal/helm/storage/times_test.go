package storage

import (
	"fmt"
	"testing"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
)

var created = time.Unix(1e9, 0).UTC()

// stampedAt is a busy record that says it was written after one time, and that the API server stamped after another.
func stampedAt(t *testing.T, says, stamped time.Duration) *Record {
	at, stamp := created.Add(says).Format(time.RFC3339), metav1.NewTime(created.Add(stamped))
	fields := &metav1.FieldsV1{}
	if err := fields.UnmarshalJSON([]byte(`{"f:metadata": {"f:annotations": {}}}`)); err != nil {
		t.Fatal(err)
	}
	r, _ := parse(metav1.ObjectMeta{
		UID: types.UID(t.Name()), CreationTimestamp: metav1.NewTime(created), Labels: map[string]string{"version": "1"},
		Annotations:   map[string]string{annotationHolder: "another", annotationHeartbeat: at, annotationMetadata: fmt.Sprintf(`{"deployedAt": %q}`, at)},
		ManagedFields: []metav1.ManagedFieldsEntry{{Time: &stamp, FieldsV1: fields}},
	})
	return r
}

func TestStoredTimesAreBoundedByTheServersStamps(t *testing.T) {
	const second, minute, hour = time.Second, time.Minute, time.Hour
	store, now := Store{PendingTimeout: 5 * minute}, created.Add(2*minute)
	for _, tt := range []struct {
		name                                 string
		says, stamped, deployedSince, deadIn time.Duration
	}{
		{"a right clock", minute, minute, minute, 4 * minute},
		{"a clock that is ahead", hour, minute, minute + second, 4*minute + second},
		{"a clock that is behind", -hour, minute, 0, 4 * minute},
		{"a record from a backup", -hour, 0, 0, 3*minute - hour},
	} {
		t.Run(tt.name, func(t *testing.T) {
			r := stampedAt(t, tt.says, tt.stamped)
			if got := r.DeployedSince().Sub(created); got != tt.deployedSince {
				t.Errorf("deployed %s after its creation, want %s", got, tt.deployedSince)
			}
			if got := store.DeadIn(r, now); got != tt.deadIn {
				t.Errorf("dead in %s, want %s", got, tt.deadIn)
			}
		})
	}
}

func TestAnOperationDiesAlthoughTheServersClockWasSetBack(t *testing.T) {
	store, r := Store{PendingTimeout: time.Minute}, stampedAt(t, time.Hour, time.Hour)
	for _, waited := range []time.Duration{0, time.Second, time.Minute} {
		if got := store.DeadIn(r, created.Add(waited)); got != time.Minute-waited {
			t.Errorf("after %s it is dead in %s", waited, got)
		}
	}
}
