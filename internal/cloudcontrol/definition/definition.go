// Package definition is what secretdef, stekdef and ssmdef share: the label or name
// that selects a ConfigMap, the strict reading of its item, and the marks of
// ownership on what it makes. It does no I/O.
package definition

import (
	"fmt"
	"strings"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/validation"
)

// MaxBytes limits one definition.
const MaxBytes = 256 << 10

// Item is the key of a ConfigMap that holds a definition.
type Item string

// In returns the item's content.
func (i Item) In(configMap *corev1.ConfigMap) ([]byte, error) {
	if text, ok := configMap.Data[string(i)]; ok {
		return []byte(text), nil
	}
	// kubectl puts a UTF-16 file here.
	if data, ok := configMap.BinaryData[string(i)]; ok {
		return data, nil
	}
	return nil, fmt.Errorf("%s: the ConfigMap has no such item; add it under data, or remove the label that selects the ConfigMap", i)
}

// CheckSize refuses content beyond MaxBytes.
func (i Item) CheckSize(data []byte) error {
	if len(data) > MaxBytes {
		return fmt.Errorf("%s: is larger than %d KiB; split it over several ConfigMaps", i, MaxBytes>>10)
	}
	return nil
}

// Label selects the ConfigMaps of one module. As a flag it is KEY=VALUE, or KEY for KEY=true.
type Label struct{ Key, Value string }

// Selects reports whether an object carries the label.
func (l Label) Selects(obj metav1.Object) bool { return obj.GetLabels()[l.Key] == l.Value }

// String is the label as a selector.
func (l Label) String() string { return l.Key + "=" + l.Value }

// Type implements pflag.Value.
func (Label) Type() string { return "label" }

// Set implements pflag.Value.
func (l *Label) Set(text string) error {
	key, value, found := strings.Cut(text, "=")
	if !found {
		value = "true"
	}
	if value == "" || len(validation.IsQualifiedName(key))+len(validation.IsValidLabelValue(value)) > 0 {
		return fmt.Errorf("use a Kubernetes label, as KEY or KEY=VALUE")
	}
	l.Key, l.Value = key, value
	return nil
}
