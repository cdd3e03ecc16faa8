package apply

import (
	"context"
	"encoding/json"
	"slices"

	"github.com/wheelhouse-operator/wheelhouse/internal/digest"
	"github.com/wheelhouse-operator/wheelhouse/internal/health"
	"github.com/wheelhouse-operator/wheelhouse/internal/kube"
)

// Drift is how a live object differs from the manifest.
type Drift struct {
	Object kube.Ref
	// Missing is true when the object is gone.
	Missing bool
	// Fields are JSON pointers, each with a digest of the live value. An object
	// that is missing has the empty pointer.
	Fields map[string]string
	// Manager is the field manager that made the edit, if that is known.
	Manager string

	change *change
}

// Inspect compares one object of a manifest with the cluster, and returns nil
// if there is no drift. It leaves the spared JSON pointers out, and writes nothing.
func (a *Applier) Inspect(ctx context.Context, obj Object, manifest []Object, spared []string) (*Drift, error) {
	c := &change{ref: kube.RefOf(obj), desired: a.own(obj), known: true, manifest: manifest, spared: spared}
	if slices.Contains(spared, "") || slices.Contains(a.Ignore.paths(obj), "") {
		return nil, nil
	}
	var err error
	if c.live, err = a.Target.Read(ctx, c.ref); err != nil {
		return nil, err
	}
	if c.live == nil {
		if c.ref.GroupKind() == health.Job && health.Expires(obj) {
			return nil, nil // it has run
		}
		return &Drift{Object: c.ref, Missing: true, Fields: map[string]string{"": ""}, change: c}, nil
	}
	// The end of a deletion is another event. Fields of two API versions cannot be compared.
	if c.live.GetDeletionTimestamp() != nil || c.live.GetAPIVersion() != obj.GetAPIVersion() {
		return nil, nil
	}
	would, err := a.write(ctx, c, true)
	if err != nil || len(would.fields) == 0 {
		return nil, err
	}
	drift := &Drift{Object: c.ref, Fields: map[string]string{}, Manager: editor(c.live, would.fields), change: c}
	for _, path := range would.fields {
		value, _ := json.Marshal(valueAt(c.live.Object, path)) // it came from JSON
		drift.Fields[path] = digest.Of(value)
	}
	return drift, nil
}

// Repair undoes drift. It runs no hook and makes no revision.
func (a *Applier) Repair(ctx context.Context, drift *Drift) error {
	if drift.Missing && a.ServerSide {
		drift.change.heir = a.heirOfSiblings(ctx, drift.change)
	}
	if _, err := a.write(ctx, drift.change, false); err != nil {
		return err
	}
	return a.awaitServed(ctx, []*change{drift.change})
}

// editor is the field manager that holds one of some fields. A field that was removed has none, and then it is the object's last writer.
func editor(live Object, fields []string) string {
	ours := func(manager string) bool { return manager == kube.ExecutorManager }
	for _, pointer := range append(slices.Clone(fields), "") {
		if entry := kube.LastWrite(live, ours, splitPointer(pointer)...); entry != nil {
			return entry.Manager
		}
	}
	return ""
}
