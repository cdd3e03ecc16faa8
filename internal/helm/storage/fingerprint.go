package storage

import (
	"crypto/sha256"
	"encoding/binary"
	"fmt"
	"maps"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/wheelhouse-operator/wheelhouse/internal/digest"
	"github.com/wheelhouse-operator/wheelhouse/internal/kube"
	api "github.com/wheelhouse-operator/wheelhouse/libs/api/v1beta2"
)

// annotationRollout is what Kubernetes counts a Deployment's rollouts in. It writes that with the status.
const annotationRollout = "deployment.kubernetes.io/revision"

// raiseGeneration are Kubernetes' own kinds that have a status, and raise their generation with every edit of the spec.
// Another may have a generation that never moves: a PriorityClass does, and so does a ConfigMap whose manifest brings one.
var raiseGeneration = []string{
	"Deployment", "StatefulSet", "DaemonSet", "ReplicaSet", "Job", "CronJob", "PodDisruptionBudget", "Ingress",
	"CustomResourceDefinition", "ValidatingAdmissionPolicy", "FlowSchema", "PriorityLevelConfiguration",
}

// Stamp stands for an object's content, and is made from its metadata alone. Every
// edit changes it. A new status changes it only if the kind has no generation to go by.
type Stamp uint64

// StampOf stamps an object as the API server has returned it.
func StampOf(kind schema.GroupKind, obj metav1.Object) Stamp {
	version, annotations := obj.GetResourceVersion(), obj.GetAnnotations()
	if obj.GetGeneration() > 0 && (!kube.BuiltIn(kind.Group) || slices.Contains(raiseGeneration, kind.Kind)) {
		version, annotations = "", maps.Clone(annotations)
		delete(annotations, annotationRollout)
	}
	var owners []string
	for _, owner := range obj.GetOwnerReferences() {
		owners = append(owners, string(owner.UID))
	}
	sum := sha256.Sum256(fmt.Appendf(nil, "%q %d %q %q %q %q %q",
		obj.GetUID(), obj.GetGeneration(), version, obj.GetLabels(), annotations, obj.GetFinalizers(), owners))
	return Stamp(binary.BigEndian.Uint64(sum[:]))
}

// Fingerprint sums up the stamps of a release's objects, in any order.
func Fingerprint(stamps []Stamp) string {
	return digest.Of(fmt.Sprint(slices.Sorted(slices.Values(stamps))))
}

// RecordID names one revision of one release.
type RecordID struct {
	Release  api.ReleaseReference
	Revision int
}

// FingerprintIn returns the revision that a Secret is the record of, and its Metadata.Fingerprint if it is deployed.
// Of any other Secret it returns zero values.
func FingerprintIn(secret metav1.Object) (id RecordID, fingerprint string) {
	labels := secret.GetLabels()
	if labels["owner"] != "helm" {
		return id, ""
	}
	store := Store{Release: api.ReleaseReference{Name: labels["name"], Namespace: secret.GetNamespace()}}
	r, ok := parse(metav1.ObjectMeta{Labels: labels, Annotations: secret.GetAnnotations()})
	if !ok || secret.GetName() != store.name(r.Revision) {
		return id, ""
	}
	if r.Status == Deployed {
		fingerprint = r.Metadata.Fingerprint
	}
	return RecordID{store.Release, r.Revision}, fingerprint
}
