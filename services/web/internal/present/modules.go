package present

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/wheelhouse-operator/wheelhouse/internal/cloudcontrol/definition"
	"github.com/wheelhouse-operator/wheelhouse/internal/cloudcontrol/stekdef"
	"github.com/wheelhouse-operator/wheelhouse/internal/health"
	"github.com/wheelhouse-operator/wheelhouse/internal/serviceconfig/overview"
	openvox "github.com/wheelhouse-operator/wheelhouse/libs/api/openvox/v1alpha1"
	webv1 "github.com/wheelhouse-operator/wheelhouse/proto/wheelhouse/web/v1"
)

// lateStep is how long after its time a step of a rotation counts as overdue.
const lateStep = 5 * time.Minute

// GeneratedSecret has the names of a Secret's keys, and for ticket keys the time of the next step.
func GeneratedSecret(secret *corev1.Secret, now time.Time) *webv1.Item {
	var f facts
	item := &webv1.Item{Name: secret.Name, Namespace: secret.Namespace}
	if due, err := time.Parse(time.RFC3339Nano, secret.Annotations[stekdef.AnnotationDue]); err == nil {
		f.addAt("Next rotation step", "", &metav1.Time{Time: due})
		if now.Sub(due) > lateStep {
			item.Standing, item.State, item.Message = webv1.Standing_STANDING_FAILING, "Overdue", "The keys are not being rotated; run `wheelhouse doctor`"
		}
	}
	f.add("Keys", strings.Join(slices.Sorted(maps.Keys(secret.Data)), ", "))
	f.add("Definition", "ConfigMap "+definition.OwnerOf(secret).Name)
	item.Facts = f
	return item
}

// Primary finds a workload's primary among those of the cluster.
func Primary(workload *unstructured.Unstructured, primaries []corev1.Pod) *webv1.Item {
	item := &webv1.Item{
		Name: workload.GetName(), Namespace: workload.GetNamespace(),
		Standing: webv1.Standing_STANDING_FAILING, State: "NoPrimary", Message: "Its Service gets no traffic until a Pod is ready",
	}
	if replicas, set, _ := unstructured.NestedInt64(workload.Object, "spec", "replicas"); set && replicas == 0 {
		item.Standing, item.Message = webv1.Standing_STANDING_PAUSED, "It is scaled to zero"
	}
	var f facts
	for i := range primaries {
		if pod := &primaries[i]; pod.Namespace == item.Namespace && health.Controls(workload, pod) {
			item.Standing, item.State, item.Message = webv1.Standing_STANDING_READY, "Ready", ""
			f.add("Primary", pod.Name)
		}
	}
	f.add("Kind", workload.GetKind())
	item.Facts = f
	return item
}

// OpenVoxConfig describes the last render of a Config.
func OpenVoxConfig(config *openvox.Config) *webv1.Item {
	item := itemOf(config, meta.FindStatusCondition(config.Status.Conditions, openvox.ConditionConfigReady), nil)
	if meta.IsStatusConditionTrue(config.Status.Conditions, openvox.ConditionPaused) {
		item.Standing, item.State = webv1.Standing_STANDING_PAUSED, openvox.ConditionPaused
	}
	return item
}

// Instance describes an OKDP instance, with the connections that it provides.
func Instance(i overview.Instance) *webv1.Item {
	var f facts
	f.add("Service", strings.TrimSpace(i.Service+" "+i.Version))
	if i.URL != "" {
		f.add("URL", address(i.URL))
	}
	for _, output := range i.Provides {
		text := fmt.Sprintf("%s (%s)", output.Name, output.Contract)
		if secret := cmp.Or(output.SecretRef, &corev1.LocalObjectReference{}).Name; secret != "" {
			text += ", with the login in the Secret " + secret
		}
		f.add("Provides", text)
	}
	item := &webv1.Item{Name: i.Name, Namespace: i.Namespace, Facts: f, Message: i.Problem}
	if i.Problem != "" {
		item.Standing, item.State = webv1.Standing_STANDING_FAILING, "Unreadable"
	}
	return item
}
