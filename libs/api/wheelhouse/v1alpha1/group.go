// Package v1alpha1 holds the wheelhouse.dev API. Its kinds are cluster-scoped,
// and wheelhouse runs without their CRDs.
//
// +kubebuilder:object:generate=true
// +groupName=wheelhouse.dev
package v1alpha1

import (
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
)

// GroupVersion is the API group and version of every kind in this package.
var GroupVersion = schema.GroupVersion{Group: "wheelhouse.dev", Version: "v1alpha1"}

// kinds is filled by the file of each kind.
var kinds []runtime.Object

// AddToScheme registers the kinds of this package.
func AddToScheme(s *runtime.Scheme) error {
	s.AddKnownTypes(GroupVersion, kinds...)
	metav1.AddToGroupVersion(s, GroupVersion)
	return nil
}
