package plan

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/wheelhouse-operator/wheelhouse/internal/redact"
	"github.com/wheelhouse-operator/wheelhouse/internal/serviceconfig"
	"github.com/wheelhouse-operator/wheelhouse/internal/spelling"
	api "github.com/wheelhouse-operator/wheelhouse/libs/api/v1beta2"
	apiv1 "github.com/wheelhouse-operator/wheelhouse/proto/wheelhouse/api/v1"
	"github.com/wheelhouse-operator/wheelhouse/services/helmexecutor/internal/apply"
	"github.com/wheelhouse-operator/wheelhouse/services/helmexecutor/internal/plan/provenance"
	"github.com/wheelhouse-operator/wheelhouse/services/helmexecutor/internal/state"
)

// layersOf reads every source of a service config's values but the chart, lowest first.
func layersOf(ctx context.Context, pr *proposal, ssc *api.ShturvalServiceConfig) ([]provenance.Layer, error) {
	sources, err := pr.reader.ReadSources(ctx, ssc)
	if err != nil {
		return nil, err
	}
	var layers []provenance.Layer
	for i, entry := range ssc.Spec.ValuesFrom {
		layer := provenance.Layer{Name: "valuesFrom " + sources[i].Ref.String(), Kind: provenance.ConfigMap, Values: map[string]any{}}
		if entry.Kind == "Secret" {
			layer.Kind = provenance.Secret
		}
		if err := state.MergeSource(ctx, layer.Values, entry, sources[i]); err != nil {
			return nil, fmt.Errorf("spec.valuesFrom[%d]: %w", i, err)
		}
		layers = append(layers, layer)
	}
	own, _ := serviceconfig.Values(ssc.Spec.CustomValues) // the merge has read these
	layers = append(layers, provenance.Layer{Name: "SSC " + ssc.Name, Kind: provenance.Config, Values: own})
	for _, patch := range pr.Patches[ssc.Name] {
		own, _ := serviceconfig.Values(patch.Spec.CustomValues)
		layers = append(layers, provenance.Layer{Name: "SSP " + patch.Name, Kind: provenance.Patch, Values: own})
	}
	for _, f := range serviceconfig.SetFlags(&ssc.Spec) {
		layer := provenance.Layer{Name: "extraargs " + f.Name, Kind: provenance.Config}
		if layer.Values, err = f.Apply(nil); err != nil {
			return nil, fmt.Errorf("spec.extraargs[%q]: %w", f.Name, err)
		}
		if editsSecretList(layer, layers) {
			layer.Kind = provenance.Secret
		}
		layers = append(layers, layer)
	}
	return layers, nil
}

// editsSecretList reports whether a flag may set an item of a Secret's list. A list is shown whole, with its other items.
func editsSecretList(flag provenance.Layer, under []provenance.Layer) (edits bool) {
	provenance.Leaves(flag.Values, func(_ string, keys []string, value any) {
		_, isList := value.([]any)
		for _, layer := range under {
			_, found := provenance.At(layer.Values, keys)
			edits = edits || isList && found && layer.Kind == provenance.Secret
		}
	})
	return edits
}

// explain traces the values that a service config asks for now, at or below a path.
func explain(ctx context.Context, pr *proposal, name, path string) ([]*apiv1.Value, error) {
	ssc, err := pr.merged(name)
	if err != nil {
		return nil, err
	}
	layers, err := layersOf(ctx, pr, ssc)
	if err != nil {
		return nil, err
	}
	r, err := pr.reader.Open(ctx, ssc, serviceconfig.WantedRelease(ssc), serviceconfig.Options{}, nil)
	if err != nil {
		return nil, err
	}
	if deployed := r.History.Deployed(); deployed != nil {
		r.NoteValues = nil // no stored value is shown
		objects, err := r.Objects(ctx, deployed)
		if err != nil {
			return nil, err
		}
		apply.NoteSecrets(ctx, objects...)
	}
	if err := r.CompleteMetadata(ctx); err != nil {
		return nil, err
	}
	o := &state.Observed{SSC: ssc, At: time.Now(), Release: r}
	given, chart, err := pr.reader.ReadChart(ctx, o)
	if err != nil {
		return nil, err
	}
	defaults, err := chart.Coalesce(pr.reader.HelmVersionOf(o), map[string]any{})
	if err != nil {
		return nil, err
	}
	final, err := chart.Coalesce(pr.reader.HelmVersionOf(o), given)
	if err != nil {
		return nil, err
	}

	layers = slices.Insert(layers, 0, provenance.Layer{Name: "chart " + chart.Name + " " + chart.Version, Values: defaults})
	var known []string
	found := slices.DeleteFunc(provenance.Explain(layers, final, func(text string) string { return redact.Text(ctx, text) }), func(v *apiv1.Value) bool {
		known = append(known, v.Path)
		return path != "" && !strings.HasPrefix(v.Path+".", path+".") && !strings.HasPrefix(path, v.Path+"[")
	})
	if len(found) == 0 && path != "" {
		return nil, fmt.Errorf("no layer of %s sets %q; %s", name, path, spelling.Suggest(path, known, "leave the path out to see all"))
	}
	return found, nil
}
