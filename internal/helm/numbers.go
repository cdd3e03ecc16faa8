package helm

import (
	"context"
	"errors"
	"fmt"
	"net/url"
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

// renderNumbers tries each numbering that gives the templates other values, and
// keeps the first output with the fewest format marks.
func renderNumbers(ctx context.Context, in Request) (best output, failure error) {
	var tried []int
	fewest := -1
	for _, n := range numberings(in.IntegersFirst) {
		values, floats := n.apply(in.Values, in.SetValues)
		if slices.Contains(tried, len(floats)) {
			continue
		}
		tried = append(tried, len(floats))
		out, err := renderOnce(ctx, in, values.(map[string]any), floats)
		if _, invalid := errors.AsType[schemaError](err); invalid {
			return output{}, err // a schema does not tell 3 from 3.0
		}
		if err != nil {
			// A complaint about types says little, if other types lead on to the real cause.
			if failure == nil || aboutTypes(failure) && !aboutTypes(err) {
				failure = err
			}
			continue
		}
		in.SkipSchemaValidation = true // the values have passed
		if marks := out.marks(); fewest < 0 || marks < fewest {
			best, fewest = out, marks
		}
		if fewest == 0 && n == firstLarge {
			return withHelmsBranches(ctx, in, best, len(floats)), nil
		}
		if fewest == 0 {
			break
		}
	}
	if fewest >= 0 {
		return best, nil
	}
	return output{}, failure
}

// withHelmsBranches renders once more if a large number is still an integer, since a chart
// may ask for its type and leave a field out. The render with Helm's floats wins if it has
// more lines, and every number keeps its digits in it.
//
// Any other difference speaks for the integers: it may be a hash of the number's text.
func withHelmsBranches(ctx context.Context, in Request, first output, converted int) output {
	values, floats := numbering(firstInexact).apply(in.Values, in.SetValues)
	if len(floats) == converted {
		return first
	}
	helms, err := renderOnce(ctx, in, values.(map[string]any), floats)
	lines := func(text string) int { return strings.Count(text, "\n") + 1 }
	if err != nil || helms.marks() > 0 || helms.sum(lines) <= first.sum(lines) {
		return first
	}
	for printed := range withExponents(floats) {
		for _, form := range append(inBase64(printed), printed, strings.ToUpper(printed), url.QueryEscape(printed)) {
			count := func(text string) int { return strings.Count(text, form) }
			if helms.sum(count) > first.sum(count) {
				return first
			}
		}
	}
	return helms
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

// exponent matches a float as Go prints a large one. One without a point may be part of a run of base64, so it must stand apart.
var exponent = regexp.MustCompile(`(?:^|[^0-9.])\d\.\d+e\+\d+|(?:^|[^A-Za-z0-9+/.])\de\+\d+`)

// withExponents has the digits of the large ones among some numbers, by how Go prints them as floats.
func withExponents(numbers []int64) map[string]string {
	digits := map[string]string{}
	for _, number := range numbers {
		if number = max(number, -number); number >= firstLarge {
			digits[fmt.Sprint(float64(number))] = strconv.FormatInt(number, 10)
		}
	}
	return digits
}

// restoreDigits writes out the given numbers that templates have printed with an exponent.
func restoreDigits(files map[string]string, given []int64) {
	digits := withExponents(given)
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
