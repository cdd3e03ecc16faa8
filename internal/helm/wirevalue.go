package helm

import (
	"encoding/json"
	"fmt"
	"math"
)

// wireValue is one of Helm's values with its exact Go type, which templates can
// tell. JSON would turn 3.0 into 3, and gob alone an empty list into a nil one.
type wireValue struct {
	Type   wireType
	Text   string
	Number uint64
	// Keys name the Items of a map.
	Keys  []string
	Items []wireValue
}

type wireType uint8

const (
	wireNull wireType = iota
	wireFalse
	wireTrue
	wireInt
	wireFloat
	wireJSONNumber
	wireString
	wireList
	wireNilList
	wireMap
	wireNilMap
)

func toWire(value any) (w wireValue, err error) {
	switch v := value.(type) {
	case nil:
	case bool:
		if w.Type = wireFalse; v {
			w.Type = wireTrue
		}
	case int64:
		w.Type, w.Number = wireInt, uint64(v)
	case float64:
		w.Type, w.Number = wireFloat, math.Float64bits(v)
	case json.Number:
		w.Type, w.Text = wireJSONNumber, string(v)
	case string:
		w.Type, w.Text = wireString, v
	case []any:
		if v == nil {
			return wireValue{Type: wireNilList}, nil
		}
		w.Type, w.Items = wireList, make([]wireValue, len(v))
		for i, item := range v {
			if w.Items[i], err = toWire(item); err != nil {
				return w, err
			}
		}
	case map[string]any:
		if v == nil {
			return wireValue{Type: wireNilMap}, nil
		}
		w.Type, w.Items = wireMap, make([]wireValue, len(v))
		for key, item := range v {
			if w.Items[len(w.Keys)], err = toWire(item); err != nil {
				return w, err
			}
			w.Keys = append(w.Keys, key)
		}
	default:
		err = fmt.Errorf("the values hold a %T, which JSON has no form for", value)
	}
	return w, err
}

func (w wireValue) value() any {
	switch w.Type {
	case wireFalse, wireTrue:
		return w.Type == wireTrue
	case wireInt:
		return int64(w.Number)
	case wireFloat:
		return math.Float64frombits(w.Number)
	case wireJSONNumber:
		return json.Number(w.Text)
	case wireString:
		return w.Text
	case wireNilList:
		return []any(nil)
	case wireList:
		list := make([]any, len(w.Items))
		for i, item := range w.Items {
			list[i] = item.value()
		}
		return list
	case wireNilMap:
		return map[string]any(nil)
	case wireMap:
		table := make(map[string]any, len(w.Items))
		for i, item := range w.Items {
			table[w.Keys[i]] = item.value()
		}
		return table
	default:
		return nil
	}
}
