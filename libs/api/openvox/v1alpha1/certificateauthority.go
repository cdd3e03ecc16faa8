package v1alpha1

import metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

// CertificateAuthority describes the CA that signs agents' certificates.
//
// +kubebuilder:object:root=true
// +kubebuilder:resource:shortName=ca
// +kubebuilder:subresource:status
// +kubebuilder:printcolumn:name="TTL",type=string,JSONPath=".spec.ttl"
// +kubebuilder:printcolumn:name="Age",type=date,JSONPath=".metadata.creationTimestamp"
type CertificateAuthority struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata,omitempty"`

	// +kubebuilder:default={}
	// +optional
	Spec CertificateAuthoritySpec `json:"spec,omitzero"`
	// +optional
	Status UnreadStatus `json:"status,omitzero"`
}

// CertificateAuthorityList is a list of CertificateAuthority objects.
//
// +kubebuilder:object:root=true
type CertificateAuthorityList struct {
	metav1.TypeMeta `json:",inline"`
	metav1.ListMeta `json:"metadata,omitempty"`
	Items           []CertificateAuthority `json:"items"`
}

// CertificateAuthoritySpec holds the CA's settings for ca.conf and puppet.conf.
//
// +kubebuilder:pruning:PreserveUnknownFields
type CertificateAuthoritySpec struct {
	// TTL is the lifetime of a certificate: a number with an optional unit s,
	// m, h, d or y. 0 leaves it to the server.
	// +kubebuilder:default="5y"
	TTL *string `json:"ttl,omitempty"`
	// AllowSubjectAltNames lets the CA sign requests with alternative names.
	// +kubebuilder:default=true
	AllowSubjectAltNames *bool `json:"allowSubjectAltNames,omitempty"`
	// AllowAuthorizationExtensions lets the CA sign requests with extensions
	// such as pp_cli_auth.
	// +kubebuilder:default=true
	AllowAuthorizationExtensions *bool `json:"allowAuthorizationExtensions,omitempty"`
	// EnableInfraCRL keeps a separate CRL for infrastructure nodes.
	// +kubebuilder:default=true
	EnableInfraCRL *bool `json:"enableInfraCRL,omitempty"`
	// AllowAutoRenewal lets agents renew their own certificates.
	// +kubebuilder:default=true
	AllowAutoRenewal *bool `json:"allowAutoRenewal,omitempty"`
	// AutoRenewalCertTTL is the lifetime of a renewed certificate. It needs a unit.
	// +kubebuilder:default="90d"
	AutoRenewalCertTTL *string `json:"autoRenewalCertTTL,omitempty"`
	// External, when present, says that the CA runs outside the cluster.
	External *ExternalAuthority `json:"external,omitempty"`
}

// ExternalAuthority locates a CA outside the cluster. Only its presence is read.
//
// +kubebuilder:pruning:PreserveUnknownFields
type ExternalAuthority struct{}
