// Package stateful tells from an object whether it holds data.
package stateful

import (
	"regexp"
	"slices"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/wheelhouse-operator/wheelhouse/internal/kube"
)

var (
	statefulSet = schema.GroupKind{Group: "apps", Kind: "StatefulSet"}

	// storageField matches the fields by which custom resources ask for volumes.
	storageField = regexp.MustCompile(`(?i)^((allocated)?storage(Spec|Size|Capacity|[GM]i?B|Class(Name)?)?|diskSize(Gi?B)?|persistence|persistentVolume|(data)?volumeClaim(Spec|Templates?)|volumeSpec|dataVolumeTemplates)$`)
)

// IsStorage reports whether every object of a kind is data: a claim, a volume or a snapshot.
func IsStorage(kind schema.GroupKind) bool {
	return kind.Group == "" && (kind.Kind == "PersistentVolumeClaim" || kind.Kind == "PersistentVolume") ||
		kind.Group == "snapshot.storage.k8s.io" && kind.Kind != "VolumeSnapshotClass"
}

// MayAskForStorage reports whether AsksForStorage can be true of an object of a kind.
func MayAskForStorage(kind schema.GroupKind) bool {
	return kind == statefulSet || !kube.BuiltIn(kind.Group)
}

// AsksForStorage reports whether a StatefulSet has claims, or a custom resource has a field that is named like a request for volumes.
func AsksForStorage(obj *unstructured.Unstructured) bool {
	kind := obj.GroupVersionKind().GroupKind()
	if kind == statefulSet {
		claims, _, _ := unstructured.NestedSlice(obj.Object, "spec", "volumeClaimTemplates")
		return len(claims) > 0
	}
	return MayAskForStorage(kind) && namesStorage(obj.Object["spec"])
}

func namesStorage(value any) bool {
	switch v := value.(type) {
	case []any:
		return slices.ContainsFunc(v, namesStorage)
	case map[string]any:
		for key, item := range v {
			fields, _ := item.(map[string]any)
			off := item == nil || item == false || fields["enabled"] == false || fields["emptyDir"] != nil || fields["type"] == "ephemeral"
			named := storageField.MatchString(key) || key == "volume" && fields["size"] != nil
			if named && !off || !named && namesStorage(item) {
				return true
			}
		}
	}
	return false
}
