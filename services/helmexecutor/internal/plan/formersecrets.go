package plan

import (
	"bytes"
	"context"
	"reflect"
	"slices"

	"github.com/wheelhouse-operator/wheelhouse/internal/helm/values"
	"github.com/wheelhouse-operator/wheelhouse/internal/redact"
	"github.com/wheelhouse-operator/wheelhouse/services/helmexecutor/internal/plan/provenance"
	"github.com/wheelhouse-operator/wheelhouse/services/helmexecutor/internal/state"
)

// noteFormerSecrets masks what the live objects may hold of a Secret that has since been changed or dropped.
func noteFormerSecrets(ctx context.Context, pr *proposal, o *state.Observed, d *state.Desired) error {
	r := o.Release
	live, installed := pr.live[o.SSC.Name], ""
	if live != nil {
		installed = live.Status.InstalledValuesFrom
	}
	if len(o.SSC.Spec.ValuesFrom) == 0 && installed == "" {
		return nil
	}
	var known origins
	var err error
	if known.layers, err = layersOf(ctx, pr, o.SSC); err != nil {
		return err
	}
	if live != nil && !reflect.DeepEqual(live.Spec, o.SSC.Spec) {
		before, _ := layersOf(ctx, pr, live) // a source that is gone has no paths to add
		known.layers = append(known.layers, before...)
	}
	for _, s := range d.Sources {
		for _, content := range s.Data {
			if s.Ref.Kind == "Secret" {
				known.secrets = append(known.secrets, content)
			}
		}
	}
	for _, record := range r.History.Live() {
		stored, err := r.Load(ctx, record)
		if err != nil {
			return err
		}
		old, err := stored.GivenValues()
		if err != nil {
			return err
		}
		// The status does not tell the sources of a failed revision, nor of a rollback.
		known.complete = installed == state.VersionsOf(d.Sources) && record == r.History.Deployed() && record.Metadata.Rejected.Chart == ""
		for _, text := range known.maybeSecret(old) {
			redact.Note(ctx, text)
		}
	}
	return nil
}

// origins is what is known of where a revision's values came from.
type origins struct {
	layers []provenance.Layer
	// secrets is the content of every key of the valuesFrom Secrets, read or not.
	secrets [][]byte
	// complete is true when the revision was made from the valuesFrom objects as they are now.
	complete bool
}

// maybeSecret returns the stored values that cannot be shown to be public. It takes
// a layer that is no Secret with the same value or, if the origins are complete, the same path.
func (o origins) maybeSecret(stored map[string]any) (texts []string) {
	provenance.Leaves(stored, func(_ string, keys []string, value any) {
		var secretPath, publicPath, publicValue bool
		for _, layer := range o.layers {
			there, found := provenance.At(layer.Values, keys)
			switch {
			case found && layer.Kind == provenance.Secret:
				secretPath = true
			case found:
				publicPath, publicValue = true, publicValue || reflect.DeepEqual(there, value)
			}
		}
		values.Strings(value, func(text string) {
			holds := func(content []byte) bool { return bytes.Contains(content, []byte(text)) }
			public := publicValue || publicPath && o.complete && !slices.ContainsFunc(o.secrets, holds)
			if secretPath || !public {
				texts = append(texts, text)
			}
		})
	})
	return texts
}
