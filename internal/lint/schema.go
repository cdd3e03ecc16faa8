package lint

import (
	"encoding/json"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"
	"unicode/utf8"

	apiextensions "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"k8s.io/apimachinery/pkg/util/validation"

	"github.com/wheelhouse-operator/wheelhouse/charts"
	"github.com/wheelhouse-operator/wheelhouse/internal/spelling"
	api "github.com/wheelhouse-operator/wheelhouse/libs/api/v1beta2"
)

type schema = apiextensions.JSONSchemaProps

var textMap = schema{Type: "object", AdditionalProperties: &apiextensions.JSONSchemaPropsOrBool{Schema: &schema{Type: "string"}}}

// metadata is what a CRD's own schema leaves to the API server.
var metadata = schema{Type: "object", Required: []string{"name"}, Properties: map[string]schema{
	"name": {Type: "string"}, "namespace": {Type: "string"}, "labels": textMap, "annotations": textMap,
	"generateName": {}, "uid": {}, "resourceVersion": {}, "generation": {}, "creationTimestamp": {}, "deletionTimestamp": {},
	"deletionGracePeriodSeconds": {}, "finalizers": {}, "ownerReferences": {}, "managedFields": {}, "selfLink": {},
}}

// checkSchema reports whether the object is of one of wheelhouse's kinds, and checks it if so.
func (s subject) checkSchema() bool {
	kind := s.GroupVersionKind()
	var kinds, versions []string
	for _, crd := range charts.CRDs() {
		if crd.Spec.Group == api.GroupVersion.Group {
			kinds = append(kinds, crd.Spec.Names.Kind)
		}
		if crd.Spec.Names.Kind != kind.Kind || crd.Spec.Group != kind.Group && !strings.HasPrefix(kind.Kind, "Shturval") {
			continue
		}
		for _, version := range crd.Spec.Versions {
			if versions = append(versions, crd.Spec.Group+"/"+version.Name); version.Name != kind.Version || crd.Spec.Group != kind.Group {
				continue
			}
			root := *version.Schema.OpenAPIV3Schema
			root.Properties, root.Required = maps.Clone(root.Properties), append(slices.Clone(root.Required), "metadata")
			root.Properties["metadata"], root.Properties["status"] = metadata, schema{}
			s.checkValue(nil, s.Object.Object, &root)
			if name := s.GetName(); name != "" && len(validation.IsDNS1123Subdomain(name)) > 0 {
				s.report(Error, path{"metadata", "name"}, "use at most 253 lower-case letters, digits, hyphens and dots")
			}
			return true
		}
	}
	if versions != nil {
		s.report(Error, path{"apiVersion"}, "is not served; use %s", strings.Join(versions, " or "))
	} else if kind.Group == api.GroupVersion.Group {
		s.report(Error, path{"kind"}, "is not one of wheelhouse's; %s", spelling.Suggest(kind.Kind, kinds, "use "+strings.Join(kinds, ", ")))
	}
	return false
}

var typeNames = map[string]string{
	"object": "a map", "array": "a list", "string": "a string", "integer": "a whole number", "number": "a number", "boolean": "true or false",
}

func typeOf(value any) string {
	switch value.(type) {
	case map[string]any:
		return "object"
	case []any:
		return "array"
	case string:
		return "string"
	case int64:
		return "integer"
	case float64:
		return "number"
	case bool:
		return "boolean"
	}
	return ""
}

func (s subject) checkValue(at path, value any, want *schema) {
	got := typeOf(value)
	if want.Type == "" {
		return
	}
	if got != want.Type && (got != "integer" || want.Type != "number") {
		form := formOf(want)
		if form == "" {
			if form = typeNames[want.Type]; want.Type == "string" && got != "object" && got != "array" && got != "" {
				form += "; put it in quotes"
			}
		}
		s.report(Error, at, "must be %s", form)
		return
	}
	within := func(n int, least, most *int64, unit string) {
		if least != nil && int64(n) < *least {
			s.report(Error, at, "needs %d or more %s", *least, unit)
		} else if most != nil && int64(n) > *most {
			s.report(Error, at, "has %d %s, and the limit is %d", n, unit, *most)
		}
	}
	switch v := value.(type) {
	case map[string]any:
		s.checkFields(at, v, want)
	case []any:
		within(len(v), want.MinItems, want.MaxItems, "items")
		for i := 0; want.Items != nil && i < len(v); i++ {
			s.checkValue(at.to(i), v[i], want.Items.Schema)
		}
	case string:
		within(utf8.RuneCountInString(v), want.MinLength, want.MaxLength, "characters")
		s.checkText(at, v, want)
	case int64:
		s.checkChoice(at, strconv.FormatInt(v, 10), want)
		if want.Minimum != nil && float64(v) < *want.Minimum {
			s.report(Error, at, "must be %v or more", *want.Minimum)
		} else if want.Maximum != nil && float64(v) > *want.Maximum {
			s.report(Error, at, "must be %v or less", *want.Maximum)
		}
	}
}

// formOf describes the values of an enum or a duration. It is empty for any other field.
func formOf(want *schema) string {
	switch isDuration := strings.Contains(want.Pattern, "(ms|s|m|h)"); {
	case len(want.Enum) > 0:
		return "one of " + strings.Join(choicesOf(want), ", ")
	case isDuration && compiled(want.Pattern).MatchString("7d"):
		return "a duration in minutes, hours or days, such as 90m, 48h or 7d"
	case isDuration:
		return "a duration in seconds, minutes or hours, such as 90m or 48h"
	}
	return ""
}

func choicesOf(want *schema) []string {
	allowed := make([]string, len(want.Enum))
	for i, choice := range want.Enum {
		if json.Unmarshal(choice.Raw, &allowed[i]) != nil {
			allowed[i] = string(choice.Raw)
		}
	}
	return allowed
}

// checkChoice takes a string, or a number in digits.
func (s subject) checkChoice(at path, text string, want *schema) {
	if len(want.Enum) > 0 && !slices.Contains(choicesOf(want), text) {
		s.report(Error, at, "must be %s", formOf(want))
	}
}

func (s subject) checkText(at path, text string, want *schema) {
	s.checkChoice(at, text, want)
	if pattern := compiled(want.Pattern); pattern != nil && !pattern.MatchString(text) {
		if form := formOf(want); form != "" {
			s.report(Error, at, "must be %s", form)
		} else {
			s.report(Error, at, "must match %s", want.Pattern)
		}
	}
}

// patterns are those of the CRDs, so they are few.
var patterns sync.Map

// compiled returns nil for a pattern that Go cannot read.
func compiled(pattern string) *regexp.Regexp {
	known, ok := patterns.Load(pattern)
	if !ok {
		known, _ = regexp.Compile(pattern)
		patterns.Store(pattern, known)
	}
	return known.(*regexp.Regexp)
}

func (s subject) checkFields(at path, fields map[string]any, want *schema) {
	known := slices.Sorted(maps.Keys(want.Properties))
	for _, name := range want.Required {
		if fields[name] == nil && want.Properties[name].Default == nil {
			s.report(Error, at.to(name), "is required; add it")
		}
	}
	for _, name := range slices.Sorted(maps.Keys(fields)) {
		property, isKnown := want.Properties[name]
		if more := want.AdditionalProperties; !isKnown && more != nil && more.Schema != nil {
			property, isKnown = *more.Schema, true
		}
		switch {
		case isKnown && fields[name] != nil: // the server drops a null
			s.checkValue(at.to(name), fields[name], &property)
		case isKnown || want.XPreserveUnknownFields != nil && *want.XPreserveUnknownFields:
		default:
			otherwise := fmt.Sprintf("remove it, or see kubectl explain %s", strings.TrimSuffix(strings.ToLower(s.GetKind())+"."+at.String(), "."))
			if _, lower := want.Properties["spec"].Properties[name]; lower {
				otherwise = "indent it under spec"
			}
			s.reportKey(Error, at.to(name), "unknown field; %s", spelling.Suggest(name, known, otherwise))
		}
	}
}
