package v1beta2

import metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

// Age is a length of time that may count in days, such as 7d, 36h or 1d12h.
// +kubebuilder:validation:Pattern=`^([0-9]{1,4}d|[0-9]{1,5}(\.[0-9]{1,3})?(ms|s|m|h)){1,4}$`
type Age string

// SeenVersion is a chart version that was once the newest in a service config's range.
type SeenVersion struct {
	// The chart's version.
	Version string `json:"version"`
	// Identifies the archive. A version that is published again with other content is a new one.
	Archive string `json:"archive"`
	// When this service config first saw it.
	FirstSeen metav1.Time `json:"firstSeen"`
}
