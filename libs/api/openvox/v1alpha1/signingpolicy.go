package v1alpha1

import metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

// SigningPolicy describes certificate requests that a CA signs unattended.
//
// +kubebuilder:object:root=true
// +kubebuilder:resource:shortName=sp
// +kubebuilder:subresource:status
// +kubebuilder:selectablefield:JSONPath=".spec.certificateAuthorityRef"
// +kubebuilder:printcolumn:name="CA",type=string,JSONPath=".spec.certificateAuthorityRef"
// +kubebuilder:printcolumn:name="Age",type=date,JSONPath=".metadata.creationTimestamp"
type SigningPolicy struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata,omitempty"`

	Spec SigningPolicySpec `json:"spec"`
	// +optional
	Status UnreadStatus `json:"status,omitzero"`
}

// SigningPolicyList is a list of SigningPolicy objects.
//
// +kubebuilder:object:root=true
type SigningPolicyList struct {
	metav1.TypeMeta `json:",inline"`
	metav1.ListMeta `json:"metadata,omitempty"`
	Items           []SigningPolicy `json:"items"`
}

// SigningPolicySpec is one policy of autosign-policy.yaml. A field that is not
// listed here is stored but stops the render, since leaving a condition out
// would sign more than its author meant.
//
// +kubebuilder:pruning:PreserveUnknownFields
type SigningPolicySpec struct {
	// CertificateAuthorityRef names the CA that applies this policy.
	// +kubebuilder:validation:MinLength=1
	CertificateAuthorityRef string `json:"certificateAuthorityRef"`
	// Any signs a request whatever its certname.
	Any bool `json:"any,omitempty"`
	// Certnames lists the certnames to sign.
	Certnames *AllowList `json:"certnames,omitempty"`
	// DNSAltNames lists the DNS names that a request may carry.
	DNSAltNames *AllowList `json:"dnsAltNames,omitempty"`
	// IPAltNames lists, as CIDRs, the addresses that a request may carry.
	IPAltNames *AllowList `json:"ipAltNames,omitempty"`
	// URIAltNames lists the URIs that a request may carry.
	URIAltNames *AllowList `json:"uriAltNames,omitempty"`
	// EmailAltNames lists the mail addresses that a request may carry.
	EmailAltNames *AllowList `json:"emailAltNames,omitempty"`
	// Extensions lists the extensions that a request may carry.
	Extensions *AllowList `json:"extensions,omitempty"`
	// CSRAttributes lists values that a request must present.
	CSRAttributes []CSRAttribute `json:"csrAttributes,omitempty"`
}

// AllowList is a list of accepted values or patterns.
//
// +kubebuilder:pruning:PreserveUnknownFields
type AllowList struct {
	// Allow holds the values.
	Allow []string `json:"allow,omitempty"`
}

// CSRAttribute is a value that a certificate request must present.
//
// +kubebuilder:pruning:PreserveUnknownFields
type CSRAttribute struct {
	// Name is the attribute's, such as pp_preshared_key.
	Name string `json:"name"`
	// Value excludes valueFrom.
	Value string `json:"value,omitempty"`
	// ValueFrom reads the value from a Secret.
	ValueFrom *SecretValue `json:"valueFrom,omitempty"`
}
