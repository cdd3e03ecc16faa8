// Package scope says which OpenVox Configs are wheelhouse's to render. The others are
// the OpenVox operator's, and two controllers must not write one ConfigMap.
package scope

import (
	"context"
	"fmt"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/wheelhouse-operator/wheelhouse/internal/kube"
	"github.com/wheelhouse-operator/wheelhouse/libs/api/openvox/v1alpha1"
)

// Scope is what a cluster's CRDs say about its Configs.
type Scope struct {
	// Marked is true if the CRD of Config has the annotation that hands them all over.
	Marked bool
	// Operator is true if the OpenVox operator is installed. Helm skips a CRD that
	// exists, so that operator may be running on wheelhouse's CRD, mark included.
	Operator bool
}

// Read looks at the CRDs.
func Read(ctx context.Context, c *kube.Client) (s Scope, _ error) {
	for _, name := range []string{v1alpha1.ConfigCRDName, v1alpha1.ServerCRDName} {
		crd, err := c.Metadata.Resource(kube.CRDs).Get(ctx, name, metav1.GetOptions{})
		switch {
		case apierrors.IsNotFound(err):
		case err != nil:
			return Scope{}, fmt.Errorf("read the CRD %s: %w", name, err)
		case name == v1alpha1.ServerCRDName:
			s.Operator = true
		default:
			s.Marked = Annotated(crd)
		}
	}
	return s, nil
}

// Covers reports whether wheelhouse renders a Config.
func (s Scope) Covers(config metav1.Object) bool { return Annotated(config) || s.Marked && !s.Operator }

// Annotated reports whether a Config, or its CRD, is itself handed to wheelhouse.
func Annotated(obj metav1.Object) bool {
	return obj.GetAnnotations()[v1alpha1.RenderAnnotation] == "true"
}
