package apply

import (
	"context"
	"errors"
)

// PreviewRepair returns what Repair would make of one object of a manifest, or
// nil if it would be left as it is. It notes the values of a live Secret.
func (a *Applier) PreviewRepair(ctx context.Context, obj Object, manifest []Object, spared []string) (*Effect, error) {
	drift, err := a.Inspect(ctx, obj, manifest, spared)
	var owned *OwnedError
	if errors.As(err, &owned) {
		return nil, nil // it is left to its new release
	}
	if drift == nil {
		return nil, err
	}
	done, err := a.write(ctx, drift.change, true)
	NoteSecrets(ctx, drift.change.live)
	if err != nil || done.result == nil {
		return nil, err
	}
	return &Effect{Before: drift.change.live, After: done.result}, nil
}
