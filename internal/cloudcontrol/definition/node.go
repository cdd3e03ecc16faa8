package definition

import (
	"fmt"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/wheelhouse-operator/wheelhouse/internal/manifestfile"
)

// MaxSecrets limits the Secrets of one definition.
const MaxSecrets = 100

// Node is one place in a definition, which may be absent. Reading a node that
// is wrong gives a zero value, and the first such problem is the definition's error.
type Node struct {
	// Key is the node's key in its mapping.
	Key string

	value       *yaml.Node // nil when absent or null
	item        Item
	path        string
	line        int
	linesBefore int
	problem     *error
}

// ReadSecrets reads a definition that maps the names of Secrets to their
// settings, in one document or several. An error names the item, the line and
// the field, and quotes no value.
func ReadSecrets[T any](item Item, data []byte, read func(Node) T) ([]T, error) {
	if err := item.CheckSize(data); err != nil {
		return nil, err
	}
	trees, err := manifestfile.Trees(data)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", item, err)
	}
	var (
		problem error
		secrets []T
		blank   = true
		seen    = map[string]bool{}
	)
	for _, tree := range trees {
		root := Node{item: item, linesBefore: tree.LinesBefore, problem: &problem}.child("", tree.Root, tree.Root)
		blank = blank && !root.Present()
		for _, n := range root.Fields() {
			n.checkSecretName(n.Key)
			if seen[n.Key] {
				n.Fail("is defined twice; remove one")
			}
			if seen[n.Key] = true; len(seen) > MaxSecrets {
				n.Fail("a definition holds at most %d Secrets; split it over several ConfigMaps", MaxSecrets)
			}
			if problem != nil {
				return nil, problem
			}
			secrets = append(secrets, read(n))
		}
	}
	// A template that rendered nothing must not read as "delete them all".
	if blank {
		return nil, fmt.Errorf("%s: is empty; define a Secret, or write {} for none", item)
	}
	if problem != nil {
		return nil, problem
	}
	return secrets, nil
}

func (n Node) child(path string, at, value *yaml.Node) Node {
	if value.Alias != nil {
		value = value.Alias
	}
	if value.Tag == "!!null" {
		value = nil
	}
	n.path, n.line, n.value = path, n.linesBefore+at.Line, value
	return n
}

func (n Node) pathTo(key string) string {
	return strings.TrimPrefix(fmt.Sprintf("%s.%.80s", n.path, key), ".")
}

// Present reports whether the node has a value. Null counts as none.
func (n Node) Present() bool { return n.value != nil }

// Fail notes a problem at this place.
func (n Node) Fail(format string, args ...any) {
	if *n.problem == nil {
		place := strings.TrimSuffix(fmt.Sprintf("line %d: %s", n.line, n.path), ": ")
		*n.problem = fmt.Errorf("%s: %s: %s", n.item, place, fmt.Sprintf(format, args...))
	}
}

func (n Node) is(kind yaml.Kind, what string) bool {
	if n.Present() && n.value.Kind != kind {
		n.Fail("must be %s", what)
	}
	return n.Present() && *n.problem == nil
}

// Fields returns the members of a mapping in order, then those that it merges with "<<".
func (n Node) Fields() []Node {
	if !n.is(yaml.MappingNode, "a mapping of keys to values") {
		return nil
	}
	var fields, merged []Node
	for pair := range slices.Chunk(n.value.Content, 2) {
		key, value := pair[0], pair[1]
		switch {
		case key.Tag != "!!merge":
			field := n.child(n.pathTo(key.Value), key, value)
			field.Key = key.Value
			fields = append(fields, field)
		case value.Kind == yaml.SequenceNode:
			for _, source := range value.Content {
				merged = append(merged, n.child(n.path, key, source).Fields()...)
			}
		default:
			merged = append(merged, n.child(n.path, key, value).Fields()...)
		}
	}
	seen := map[string]bool{}
	return slices.DeleteFunc(append(fields, merged...), func(field Node) bool {
		overridden := seen[field.Key]
		seen[field.Key] = true
		return overridden
	})
}

// Record returns a node for each known key of a mapping, and refuses any other.
func (n Node) Record(known ...string) map[string]Node {
	record := map[string]Node{}
	for _, key := range known {
		absent := n
		absent.Key, absent.path, absent.value = key, n.pathTo(key), nil
		record[key] = absent
	}
	for _, field := range n.Fields() {
		if !slices.Contains(known, field.Key) {
			field.Fail("unknown key; use %s", oneOf(known))
		}
		record[field.Key] = field
	}
	return record
}

// Items returns the members of a list of at most limit.
func (n Node) Items(limit int) []Node {
	if !n.is(yaml.SequenceNode, `a list; begin each member with "- "`) {
		return nil
	}
	if len(n.value.Content) > limit {
		n.Fail("has more than %d members; split it", limit)
		return nil
	}
	items := make([]Node, len(n.value.Content))
	for i, value := range n.value.Content {
		items[i] = n.child(fmt.Sprintf("%s[%d]", n.path, i), value, value)
	}
	return items
}

func oneOf[T ~string](choices []T) string {
	var text strings.Builder
	for i, choice := range choices {
		switch {
		case i > 0 && i == len(choices)-1:
			text.WriteString(" or ")
		case i > 0:
			text.WriteString(", ")
		}
		text.WriteString(string(choice))
	}
	return text.String()
}
