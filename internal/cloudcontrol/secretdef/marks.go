package secretdef

import (
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/wheelhouse-operator/wheelhouse/internal/cloudcontrol/definition"
	"github.com/wheelhouse-operator/wheelhouse/internal/digest"
)

const (
	// AnnotationRegenerate lists the keys of a Secret that are to get new values.
	AnnotationRegenerate = definition.Prefix + "regenerate"
	// LabelCopy is "true" on a kept copy.
	LabelCopy = definition.Prefix + "kept-copy"

	annotationOriginal   = definition.Prefix + "copy-of"
	annotationDefinition = definition.Prefix + "copy-for"
)

// Original is the Secret that a kept copy belongs to.
type Original struct {
	types.NamespacedName
	// Definition is the name of its ConfigMap.
	Definition string
}

// CopyName is the name of a Secret's kept copy. It comes from the namespace's
// UID, so a later namespace of the same name inherits nothing.
func CopyName(namespace types.UID, secret string) string {
	return definition.CopyPrefix + digest.Of(string(namespace), secret)
}

// Mark makes an object the kept copy of this Secret.
func (o Original) Mark(kept *metav1.ObjectMeta) {
	metav1.SetMetaDataLabel(kept, LabelCopy, "true")
	metav1.SetMetaDataAnnotation(kept, annotationOriginal, o.String())
	metav1.SetMetaDataAnnotation(kept, annotationDefinition, o.Definition)
}

// OriginalOf returns the Secret that an object is the kept copy of, if it is one.
func OriginalOf(kept metav1.Object) (o Original, ok bool) {
	o.Namespace, o.Name, _ = strings.Cut(kept.GetAnnotations()[annotationOriginal], "/")
	o.Definition = kept.GetAnnotations()[annotationDefinition]
	return o, strings.HasPrefix(kept.GetName(), definition.CopyPrefix) && o.Namespace != "" && o.Name != "" && o.Definition != ""
}
