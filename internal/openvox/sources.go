package openvox

import (
	"encoding/base64"
	"fmt"
	"unicode/utf8"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/wheelhouse-operator/wheelhouse/internal/openvox/conffile"
	"github.com/wheelhouse-operator/wheelhouse/libs/api/openvox/v1alpha1"
)

func hidden(source string) conffile.Object { return conffile.Of("hidden", source) }

// inline returns a credential that is written in a spec, or hides it.
func (r *render) inline(at field, value string) any {
	if r.HideSecrets {
		return hidden(at.path)
	}
	return value
}

// resolve returns the value that the reference at selects, or hides it. A
// value that is required may not be empty.
func (r *render) resolve(at field, kind string, selector v1alpha1.KeyRef, required bool) any {
	ref := Ref{kind, selector.Name}
	standIn := hidden(fmt.Sprintf("%s %s, key %s", kind, selector.Name, selector.Key))
	if !at.child("name").required(selector.Name) || !at.child("key").required(selector.Key) {
		return standIn
	}
	if r.AllowMissingSecrets && kind == KindSecret && ref.valid() && r.named[ref] == nil {
		return standIn
	}
	obj := r.lookUp(at, ref)
	if obj == nil {
		return standIn
	}
	if _, rendered := obj.GetAnnotations()[v1alpha1.RenderedFromAnnotation]; rendered {
		// Each render would change its own input.
		at.invalid("%s is itself rendered from a Config; name the Secret that holds the original value", ref)
		return standIn
	}
	value, found, ok := r.keyOf(obj, selector.Key)
	switch {
	case !ok:
	case !found:
		at.report(Problem{
			Reason: v1alpha1.ReasonReferenceNotFound,
			Detail: fmt.Sprintf("%s has no key %s; add it or correct this field", ref, quote(selector.Key)),
		})
	case !utf8.ValidString(value):
		at.invalid("key %s of %s is not UTF-8 text; store the value in a text form such as hex", quote(selector.Key), ref)
	case required && value == "":
		at.invalid("key %s of %s is empty; give it a value", quote(selector.Key), ref)
	case !r.HideSecrets:
		return value
	}
	return standIn
}

// keyOf reads a key of a Secret or a ConfigMap. ok is false once it has
// reported the object as malformed.
func (r *render) keyOf(obj *unstructured.Unstructured, key string) (value string, found, ok bool) {
	plain, encoded := "stringData", "data"
	if obj.GetKind() == KindConfigMap {
		plain, encoded = "data", "binaryData"
	}
	for _, part := range []string{plain, encoded} {
		var values map[string]string
		at := r.in(refTo(obj)).child(part)
		if _, ok := at.decode(obj, &values); !ok {
			return "", false, false
		}
		if value, found = values[key]; !found {
			continue
		}
		if part == plain {
			return value, true, true
		}
		raw, err := base64.StdEncoding.DecodeString(value)
		if err != nil {
			at.key(key).invalid("is not base64; encode it, or move it to %s", plain)
		}
		return string(raw), true, err == nil
	}
	return "", false, true
}
