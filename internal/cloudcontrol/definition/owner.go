package definition

import (
	"fmt"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/ptr"

	"github.com/wheelhouse-operator/wheelhouse/internal/digest"
)

const (
	// Prefix begins the labels and annotations that are wheelhouse's to write.
	Prefix = "wheelhouse.dev/"
	// AnnotationOwner names an object's definition as "item/ConfigMap". It holds no
	// UID, so that a reinstalled or restored definition finds its objects.
	AnnotationOwner = Prefix + "definition"
	// LabelOwner is a digest of AnnotationOwner, to list by.
	LabelOwner = Prefix + "definition"
	// AnnotationAdopt, set to "true", hands a Secret to a definition that names it.
	AnnotationAdopt = Prefix + "adopt"
	// CopyPrefix begins the names of kept copies. They hold the values of other
	// namespaces, so no definition may name one.
	CopyPrefix = "wheelhouse-kept-"
)

// Owner is a definition, within its namespace.
type Owner struct {
	Item Item
	Name string
}

// OwnerOf returns the definition that an object was made for, or the zero Owner.
func OwnerOf(obj metav1.Object) Owner {
	item, name, _ := strings.Cut(obj.GetAnnotations()[AnnotationOwner], "/")
	return Owner{Item(item), name}
}

func (o Owner) String() string { return string(o.Item) + "/" + o.Name }

// Selector lists the objects that carry the owner's mark.
func (o Owner) Selector() string { return LabelOwner + "=" + digest.Of(o.String()) }

// Mark makes an object the owner's. That uses up a permission to adopt it.
func (o Owner) Mark(obj *metav1.ObjectMeta) {
	if OwnerOf(obj) != o {
		delete(obj.Annotations, AnnotationAdopt)
	}
	metav1.SetMetaDataAnnotation(obj, AnnotationOwner, o.String())
	metav1.SetMetaDataLabel(obj, LabelOwner, digest.Of(o.String()))
}

// MayWrite returns nil if a Secret is the owner's, or is offered for adoption.
func (o Owner) MayWrite(secret *corev1.Secret) error {
	const wayOut = "choose another name, or annotate the Secret with " + AnnotationAdopt + `: "true" to adopt it with its values`
	switch current := OwnerOf(secret); {
	case GrantsAccess(secret.Type):
		return fmt.Errorf("the Secret exists with the type %s, which cannot be adopted; choose another name", secret.Type)
	case current == o, secret.Annotations[AnnotationAdopt] == "true":
		return nil
	case current.Name != "":
		return fmt.Errorf("the Secret belongs to the %s of ConfigMap %s; %s", current.Item, current.Name, wayOut)
	default:
		return fmt.Errorf("the Secret exists and was not made from this definition; %s", wayOut)
	}
}

// GrantsAccess reports whether Kubernetes takes a Secret of this type as a login.
func GrantsAccess(kind corev1.SecretType) bool {
	return kind == corev1.SecretTypeServiceAccountToken || kind == corev1.SecretTypeBootstrapToken
}

// Tie sets whether garbage collection deletes an object with a ConfigMap. It
// replaces the reference to an earlier ConfigMap of that name, or to the definition that had the object before.
func Tie(obj *metav1.ObjectMeta, configMap *corev1.ConfigMap, tied bool) {
	before := OwnerOf(obj).Name
	obj.OwnerReferences = slices.DeleteFunc(obj.OwnerReferences, func(ref metav1.OwnerReference) bool {
		return ref.Kind == "ConfigMap" && (ref.Name == configMap.Name || ref.Name == before) && (ref.UID != configMap.UID || !tied)
	})
	if tied && !Tied(obj, configMap) {
		obj.OwnerReferences = append(obj.OwnerReferences, metav1.OwnerReference{
			APIVersion: "v1", Kind: "ConfigMap", Name: configMap.Name, UID: configMap.UID,
			Controller: ptr.To(metav1.GetControllerOfNoCopy(obj) == nil),
		})
	}
}

// Tied reports whether an object goes with a ConfigMap.
func Tied(obj metav1.Object, configMap *corev1.ConfigMap) bool {
	return slices.ContainsFunc(obj.GetOwnerReferences(), func(ref metav1.OwnerReference) bool { return ref.UID == configMap.UID })
}
