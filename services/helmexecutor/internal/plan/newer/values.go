package newer

import (
	"maps"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/runtime"

	"github.com/wheelhouse-operator/wheelhouse/internal/helm"
	"github.com/wheelhouse-operator/wheelhouse/services/helmexecutor/internal/plan/provenance"
)

// mostRenders bounds the renders that tell apart the values of one upgrade. Any value beyond them counts as dropped.
const mostRenders = 64

// Render gives all that the new chart writes with some values.
type Render func(values map[string]any) (string, error)

// value is one leaf of the values that a release is given.
type value struct {
	path string
	keys []string
}

// DroppedValues returns the paths of the given values that the old chart has and the new one has not.
//
// A values.yaml need not list all that its templates read. So a value that is gone from
// there still counts as kept if a template names it, or if the output is another without it.
func DroppedValues(given map[string]any, old, next helm.Surface, render Render) (paths []string) {
	var suspects []value
	provenance.Leaves(given, func(path string, keys []string, set any) {
		oldDepth, oldHas := follow(old.Defaults, keys)
		nextDepth, nextHas := follow(next.Defaults, keys)
		// A null takes a default away, so it has lost nothing if the default is gone.
		if set != nil && !nextHas && (oldHas || oldDepth > nextDepth || names(old, keys)) {
			suspects = append(suspects, value{path, keys})
		}
	})
	if len(suspects) == 0 {
		return nil
	}
	slices.SortFunc(suspects, func(a, b value) int { return strings.Compare(a.path, b.path) })
	// A chart that cannot be rendered has often found just such a value.
	if output, err := render(given); err == nil {
		e := experiment{given: given, render: render, output: output}
		suspects = e.unused(slices.DeleteFunc(suspects, func(v value) bool { return names(next, v.keys) }))
	}
	for _, v := range suspects {
		paths = append(paths, v.path)
	}
	return paths
}

// follow counts the keys that lead somewhere in a chart's defaults. An empty default, as for annotations, has any key.
func follow(defaults map[string]any, keys []string) (depth int, has bool) {
	for _, key := range keys {
		inner, found := defaults[key]
		if !found {
			return depth, false
		}
		table, isTable := inner.(map[string]any)
		if depth++; inner == nil || isTable && len(table) == 0 {
			return depth, true
		}
		defaults = table
	}
	return depth, true
}

func names(chart helm.Surface, keys []string) bool {
	_, found := slices.BinarySearch(chart.Named, strings.Join(keys, "."))
	return found
}

// experiment finds out which values make a difference to a chart's output.
type experiment struct {
	given  map[string]any
	render Render
	output string
	// control is the output with one more value, which no chart has. Lines that
	// differ in it are random, or a checksum of all values, and prove nothing.
	control []string
	renders int
}

// unused halves the values until it has groups that make no difference, or single ones that do.
func (e *experiment) unused(group []value) []value {
	if len(group) == 0 || e.renders >= mostRenders || !e.matter(group) {
		return group
	}
	if len(group) == 1 {
		return nil
	}
	return slices.Concat(e.unused(group[:len(group)/2]), e.unused(group[len(group)/2:]))
}

func (e *experiment) matter(group []value) bool {
	without := runtime.DeepCopyJSON(e.given)
	for _, v := range group {
		parent, _ := provenance.At(map[string]any{"": without}, append([]string{""}, v.keys[:len(v.keys)-1]...))
		delete(parent.(map[string]any), v.keys[len(v.keys)-1])
	}
	e.renders++
	output, err := e.render(without)
	if err != nil || output == e.output {
		return err != nil
	}
	before, after := strings.Split(e.output, "\n"), strings.Split(output, "\n")
	if len(after) != len(before) || len(e.controlLines()) != len(before) {
		return true
	}
	for i, line := range before {
		if after[i] != line && e.control[i] == line {
			return true
		}
	}
	return false
}

func (e *experiment) controlLines() []string {
	if e.control == nil {
		more := maps.Clone(e.given)
		more["wheelhouseControl"] = true
		output, err := e.render(more)
		if err != nil { // its schema allows no other keys
			output, _ = e.render(e.given)
		}
		e.control = strings.Split(output, "\n")
	}
	return e.control
}
