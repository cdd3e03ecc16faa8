package v1alpha1

import (
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
)

// GroupVersion is the API group and version of every kind in this package.
var GroupVersion = schema.GroupVersion{Group: "openvox.voxpupuli.org", Version: "v1alpha1"}

// The kinds of this package.
const (
	KindConfig               = "Config"
	KindCertificateAuthority = "CertificateAuthority"
	KindDatabase             = "Database"
	KindNodeClassifier       = "NodeClassifier"
	KindSigningPolicy        = "SigningPolicy"
	KindReportProcessor      = "ReportProcessor"
)

const (
	// ConfigCRDName is the name of the CustomResourceDefinition of Config.
	ConfigCRDName = "configs.openvox.voxpupuli.org"

	// ServerCRDName is the name of the CustomResourceDefinition of Server, which
	// only the OpenVox operator brings.
	ServerCRDName = "servers.openvox.voxpupuli.org"

	// RenderAnnotation, set to "true", hands Configs to wheelhouse: all of them
	// when it is on their CRD, as it is on the one that wheelhouse ships, or a
	// single one when it is on that Config. The one on the CRD does not count
	// while the CRD of Server exists.
	RenderAnnotation = "wheelhouse.dev/render"

	// PausedAnnotation, set to "true" on a Config, freezes its outputs.
	PausedAnnotation = "openvox.voxpupuli.org/paused"

	// RenderedFromAnnotation lists the sources of a rendered Secret as sorted,
	// comma-joined name=generation pairs.
	RenderedFromAnnotation = "openvox.voxpupuli.org/rendered-from"

	// ConfigLabel names the Config on each of its outputs.
	ConfigLabel = "openvox.voxpupuli.org/config"
)

// AddToScheme registers the kinds of this package.
func AddToScheme(s *runtime.Scheme) error {
	s.AddKnownTypes(GroupVersion,
		&Config{}, &ConfigList{},
		&CertificateAuthority{}, &CertificateAuthorityList{},
		&Database{}, &DatabaseList{},
		&NodeClassifier{}, &NodeClassifierList{},
		&SigningPolicy{}, &SigningPolicyList{},
		&ReportProcessor{}, &ReportProcessorList{},
	)
	metav1.AddToGroupVersion(s, GroupVersion)
	return nil
}
