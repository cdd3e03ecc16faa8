package manifestfile

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"regexp"
	"strconv"
	"strings"

	"go.yaml.in/yaml/v3"
	strictjson "sigs.k8s.io/json"
	kubeyaml "sigs.k8s.io/yaml"
)

var syntaxError = regexp.MustCompile(`^yaml: (?:line (\d+): )?(.*)`)

// parse returns the document as JSON values, with whole numbers as int64.
func (d document) parse() (any, error) {
	raw := []byte(d.text)
	if !json.Valid(raw) {
		if err := d.checkYAML(); err != nil {
			return nil, err
		}
		// This parser reads YAML 1.1, as kubectl does. Its errors quote values.
		var err error
		if raw, err = kubeyaml.YAMLToJSON(raw); err != nil {
			return nil, d.errorAt(1, "the document has a key, a tag, a number or an alias that Kubernetes cannot store; use plain keys and values")
		}
	}
	var value any
	duplicates, err := strictjson.UnmarshalStrict(raw, &value, strictjson.DisallowDuplicateFields)
	switch {
	case err != nil:
		return nil, d.errorAt(1, "the document holds a number that is out of range; put it in quotes")
	case len(duplicates) > 0:
		return nil, d.errorAt(1, "the document has a %v; remove one", duplicates[0])
	case depth(value) > MaxDepth:
		return nil, d.errorAt(1, "%s", tooDeep)
	}
	return value, nil
}

var tooDeep = fmt.Sprintf("the document nests deeper than %d levels; flatten it", MaxDepth)

func (d document) errorAt(line int, format string, args ...any) error {
	return fmt.Errorf("line %d: %s", d.line+line-1, fmt.Sprintf(format, args...))
}

// checkYAML finds what the conversion to JSON would pass over or choke on.
func (d document) checkYAML() error {
	var root yaml.Node
	decoder := yaml.NewDecoder(strings.NewReader(d.text))
	if err := decoder.Decode(&root); err != nil {
		line, cause := 1, "cannot be parsed"
		if m := syntaxError.FindStringSubmatch(err.Error()); m != nil {
			if n, err := strconv.Atoi(m[1]); err == nil {
				line = n
			}
			cause = m[2]
		}
		if strings.Contains(cause, "anchor") {
			cause = "an alias names no anchor; put a value that starts with * in quotes"
		}
		switch text := "\n" + d.text; {
		case strings.Contains(text, "\n\t"):
			cause += "; indent with spaces, not tabs"
		case strings.Contains(text, "\n```"):
			cause += "; remove the Markdown fence"
		case strings.Contains(text, "\u00a0"):
			cause += "; replace the no-break spaces with plain ones"
		}
		return d.errorAt(line, "not valid YAML: %s", cause)
	}
	if err := decoder.Decode(&yaml.Node{}); !errors.Is(err, io.EOF) {
		return d.errorAt(1, "more text follows the end of this document; check the indentation, and put --- between documents")
	}
	budget := MaxBytes
	return d.checkNode(&root, 0, &budget)
}

func (d document) checkNode(node *yaml.Node, level int, budget *int) error {
	if node.Alias != nil {
		node = node.Alias
	}
	if *budget -= len(node.Value) + 1; *budget < 0 {
		return d.errorAt(1, "the document's aliases expand to more than %d MiB; use fewer", MaxBytes>>20)
	}
	if level > MaxDepth+1 {
		return d.errorAt(node.Line, "%s", tooDeep)
	}
	keys := map[string]bool{}
	for i, child := range node.Content {
		if node.Kind == yaml.MappingNode && i%2 == 0 {
			if child.Kind == yaml.MappingNode {
				return d.errorAt(child.Line, "{{...}} is a template, not a value; render the template first, or put it in quotes")
			}
			if keys[child.Value] && child.Value != "<<" {
				return d.errorAt(child.Line, "the key %.60q is set twice; remove one, or put --- between documents", child.Value)
			}
			keys[child.Value] = true
		}
		if err := d.checkNode(child, level+1, budget); err != nil {
			return err
		}
	}
	return nil
}

func depth(value any) int {
	deepest := 0
	switch v := value.(type) {
	case map[string]any:
		for _, item := range v {
			deepest = max(deepest, depth(item))
		}
	case []any:
		for _, item := range v {
			deepest = max(deepest, depth(item))
		}
	default:
		return 0
	}
	return deepest + 1
}
