package v1alpha1

import metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

// ReportProcessor describes an HTTP endpoint that receives Puppet reports.
//
// +kubebuilder:object:root=true
// +kubebuilder:resource:shortName=rp
// +kubebuilder:subresource:status
// +kubebuilder:selectablefield:JSONPath=".spec.configRef"
// +kubebuilder:printcolumn:name="Config",type=string,JSONPath=".spec.configRef"
// +kubebuilder:printcolumn:name="Age",type=date,JSONPath=".metadata.creationTimestamp"
type ReportProcessor struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata,omitempty"`

	Spec ReportProcessorSpec `json:"spec"`
	// +optional
	Status UnreadStatus `json:"status,omitzero"`
}

// ReportProcessorList is a list of ReportProcessor objects.
//
// +kubebuilder:object:root=true
type ReportProcessorList struct {
	metav1.TypeMeta `json:",inline"`
	metav1.ListMeta `json:"metadata,omitempty"`
	Items           []ReportProcessor `json:"items"`
}

// ReportProcessorSpec is one endpoint of report-webhook.yaml.
//
// +kubebuilder:pruning:PreserveUnknownFields
type ReportProcessorSpec struct {
	// ConfigRef names the Config whose servers send their reports here.
	// +kubebuilder:validation:MinLength=1
	ConfigRef string `json:"configRef"`
	// URL is the endpoint's address.
	URL string `json:"url"`
	// Processor is puppetdb for an OpenVox DB, and empty for a plain webhook.
	// +kubebuilder:validation:Enum="";puppetdb
	Processor string `json:"processor,omitempty"`
	// TimeoutSeconds limits one call.
	// +kubebuilder:default=30
	TimeoutSeconds *int32 `json:"timeoutSeconds,omitempty"`
	// Auth says how the server proves who it is.
	Auth *Auth `json:"auth,omitempty"`
	// Headers are sent with each report.
	Headers []Header `json:"headers,omitempty"`
}

// Header is an HTTP header.
//
// +kubebuilder:pruning:PreserveUnknownFields
type Header struct {
	// Name is the header's.
	Name string `json:"name"`
	// Value excludes valueFrom.
	Value string `json:"value,omitempty"`
	// ValueFrom reads the value from a Secret or a ConfigMap.
	ValueFrom *HeaderSource `json:"valueFrom,omitempty"`
}

// HeaderSource holds exactly one reference.
//
// +kubebuilder:pruning:PreserveUnknownFields
type HeaderSource struct {
	// SecretKeyRef selects a key of a Secret.
	SecretKeyRef *KeyRef `json:"secretKeyRef,omitempty"`
	// ConfigMapKeyRef selects a key of a ConfigMap.
	ConfigMapKeyRef *KeyRef `json:"configMapKeyRef,omitempty"`
}
