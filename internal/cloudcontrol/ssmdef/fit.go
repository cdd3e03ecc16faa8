package ssmdef

import (
	"encoding/json"
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strconv"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/wheelhouse-operator/wheelhouse/internal/kube"
)

// fitType checks an object of a built-in kind against its Go type, and unquotes
// the numbers and booleans that a template has quoted. Other kinds are left to the API server.
func fitType(obj *unstructured.Unstructured) error {
	goType, builtIn := kube.Scheme.AllKnownTypes()[obj.GroupVersionKind()]
	if !builtIn {
		return nil
	}
	_, err := fit(obj.Object, goType, "")
	return err
}

func fit(value any, t reflect.Type, path string) (_ any, err error) {
	if t.Kind() == reflect.Pointer {
		t = t.Elem()
	}
	// Quantities, times and bytes are written in ways of their own.
	if value == nil || reflect.PointerTo(t).Implements(reflect.TypeFor[json.Unmarshaler]()) || t == reflect.TypeFor[[]byte]() {
		return value, nil
	}
	wrong := func(what string) (any, error) { return nil, fmt.Errorf("%s: must be %s", path, what) }
	switch t.Kind() {
	case reflect.Struct, reflect.Map:
		fields, ok := value.(map[string]any)
		if !ok {
			return wrong("a mapping of keys to values")
		}
		return fields, fitFields(fields, t, path)
	case reflect.Slice:
		items, ok := value.([]any)
		if !ok {
			return wrong(`a list; begin each member with "- "`)
		}
		for i := 0; i < len(items) && err == nil; i++ {
			items[i], err = fit(items[i], t.Elem(), fmt.Sprintf("%s[%d]", path, i))
		}
	case reflect.String:
		if _, ok := value.(string); !ok {
			return wrong("text; put it in quotes")
		}
	case reflect.Int32, reflect.Int64:
		if value, err = strconv.ParseInt(fmt.Sprint(value), 10, t.Bits()); err != nil {
			return wrong("a whole number")
		}
	case reflect.Bool:
		if value, err = strconv.ParseBool(fmt.Sprint(value)); err != nil {
			return wrong("true or false")
		}
	}
	return value, err
}

func fitFields(fields map[string]any, t reflect.Type, path string) (err error) {
	known := map[string]reflect.Type{}
	if t.Kind() == reflect.Struct {
		for _, field := range reflect.VisibleFields(t) {
			// Of embedded structs, only those without a name of their own lend their fields.
			outer, _, _ := strings.Cut(t.Field(field.Index[0]).Tag.Get("json"), ",")
			if name, _, _ := strings.Cut(field.Tag.Get("json"), ","); name != "" && (len(field.Index) == 1 || outer == "") {
				known[name] = field.Type
			}
		}
	}
	for _, key := range slices.Sorted(maps.Keys(fields)) {
		fieldType, at := known[key], strings.TrimPrefix(fmt.Sprintf("%s.%.80s", path, key), ".")
		if t.Kind() == reflect.Map {
			fieldType = t.Elem()
		}
		if fieldType == nil {
			return fmt.Errorf("%s: unknown key; use one of %s", at, strings.Join(slices.Sorted(maps.Keys(known)), ", "))
		}
		if fields[key], err = fit(fields[key], fieldType, at); err != nil {
			return err
		}
	}
	return nil
}
