package configrenderer

import (
	"cmp"
	"encoding/base64"
	"fmt"
	"maps"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/wheelhouse-operator/wheelhouse/internal/openvox"
	"github.com/wheelhouse-operator/wheelhouse/libs/api/openvox/v1alpha1"
)

// whyNotOurs returns "" if config may write live, the present object of an
// output's name. It may when it controls it, or when nobody does and the
// labels show that it was rendered for a Config of this name. For a shared
// output, any Config will do.
func whyNotOurs(config, live *unstructured.Unstructured, out openvox.Output) string {
	owner := metav1.GetControllerOfNoCopy(live)
	if owner == nil {
		for key, value := range out.Labels {
			if has := live.GetLabels()[key]; has != value && (key != v1alpha1.ConfigLabel || !out.Shared() || has == "") {
				return "already exists and was not rendered from this Config; delete it, or give the Config another name"
			}
		}
		return ""
	}
	// The UID may be that of an earlier Config of this name, which is gone.
	if !isConfig(*owner) || owner.Name != config.GetName() && !out.Shared() {
		return fmt.Sprintf("is controlled by %s %q; delete that, or give the Config another name", owner.Kind, owner.Name)
	}
	return ""
}

func isConfig(owner metav1.OwnerReference) bool {
	return owner.APIVersion == v1alpha1.GroupVersion.String() && owner.Kind == v1alpha1.KindConfig
}

// otherController names the Config that controls an object in place of config, or is "".
func otherController(config, obj metav1.Object) string {
	if owner := metav1.GetControllerOfNoCopy(obj); owner != nil && isConfig(*owner) && owner.Name != config.GetName() {
		return owner.Name
	}
	return ""
}

// otherOwners are the owner references of an object, but for those to a Config of this name.
func otherOwners(config, obj metav1.Object) []metav1.OwnerReference {
	return slices.DeleteFunc(slices.Clone(obj.GetOwnerReferences()), func(owner metav1.OwnerReference) bool {
		return isConfig(owner) && owner.Name == config.GetName()
	})
}

// inUseByOthers reports whether another Config owns an object too.
func inUseByOthers(config, obj metav1.Object) bool {
	return slices.ContainsFunc(otherOwners(config, obj), isConfig)
}

func ownedBy(obj, config metav1.Object) bool {
	return slices.ContainsFunc(obj.GetOwnerReferences(), func(owner metav1.OwnerReference) bool { return owner.UID == config.GetUID() })
}

// wanted returns live, which may be nil, as out says it must be. Labels,
// annotations and owners that others added stay.
func wanted(config, live *unstructured.Unstructured, out openvox.Output) *unstructured.Unstructured {
	obj := &unstructured.Unstructured{}
	if live != nil {
		obj = live.DeepCopy()
	}
	obj.SetAPIVersion(out.APIVersion())
	obj.SetKind(out.Kind)
	obj.SetNamespace(config.GetNamespace())
	obj.SetName(out.Name)
	obj.SetLabels(joined(obj.GetLabels(), out.Labels))
	obj.SetAnnotations(joined(obj.GetAnnotations(), out.Annotations))
	obj.SetAnnotations(joined(obj.GetAnnotations(), map[string]string{openvox.FieldsAnnotation: out.FieldsDigest()}))
	// A shared output has one controller, whose name is in its label. The others are plain
	// owners, so that garbage collection takes it with the last of them.
	controller := cmp.Or(otherController(config, obj), config.GetName())
	obj.SetLabels(joined(obj.GetLabels(), map[string]string{v1alpha1.ConfigLabel: controller}))
	if controls := controller == config.GetName(); !ownedBy(obj, config) || controls && !metav1.IsControlledBy(obj, config) {
		obj.SetOwnerReferences(append(otherOwners(config, obj), metav1.OwnerReference{
			APIVersion: config.GetAPIVersion(), Kind: config.GetKind(), Name: config.GetName(), UID: config.GetUID(), Controller: &controls,
		}))
	}

	if out.Kind == openvox.KindServiceAccount {
		obj.Object["automountServiceAccountToken"] = false
		return obj
	}
	data := map[string]any{}
	for key, content := range out.Files {
		if out.Kind == openvox.KindSecret {
			content = base64.StdEncoding.EncodeToString([]byte(content))
		}
		data[key] = content
	}
	obj.Object["data"] = data
	delete(obj.Object, "binaryData")
	return obj
}

func joined(base, over map[string]string) map[string]string {
	if base == nil {
		return over
	}
	maps.Copy(base, over)
	return base
}

// unneeded says whether secret is an output of config that it no longer has.
func unneeded(config *unstructured.Unstructured, secret metav1.Object, outputs []openvox.Output) bool {
	ref := openvox.Ref{Kind: openvox.KindSecret, Name: secret.GetName()}
	_, rendered := secret.GetAnnotations()[v1alpha1.RenderedFromAnnotation]
	return rendered && (metav1.IsControlledBy(secret, config) || ref.Shared() && ownedBy(secret, config)) &&
		!slices.ContainsFunc(outputs, func(out openvox.Output) bool { return out.Ref == ref })
}
