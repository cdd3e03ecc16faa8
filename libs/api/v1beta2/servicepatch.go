package v1beta2

import (
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
)

// ShturvalServicePatch overrides the mode, the version or the values of one service config.
//
// +kubebuilder:object:root=true
// +kubebuilder:storageversion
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
	Spec ServicePatchSpec `json:"spec"`
	// Whether the target took the patch.
	Status ServicePatchStatus `json:"status,omitempty,omitzero"`
}

// ServicePatchSpec is one layer on top of a service config.
type ServicePatchSpec struct {
	// The service config to patch. It need not exist yet.
	// +kubebuilder:validation:MinLength=1
	// +kubebuilder:validation:MaxLength=253
	ShturvalServiceConfigName string `json:"shturvalServiceConfigName"`
	// Patches apply from the lowest order to the highest, then by name. The default is 0.
	PatchOrder *int `json:"patchOrder,omitempty"`
	// Replaces the service config's mode.
	Mode Mode `json:"mode,omitempty"`
	// Replaces the service config's version, and is written like it.
	// +kubebuilder:validation:MaxLength=256
	Version string `json:"version,omitempty"`
	// Merged over the earlier layers: maps merge, scalars and lists replace,
	// and a key written as -key removes key.
	CustomValues *runtime.RawExtension `json:"customvalues,omitempty"`
}

// ServicePatchStatus is the state of a patch.
type ServicePatchStatus struct {
	// The generation that this status describes.
	ObservedGeneration int64 `json:"observedGeneration,omitempty"`
	// Accepted (false: SSCNotFound) and Applied (false: NotAppliedYet).
	// +listType=map
	// +listMapKey=type
	Conditions []metav1.Condition `json:"conditions,omitempty"`
}

// ShturvalServicePatchList is a list of patches.
//
// +kubebuilder:object:root=true
type ShturvalServicePatchList struct {
	metav1.TypeMeta `json:",inline"`
	metav1.ListMeta `json:"metadata,omitempty"`
	Items           []ShturvalServicePatch `json:"items"`
}
