package present

import (
	"testing"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	webv1 "github.com/wheelhouse-operator/wheelhouse/proto/wheelhouse/web/v1"
)

func TestAWorkloadThatIsScaledToZeroMissesNoPrimary(t *testing.T) {
	for replicas, want := range map[int64]webv1.Standing{0: webv1.Standing_STANDING_PAUSED, 2: webv1.Standing_STANDING_FAILING} {
		workload := &unstructured.Unstructured{Object: map[string]any{"spec": map[string]any{"replicas": replicas}}}
		if got := Primary(workload, nil).Standing; got != want {
			t.Errorf("with %d replicas it is %s, want %s", replicas, got, want)
		}
	}
}
