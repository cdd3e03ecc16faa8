package helm

import (
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

const (
	// firstLarge is the least whole number that Go prints with an exponent when it is a float64.
	firstLarge = 1e6
	// firstInexact is the least whole number that a float64 may round.
	firstInexact = 1 << 53
)

// numbering is one way to hand whole numbers to templates: those below it as
// float64, which is how Helm reads a values file, and the others as int64.
type numbering int64

// numberings are tried in this order, until one renders with no format mark.
//
// The first is Helm's but for large numbers, which keep their digits. The second
// is for a chart that needs integers, as --set gives them. The third is for one
// that needs a large number as a float too. integersFirst swaps the first two.
func numberings(integersFirst bool) []numbering {
	if integersFirst {
		return []numbering{0, firstLarge, firstInexact}
	}
	return []numbering{firstLarge, 0, firstInexact}
}

// apply returns a copy of a value, and the whole numbers that have become floats.
// Where exact, a tree of the same shape, has a value, nothing is converted.
func (n numbering) apply(value, exact any) (_ any, floats []int64) {
	switch v := value.(type) {
	case int64:
		if exact == nil && -int64(n) < v && v < int64(n) {
			return float64(v), []int64{v}
		}
	case map[string]any:
		table, _ := exact.(map[string]any)
		converted := make(map[string]any, len(v))
		for key, item := range v {
			var more []int64
			converted[key], more = n.apply(item, table[key])
			floats = append(floats, more...)
		}
		return converted, floats
	case []any:
		list, _ := exact.([]any)
		converted := slices.Clone(v)
		for i, item := range v {
			var more []int64
			var exactItem any
			if i < len(list) {
				exactItem = list[i]
			}
			converted[i], more = n.apply(item, exactItem)
			floats = append(floats, more...)
		}
		return converted, floats
	}
	return value, nil
}

// exponent matches a float as Go prints a large one, but not inside a word or a run of base64.
var exponent = regexp.MustCompile(`(?:^|[^A-Za-z0-9+/.])\d(?:\.\d+)?e\+\d+`)

// restoreDigits writes out the given numbers that templates have printed with an exponent.
func restoreDigits(files map[string]string, given []int64) {
	digits := map[string]string{}
	for _, number := range given {
		if number = max(number, -number); number >= firstLarge {
			digits[fmt.Sprint(float64(number))] = strconv.FormatInt(number, 10)
		}
	}
	if len(digits) == 0 {
		return
	}
	for name, text := range files {
		files[name] = exponent.ReplaceAllStringFunc(text, func(match string) string {
			start := strings.IndexAny(match, "0123456789")
			if whole, ok := digits[match[start:]]; ok {
				return match[:start] + whole
			}
			return match
		})
	}
}

// aboutTypes reports whether a render failed because a value had the wrong Go type.
func aboutTypes(err error) bool {
	return strings.Contains(err.Error(), "incompatible types for comparison") || strings.Contains(err.Error(), "wrong type for value")
}
