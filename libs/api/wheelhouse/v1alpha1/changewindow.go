package v1alpha1

import (
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/wheelhouse-operator/wheelhouse/libs/api/v1beta2"
)

func init() { kinds = append(kinds, &ChangeWindow{}, &ChangeWindowList{}) }

// KindChangeWindow is the kind of a ChangeWindow.
const KindChangeWindow = "ChangeWindow"

// Reasons of a ChangeWindow's condition Ready.
const (
	ReasonWindowActive   = "Active"
	ReasonWindowInactive = "Inactive"
	ReasonWindowEnded    = "Ended"
	// ReasonWindowInvalid is the one with which it is false. Such a window holds its releases at all times.
	ReasonWindowInvalid = "InvalidSpec"
)

// ChangeWindow says when releases may be upgraded or removed. A first install,
// a rollback and drift repair do not wait for it, and an approved plan overrides it.
//
// +kubebuilder:object:root=true
// +kubebuilder:resource:scope=Cluster,categories=wheelhouse
// +kubebuilder:subresource:status
// +kubebuilder:printcolumn:name=Action,type=string,JSONPath=`.spec.action`
// +kubebuilder:printcolumn:name=Releases,type=integer,JSONPath=`.status.releases`
// +kubebuilder:printcolumn:name=Ready,type=string,JSONPath=`.status.conditions[?(@.type=="Ready")].status`
// +kubebuilder:printcolumn:name=Reason,type=string,JSONPath=`.status.conditions[?(@.type=="Ready")].reason`
// +kubebuilder:printcolumn:name=Until,type=string,JSONPath=`.status.until`
// +kubebuilder:printcolumn:name=Age,type=date,JSONPath=`.metadata.creationTimestamp`
// +kubebuilder:printcolumn:name=Message,type=string,priority=1,JSONPath=`.status.conditions[?(@.type=="Ready")].message`
type ChangeWindow struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata,omitempty"`

	// Which releases, and when.
	Spec ChangeWindowSpec `json:"spec"`
	// Whether the window is active, and until when.
	Status ChangeWindowStatus `json:"status,omitempty,omitzero"`
}

// WindowAction says what a window does while it is active.
// +kubebuilder:validation:Enum=allow;deny
type WindowAction string

// The actions.
const (
	WindowAllow WindowAction = "allow"
	WindowDeny  WindowAction = "deny"
)

// ChangeWindowSpec is a time that recurs, or a single one.
//
// +kubebuilder:validation:XValidation:rule="has(self.schedule) ? has(self.duration) && !has(self.from) && !has(self.until) : has(self.from) && has(self.until) && !has(self.duration)",message="set either schedule and duration, or from and until"
type ChangeWindowSpec struct {
	// The service configs, by their labels. Without one, it is all of them.
	Selector *metav1.LabelSelector `json:"selector,omitempty"`
	// A release with allow windows is changed only while one of them is active.
	// No release is changed while one of its deny windows is.
	Action WindowAction `json:"action"`
	// When the window begins, as the five fields of a cron line, such as "0 2 * * sat".
	// +kubebuilder:validation:MaxLength=256
	Schedule string `json:"schedule,omitempty"`
	// How long it lasts each time, such as 90m or 48h.
	Duration v1beta2.Duration `json:"duration,omitempty"`
	// The zone of the schedule, and of a from or an until without an offset, such as Europe/Berlin. The default is UTC.
	// +kubebuilder:validation:MaxLength=64
	TimeZone string `json:"timeZone,omitempty"`
	// When a single window begins, such as 2027-12-20T18:00:00Z or "2027-12-20 18:00".
	// +kubebuilder:validation:MaxLength=64
	From string `json:"from,omitempty"`
	// When it ends.
	// +kubebuilder:validation:MaxLength=64
	Until string `json:"until,omitempty"`
}

// ChangeWindowStatus is for people. What a release may do is decided from the spec and the clock.
type ChangeWindowStatus struct {
	// The generation that the status describes.
	ObservedGeneration int64 `json:"observedGeneration,omitempty"`
	// Ready is false if the spec cannot be understood.
	// +listType=map
	// +listMapKey=type
	Conditions []metav1.Condition `json:"conditions,omitempty"`
	// True between the window's beginning and its end.
	// +optional
	Active bool `json:"active"`
	// When active changes next, if it does.
	Until *metav1.Time `json:"until,omitempty"`
	// How many service configs the window selects.
	// +optional
	Releases int `json:"releases"`
}

// ChangeWindowList is a list of change windows.
//
// +kubebuilder:object:root=true
type ChangeWindowList struct {
	metav1.TypeMeta `json:",inline"`
	metav1.ListMeta `json:"metadata,omitempty"`
	Items           []ChangeWindow `json:"items"`
}
