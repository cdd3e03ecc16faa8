package v1alpha1

import metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

// Database describes an OpenVox DB. Whatever runs it publishes its address in
// status.url.
//
// +kubebuilder:object:root=true
// +kubebuilder:resource:shortName=db
// +kubebuilder:subresource:status
// +kubebuilder:printcolumn:name="URL",type=string,JSONPath=".status.url"
// +kubebuilder:printcolumn:name="Age",type=date,JSONPath=".metadata.creationTimestamp"
type Database struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata,omitempty"`

	// +optional
	Spec DatabaseSpec `json:"spec,omitzero"`
	// +optional
	Status DatabaseStatus `json:"status,omitzero"`
}

// DatabaseList is a list of Database objects.
//
// +kubebuilder:object:root=true
type DatabaseList struct {
	metav1.TypeMeta `json:",inline"`
	metav1.ListMeta `json:"metadata,omitempty"`
	Items           []Database `json:"items"`
}

// DatabaseSpec is kept as written and not read.
//
// +kubebuilder:pruning:PreserveUnknownFields
type DatabaseSpec struct{}

// DatabaseStatus is written by whatever runs the database.
//
// +kubebuilder:pruning:PreserveUnknownFields
type DatabaseStatus struct {
	// URL is an https address with no path.
	URL string `json:"url,omitempty"`
}

// UnreadStatus is a status that wheelhouse keeps, and neither reads nor writes.
//
// +kubebuilder:pruning:PreserveUnknownFields
type UnreadStatus struct{}
