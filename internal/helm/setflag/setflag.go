// Package setflag applies Helm's --set flags to values, with Helm's own parser.
// It does no I/O, and an error quotes nothing but the flag's own text.
package setflag

import (
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"helm.sh/helm/v3/pkg/strvals"

	"github.com/wheelhouse-operator/wheelhouse/internal/helm/values"
)

// Names are the flags, in the order in which Helm applies them.
var Names = []string{"set-json", "set", "set-string", "set-literal"}

// mostItems bounds the sum of a flag's list indexes. Helm fills a list up to its index.
const mostItems = 65536

// Flag is one use of a flag.
type Flag struct{ Name, Text string }

// Sort puts flags into Helm's order, and keeps that of the uses of one flag.
func Sort(flags []Flag) {
	slices.SortStableFunc(flags, func(a, b Flag) int { return slices.Index(Names, a.Name) - slices.Index(Names, b.Name) })
}

// Apply returns a copy of some values, with the flag's on top.
func (f Flag) Apply(under map[string]any) (map[string]any, error) {
	if listItems(f.Text) > mostItems {
		return nil, fmt.Errorf("the list indexes add up to more than %d; write the lists in spec.customvalues", mostItems)
	}
	merged := map[string]any{}
	values.Overlay(merged, under)
	if err := f.parseInto(merged); err != nil {
		if strings.Contains(err.Error(), "interface conversion") {
			return nil, errors.New("a path leads through a value that is not the map or the list that it takes it for; correct the path, or that value")
		}
		return nil, fmt.Errorf("%w; write it as for Helm's --%s, such as %s", err, f.Name, examples[f.Name])
	}
	return values.FromJSON(values.Canonical(merged))
}

var examples = map[string]string{
	"set-json": `a.b={"c":1},d=[2]`, "set": "a.b=1,c[0]=x", "set-string": "a.b=1,c[0]=x", "set-literal": "a.b=any text",
}

func (f Flag) parseInto(merged map[string]any) error {
	switch {
	case f.Name == "set":
		return strvals.ParseInto(f.Text, merged)
	case f.Name == "set-string":
		return strvals.ParseIntoString(f.Text, merged)
	case f.Name == "set-literal":
		return strvals.ParseLiteralInto(f.Text, merged)
	case !strings.HasPrefix(strings.TrimSpace(f.Text), "{"):
		return strvals.ParseJSON(f.Text, merged)
	}
	// Helm 4 also takes a whole object.
	layer, err := values.FromJSON([]byte(f.Text))
	values.Overlay(merged, layer)
	return err
}

var index = regexp.MustCompile(`\[\+?(\d+)\]`)

// listItems adds up the indexes in a flag's paths. A JSON list of one number ends its value, and an index never does.
func listItems(text string) (sum int) {
	text = strings.ReplaceAll(text, `\`, "")
	for _, at := range index.FindAllStringSubmatchIndex(text, -1) {
		if rest := text[at[1]:]; rest != "" && strings.ContainsAny(rest[:1], "[.=") {
			n, _ := strconv.Atoi(text[at[2]:at[3]]) // too large a number gives the largest
			sum += min(n, mostItems+1)
		}
	}
	return sum
}
