package v1alpha1

import metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

// NodeClassifier describes an HTTP service that classifies nodes.
//
// +kubebuilder:object:root=true
// +kubebuilder:resource:shortName=nc
// +kubebuilder:subresource:status
// +kubebuilder:printcolumn:name="URL",type=string,JSONPath=".spec.url"
// +kubebuilder:printcolumn:name="Age",type=date,JSONPath=".metadata.creationTimestamp"
type NodeClassifier struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata,omitempty"`

	Spec NodeClassifierSpec `json:"spec"`
	// +optional
	Status UnreadStatus `json:"status,omitzero"`
}

// NodeClassifierList is a list of NodeClassifier objects.
//
// +kubebuilder:object:root=true
type NodeClassifierList struct {
	metav1.TypeMeta `json:",inline"`
	metav1.ListMeta `json:"metadata,omitempty"`
	Items           []NodeClassifier `json:"items"`
}

// NodeClassifierSpec fills enc.yaml.
//
// +kubebuilder:pruning:PreserveUnknownFields
type NodeClassifierSpec struct {
	// URL is the service's base address.
	URL string `json:"url"`
	// Request describes the call for one node.
	// +required
	Request *ClassifierRequest `json:"request"`
	// Response describes the answer.
	// +required
	Response *ClassifierResponse `json:"response"`
	// TimeoutSeconds limits one call.
	// +kubebuilder:default=10
	TimeoutSeconds *int32 `json:"timeoutSeconds,omitempty"`
	// Auth says how the server proves who it is.
	Auth *Auth `json:"auth,omitempty"`
	// Cache keeps answers on disk.
	// +optional
	Cache ClassifierCache `json:"cache,omitzero"`
}

// ClassifierRequest describes the call to a classifier.
//
// +kubebuilder:pruning:PreserveUnknownFields
// +kubebuilder:validation:XValidation:rule="!has(self.body) || size(self.body) == 0 || self.method == 'POST'",message="body needs method POST"
type ClassifierRequest struct {
	// Method is the HTTP method.
	// +kubebuilder:default=GET
	// +kubebuilder:validation:Enum=GET;POST
	Method *string `json:"method,omitempty"`
	// Path follows the URL; {certname} stands for the node.
	// +kubebuilder:default="/node/{certname}"
	Path *string `json:"path,omitempty"`
	// Body is what a POST sends.
	// +kubebuilder:validation:Enum="";facts;certname
	Body string `json:"body,omitempty"`
}

// ClassifierResponse describes a classifier's answer.
//
// +kubebuilder:pruning:PreserveUnknownFields
type ClassifierResponse struct {
	// Format is the answer's encoding.
	// +kubebuilder:default=yaml
	// +kubebuilder:validation:Enum=yaml;json
	Format *string `json:"format,omitempty"`
}

// ClassifierCache keeps a classifier's answers on disk.
//
// +kubebuilder:pruning:PreserveUnknownFields
type ClassifierCache struct {
	// Enabled turns the cache on.
	// +kubebuilder:default=false
	Enabled bool `json:"enabled,omitempty"`
	// Directory holds the answers.
	// +kubebuilder:default="/var/cache/openvox-enc"
	Directory *string `json:"directory,omitempty"`
}
