package secretsgenerator

import (
	"encoding/json"
	"maps"
	"slices"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/wheelhouse-operator/wheelhouse/internal/cloudcontrol/definition"
	"github.com/wheelhouse-operator/wheelhouse/internal/cloudcontrol/secretdef"
)

const (
	annotationWritten = definition.Prefix + "written"
	// annotationType is, on a copy, the type of its Secret.
	annotationType = definition.Prefix + "type"
)

// written names what a definition has put on a Secret, to tell that from what others have.
type written struct {
	Keys        []string `json:"keys"`
	Labels      []string `json:"labels,omitempty"`
	Annotations []string `json:"annotations,omitempty"`
}

// followDefinition sets a Secret's labels and annotations, and takes away what
// the definition has dropped. It returns the keys that it removed, with their values.
func followDefinition(secret *corev1.Secret, wanted secretdef.Secret) (removed map[string][]byte) {
	removed = map[string][]byte{}
	var before written
	_ = json.Unmarshal([]byte(secret.Annotations[annotationWritten]), &before) // without the record, nothing is removed
	now := written{Labels: slices.Sorted(maps.Keys(wanted.Labels)), Annotations: slices.Sorted(maps.Keys(wanted.Annotations))}
	for _, e := range wanted.Entries {
		now.Keys = append(now.Keys, e.Key)
	}
	for _, key := range before.Keys {
		switch _, present := secret.Data[key]; {
		case !present || slices.Contains(now.Keys, key):
		case wanted.Delete:
			removed[key] = secret.Data[key]
			delete(secret.Data, key)
		default:
			now.Keys = append(now.Keys, key)
		}
	}
	slices.Sort(now.Keys)
	secret.Labels = replace(secret.Labels, before.Labels, wanted.Labels)
	secret.Annotations = replace(secret.Annotations, before.Annotations, wanted.Annotations)
	record, _ := json.Marshal(now) // strings always encode
	metav1.SetMetaDataAnnotation(&secret.ObjectMeta, annotationWritten, string(record))
	return removed
}

func replace(live map[string]string, old []string, wanted map[string]string) map[string]string {
	all := map[string]string{}
	maps.Copy(all, live)
	for _, key := range old {
		delete(all, key)
	}
	maps.Copy(all, wanted)
	return all
}
