// Package values reads and merges Helm values. It does no I/O, and no error
// that it returns quotes a value.
package values

import (
	"bufio"
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"math"
	"regexp"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
	utiljson "k8s.io/apimachinery/pkg/util/json"
	utilyaml "k8s.io/apimachinery/pkg/util/yaml"
	"sigs.k8s.io/yaml"
)

const (
	// MaxDepth is how deeply maps and lists may nest.
	MaxDepth = 64
	// MaxSize is how large a service config's merged values may be, as JSON. The
	// status holds a copy, and an object must stay well below etcd's 1.5 MiB.
	MaxSize = 512 << 10
)

var errTooDeep = fmt.Errorf("the values nest deeper than the limit of %d levels; flatten them", MaxDepth)

// FromJSON reads a JSON object. Nothing, or null, gives an empty map. Whole
// numbers become integers, so that a template prints 1000000 and not 1e+06.
func FromJSON(data []byte) (map[string]any, error) {
	var decoded any
	if len(data) > 0 {
		if err := utiljson.Unmarshal(data, &decoded); err != nil {
			return nil, errors.New("the values are not JSON")
		}
	}
	if decoded == nil {
		return map[string]any{}, nil
	}
	table, ok := decoded.(map[string]any)
	if !ok {
		return nil, errors.New("the values are not a map of keys to values")
	}
	if _, err := normalize(table, 1); err != nil {
		return nil, err
	}
	return table, nil
}

func normalize(value any, depth int) (_ any, err error) {
	switch v := value.(type) {
	case float64:
		if v == math.Trunc(v) && math.Abs(v) < 1<<53 {
			return int64(v), nil
		}
	case map[string]any:
		if depth > MaxDepth {
			return nil, errTooDeep
		}
		for key := range v {
			if v[key], err = normalize(v[key], depth+1); err != nil {
				return nil, err
			}
		}
	case []any:
		if depth > MaxDepth {
			return nil, errTooDeep
		}
		for i := range v {
			if v[i], err = normalize(v[i], depth+1); err != nil {
				return nil, err
			}
		}
	}
	return value, nil
}

var yamlLine = regexp.MustCompile(`^yaml: line (\d+):`)

// FromYAML reads a values file as people save it: in UTF-8 or, with a byte
// order mark, UTF-16; with any line ends; in several documents, which merge.
func FromYAML(data []byte) (map[string]any, error) {
	text := transform.NewReader(bytes.NewReader(data), unicode.BOMOverride(transform.Nop))
	documents := utilyaml.NewYAMLReader(bufio.NewReader(text))
	merged := map[string]any{}
	for number := 1; ; number++ {
		document, err := documents.Read()
		if errors.Is(err, io.EOF) {
			return merged, nil
		}
		if err == nil {
			document, err = yaml.YAMLToJSON(document)
		}
		if err != nil {
			// The parser's own text may quote the content.
			if line := yamlLine.FindStringSubmatch(err.Error()); line != nil {
				return nil, fmt.Errorf("line %s of document %d is not valid YAML", line[1], number)
			}
			return nil, fmt.Errorf("document %d is not valid YAML", number)
		}
		layer, err := FromJSON(document)
		if err != nil {
			return nil, err
		}
		Overlay(merged, layer)
	}
}

// Canonical is JSON in which equal values give equal bytes.
func Canonical(table map[string]any) []byte {
	if len(table) == 0 {
		return []byte("{}")
	}
	data, err := json.Marshal(table) // it sorts keys
	if err != nil {
		panic("values hold something that did not come from JSON")
	}
	return data
}

// Strings calls visit with the text of every string and number in a value.
func Strings(value any, visit func(string)) {
	switch v := value.(type) {
	case string:
		visit(v)
	case int64, float64:
		visit(fmt.Sprint(v))
	case map[string]any:
		for _, item := range v {
			Strings(item, visit)
		}
	case []any:
		for _, item := range v {
			Strings(item, visit)
		}
	}
}
