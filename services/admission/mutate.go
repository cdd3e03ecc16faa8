package admission

import (
	"context"
	"strings"

	"k8s.io/apimachinery/pkg/util/validation"

	"github.com/wheelhouse-operator/wheelhouse/internal/kube"
	api "github.com/wheelhouse-operator/wheelhouse/libs/api/v1beta2"
)

// mutate copies the class to its label. A label that somebody else set is not removed.
func mutate(_ context.Context, old, ssc *api.ShturvalServiceConfig) answer {
	class, label := ssc.Spec.ServiceClass, ssc.Labels[api.LabelClass]
	op := kube.PatchOp{Op: "add", Path: "/metadata/labels/" + strings.ReplaceAll(api.LabelClass, "/", "~1"), Value: class}
	switch {
	case class == label, len(validation.IsValidLabelValue(class)) > 0:
		return answer{}
	case class == "" && (old == nil || old.Spec.ServiceClass != label):
		return answer{}
	case class == "":
		op.Op, op.Value = "remove", nil
	case len(ssc.Labels) == 0:
		op.Path, op.Value = "/metadata/labels", map[string]string{api.LabelClass: class}
	}
	return answer{patch: []kube.PatchOp{op}}
}
