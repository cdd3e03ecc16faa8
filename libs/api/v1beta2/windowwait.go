package v1beta2

import metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

// ReasonWaitingChangeWindow is a reason of Install and of Uninstall.
const ReasonWaitingChangeWindow = "WaitingChangeWindow"

// WindowWait is the wait of an upgrade or a removal for a change window.
type WindowWait struct {
	// When it will go. It is absent if no such time is known.
	Until *metav1.Time `json:"until,omitempty"`
	// True if no opening is in sight, or a window cannot be understood.
	NeedsPerson bool `json:"needsPerson,omitempty"`
}
