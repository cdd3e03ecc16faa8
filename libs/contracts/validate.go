package contracts

import (
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"math"
	"slices"
	"strings"
)

// Validate checks the fields of a connection against a contract, and reports
// every fault. The fields are those of a connection file without contract,
// description and secretRef, or the values of a descriptor's output.
//
// It refuses what the chart refuses: unknown and secret fields, values outside
// an enum, and required fields that are empty or that no default can fill.
// Unlike the chart, it also checks types and ranges. No error holds a value.
func Validate(contract string, fields map[string]any) error {
	s, err := load(contract)
	if err != nil {
		return err
	}
	// A trip through JSON gives one Go type for each JSON type.
	data, err := json.Marshal(fields)
	var values map[string]any
	if err == nil {
		err = json.Unmarshal(data, &values)
	}
	if err != nil {
		return fmt.Errorf("contract %s: the fields are not JSON data: %w", contract, err)
	}

	var faults []error
	report := func(field, fault string) {
		faults = append(faults, fmt.Errorf("contract %s: field %q %s", contract, field, fault))
	}
	for _, name := range slices.Sorted(maps.Keys(values)) {
		if fault := s.check(name, values[name]); fault != "" {
			report(name, fault)
		}
	}
	for _, name := range s.Required {
		p := s.Properties[name]
		if _, given := values[name]; !given && p.Default == nil && p.Derived == nil {
			report(name, needsValue)
		}
	}
	return errors.Join(faults...)
}

const needsValue = "is required; give it a value"

// check says what is wrong with a field that was given, or returns "".
func (s schema) check(name string, value any) string {
	p, known := s.Properties[name]
	switch {
	case !known:
		var public []string
		for _, name := range slices.Sorted(maps.Keys(s.Properties)) {
			if !s.Properties[name].Secret {
				public = append(public, name)
			}
		}
		return "is unknown; the contract has " + strings.Join(public, ", ")
	case p.Secret:
		return "is secret; put it in a Secret and name that in secretRef"
	case (value == nil || value == "") && slices.Contains(s.Required, name):
		return needsValue
	case p.Enum != nil:
		// As text, because YAML reads `tls: false` as a boolean.
		if !slices.Contains(p.Enum, fmt.Sprint(value)) {
			return "must be one of " + strings.Join(p.Enum, ", ")
		}
	case !p.hasType(value):
		if p.Items != nil {
			return "must be a list of " + p.Items.Type + "s"
		}
		return "must be of type " + p.Type
	}
	if n, ok := value.(float64); ok {
		if p.Minimum != nil && n < *p.Minimum {
			return fmt.Sprintf("must be at least %g", *p.Minimum)
		}
		if p.Maximum != nil && n > *p.Maximum {
			return fmt.Sprintf("must be at most %g", *p.Maximum)
		}
	}
	return ""
}

func (p property) hasType(value any) bool {
	switch v := value.(type) {
	case string:
		return p.Type == "string"
	case bool:
		return p.Type == "boolean"
	case float64:
		return p.Type == "integer" && v == math.Trunc(v)
	case []any:
		return p.Type == "array" && !slices.ContainsFunc(v, func(item any) bool { return !p.Items.hasType(item) })
	}
	return false
}
