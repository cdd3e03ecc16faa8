package plan

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"

	"github.com/wheelhouse-operator/wheelhouse/internal/kube"
	"github.com/wheelhouse-operator/wheelhouse/internal/serviceconfig"
	apiv1 "github.com/wheelhouse-operator/wheelhouse/proto/wheelhouse/api/v1"
	"github.com/wheelhouse-operator/wheelhouse/services/helmexecutor/internal/state"
)

// sealedError says that a release needs a value that only an encrypted file has.
type sealedError struct {
	ref kube.Ref
	key string
}

func (e sealedError) Error() string {
	return fmt.Sprintf("It needs the key %q of %s, which is encrypted in the files and not in the cluster yet", e.key, e.ref)
}

// unseal gives the keys of an encrypted file the cluster's values, and names those that have none.
func unseal(file, live map[string][]byte) (data map[string][]byte, unknown []string) {
	data = map[string][]byte{}
	for _, key := range slices.Sorted(maps.Keys(file)) {
		if value, found := live[key]; found {
			data[key] = value
		} else {
			unknown = append(unknown, key)
		}
	}
	return data, unknown
}

// readDesired reads the input, and notes the encrypted files among it. With a sealedError, it sets the likely action.
func (p planner) readDesired(ctx context.Context) (d *state.Desired, err error) {
	if err = p.noteSealed(); err == nil {
		d, err = p.proposal.reader.ReadDesired(ctx, p.observed)
	}
	if errors.As(err, &sealedError{}) {
		if p.out.Action = apiv1.Action_ACTION_UPGRADE; p.observed.NeedsInstall() {
			p.out.Action = apiv1.Action_ACTION_INSTALL
		}
	}
	return d, err
}

func (p planner) noteSealed() error {
	ssc := p.observed.SSC
	for _, entry := range ssc.Spec.ValuesFrom {
		ref := serviceconfig.SourceRef(ssc, entry)
		unknown, sealed := p.proposal.inputs.sealed[ref]
		if slices.Contains(unknown, state.KeyOf(entry)) {
			return sealedError{ref, state.KeyOf(entry)}
		}
		note := fmt.Sprintf("It is planned with the cluster's %s. The encrypted file was not checked, so a change in it does not show", ref)
		if sealed && !slices.Contains(p.out.Notes, note) {
			p.note(note)
		}
	}
	return nil
}
