package definition

import (
	"math"
	"slices"
	"strconv"
	"strings"
	"time"

	"go.yaml.in/yaml/v3"
	"k8s.io/apimachinery/pkg/util/validation"
)

// Text is a scalar as it was written, so 007 and 1.10 stay what they are.
func (n Node) Text() string {
	if !n.is(yaml.ScalarNode, "a single value; put text that holds YAML's marks in quotes") {
		return ""
	}
	if n.value.Tag == "!!binary" || !strings.HasPrefix(n.value.Tag, "!!") {
		n.Fail("has a YAML tag; remove it, or put text that begins with ! in quotes")
	}
	return n.value.Value
}

// Int is a whole number within bounds, quoted or not.
func (n Node) Int(fallback, least, most int) int {
	if !n.Present() {
		return fallback
	}
	// Helm prints some whole numbers as floats.
	number, err := strconv.ParseFloat(strings.TrimSpace(n.Text()), 64)
	if err != nil || number != math.Trunc(number) || number < float64(least) || number > float64(most) {
		n.Fail("must be a whole number from %d to %d", least, most)
		return fallback
	}
	return int(number)
}

// Bool is true or false, quoted or not. An absent one is false.
func (n Node) Bool() bool {
	text := strings.ToLower(n.Text())
	if slices.Contains([]string{"true", "yes", "on"}, text) {
		return true
	}
	if n.Present() && !slices.Contains([]string{"false", "no", "off"}, text) {
		n.Fail("must be true or false")
	}
	return false
}

// Duration is a time such as 12h, from a second to a year.
func (n Node) Duration(fallback time.Duration) time.Duration {
	if !n.Present() {
		return fallback
	}
	d, err := time.ParseDuration(strings.TrimSpace(n.Text()))
	if err != nil || d < time.Second || d > 8760*time.Hour {
		n.Fail("must be a time from 1s to 8760h, with the unit s, m or h")
		return fallback
	}
	return d
}

// Choice is one of some words.
func Choice[T ~string](n Node, fallback T, choices ...T) T {
	if !n.Present() {
		return fallback
	}
	choice := T(n.Text())
	if !slices.Contains(choices, choice) {
		n.Fail("must be %s", oneOf(choices))
		return fallback
	}
	return choice
}

// SecretName is the name of a Secret in the definition's namespace.
func (n Node) SecretName() string {
	name := n.Text()
	n.checkSecretName(name)
	return name
}

func (n Node) checkSecretName(name string) {
	if len(validation.IsDNS1123Subdomain(name)) > 0 {
		n.Fail("must name a Secret in this namespace, in at most 253 lower-case letters, digits, '-' and '.'")
	} else if err := CheckSecretName(name); err != nil {
		n.Fail("%v", err)
	}
}

// DataKey is a key of a Secret's data.
func (n Node) DataKey() string {
	key := n.Text()
	if len(validation.IsConfigMapKey(key)) > 0 {
		n.Fail("must name a key, in at most 253 letters, digits, '-', '_' and '.'")
	}
	return key
}
