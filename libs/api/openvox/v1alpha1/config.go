package v1alpha1

import metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

// Config holds the settings that a group of OpenVox servers shares.
//
// +kubebuilder:object:root=true
// +kubebuilder:resource:shortName=cfg
// +kubebuilder:subresource:status
// +kubebuilder:metadata:annotations="wheelhouse.dev/render=true"
// +kubebuilder:printcolumn:name="CA",type=string,JSONPath=".spec.authorityRef"
// +kubebuilder:printcolumn:name="Phase",type=string,JSONPath=".status.phase"
// +kubebuilder:printcolumn:name="Ready",type=string,JSONPath=`.status.conditions[?(@.type=="ConfigReady")].status`
// +kubebuilder:printcolumn:name="Reason",type=string,JSONPath=`.status.conditions[?(@.type=="ConfigReady")].reason`
// +kubebuilder:printcolumn:name="Age",type=date,JSONPath=".metadata.creationTimestamp"
type Config struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata,omitempty"`

	Spec ConfigSpec `json:"spec"`
	// +optional
	Status ConfigStatus `json:"status,omitzero"`
}

// ConfigList is a list of Config objects.
//
// +kubebuilder:object:root=true
type ConfigList struct {
	metav1.TypeMeta `json:",inline"`
	metav1.ListMeta `json:"metadata,omitempty"`
	Items           []Config `json:"items"`
}

// ConfigSpec is the wanted content of the servers' files.
//
// +kubebuilder:validation:XValidation:rule="!has(self.databaseRef) || size(self.databaseRef) == 0 || !has(self.puppetdb) || !has(self.puppetdb.serverUrls) || size(self.puppetdb.serverUrls) == 0",message="databaseRef and puppetdb are mutually exclusive; remove one"
type ConfigSpec struct {
	// Image is what a Server runs unless it overrides it.
	Image ImageSpec `json:"image"`
	// AuthorityRef names a CertificateAuthority in this namespace.
	AuthorityRef string `json:"authorityRef,omitempty"`
	// DatabaseRef names a Database whose status.url goes into puppetdb.conf.
	DatabaseRef string `json:"databaseRef,omitempty"`
	// NodeClassifierRef names a NodeClassifier in this namespace.
	NodeClassifierRef string `json:"nodeClassifierRef,omitempty"`
	// Puppet fills puppet.conf.
	// +kubebuilder:default={}
	// +optional
	Puppet PuppetSpec `json:"puppet,omitzero"`
	// PuppetDB fills puppetdb.conf when there is no databaseRef.
	// +optional
	PuppetDB PuppetDBSpec `json:"puppetdb,omitzero"`
	// PuppetServer fills puppetserver.conf, webserver.conf and auth.conf.
	// +kubebuilder:default={}
	// +optional
	PuppetServer PuppetServerSpec `json:"puppetserver,omitzero"`
	// Logging fills logback.xml.
	// +optional
	Logging LoggingSpec `json:"logging,omitzero"`
	// Metrics fills metrics.conf.
	// +optional
	Metrics MetricsSpec `json:"metrics,omitzero"`
	// Code lists where Puppet code comes from. It changes no file.
	// +kubebuilder:validation:MaxItems=64
	// +kubebuilder:validation:XValidation:rule="size(self) <= 1 || self.all(c, (has(c.environment) && size(c.environment) > 0) || (has(c.mountPath) && size(c.mountPath) > 0))",message="with more than one entry, each needs environment or mountPath"
	Code []CodeSpec `json:"code,omitempty"`
	// ReadOnlyRootFilesystem applies to Server Pods. It changes no file.
	// +kubebuilder:default=true
	ReadOnlyRootFilesystem *bool `json:"readOnlyRootFilesystem,omitempty"`
}

// ConfigPhase is a coarse state. A failure leaves it as it was: read the
// ConfigReady condition instead.
//
// +kubebuilder:validation:Enum=Pending;Running;Error
type ConfigPhase string

const (
	// PhasePending means that the Config has never been rendered.
	PhasePending ConfigPhase = "Pending"
	// PhaseRunning means that the Config has been rendered at least once.
	PhaseRunning ConfigPhase = "Running"
	// PhaseError is a valid value that is never set.
	PhaseError ConfigPhase = "Error"
)

// The condition types of a Config.
const (
	ConditionConfigReady = "ConfigReady"
	ConditionPaused      = "Paused"
)

// The reasons of the ConfigReady condition.
const (
	ReasonConfigMapsCreated = "ConfigMapsCreated"
	ReasonInvalidSpec       = "InvalidSpec"
	ReasonReferenceNotFound = "ReferenceNotFound"
	ReasonDatabaseNotReady  = "DatabaseNotReady"
	ReasonWriteFailed       = "WriteFailed"
)

// ConfigStatus is the outcome of the last render.
type ConfigStatus struct {
	// ObservedGeneration is the generation that this status describes.
	ObservedGeneration int64 `json:"observedGeneration,omitempty"`
	// Phase is Pending until the first render, then Running.
	Phase ConfigPhase `json:"phase,omitempty"`
	// Conditions holds ConfigReady, and Paused while the Config is paused.
	// +listType=map
	// +listMapKey=type
	Conditions []metav1.Condition `json:"conditions,omitempty"`
}
