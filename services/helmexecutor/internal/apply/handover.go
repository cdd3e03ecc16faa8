package apply

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/structured-merge-diff/v6/fieldpath"

	"github.com/wheelhouse-operator/wheelhouse/internal/kube"
)

const (
	// handOverWithin bounds a hand-over, which goes on when the process is told to stop.
	handOverWithin = 5 * time.Second
	siblingsRead   = 4
)

// signature is all that the executor goes on holding, so that its entry still
// dates its last write. Helm never changes this label, so it cannot conflict.
var signature = fieldpath.NewSet(fieldpath.MakePathOrDie("metadata", "labels", labelManagedBy))

// heir is the field manager that would write an object if wheelhouse let its release go.
type heir struct {
	// manager is "" for a release that only wheelhouse has written, and that Helm would patch on the client side.
	manager string
	// applies is true for server-side apply.
	applies bool
}

// heirIn finds Helm's manager among those of an object. One that applies comes first, then the one that wrote last.
func heirIn(obj Object) (found heir) {
	if obj == nil {
		return found
	}
	var newest *metav1.Time
	for _, entry := range obj.GetManagedFields() {
		applies := entry.Operation == metav1.ManagedFieldsOperationApply
		if kube.IsHelm(entry.Manager) && entry.Subresource == "" &&
			(applies && !found.applies || applies == found.applies && !entry.Time.Before(newest)) {
			found, newest = heir{entry.Manager, applies}, entry.Time
		}
	}
	return found
}

// shareHeir gives the objects that Helm has never written the heir of the others.
func shareHeir(changes []*change) {
	var found heir
	for i := 0; i < len(changes) && found.manager == ""; i++ {
		// An object that is being adopted has another release's past.
		if changes[i].known {
			found = heirIn(changes[i].live)
		}
	}
	for _, c := range changes {
		c.heir = found
	}
}

// heirOfSiblings looks at a few other objects of the release, for one that is gone and so cannot say whether it was Flux's.
func (a *Applier) heirOfSiblings(ctx context.Context, c *change) heir {
	for _, obj := range c.manifest[:min(len(c.manifest), siblingsRead)] {
		// One that cannot be read is no reason to hold a repair back.
		if live, err := a.Target.Read(ctx, kube.RefOf(obj)); err == nil && heirIn(live).manager != "" {
			return heirIn(live)
		}
	}
	return heir{}
}

func (a *Applier) heirOf(c *change, live Object) heir {
	found := heirIn(live)
	if found.manager == "" {
		found = c.heir
	}
	if found.manager == "" && a.ServerSide {
		found.manager = kube.HelmManager
	}
	found.applies = found.applies || a.ServerSide
	return found
}

// handOver gives the fields that the executor holds in an object to Helm's
// manager. Server-side apply would otherwise refuse to change them, and leave
// them in place when the chart drops them.
//
// The server gives a changed field to the writer whatever the request says, so
// this takes a request of its own. The release does not need it, so a failure is only a warning.
func (a *Applier) handOver(ctx context.Context, c *change, live Object) {
	to := a.heirOf(c, live)
	// Helm upgrades neither hooks nor crds/, and those lack this annotation.
	if to.manager == "" || live.GetAnnotations()[annotationName] == "" {
		return
	}
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), handOverWithin)
	defer cancel()
	for attempt := 1; live != nil; attempt++ {
		err := a.handOverOnce(ctx, c.ref, live, to)
		if apierrors.IsConflict(err) && attempt < attempts {
			live, err = a.Target.Read(ctx, c.ref)
		} else {
			live = nil
		}
		if client.IgnoreNotFound(err) != nil {
			kube.Warn(ctx, c.ref, fmt.Sprintf("Helm's next server-side apply may need --force-conflicts, since the fields cannot be given to the manager %s: %v", to.manager, err))
			return
		}
	}
}

func (a *Applier) handOverOnce(ctx context.Context, ref kube.Ref, live Object, to heir) error {
	entries, err := handedOver(live.GetManagedFields(), to)
	if entries == nil {
		return err
	}
	patch, err := json.Marshal(map[string]any{"metadata": map[string]any{"resourceVersion": live.GetResourceVersion(), "managedFields": entries}})
	if err != nil {
		return err
	}
	objects, err := a.Target.For(ctx, ref)
	if err == nil {
		_, err = objects.Patch(ctx, ref.Name, types.MergePatchType, patch, metav1.PatchOptions{})
	}
	return err
}

// handedOver returns managed fields in which the heir holds what the executor did, or nil if that is so already.
func handedOver(entries []metav1.ManagedFieldsEntry, to heir) ([]metav1.ManagedFieldsEntry, error) {
	var others []metav1.ManagedFieldsEntry
	var ours metav1.ManagedFieldsEntry
	joined, due := fieldpath.NewSet(), false
	for _, entry := range entries {
		// A manager has an entry for each API version that it updated, and one for all that it applied.
		if entry.Subresource != "" || entry.FieldsV1 == nil || entry.Manager != kube.ExecutorManager && entry.Manager != to.manager {
			others = append(others, entry)
			continue
		}
		held := fieldpath.NewSet()
		if err := held.FromJSON(bytes.NewReader(entry.FieldsV1.GetRawBytes())); err != nil {
			return nil, err
		}
		joined = joined.Union(held)
		if entry.Manager == kube.ExecutorManager {
			if due = due || !held.Difference(signature).Empty(); !entry.Time.Before(ours.Time) {
				ours = entry
			}
		}
	}
	if !due {
		return nil, nil
	}
	theirs := ours
	if theirs.Manager = to.manager; to.applies {
		theirs.Operation = metav1.ManagedFieldsOperationApply
	}
	var err error
	if theirs.FieldsV1, err = encodeFields(joined); err != nil {
		return nil, err
	}
	if ours.FieldsV1, err = encodeFields(signature); err != nil {
		return nil, err
	}
	return slices.Concat(others, []metav1.ManagedFieldsEntry{theirs, ours}), nil
}

func encodeFields(set *fieldpath.Set) (*metav1.FieldsV1, error) {
	data, err := set.ToJSON()
	return metav1.NewFieldsV1(string(data)), err
}
