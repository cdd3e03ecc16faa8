package manifestfile

import (
	"encoding/base64"
	"fmt"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/wheelhouse-operator/wheelhouse/internal/sops"
)

// place is where an object was read.
type place struct {
	file string
	doc  document
	// items leads through the lists around the object.
	items []int
	// generator leads to the entry of a Kustomization that generates the object.
	generator []any
}

func (p place) String() string {
	text := fmt.Sprintf("%s:%d", p.file, p.doc.line)
	for _, i := range p.items {
		text += fmt.Sprintf(", item %d", i+1)
	}
	return text
}

func (p place) item(i int) place {
	p.items = append(slices.Clone(p.items), i)
	return p
}

// Locate returns the file and the line of a field, or of the nearest one around
// it that exists. A step of the path is a key or an index.
func (o Object) Locate(path ...any) (file string, line int) {
	p := o.placeOf(path)
	at, _, _ := p.find(path)
	return p.file, p.doc.line + at.Line - 1
}

// IsBlock reports whether a field is written with "|", so that its lines are those that follow its key.
func (o Object) IsBlock(path ...any) bool {
	_, value, _ := o.placeOf(path).find(path)
	return value.Style&yaml.LiteralStyle != 0
}

// HasPlaceholder reports whether a field is, or holds, the placeholder of an encrypted value.
func (o Object) HasPlaceholder(path ...any) bool {
	if !o.Sealed {
		return false
	}
	_, value, exists := o.placeOf(path).find(path)
	// What no file spells out, Kustomize may have made from an encrypted one.
	return exists && sops.HoldsEncrypted(value) || !exists && holdsPlaceholder(valueAt(o.Object, path))
}

func valueAt(value any, path []any) any {
	for _, step := range path {
		fields, _ := value.(map[string]any)
		items, _ := value.([]any)
		if i, isIndex := step.(int); isIndex && i < len(items) {
			value = items[i]
		} else {
			value = fields[fmt.Sprint(step)]
		}
	}
	return value
}

func holdsPlaceholder(value any) bool {
	text := fmt.Sprint(value)
	return strings.Contains(text, sops.Placeholder) || strings.Contains(text, base64.StdEncoding.EncodeToString([]byte(sops.Placeholder)))
}

// placeOf is the last patch that sets a field, or else the object's own place.
func (o Object) placeOf(path []any) place {
	// Every patch repeats what names the object.
	if len(path) < 2 || path[0] == "metadata" && path[1] == "name" {
		return o.place
	}
	for _, p := range slices.Backward(o.patches) {
		if _, _, exists := p.find(path); exists {
			return p
		}
	}
	return o.place
}

func (p place) find(path []any) (at, node *yaml.Node, exists bool) {
	var root yaml.Node
	if yaml.Unmarshal([]byte(p.doc.text), &root) != nil || len(root.Content) == 0 {
		return &yaml.Node{Line: 1}, &root, false
	}
	node, at = root.Content[0], root.Content[0]
	follow := func(step any) bool {
		key, value := descend(node, step)
		if value != nil {
			node, at = value, key
		}
		return value != nil
	}
	for _, i := range p.items {
		follow("items")
		follow(i)
	}
	for _, step := range slices.Concat(p.generator, path) {
		if !follow(step) {
			return at, node, false
		}
	}
	return at, node, true
}

func descend(node *yaml.Node, step any) (key, value *yaml.Node) {
	if node.Alias != nil {
		node = node.Alias
	}
	if i, isIndex := step.(int); isIndex && node.Kind == yaml.SequenceNode && i < len(node.Content) {
		return node.Content[i], node.Content[i]
	}
	var merged []*yaml.Node
	for i := 0; node.Kind == yaml.MappingNode && i < len(node.Content); i += 2 {
		switch k, v := node.Content[i], node.Content[i+1]; {
		case step == k.Value:
			return k, v
		case k.Value == "<<" && v.Kind == yaml.SequenceNode:
			merged = append(merged, v.Content...)
		case k.Value == "<<":
			merged = append(merged, v)
		}
	}
	for _, other := range merged {
		if key, value = descend(other, step); value != nil {
			break
		}
	}
	return key, value
}
