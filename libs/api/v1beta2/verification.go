package v1beta2

// Verification says whose signature a repository's charts must have.
// +kubebuilder:validation:XValidation:rule="self.provider == 'cosign' || !has(self.identities) || size(self.identities) == 0",message="identities are for the provider cosign; remove them, or change the provider"
type Verification struct {
	// helm checks the .prov file of helm package --sign. cosign checks the
	// signatures that cosign sign has put in the registry.
	Provider SignatureProvider `json:"provider"`
	// A Secret with what is trusted. For helm: OpenPGP public keys, as gpg --export
	// writes them. For cosign: public keys in PEM, and for identities a trusted_root.json.
	SecretRef SecretReference `json:"secretRef"`
	// Who may sign without a key, by a certificate that the trusted root vouches for.
	// +kubebuilder:validation:MaxItems=64
	Identities []SignerIdentity `json:"identities,omitempty"`
}

// SignatureProvider is the tool that signs a repository's charts.
// +kubebuilder:validation:Enum=helm;cosign
type SignatureProvider string

// The providers.
const (
	ProviderHelm   SignatureProvider = "helm"
	ProviderCosign SignatureProvider = "cosign"
)

// SignerIdentity matches the certificate of a keyless signature. Each field is
// the exact text, or a regular expression that must match all of it.
type SignerIdentity struct {
	// The OIDC issuer, such as https://token.actions.githubusercontent.com.
	// +kubebuilder:validation:MinLength=1
	// +kubebuilder:validation:MaxLength=1024
	Issuer string `json:"issuer"`
	// The signer, such as an e-mail address or a workflow's URL.
	// +kubebuilder:validation:MinLength=1
	// +kubebuilder:validation:MaxLength=1024
	Subject string `json:"subject"`
}
