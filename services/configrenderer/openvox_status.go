package configrenderer

import (
	"cmp"
	"fmt"
	"slices"

	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"

	"github.com/wheelhouse-operator/wheelhouse/internal/kube"
	"github.com/wheelhouse-operator/wheelhouse/internal/openvox"
	"github.com/wheelhouse-operator/wheelhouse/libs/api/openvox/v1alpha1"
)

// outcome is how one look at a Config ended.
type outcome struct {
	paused          bool
	reason, message string // of ConfigReady
	warnings        []warning
	// retry is a failure that no event will fix.
	retry error
}

type warning struct{ reason, message string }

// refused raises one warning for each kind of failure.
func refused(refusal *openvox.Refusal) outcome {
	result := outcome{reason: refusal.Problems[0].Reason, message: refusal.Error()}
	for _, p := range refusal.Problems {
		if !slices.ContainsFunc(result.warnings, func(w warning) bool { return w.reason == p.Event }) {
			result.warnings = append(result.warnings, warning{p.Event, p.String()})
		}
	}
	return result
}

func notWritten(failure *writeFailure) outcome {
	result := outcome{reason: v1alpha1.ReasonWriteFailed, message: failure.Error()}
	result.warnings = []warning{{openvox.WriteEvent(failure.ref), result.message}}
	if !failure.taken {
		result.retry = failure
	}
	return result
}

// withOutcome returns config with its status brought up to date, and whether
// ConfigReady now says something else. Status fields of others are kept.
func withOutcome(config *unstructured.Unstructured, result outcome) (after *unstructured.Unstructured, news bool, err error) {
	var status v1alpha1.ConfigStatus
	fields, _, _ := unstructured.NestedMap(config.Object, "status")
	if err := runtime.DefaultUnstructuredConverter.FromUnstructured(fields, &status); err != nil {
		return nil, false, fmt.Errorf("read the status of Config %s: %w", config.GetName(), err)
	}
	status.Phase = cmp.Or(status.Phase, v1alpha1.PhasePending)
	generation := config.GetGeneration()
	if result.paused {
		// observedGeneration stays behind: the outputs do not follow this spec.
		kube.SetCondition(&status.Conditions, generation, v1alpha1.ConditionPaused, metav1.ConditionTrue, "Paused",
			"the outputs are frozen; remove the annotation "+v1alpha1.PausedAnnotation+" to resume")
	} else {
		meta.RemoveStatusCondition(&status.Conditions, v1alpha1.ConditionPaused)
		was := meta.FindStatusCondition(status.Conditions, v1alpha1.ConditionConfigReady)
		news = was == nil || was.Message != kube.Printable(result.message)
		ready := result.reason == v1alpha1.ReasonConfigMapsCreated
		kube.SetCondition(&status.Conditions, generation, v1alpha1.ConditionConfigReady, kube.StatusOf(ready), result.reason, result.message)
		status.ObservedGeneration = generation
		if ready {
			status.Phase = v1alpha1.PhaseRunning
		}
	}

	if fields, err = runtime.DefaultUnstructuredConverter.ToUnstructured(&status); err != nil {
		return nil, false, err
	}
	after = config.DeepCopy()
	for name, value := range fields {
		if err := unstructured.SetNestedField(after.Object, value, "status", name); err != nil {
			return nil, false, err
		}
	}
	return after, news, nil
}
