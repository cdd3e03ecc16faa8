package configrenderer

import (
	"encoding/base64"
	"fmt"
	"maps"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/utils/ptr"

	"github.com/wheelhouse-operator/wheelhouse/internal/openvox"
	"github.com/wheelhouse-operator/wheelhouse/libs/api/openvox/v1alpha1"
)

// whyNotOurs returns "" if config may write live, the present object of an
// output's name. It may when it controls it, or when nobody does and the
// labels show that it was rendered for a Config of this name.
func whyNotOurs(config, live *unstructured.Unstructured, out openvox.Output) string {
	owner := metav1.GetControllerOfNoCopy(live)
	if owner == nil {
		for key, value := range out.Labels {
			if live.GetLabels()[key] != value {
				return "already exists and was not rendered from this Config; delete it, or give the Config another name"
			}
		}
		return ""
	}
	switch {
	case owner.APIVersion != config.GetAPIVersion() || owner.Kind != config.GetKind():
		return fmt.Sprintf("is controlled by %s %q; delete that, or give the Config another name", owner.Kind, owner.Name)
	case owner.Name != config.GetName():
		return fmt.Sprintf("is controlled by Config %q; give each Config a CA of its own, or set spec.puppet.autosignCommand", owner.Name)
	}
	// The UID may be that of an earlier Config of this name, which is gone.
	return ""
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
	if !metav1.IsControlledBy(obj, config) {
		others := slices.DeleteFunc(obj.GetOwnerReferences(), func(owner metav1.OwnerReference) bool {
			return ptr.Deref(owner.Controller, false) || owner.UID == config.GetUID()
		})
		obj.SetOwnerReferences(append(others, metav1.OwnerReference{
			APIVersion: config.GetAPIVersion(), Kind: config.GetKind(), Name: config.GetName(), UID: config.GetUID(), Controller: ptr.To(true),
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
	return rendered && metav1.IsControlledBy(secret, config) &&
		!slices.ContainsFunc(outputs, func(out openvox.Output) bool { return out.Ref == ref })
}
