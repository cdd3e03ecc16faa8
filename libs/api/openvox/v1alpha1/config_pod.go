package v1alpha1

import corev1 "k8s.io/api/core/v1"

// The image of a Config that names none.
const (
	DefaultImageRepository = "ghcr.io/slauger/openvox-server"
	DefaultImageTag        = "latest"
)

// ImageSpec is a container image, or a Server's override of parts of one.
type ImageSpec struct {
	// Repository is the image's name without its tag.
	// +kubebuilder:default="ghcr.io/slauger/openvox-server"
	Repository string `json:"repository,omitempty"`
	// Tag is the image's tag.
	// +kubebuilder:default=latest
	Tag string `json:"tag,omitempty"`
	// PullPolicy is IfNotPresent when neither Config nor Server sets it.
	// +kubebuilder:validation:Enum=Always;IfNotPresent;Never
	PullPolicy corev1.PullPolicy `json:"pullPolicy,omitempty"`
	// PullSecrets on a Server replace the Config's.
	PullSecrets []corev1.LocalObjectReference `json:"pullSecrets,omitempty"`
}

// CodeSpec is one source of Puppet code. With neither environment nor
// mountPath, it is the whole of environmentPath.
//
// +kubebuilder:validation:XValidation:rule="(has(self.image) && size(self.image) > 0) != (has(self.claimName) && size(self.claimName) > 0)",message="set exactly one of image and claimName"
// +kubebuilder:validation:XValidation:rule="!(has(self.environment) && size(self.environment) > 0 && has(self.mountPath) && size(self.mountPath) > 0)",message="set at most one of environment and mountPath"
type CodeSpec struct {
	// Image is an OCI image that holds the code.
	// +kubebuilder:validation:MaxLength=512
	Image string `json:"image,omitempty"`
	// ClaimName is a PersistentVolumeClaim that holds the code.
	// +kubebuilder:validation:MaxLength=253
	ClaimName string `json:"claimName,omitempty"`
	// ImagePullPolicy applies to image.
	// +kubebuilder:default=IfNotPresent
	// +kubebuilder:validation:Enum=Always;IfNotPresent;Never
	ImagePullPolicy corev1.PullPolicy `json:"imagePullPolicy,omitempty"`
	// ImagePullSecret is added to the Pod's pull secrets.
	ImagePullSecret string `json:"imagePullSecret,omitempty"`
	// Environment mounts the code as that one environment.
	// +kubebuilder:validation:MaxLength=253
	Environment string `json:"environment,omitempty"`
	// MountPath mounts the code at a path under /etc/puppetlabs/code.
	// +kubebuilder:validation:MaxLength=512
	MountPath string `json:"mountPath,omitempty"`
}
