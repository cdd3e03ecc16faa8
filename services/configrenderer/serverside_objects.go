package configrenderer

import (
	"reflect"

	corev1 "k8s.io/api/core/v1"
	discoveryv1 "k8s.io/api/discovery/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/wheelhouse-operator/wheelhouse/internal/cloudcontrol/definition"
	"github.com/wheelhouse-operator/wheelhouse/internal/cloudcontrol/ssmdef"
)

// sliceManager tells Kubernetes' own controllers to leave an EndpointSlice alone.
const sliceManager = "config-renderer.wheelhouse.dev"

// definedBy reports whether an object is a definition's. Either mark will do, so that the other can be restored.
func definedBy(live metav1.Object, configMap *corev1.ConfigMap) bool {
	return definition.OwnerOf(live) == definition.Owner{Item: ssmdef.Item, Name: configMap.Name} || definition.Tied(live, configMap)
}

// toApply is a defined object with its marks, conditional on live if that exists.
func toApply(configMap *corev1.ConfigMap, defined, live *unstructured.Unstructured) *unstructured.Unstructured {
	meta := metav1.ObjectMeta{Labels: defined.GetLabels(), Annotations: defined.GetAnnotations()}
	definition.Tie(&meta, configMap, true)
	definition.Owner{Item: ssmdef.Item, Name: configMap.Name}.Mark(&meta)
	if defined.GroupVersionKind().Group == discoveryv1.GroupName {
		meta.Labels[discoveryv1.LabelManagedBy] = sliceManager
	}
	obj := defined.DeepCopy()
	obj.SetLabels(meta.Labels)
	obj.SetAnnotations(meta.Annotations)
	obj.SetOwnerReferences(meta.OwnerReferences)
	if live != nil {
		obj.SetResourceVersion(live.GetResourceVersion())
	}
	return obj
}

// sameContent compares two versions of an object, apart from who wrote what.
func sameContent(a, b *unstructured.Unstructured) bool {
	a, b = a.DeepCopy(), b.DeepCopy()
	a.SetManagedFields(nil)
	b.SetManagedFields(nil)
	return reflect.DeepEqual(a, b)
}
