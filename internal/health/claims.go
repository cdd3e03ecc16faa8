package health

import (
	"cmp"

	corev1 "k8s.io/api/core/v1"
	storagev1 "k8s.io/api/storage/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/wheelhouse-operator/wheelhouse/internal/kube"
)

// annotationSelectedNode is set by the scheduler once it has placed a Pod that mounts the claim.
const annotationSelectedNode = "volume.kubernetes.io/selected-node"

// assessClaim passes over a resize, since the volume serves meanwhile.
func assessClaim(claim *unstructured.Unstructured) Verdict {
	switch name := text(claim, "spec", "volumeName"); {
	case phaseOf(claim) == "Bound":
		return Verdict{}
	case phaseOf(claim) == "Lost":
		return Verdict{Problem: join("has lost its volume", name), Failed: true}
	case name != "":
		return Verdict{Problem: "is not bound to the PersistentVolume " + name + " that it names"}
	case classOf(claim) == "":
		return Verdict{Problem: "is not bound, and has no StorageClass to give it a volume"}
	}
	return Verdict{Problem: "is not bound"}
}

func classOf(claim *unstructured.Unstructured) string {
	return cmp.Or(claim.GetAnnotations()[corev1.BetaStorageClassAnnotation], text(claim, "spec", "storageClassName"))
}

// AwaitedClass returns the StorageClass that the verdict on an object depends on, if it is a pending claim.
func AwaitedClass(obj *unstructured.Unstructured) (class kube.Ref, ok bool) {
	if obj.GroupVersionKind().GroupKind() != Claim || obj.GetDeletionTimestamp() != nil ||
		cmp.Or(phaseOf(obj), "Pending") != "Pending" || text(obj, "spec", "volumeName") != "" {
		return class, false
	}
	class = kube.Ref{GroupVersionKind: storagev1.SchemeGroupVersion.WithKind("StorageClass"), Name: classOf(obj)}
	return class, class.Name != ""
}

// assessPendingClaim takes the claim's class, or nil if there is none. A Pod that
// cannot be placed, and so leaves the claim waiting, is its workload's problem.
func assessPendingClaim(claim, class *unstructured.Unstructured) Verdict {
	problem := "is not bound, and its StorageClass " + classOf(claim)
	switch {
	case class == nil:
		return Verdict{Problem: problem + " does not exist"}
	case text(class, "volumeBindingMode") == string(storagev1.VolumeBindingWaitForFirstConsumer) && claim.GetAnnotations()[annotationSelectedNode] == "":
		return Verdict{}
	}
	return Verdict{Problem: problem + " has given it no volume"}
}
