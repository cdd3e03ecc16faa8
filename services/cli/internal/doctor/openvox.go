package doctor

import (
	"context"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/wheelhouse-operator/wheelhouse/internal/kube"
	"github.com/wheelhouse-operator/wheelhouse/internal/openvox"
	"github.com/wheelhouse-operator/wheelhouse/internal/openvox/scope"
	"github.com/wheelhouse-operator/wheelhouse/libs/api/openvox/v1alpha1"
)

// openVox says which Configs wheelhouse leaves alone, since their status cannot.
func (e *exam) openVox(ctx context.Context) error {
	cluster, err := scope.Read(ctx, e.kube)
	if err != nil {
		return err
	}
	configs, err := e.kube.Metadata.Resource(openvox.Resource(v1alpha1.KindConfig)).List(ctx, metav1.ListOptions{})
	if apierrors.IsNotFound(err) {
		return nil
	} else if err != nil {
		return err
	}
	var others []string
	for _, config := range configs.Items {
		if !cluster.Covers(&config) {
			others = append(others, config.Namespace+"/"+config.Name)
		}
	}
	const annotated = "wheelhouse renders only a Config that is itself annotated " + v1alpha1.RenderAnnotation + `: "true"`
	left := ""
	if others != nil {
		left = ", and leaves alone " + kube.JoinFirstFew(others, ", ")
	}
	switch {
	case cluster.Operator && cluster.Marked:
		e.find(Warning, "the OpenVox operator's CRD %s exists, so %s%s. If that operator is gone, delete the CRD. "+
			"If it runs, %s may still be wheelhouse's, which drops fields that it does not know: set openvox.enabled=false in the chart shturval-services-crds, and replace the CRDs with the operator's",
			v1alpha1.ServerCRDName, annotated, left, v1alpha1.ConfigCRDName)
	case cluster.Operator:
		e.find(OK, "the OpenVox operator's CRD %s exists, so %s%s", v1alpha1.ServerCRDName, annotated, left)
	case others != nil:
		e.find(Warning, "the CRD %s lacks the annotation, so %s%s; annotate them, or the CRD, unless another operator renders them", v1alpha1.ConfigCRDName, annotated, left)
	case len(configs.Items) > 0:
		e.find(OK, "wheelhouse renders every Config")
	}
	return nil
}
