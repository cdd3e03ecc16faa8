package v1beta2

import metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

// ShturvalRepoConfig is a Helm chart repository or an OCI registry.
//
// +kubebuilder:object:root=true
// +kubebuilder:storageversion
// +kubebuilder:resource:scope=Cluster,categories=wheelhouse
// +kubebuilder:subresource:status
// +kubebuilder:printcolumn:name=URL,type=string,JSONPath=`.spec.url`
// +kubebuilder:printcolumn:name=Ready,type=boolean,JSONPath=`.status.ready`
// +kubebuilder:printcolumn:name=Status,type=string,JSONPath=`.status.conditions[?(@.type=="Sync")].message`
// +kubebuilder:printcolumn:name=Age,type=date,JSONPath=`.metadata.creationTimestamp`
type ShturvalRepoConfig struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata,omitempty"`

	// Where the charts are, and how to log in.
	Spec RepoConfigSpec `json:"spec"`
	// What wheelhouse found there.
	Status RepoConfigStatus `json:"status,omitempty,omitzero"`
}

// RepoConfigSpec says where charts come from.
type RepoConfigSpec struct {
	// The address: http(s)://host/path, with or without a final /index.yaml,
	// or oci://host/path, to which a chart's name is added.
	// +kubebuilder:validation:MinLength=1
	// +kubebuilder:validation:MaxLength=2048
	URL string `json:"url"`
	// The login. It is sent to this repository's host alone.
	Username string `json:"username,omitempty"`
	// The password. Whoever can read this object can read it; secretRef avoids that.
	Password string `json:"password,omitempty"`
	// Do not verify the server's TLS certificate.
	Insecure bool `json:"insecure,omitempty"`
	// Reach an OCI registry over HTTP, without TLS.
	PlainHTTP bool `json:"plainHTTP,omitempty"`
	// Take a chart whose digest is not the one in the index, as the Helm CLI
	// does. A registry's digests, and a service config's own, are still checked.
	SkipDigestCheck bool `json:"skipDigestCheck,omitempty"`
	// A Secret with any of: username and password, or .dockerconfigjson;
	// ca.crt; tls.crt and tls.key. Its login replaces the one above.
	SecretRef *SecretReference `json:"secretRef,omitempty"`
	// How often to look for new versions. The default is 10m, the least is 5s.
	Interval Duration `json:"interval,omitempty"`
	// Admit only charts with a good signature.
	Verify *Verification `json:"verify,omitempty"`
}

// SecretReference names a Secret.
type SecretReference struct {
	// The Secret's name.
	// +kubebuilder:validation:MinLength=1
	Name string `json:"name"`
	// The Secret's namespace. The default is wheelhouse's own.
	Namespace string `json:"namespace,omitempty"`
}

// RepoConfigStatus is the state of a repository.
type RepoConfigStatus struct {
	// True when the repository is registered and answered the last refresh.
	// +optional
	Ready bool `json:"ready"`
	// The generation that this status describes.
	ObservedGeneration int64 `json:"observedGeneration,omitempty"`
	// A digest of the versions on offer at the last good refresh.
	Revision string `json:"revision,omitempty"`
	// Install (false: RepoAddOrUpdate), Sync (false: ErrorCheckHelmRepo,
	// ErrorRemoveHelmRepo) and Ready.
	// +listType=map
	// +listMapKey=type
	Conditions []metav1.Condition `json:"conditions,omitempty"`
}

// ShturvalRepoConfigList is a list of repositories.
//
// +kubebuilder:object:root=true
type ShturvalRepoConfigList struct {
	metav1.TypeMeta `json:",inline"`
	metav1.ListMeta `json:"metadata,omitempty"`
	Items           []ShturvalRepoConfig `json:"items"`
}
