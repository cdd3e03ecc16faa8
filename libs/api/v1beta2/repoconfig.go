package v1beta2

import metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

// ShturvalRepoConfig is a Helm chart repository, an OCI registry, or a Git repository with charts.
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
//
// +kubebuilder:validation:XValidation:rule="!has(self.git) || !has(self.insecure) || !self.insecure",message="insecure does not apply to Git; give the server's CA as ca.crt in secretRef"
// +kubebuilder:validation:XValidation:rule="!has(self.git) || !has(self.verify)",message="verify is for packaged charts; to admit only signed commits, use git.verify"
// +kubebuilder:validation:XValidation:rule="!has(self.git) || self.url.matches('^ *((https?|ssh|oci)://|[^:/@]+@[^/]+:)')",message="with git, url must begin with https://, http://, ssh:// or oci://, or be like git@example.com:team/charts.git"
type RepoConfigSpec struct {
	// The address: http(s)://host/path, with or without a final /index.yaml,
	// or oci://host/path, to which a chart's name is added.
	// With git, it is the address that git clone takes.
	// +kubebuilder:validation:MinLength=1
	// +kubebuilder:validation:MaxLength=2048
	URL string `json:"url"`
	// Offers the folders of a Git repository: Helm charts, Kustomizations and plain manifests.
	Git *GitCharts `json:"git,omitempty"`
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
	// For Git it may have token, bearerToken, or identity and known_hosts.
	SecretRef *SecretReference `json:"secretRef,omitempty"`
	// How often to look for new versions. The default is 10m, or 1m for Git. The least is 5s.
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
	// For Git, the commit whose folders are on offer.
	Commit string `json:"commit,omitempty"`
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
