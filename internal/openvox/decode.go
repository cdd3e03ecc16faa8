package openvox

import (
	"encoding/json"
	"errors"
	"reflect"
	"strconv"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	strictjson "sigs.k8s.io/json"
)

// decode fills into from the part of obj at f, such as its spec. It returns
// the paths of the fields that into has no place for, and false after it has
// reported a value of the wrong type.
func (f field) decode(obj *unstructured.Unstructured, into any) (unknown []field, ok bool) {
	raw, err := json.Marshal(withoutNulls(obj.Object[f.path]))
	if !f.check(err) {
		return nil, false
	}
	strictErrors, err := strictjson.UnmarshalStrict(raw, into, strictjson.DisallowUnknownFields)
	if mismatch := (*json.UnmarshalTypeError)(nil); errors.As(err, &mismatch) {
		if mismatch.Field != "" {
			f = f.child(mismatch.Field)
		}
		f.invalid("%s", typeAdvice(mismatch))
		return nil, false
	}
	for _, strictError := range strictErrors {
		if at := strictjson.FieldError(nil); errors.As(strictError, &at) {
			unknown = append(unknown, f.child(strings.Trim(quote(at.FieldPath()), `"`)))
		}
	}
	return unknown, f.check(err)
}

// withoutNulls drops null fields, as the API server does.
func withoutNulls(value any) any {
	switch v := value.(type) {
	case map[string]any:
		out := make(map[string]any, len(v))
		for key, item := range v {
			if item != nil {
				out[key] = withoutNulls(item)
			}
		}
		return out
	case []any:
		out := make([]any, len(v))
		for i, item := range v {
			out[i] = withoutNulls(item)
		}
		return out
	}
	return value
}

// typeAdvice explains a mismatch without repeating the value.
func typeAdvice(e *json.UnmarshalTypeError) string {
	got, _, _ := strings.Cut(e.Value, " ")
	unquote := ""
	if got == "string" {
		unquote = ", without quotes"
	}
	switch e.Type.Kind() {
	case reflect.String:
		switch got {
		case "bool":
			return "must be text, and YAML reads a bare true, false, on, off, yes or no as a boolean; put the value in quotes"
		case "number":
			return "must be text, not a number; put the value in quotes"
		}
		return "must be text"
	case reflect.Int32:
		return "must be a whole number of at most " + strconv.Itoa(1<<31-1) + unquote
	case reflect.Bool:
		return "must be true or false" + unquote
	case reflect.Slice:
		return `must be a list; start each entry with "- "`
	default:
		return "must be a mapping of fields"
	}
}
