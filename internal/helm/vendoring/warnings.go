package vendoring

import (
	"bytes"
	"cmp"
	"fmt"
	"path"
	"regexp"
	"slices"
	"strings"
	"unicode/utf8"
)

const quoted = `"(?:\\.|[^"\\])*"|` + "`[^`]*`" + `|'(?:\\.|[^'\\])+'`

var (
	// A comment, or an action as the first group.
	templateCode = regexp.MustCompile(`(?s)\{\{(?:-\s)?/\*.*?\*/(?:\s-)?\}\}|(\{\{(?:` + quoted + "|[^\"`'])*?" + `\}\})`)
	// Constants, fields and variables match whole, so only a call equals a function's name.
	templateWord = regexp.MustCompile(`(?s)` + quoted + `|[\w.$]+`)
	hookLine     = regexp.MustCompile(`(?m)^[^#\n]*helm\.sh/hook["']?[ \t]*:[ \t]*([^#}\r\n]*)`)
	// Files that never reach a render.
	unrendered = regexp.MustCompile(`(^|/)templates/tests/|NOTES\.txt$|\.(md|gotmpl)$|^(ci|tests|crds)/`)
)

var (
	allowedHooks    = []string{"pre-install", "post-install", "pre-upgrade", "post-upgrade"}
	randomFunctions = strings.Fields(`randAlpha randAlphaNum randAscii randBytes randInt randNumeric shuffle uuidv4
		bcrypt htpasswd encryptAES genPrivateKey genCA genCAWithKey
		genSelfSignedCert genSelfSignedCertWithKey genSignedCert genSignedCertWithKey`)
)

// Warnings lists, as "FILE:LINE: what", the patterns in the chart that OKDP
// forbids, and the subcharts that okdp.vendor.render would refuse.
func (c Chart) Warnings() []string {
	var warnings []string
	for _, file := range c.files.paths() {
		data := c.files[file]
		var found []finding
		if subchartMetadata.MatchString(file) {
			if m, _ := parseMetadata(data); m.Type != "library" {
				found = []finding{{0, "an application subchart cannot be rendered; add " + path.Dir(file) + " to drop"}}
			}
		} else if !unrendered.MatchString(file) && utf8.Valid(data) {
			found = scan(data)
		}
		for _, f := range found {
			line := 1 + bytes.Count(data[:f.offset], []byte("\n"))
			warnings = append(warnings, fmt.Sprintf("vendor/%s/%s:%d: %s", c.Name, file, line, f.message))
		}
	}
	return slices.Compact(warnings)
}

type finding struct {
	offset  int
	message string
}

// scan reads text as a template. Values and plain files count too: charts pass
// them to tpl.
func scan(text []byte) []finding {
	var found []finding
	uncommented := bytes.Clone(text)
	for _, code := range templateCode.FindAllSubmatchIndex(text, -1) {
		start, end := code[0], code[1]
		if isComment := code[2] < 0; isComment {
			copy(uncommented[start:end], bytes.Repeat([]byte("\n"), end-start))
			continue
		}
		for _, word := range templateWord.FindAllIndex(text[start:end], -1) {
			if message := functionWarning(string(text[start+word[0] : start+word[1]])); message != "" {
				found = append(found, finding{start + word[0], message})
			}
		}
	}
	for _, match := range hookLine.FindAllSubmatchIndex(uncommented, -1) {
		for _, message := range hookWarnings(string(text[match[2]:match[3]])) {
			found = append(found, finding{match[2], message})
		}
	}
	slices.SortStableFunc(found, func(a, b finding) int { return cmp.Compare(a.offset, b.offset) })
	return found
}

func functionWarning(name string) string {
	switch {
	case name == "lookup":
		return "lookup makes the render depend on the cluster"
	case name == "now" || name == "ago":
		return name + " makes the render depend on the clock"
	case slices.Contains(randomFunctions, name):
		return name + " is random, so each render differs"
	}
	return ""
}

func hookWarnings(value string) []string {
	const allowed = "only pre- and post-install and -upgrade hooks are allowed"
	if strings.Contains(value, "{{") {
		return []string{"this hook is computed; " + allowed}
	}
	var messages []string
	for _, hook := range strings.FieldsFunc(value, func(r rune) bool { return strings.ContainsRune(", \t\"'", r) }) {
		if !slices.Contains(allowedHooks, hook) {
			messages = append(messages, fmt.Sprintf("hook %q: %s", hook, allowed))
		}
	}
	return messages
}
