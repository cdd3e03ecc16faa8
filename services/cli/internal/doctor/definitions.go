package doctor

import (
	"cmp"
	"context"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/client-go/tools/pager"

	"github.com/wheelhouse-operator/wheelhouse/internal/cloudcontrol/definition"
	"github.com/wheelhouse-operator/wheelhouse/internal/cloudcontrol/secretdef"
	"github.com/wheelhouse-operator/wheelhouse/internal/cloudcontrol/ssmdef"
	"github.com/wheelhouse-operator/wheelhouse/internal/kube"
)

// flag returns the value that a workload gives a flag, or "".
func (w *workload) flag(name string) string {
	for _, arg := range slices.Backward(w.pod.Containers[0].Args) {
		if value, ok := strings.CutPrefix(arg, "--"+name+"="); ok {
			return value
		}
	}
	return ""
}

// definitions finds those in Cloud Control's style that nothing selects, and that therefore get no Event.
func (e *exam) definitions(ctx context.Context) error {
	var selectors []definition.Selector
	for _, module := range []struct {
		service, labelFlag string
		definition.Selector
	}{
		{"secrets-generator", "secrets-label", definition.Selector{Suffix: secretdef.Suffix, Item: secretdef.Item}},
		{"config-renderer", "serverside-label", definition.Selector{Suffix: ssmdef.Suffix, Item: ssmdef.Item}},
	} {
		// The chart gives a label to each module that runs.
		w := cmp.Or(e.workload(module.service), e.workload("all"))
		if w != nil && w.flag("definitions-by-name") != "true" && module.Label.Set(w.flag(module.labelFlag)) == nil {
			selectors = append(selectors, module.Selector)
		}
	}
	if selectors == nil {
		return nil
	}
	var passedOver []string
	pages := pager.New(func(ctx context.Context, o metav1.ListOptions) (runtime.Object, error) {
		return e.kube.Metadata.Resource(kube.ConfigMaps).List(ctx, o)
	})
	err := pages.EachListItem(ctx, metav1.ListOptions{}, func(item runtime.Object) error {
		obj := item.(metav1.Object)
		i := slices.IndexFunc(selectors, func(s definition.Selector) bool { return s.FitsName(obj.GetName()) && !s.Label.Selects(obj) })
		if i < 0 {
			return nil
		}
		configMap, err := kube.Lookup[corev1.ConfigMap](ctx, e.kube, obj.GetNamespace(), obj.GetName())
		if configMap != nil && selectors[i].SelectsByName(configMap) {
			passedOver = append(passedOver, configMap.Namespace+"/"+configMap.Name)
		}
		return err
	})
	if passedOver != nil {
		e.find(Warning, "no label selects the Cloud Control definitions %s; unless the Cloud Control Operator serves them, set operator.definitionsByName", kube.JoinFirstFew(passedOver, ", "))
	}
	return err
}
