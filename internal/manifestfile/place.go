package manifestfile

import (
	"fmt"
	"slices"

	"go.yaml.in/yaml/v3"
)

// place is where an object was read.
type place struct {
	file string
	doc  document
	// items leads through the lists around the object.
	items []int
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
	at, _ := o.find(path)
	return o.place.file, o.place.doc.line + at.Line - 1
}

// IsBlock reports whether a field is written with "|", so that its lines are those that follow its key.
func (o Object) IsBlock(path ...any) bool {
	_, value := o.find(path)
	return value.Style&yaml.LiteralStyle != 0
}

func (o Object) find(path []any) (at, node *yaml.Node) {
	var root yaml.Node
	if yaml.Unmarshal([]byte(o.place.doc.text), &root) != nil || len(root.Content) == 0 {
		return &yaml.Node{Line: 1}, &root
	}
	node, at = root.Content[0], root.Content[0]
	follow := func(step any) bool {
		key, value := descend(node, step)
		if value != nil {
			node, at = value, key
		}
		return value != nil
	}
	for _, i := range o.place.items {
		follow("items")
		follow(i)
	}
	for _, step := range path {
		if !follow(step) {
			break
		}
	}
	return at, node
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
