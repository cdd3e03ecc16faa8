package v1alpha1

// Auth holds at most one way for a server to prove who it is to an endpoint.
//
// +kubebuilder:pruning:PreserveUnknownFields
// +kubebuilder:validation:XValidation:rule="(has(self.mtls) && self.mtls ? 1 : 0) + (has(self.token) ? 1 : 0) + (has(self.bearer) ? 1 : 0) + (has(self.basic) ? 1 : 0) <= 1",message="set at most one of mtls, token, bearer and basic"
type Auth struct {
	// MTLS presents the server's own certificate.
	MTLS bool `json:"mtls,omitempty"`
	// Token sends a token in a header of your choice.
	Token *TokenAuth `json:"token,omitempty"`
	// Bearer sends a bearer token.
	Bearer *SecretValue `json:"bearer,omitempty"`
	// Basic sends a user name and a password.
	Basic *BasicAuth `json:"basic,omitempty"`
}

// TokenAuth is a token and the header that carries it.
//
// +kubebuilder:pruning:PreserveUnknownFields
type TokenAuth struct {
	// Header is the header's name.
	Header string `json:"header"`
	// SecretKeyRef selects the token.
	SecretKeyRef KeyRef `json:"secretKeyRef"`
}

// BasicAuth is HTTP basic authentication.
//
// +kubebuilder:pruning:PreserveUnknownFields
type BasicAuth struct {
	// SecretRef selects the user name and the password.
	SecretRef BasicAuthSecret `json:"secretRef"`
}

// BasicAuthSecret selects two keys of a Secret in the same namespace.
//
// +kubebuilder:pruning:PreserveUnknownFields
type BasicAuthSecret struct {
	// Name is the Secret's.
	Name string `json:"name"`
	// UsernameKey holds the user name.
	// +kubebuilder:default=username
	UsernameKey *string `json:"usernameKey,omitempty"`
	// PasswordKey holds the password.
	// +kubebuilder:default=password
	PasswordKey *string `json:"passwordKey,omitempty"`
}

// SecretValue is a value held in a Secret.
//
// +kubebuilder:pruning:PreserveUnknownFields
type SecretValue struct {
	// SecretKeyRef selects the value.
	SecretKeyRef KeyRef `json:"secretKeyRef"`
}

// KeyRef selects one key of a Secret or ConfigMap in the same namespace.
//
// +kubebuilder:pruning:PreserveUnknownFields
type KeyRef struct {
	// Name is the object's.
	Name string `json:"name"`
	// Key is a key of its data.
	Key string `json:"key"`
}
