package apply

import (
	"slices"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/wheelhouse-operator/wheelhouse/internal/health"
	"github.com/wheelhouse-operator/wheelhouse/internal/kube"
	"github.com/wheelhouse-operator/wheelhouse/internal/stateful"
)

// outlivesReplacement is what no manifest decides: the server's and the
// controllers' bookkeeping, and what protects an object from deletion.
var outlivesReplacement = []string{
	"/status", "/metadata/uid", "/metadata/resourceVersion", "/metadata/generation", "/metadata/creationTimestamp",
	"/metadata/deletionTimestamp", "/metadata/deletionGracePeriodSeconds", "/metadata/managedFields", "/metadata/finalizers", "/metadata/ownerReferences",
	"/metadata/annotations/helm.sh~1resource-policy",
	"/metadata/annotations/deployment.kubernetes.io~1revision", "/metadata/annotations/deprecated.daemonset.template.generation",
}

// replaces reports whether Force holds for a change. A repair has no originals, and always merges.
// What others have added to a Secret or to an object with storage may be all that leads to the data.
// A Job or a Pod cannot lose what the server added.
func (a *Applier) replaces(c *change) bool {
	return a.Force && len(c.originals) > 0 && !neverDeleted(c.ref) &&
		!slices.Contains([]schema.GroupKind{kube.SecretKind, health.Claim, volumeKind, health.Job, health.Pod}, c.ref.GroupKind()) &&
		(kube.BuiltIn(c.ref.Group) || !stateful.AsksForStorage(c.live))
}

// replacement is the live object as Helm's --force leaves it: updated in place, with only what the manifest sets.
func replacement(desired, live Object) Object {
	target := desired.DeepCopy()
	for _, path := range outlivesReplacement {
		if valueAt(live.Object, path) != nil {
			copyAt(target.Object, live.Object, path)
		}
	}
	return target
}
