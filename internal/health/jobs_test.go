package health

import (
	"testing"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/yaml"
)

func TestDisrupted(t *testing.T) {
	const target = `conditions: [{type: DisruptionTarget, status: "True", reason: TerminationByKubelet}]`
	for status, want := range map[string]bool{
		`phase: Failed, reason: Evicted, ` + target: true,
		`phase: Succeeded, ` + target:               false,
		`phase: Failed, reason: Evicted`:            false, // it went over its own limits
	} {
		var pod unstructured.Unstructured
		if err := yaml.Unmarshal([]byte(`{apiVersion: v1, kind: Pod, status: {`+status+`}}`), &pod.Object); err != nil {
			t.Fatal(err)
		}
		if got := Disrupted(&pod); got != want {
			t.Errorf("%s: got %t, want %t", status, got, want)
		}
	}
}
