package helm

import (
	"encoding/base64"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

// formatMark is what printf leaves where a verb does not fit its argument, as in %!d(float64=3).
var formatMark = regexp.MustCompile(`%![A-Za-z]?\(|%!.\((?:MISSING|<nil>|\w+=)`)

// hiddenMarks are the telling parts of such marks after urlquery and after b64enc, as a Secret would hold them.
var hiddenMarks = func() (forms []string) {
	for _, part := range []string{
		"(float64=", "(int64=", "(string=", "(bool=true", "(bool=false", "(<nil>)", "(MISSING)", "%!(EXTRA", "%!s(int=", "%!q(int=", "%!f(int=", "%!g(int=", "%!t(int=",
	} {
		forms = append(forms, inBase64(part)...)
	}
	for _, verb := range []string{"d", "s", "g", "f", "q", "t", "x", ""} {
		forms = append(forms, "%25%21"+verb+"%28")
	}
	return forms
}()

// inBase64 returns what b64enc makes of a part of a text, at each of its three offsets.
func inBase64(part string) (forms []string) {
	for offset := range 3 {
		encoded := base64.RawStdEncoding.EncodeToString([]byte(strings.Repeat(" ", offset) + part))
		// The characters at either end also depend on the text around the part.
		forms = append(forms, encoded[(offset*8+5)/6:(offset+len(part))*8/6])
	}
	return forms
}

func countMarks(text string) int {
	count := len(formatMark.FindAllStringIndex(text, -1))
	for _, form := range hiddenMarks {
		count += strings.Count(text, form)
	}
	return count
}

// marks counts the format marks in the objects and the hooks of a render.
func (o output) marks() int { return o.sum(countMarks) }

// sum adds up a count over the objects and the hooks of a render.
func (o output) sum(of func(text string) int) (count int) {
	for _, d := range o.documents {
		count += of(d.content)
	}
	for _, h := range o.hooks {
		count += of(h.Manifest)
	}
	return count
}

// MarkedFields returns the paths of an object's fields that hold a mark of printf, such as %!d(string=3).
func MarkedFields(obj map[string]any) (paths []string) {
	var steps []string
	var visit func(step string, value any)
	visit = func(step string, value any) {
		steps = append(steps, step)
		if text, _ := value.(string); countMarks(text)+countMarks(step) > 0 {
			paths = append(paths, strings.TrimPrefix(strings.Join(steps, ""), "."))
		}
		table, _ := value.(map[string]any)
		for key, item := range table {
			visit("."+key, item)
		}
		list, _ := value.([]any)
		for i, item := range list {
			visit("["+strconv.Itoa(i)+"]", item)
		}
		steps = steps[:len(steps)-1]
	}
	visit("", obj)
	slices.Sort(paths)
	return paths
}
