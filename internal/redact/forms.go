package redact

import (
	"encoding/base64"
	"encoding/json"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"

	"sigs.k8s.io/yaml"
)

// gap is what YAML may make of a space when it folds a long line: any white
// space, with backslashes in a double-quoted scalar, and all that quoted again.
var gap = regexp.MustCompile(`(?:\\*\s|\\+n)+`)

// form is one spelling of a secret.
type form struct {
	text string
	// words are the parts of the text between its gaps.
	words []string
}

func forms(value string) (all []form) {
	if len(value) < shortest {
		return nil
	}
	quoted := strconv.Quote(value)
	asJSON, _ := json.Marshal(value) // a string always encodes
	texts := []string{
		value, quoted[1 : len(quoted)-1], string(asJSON[1 : len(asJSON)-1]), yamlEscaped(value),
		strings.ReplaceAll(value, "'", `\'`), strings.ReplaceAll(value, "'", "''"), base64.StdEncoding.EncodeToString([]byte(value)),
	}
	for line := range strings.Lines(value) {
		texts = append(texts, strings.TrimSpace(line))
	}
	slices.Sort(texts)
	for _, text := range slices.Compact(texts) {
		if len(text) < shortest || text == "true" || text == "false" {
			continue
		}
		f := form{text: text}
		if strings.Contains(text, " ") {
			f.words = slices.DeleteFunc(gap.Split(text, -1), func(word string) bool { return word == "" })
		}
		all = append(all, f)
	}
	return all
}

// yamlEscaped is a value as YAML writes it between double quotes, or "" where that is as Go does.
func yamlEscaped(value string) string {
	if !utf8.ValidString(value) || !strings.ContainsFunc(value, func(r rune) bool { return r > '~' || r < ' ' && r != '\n' }) {
		return ""
	}
	data, _ := yaml.Marshal(value) // what it cannot write, no template has written
	if text, quoted := strings.CutPrefix(string(data), `"`); quoted {
		return strings.TrimSuffix(text, "\"\n")
	}
	return ""
}

func (f form) mayBeIn(text string) bool {
	if len(f.words) < 2 {
		return strings.Contains(text, f.text)
	}
	return !slices.ContainsFunc(f.words, func(word string) bool { return !strings.Contains(text, word) })
}

func (f form) maskIn(text string) string {
	text = strings.ReplaceAll(text, f.text, mask)
	if len(f.words) < 2 || !f.mayBeIn(text) {
		return text
	}
	words := make([]string, len(f.words))
	for i, word := range f.words {
		words[i] = regexp.QuoteMeta(word)
	}
	folded, err := regexp.Compile(strings.Join(words, gap.String()))
	if err != nil {
		return text // it is not text, so YAML has not folded it
	}
	return folded.ReplaceAllLiteralString(text, mask)
}
