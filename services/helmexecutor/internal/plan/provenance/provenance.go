// Package provenance says which layer set or removed each Helm value. It does no I/O.
package provenance

import (
	"bytes"
	"encoding/json"
	"maps"
	"slices"
	"strings"

	apiv1 "github.com/wheelhouse-operator/wheelhouse/proto/wheelhouse/api/v1"
)

// Kind is how a layer merges, and whether it may be shown.
type Kind int

// The kinds, lowest first. A Patch's -key undoes a Config and earlier patches, and nothing lower.
const (
	Chart Kind = iota
	ConfigMap
	Secret
	Config
	Patch
)

// Layer is one source of values.
type Layer struct {
	Name   string
	Kind   Kind
	Values map[string]any
}

var keyEscaper = strings.NewReplacer(`\`, `\\`, ".", `\.`, "[", `\[`)

// Leaves calls visit for every scalar, list and empty map below a map. Paths are written as in targetPath.
func Leaves(table map[string]any, visit func(path string, keys []string, value any)) {
	var walk func(map[string]any, string, []string)
	walk = func(table map[string]any, prefix string, above []string) {
		for key, value := range table {
			path, keys := prefix+keyEscaper.Replace(key), append(slices.Clone(above), key)
			if inner, _ := value.(map[string]any); len(inner) > 0 {
				walk(inner, path+".", keys)
			} else {
				visit(path, keys, value)
			}
		}
	}
	walk(table, "", nil)
}

// At returns the value that some keys lead to.
func At(table map[string]any, keys []string) (value any, found bool) {
	for _, key := range keys {
		if value, found = table[key]; !found {
			return nil, false
		}
		table, _ = value.(map[string]any)
	}
	return value, true
}

// Explain lists, by path, the final values and those that were removed. mask hides the secrets in a text.
func Explain(layers []Layer, final map[string]any, mask func(string) string) []*apiv1.Value {
	paths := map[string][]string{}
	for _, layer := range append(slices.Clone(layers), Layer{Values: final}) {
		Leaves(layer.Values, func(path string, keys []string, _ any) {
			if layer.Kind != Patch || !slices.ContainsFunc(keys, func(key string) bool { return len(key) > 1 && key[0] == '-' }) {
				paths[path] = keys
			}
		})
	}
	var all []*apiv1.Value
	for _, path := range slices.Sorted(maps.Keys(paths)) {
		value, _ := At(final, paths[path])
		if inner, _ := value.(map[string]any); len(inner) > 0 {
			continue // an empty map that a later layer filled
		}
		v := &apiv1.Value{Path: path}
		standing := trace(v, layers, paths[path], mask)
		switch {
		case value != nil && standing != nil:
			v.Json, v.Layer = show(value, standing.Kind, mask), standing.Name
		case value != nil:
			v.Json, v.Layer = show(value, Chart, mask), layers[0].Name
		case len(v.History) > 0:
			v.Layer = v.History[len(v.History)-1].Layer
		default:
			continue
		}
		all = append(all, v)
	}
	return all
}

// trace fills in a value's history, and returns the layer whose value stands.
func trace(v *apiv1.Value, layers []Layer, keys []string, mask func(string) string) *Layer {
	var setters []*Layer
	for i := range layers {
		layer := &layers[i]
		value, found := At(layer.Values, keys)
		// Helm hands the parent's globals down to each subchart.
		if at := slices.Index(keys, "global"); at > 0 && layer.Kind != Chart {
			if global, isSet := At(layer.Values, keys[at:]); isSet {
				value, found = global, true
			}
		}
		removed := false
		for depth := range keys {
			if _, hyphened := At(layer.Values, append(slices.Clone(keys[:depth]), "-"+keys[depth])); hyphened && layer.Kind == Patch {
				setters, removed = slices.DeleteFunc(setters, func(l *Layer) bool { return l.Kind >= Config }), true
			}
			above, isSet := At(layer.Values, keys[:depth+1])
			if _, isMap := above.(map[string]any); isSet && !isMap && depth < len(keys)-1 && len(v.History) > 0 {
				removed = true
			}
		}
		switch {
		case value != nil || found && layer.Kind == Chart:
			setters, v.History = append(setters, layer), append(v.History, &apiv1.Touch{Layer: layer.Name, Json: show(value, layer.Kind, mask)})
		case removed || found:
			v.History = append(v.History, &apiv1.Touch{Layer: layer.Name})
		}
	}
	if value := v.History; len(value) == 1 && value[0].Json == "null" {
		v.Json = "null" // a default that nothing filled in
	}
	if len(setters) == 0 {
		return nil
	}
	return setters[len(setters)-1]
}

func show(value any, kind Kind, mask func(string) string) string {
	const hidden = `"***"`
	var text bytes.Buffer
	encoder := json.NewEncoder(&text)
	encoder.SetEscapeHTML(false)
	_ = encoder.Encode(value) // it came from JSON
	if masked := mask(strings.TrimSpace(text.String())); kind != Secret && json.Valid([]byte(masked)) {
		return masked
	}
	return hidden
}
