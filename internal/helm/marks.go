package helm

import (
	"encoding/base64"
	"regexp"
	"slices"
	"strings"
)

// formatMark is what printf leaves where a verb does not fit its argument, as in %!d(float64=3).
var formatMark = regexp.MustCompile(`%![A-Za-z]?\(`)

// hiddenMarks are the telling parts of such marks after urlquery, and after
// b64enc at each of its three offsets, as a Secret would hold them.
var hiddenMarks = func() (forms []string) {
	for _, part := range []string{"(float64=", "(int64=", "(string=", "(bool=true", "(bool=false", "(<nil>)", "(MISSING)", "%!(EXTRA"} {
		for offset := range 3 {
			encoded := base64.RawStdEncoding.EncodeToString([]byte(strings.Repeat(" ", offset) + part))
			// The characters at either end also depend on the text around the part.
			forms = append(forms, encoded[(offset*8+5)/6:(offset+len(part))*8/6])
		}
	}
	for _, verb := range []string{"d", "s", "g", "f", "q", "t", "x", ""} {
		forms = append(forms, "%25%21"+verb+"%28")
	}
	return forms
}()

func countMarks(text string) int {
	count := len(formatMark.FindAllStringIndex(text, -1))
	for _, form := range hiddenMarks {
		count += strings.Count(text, form)
	}
	return count
}

// marks counts the format marks in the objects and hooks of a render, and names their templates.
func (o output) marks() (count int, templates []string) {
	add := func(template, text string) {
		if n := countMarks(text); n > 0 {
			count, templates = count+n, append(templates, template)
		}
	}
	for _, d := range o.documents {
		add(d.template, d.content)
	}
	for _, h := range o.hooks {
		add(h.Path, h.Manifest)
	}
	slices.Sort(templates)
	return count, slices.Compact(templates)
}
