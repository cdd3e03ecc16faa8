// Package v1beta1 exists for the CRD generator alone. It serves the older API
// version from the schema of the newer one, so no conversion is needed.
//
// +groupName=ops.shturval.tech
package v1beta1

import (
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/wheelhouse-operator/wheelhouse/libs/api/v1beta2"
)

// ShturvalRepoConfig is a Helm chart repository, an OCI registry, or a Git repository with charts.
//
// +kubebuilder:object:root=true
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
	Spec v1beta2.RepoConfigSpec `json:"spec"`
	// What wheelhouse found there.
	Status v1beta2.RepoConfigStatus `json:"status,omitempty,omitzero"`
}

// ShturvalServiceConfig is one Helm release that wheelhouse keeps running.
//
// +kubebuilder:object:root=true
// +kubebuilder:resource:scope=Cluster,shortName=ssc,categories=wheelhouse
// +kubebuilder:subresource:status
// +kubebuilder:selectablefield:JSONPath=`.spec.releaseName`
// +kubebuilder:printcolumn:name=Namespace,type=string,JSONPath=`.spec.namespace`
// +kubebuilder:printcolumn:name=Chart,type=string,JSONPath=`.spec.chart`
// +kubebuilder:printcolumn:name=Version,type=string,JSONPath=`.status.currentVersion`
// +kubebuilder:printcolumn:name=Mode,type=string,JSONPath=`.status.appliedMode`
// +kubebuilder:printcolumn:name=Ready,type=boolean,JSONPath=`.status.ready`
// +kubebuilder:printcolumn:name=Reason,type=string,JSONPath=`.status.conditions[?(@.type=="Ready")].reason`
// +kubebuilder:printcolumn:name=Age,type=date,JSONPath=`.metadata.creationTimestamp`
// +kubebuilder:printcolumn:name=Message,type=string,priority=1,JSONPath=`.status.conditions[?(@.type=="Ready")].message`
type ShturvalServiceConfig struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata,omitempty"`

	// The release that should run.
	Spec v1beta2.ServiceConfigSpec `json:"spec"`
	// The release that runs, and what it waits for.
	Status v1beta2.ServiceConfigStatus `json:"status,omitempty,omitzero"`
}

// ShturvalServicePatch overrides the mode, the version or the values of one service config.
//
// +kubebuilder:object:root=true
// +kubebuilder:resource:scope=Cluster,shortName=ssp,categories=wheelhouse
// +kubebuilder:subresource:status
// +kubebuilder:selectablefield:JSONPath=`.spec.shturvalServiceConfigName`
// +kubebuilder:printcolumn:name=Target,type=string,JSONPath=`.spec.shturvalServiceConfigName`
// +kubebuilder:printcolumn:name=Order,type=integer,JSONPath=`.spec.patchOrder`
// +kubebuilder:printcolumn:name=Mode,type=string,JSONPath=`.spec.mode`
// +kubebuilder:printcolumn:name=Accepted,type=string,JSONPath=`.status.conditions[?(@.type=="Accepted")].status`
// +kubebuilder:printcolumn:name=Applied,type=string,JSONPath=`.status.conditions[?(@.type=="Applied")].status`
// +kubebuilder:printcolumn:name=Age,type=date,JSONPath=`.metadata.creationTimestamp`
type ShturvalServicePatch struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata,omitempty"`

	// The target, and what to override.
	Spec v1beta2.ServicePatchSpec `json:"spec"`
	// Whether the target took the patch.
	Status v1beta2.ServicePatchStatus `json:"status,omitempty,omitzero"`
}
