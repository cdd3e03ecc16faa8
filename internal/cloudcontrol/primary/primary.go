// Package primary holds the marks of Readiness Based Primary.
package primary

import (
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/wheelhouse-operator/wheelhouse/internal/kube"
)

const (
	// LabelWorkload is "true" on a Deployment or StatefulSet that is to have a primary.
	LabelWorkload = "cloudcontrol.powerdns.com/rbp-primary"
	// LabelPrimary is "true" on that Pod, and is what a sticky Service selects.
	LabelPrimary = "cloudcontrol.powerdns.com/rbp-service"
)

// IsPrimary reports whether a Pod carries the label.
func IsPrimary(pod metav1.Object) bool { return pod.GetLabels()[LabelPrimary] == "true" }

// Appointed reports whether it was the primary-selector that put the label on a Pod.
func Appointed(pod metav1.Object) bool {
	return IsPrimary(pod) && kube.WrittenBy(pod, "primary-selector")
}
