// Package v1beta2 holds the ops.shturval.tech API: repositories, service
// configs and the patches on them.
//
// +kubebuilder:object:generate=true
// +groupName=ops.shturval.tech
package v1beta2

import (
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
)

// GroupVersion is the storage version of the API.
var GroupVersion = schema.GroupVersion{Group: "ops.shturval.tech", Version: "v1beta2"}

// The kinds of the API.
const (
	KindRepoConfig    = "ShturvalRepoConfig"
	KindServiceConfig = "ShturvalServiceConfig"
	KindServicePatch  = "ShturvalServicePatch"
)

const (
	// Finalizer holds a repository or a service config until its removal is done.
	Finalizer = "ops.shturval.tech/finalizer"
	// LabelServiceConfig names, on a patch, the service config that it targets.
	LabelServiceConfig = "ops.shturval.tech/ssc"
	// LabelClass carries a service config's class.
	LabelClass = "shturval.tech/class"
	// LabelSystemNamespace is "true" on every namespace that holds a release.
	LabelSystemNamespace = "shturval.tech/system-namespace"
	// AnnotationReconcile makes wheelhouse look at a repository or a service
	// config at once, each time that its value changes.
	AnnotationReconcile = "wheelhouse.dev/reconcile"
	// AnnotationApprove names, on a service config, the id of the plan that may be carried out.
	AnnotationApprove = "wheelhouse.dev/approve"
	// AnnotationSuspend stops every write to a service config's release while it is there. Its value is the reason.
	AnnotationSuspend = "wheelhouse.dev/suspend"
	// AnnotationRollback asks for a rollback, as "REVISION@TOKEN", and holds the
	// release there. Each new token is a new request. wheelhouse removes it when the hold ends.
	AnnotationRollback = "wheelhouse.dev/rollback"
	// AnnotationAbort ends the operation under way with its hook, and holds the
	// release. Each new value is a new request. wheelhouse removes it when the hold ends.
	AnnotationAbort = "wheelhouse.dev/abort"
	// SelfName is the name of the service config that updates wheelhouse itself.
	SelfName = "shturval-services"
)

// AddToScheme registers the kinds of the API.
func AddToScheme(s *runtime.Scheme) error {
	s.AddKnownTypes(GroupVersion,
		&ShturvalRepoConfig{}, &ShturvalRepoConfigList{},
		&ShturvalServiceConfig{}, &ShturvalServiceConfigList{},
		&ShturvalServicePatch{}, &ShturvalServicePatchList{},
	)
	metav1.AddToGroupVersion(s, GroupVersion)
	return nil
}

// Mode says what wheelhouse does with a release.
// +kubebuilder:validation:Enum=auto;manual;absent
type Mode string

// The modes.
const (
	ModeAuto   Mode = "auto"
	ModeManual Mode = "manual"
	ModeAbsent Mode = "absent"
)

// Duration is a length of time, such as 90s, 10m or 1h30m.
// +kubebuilder:validation:Pattern=`^([0-9]{1,5}(\.[0-9]{1,3})?(ms|s|m|h)){1,4}$`
type Duration string
