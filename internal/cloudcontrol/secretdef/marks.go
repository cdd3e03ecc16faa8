package secretdef

import (
	"strings"
	"time"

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

	// labelOriginal is a digest of annotationOriginal, to list by. A copy may lack it.
	labelOriginal = definition.Prefix + "copy-of"

	annotationUnused     = definition.Prefix + "unused-since"
	annotationOriginal   = definition.Prefix + "copy-of"
	annotationDefinition = definition.Prefix + "copy-for"
)

// Original is the Secret that a kept copy belongs to.
type Original struct {
	types.NamespacedName
	// Definition is the name of its ConfigMap.
	Definition string
}

// CopyName is the name of a Secret's current kept copy. It comes from the
// namespace's UID, so a copy from a backup can be loaded beside it.
func CopyName(namespace types.UID, secret string) string {
	return definition.CopyPrefix + digest.Of(string(namespace), secret)
}

// Mark makes an object the kept copy of this Secret.
func (o Original) Mark(kept *metav1.ObjectMeta) {
	metav1.SetMetaDataLabel(kept, LabelCopy, "true")
	if kept.ResourceVersion == "" {
		metav1.SetMetaDataLabel(kept, labelOriginal, digest.Of(o.String()))
	}
	metav1.SetMetaDataAnnotation(kept, annotationOriginal, o.String())
	metav1.SetMetaDataAnnotation(kept, annotationDefinition, o.Definition)
}

// Selectors together list all kept copies of this Secret, and maybe those of others.
func (o Original) Selectors() []string {
	return []string{labelOriginal + "=" + digest.Of(o.String()), LabelCopy + ",!" + labelOriginal}
}

// MarkUnused notes on a copy since when nothing has needed it.
func MarkUnused(kept *metav1.ObjectMeta, since time.Time) {
	metav1.SetMetaDataAnnotation(kept, annotationUnused, since.UTC().Format(time.RFC3339Nano))
}

// MarkUsed removes that note, and reports whether there was one.
func MarkUsed(kept *metav1.ObjectMeta) (changed bool) {
	_, changed = kept.Annotations[annotationUnused]
	delete(kept.Annotations, annotationUnused)
	return changed
}

// UnusedSince reads the note of MarkUnused.
func UnusedSince(kept metav1.Object) (since time.Time, unused bool) {
	since, err := time.Parse(time.RFC3339Nano, kept.GetAnnotations()[annotationUnused])
	return since, err == nil
}

// OriginalOf returns the Secret that an object is the kept copy of, if it is one.
func OriginalOf(kept metav1.Object) (o Original, ok bool) {
	o.Namespace, o.Name, _ = strings.Cut(kept.GetAnnotations()[annotationOriginal], "/")
	o.Definition = kept.GetAnnotations()[annotationDefinition]
	return o, strings.HasPrefix(kept.GetName(), definition.CopyPrefix) && o.Namespace != "" && o.Name != "" && o.Definition != ""
}
