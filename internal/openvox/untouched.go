package openvox

import (
	"encoding/json"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/wheelhouse-operator/wheelhouse/internal/digest"
)

// FieldsAnnotation holds an output's FieldsDigest.
const FieldsAnnotation = "wheelhouse.dev/rendered-fields"

const automountField = "f:automountServiceAccountToken"

// FieldsDigest fingerprints the names of the fields that an output is written
// with, as managedFields spells them. No value goes into it.
func (o Output) FieldsDigest() string {
	names := slices.Concat(fieldNames("data/f:", o.Files), fieldNames("labels/f:", o.Labels), fieldNames("annotations/f:", o.Annotations))
	if o.Kind == KindServiceAccount {
		names = append(names, automountField)
	}
	return digest.Of(slices.Sorted(slices.Values(names))...)
}

// Untouched tells from an output's metadata that nobody but its one writer has
// changed it. Whoever sets a field becomes a second manager. Whoever removes
// one does not, but the writer's fields then no longer fit FieldsAnnotation.
func Untouched(obj metav1.Object) bool {
	managers := obj.GetManagedFields()
	if len(managers) != 1 || managers[0].FieldsV1 == nil || obj.GetDeletionTimestamp() != nil {
		return false
	}
	var held struct {
		Data      map[string]struct{} `json:"f:data"`
		Automount *struct{}           `json:"f:automountServiceAccountToken"`
		Metadata  struct {
			Labels      map[string]struct{} `json:"f:labels"`
			Annotations map[string]struct{} `json:"f:annotations"`
		} `json:"f:metadata"`
	}
	raw, err := managers[0].FieldsV1.MarshalJSON()
	if err != nil || json.Unmarshal(raw, &held) != nil {
		return false
	}
	delete(held.Metadata.Annotations, "f:"+FieldsAnnotation)
	names := slices.Concat(fieldNames("data/", held.Data), fieldNames("labels/", held.Metadata.Labels), fieldNames("annotations/", held.Metadata.Annotations))
	if held.Automount != nil {
		names = append(names, automountField)
	}
	return digest.Of(slices.Sorted(slices.Values(names))...) == obj.GetAnnotations()[FieldsAnnotation]
}

func fieldNames[T any](prefix string, fields map[string]T) (names []string) {
	for key := range fields {
		if key != "." { // in managedFields, the map itself
			names = append(names, prefix+key)
		}
	}
	return names
}
