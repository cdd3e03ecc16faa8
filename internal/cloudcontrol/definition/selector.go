package definition

import (
	"strings"

	corev1 "k8s.io/api/core/v1"
)

// Selector picks the ConfigMaps of one module.
type Selector struct {
	Label Label
	// Suffix, unless empty, also picks those whose name ends in it and that have Item.
	// Without the item such a name says nothing: -ssm has other meanings.
	Suffix string
	Item   Item
}

// Selects reports whether a ConfigMap is one of the module's definitions.
func (s Selector) Selects(configMap *corev1.ConfigMap) bool {
	return s.Label.Selects(configMap) || s.SelectsByName(configMap)
}

// SelectsByName reports whether it would be one with no label.
func (s Selector) SelectsByName(configMap *corev1.ConfigMap) bool {
	if !s.FitsName(configMap.Name) {
		return false
	}
	_, absent := s.Item.In(configMap)
	return absent == nil
}

// FitsName reports whether a name has the suffix.
func (s Selector) FitsName(name string) bool {
	return s.Suffix != "" && strings.HasSuffix(name, s.Suffix)
}

// LabelSelector is the narrowest selector that lists all the definitions.
func (s Selector) LabelSelector() string {
	if s.Suffix != "" {
		return ""
	}
	return s.Label.String()
}
