package apply

import (
	"context"
	"fmt"
	"slices"

	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"

	"github.com/wheelhouse-operator/wheelhouse/internal/kube"
	"github.com/wheelhouse-operator/wheelhouse/internal/stateful"
)

var (
	statefulSetKind = schema.GroupKind{Group: "apps", Kind: "StatefulSet"}
	volumeKind      = schema.GroupKind{Kind: "PersistentVolume"}
)

// Loss is data that an operation would destroy.
type Loss struct {
	// Text completes "it would", as in "delete PersistentVolumeClaim shop/data".
	Text string
	// UID is that of the object that is deleted or changed.
	UID types.UID
}

// Losses returns what would be destroyed on the way from a past to a manifest.
// kept are objects that outlive the pruning, and replaced the objects of hooks
// that are deleted and made anew. It asks the server only if something is deleted.
func (a *Applier) Losses(ctx context.Context, past Past, manifest, kept, replaced []Object) ([]Loss, error) {
	var deletions []Effect
	if _, err := a.noting(&deletions).delete(ctx, past.without(Refs(slices.Concat(manifest, kept))), past); err != nil {
		return nil, err
	}
	var doomed []Object
	for _, e := range deletions {
		doomed = append(doomed, e.Before)
	}
	for _, hook := range replaced {
		if ref := kube.RefOf(hook); ref.Name != "" && !keeps(hook) && (!kube.BuiltIn(ref.Group) || ref.GroupKind() == statefulSetKind || ref.GroupKind() == volumeKind) {
			live, err := a.Target.Read(ctx, ref)
			if err != nil {
				return nil, err
			}
			if live != nil {
				doomed = append(doomed, live)
			}
		}
	}

	owned, err := a.ownedVolumes(ctx, doomed)
	if err != nil {
		return nil, err
	}
	var losses []Loss
	for _, live := range doomed {
		if text := lossOf(live, owned[live.GetUID()]); text != "" {
			losses = append(losses, Loss{text, live.GetUID()})
		}
	}
	for _, obj := range manifest {
		loss, err := a.LossByScaling(ctx, obj, manifest, past)
		if err != nil {
			return nil, err
		}
		losses = append(losses, loss...)
	}
	return losses, nil
}

// lossOf says what deleting an object destroys, or returns "". owned are the claims and volumes that it owns.
func lossOf(live Object, owned []kube.Ref) string {
	ref := kube.RefOf(live)
	switch kind := ref.GroupKind(); {
	case stateful.IsStorage(kind):
		return "delete " + ref.String()
	case len(owned) > 0:
		return fmt.Sprintf("delete %s, and with it %s", ref, kube.JoinRefs(owned))
	case deletesClaims(live, "whenDeleted"):
		return fmt.Sprintf("delete %s, and with it its claims", ref)
	case !kube.BuiltIn(kind.Group) && stateful.AsksForStorage(live):
		// Many operators delete volumes by a finalizer, and leave no owner reference to follow.
		return fmt.Sprintf("delete %s, whose operator may delete its volumes", ref)
	}
	return ""
}

// deletesClaims reports whether an object is a StatefulSet with claims, whose retention policy is Delete in the given case.
func deletesClaims(obj Object, when string) bool {
	return obj.GroupVersionKind().GroupKind() == statefulSetKind && valueAt(obj.Object, "/spec/volumeClaimTemplates/0") != nil &&
		valueAt(obj.Object, "/spec/persistentVolumeClaimRetentionPolicy/"+when) == "Delete"
}

// LossByScaling is for a StatefulSet that deletes the claims of the Pods that it loses. With no past, it is for a repair.
func (a *Applier) LossByScaling(ctx context.Context, obj Object, manifest []Object, past Past) (_ []Loss, err error) {
	if !deletesClaims(obj, "whenScaled") {
		return nil, nil
	}
	c := &change{ref: kube.RefOf(obj), desired: a.own(obj), manifest: manifest}
	c.originals = slices.DeleteFunc(slices.Concat(past.Deployed, past.Attempted), func(o Object) bool { return kube.RefOf(o).ID() != c.ref.ID() })
	if c.live, err = a.Target.Read(ctx, c.ref); c.live == nil {
		return nil, err
	}
	target, err := a.target(ctx, c, retry{})
	if err != nil {
		return nil, err
	}
	ordinals := func(obj Object) (first, end int64) {
		first, _ = valueAt(obj.Object, "/spec/ordinals/start").(int64)
		if count, set := valueAt(obj.Object, replicas).(int64); set {
			return first, first + count
		}
		return first, first + 1
	}
	first, end := ordinals(c.live)
	if newFirst, newEnd := ordinals(target); first == end || newFirst <= first && newEnd >= end {
		return nil, nil
	}
	return []Loss{{fmt.Sprintf("take Pods from %s, which has %d, and delete their claims", c.ref, end-first), c.live.GetUID()}}, nil
}
