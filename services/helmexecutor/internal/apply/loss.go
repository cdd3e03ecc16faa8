package apply

import (
	"context"
	"fmt"
	"regexp"
	"slices"

	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"

	"github.com/wheelhouse-operator/wheelhouse/internal/health"
	"github.com/wheelhouse-operator/wheelhouse/internal/kube"
)

var (
	statefulSetKind = schema.GroupKind{Group: "apps", Kind: "StatefulSet"}
	volumeKind      = schema.GroupKind{Kind: "PersistentVolume"}

	// storageField matches the fields by which custom resources ask for volumes.
	storageField = regexp.MustCompile(`(?i)^(storage|storageSpec|storageSize|storageClass(Name)?|persistence|persistentVolume|(data)?volumeClaim(Spec|Templates?)|volumeSpec|dataVolumeTemplates)$`)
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
		loss, err := a.lossByScaling(ctx, obj, manifest)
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
	case kind == health.Claim || kind == volumeKind || kind.Group == "snapshot.storage.k8s.io" && kind.Kind != "VolumeSnapshotClass":
		return "delete " + ref.String()
	case len(owned) > 0:
		return fmt.Sprintf("delete %s, and with it %s", ref, kube.JoinRefs(owned))
	case deletesClaims(live, "whenDeleted"):
		return fmt.Sprintf("delete %s, and with it its claims", ref)
	case !kube.BuiltIn(kind.Group) && asksForStorage(live.Object["spec"]):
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

func asksForStorage(value any) bool {
	switch v := value.(type) {
	case []any:
		return slices.ContainsFunc(v, asksForStorage)
	case map[string]any:
		for key, item := range v {
			off := item == nil || item == false || valueAt(item, "/enabled") == false || valueAt(item, "/emptyDir") != nil || valueAt(item, "/type") == "ephemeral"
			named := storageField.MatchString(key) || key == "volume" && valueAt(item, "/size") != nil
			if named && !off || !named && asksForStorage(item) {
				return true
			}
		}
	}
	return false
}

// lossByScaling is for a StatefulSet that deletes the claims of the Pods that it loses.
func (a *Applier) lossByScaling(ctx context.Context, obj Object, manifest []Object) ([]Loss, error) {
	if !deletesClaims(obj, "whenScaled") {
		return nil, nil
	}
	live, err := a.Target.Read(ctx, kube.RefOf(obj))
	if live == nil {
		return nil, err
	}
	from, _ := valueAt(live.Object, replicas).(int64)
	to, set := valueAt(obj.Object, replicas).(int64)
	if !set {
		to = 1 // what the field falls back to when a chart drops it
	}
	first := func(obj Object) int64 {
		start, _ := valueAt(obj.Object, "/spec/ordinals/start").(int64)
		return start
	}
	if from == 0 || first(obj) <= first(live) && first(obj)+to >= first(live)+from {
		return nil, nil
	}
	if scaled, err := a.autoscaled(ctx, obj, manifest); err != nil || scaled && to > 0 && first(obj) == first(live) {
		return nil, err
	}
	return []Loss{{fmt.Sprintf("take Pods from %s, which has %d, and delete their claims", kube.RefOf(obj), from), live.GetUID()}}, nil
}
