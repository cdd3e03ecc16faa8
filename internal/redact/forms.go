package redact

import (
	"net/url"
	"slices"
	"strings"
	"unicode/utf8"
)

const (
	// longestEncoded bounds the values that get every form, since those take some
	// hundred times their size. A longer one is a file, which charts quote, hash or put in base64.
	longestEncoded = 16 << 10
	// shortestHash is how much of the start of a hash is recognized.
	shortestHash = 8
)

// form is one spelling of a secret.
type form struct {
	text string
	// before and after count the characters beside the text that hold some of the secret's bits.
	before, after int
	// rest follows the text, whole or cut short.
	rest string
	// foldable is true if YAML may have broken the text's lines at its spaces.
	foldable bool
}

// forms returns the spellings of a value: through one template function or a
// usual pair of them, and then as an error quotes that.
func forms(value string) map[form]bool {
	if len(value) < shortest {
		return nil
	}
	all := map[form]bool{}
	add := func(forms ...form) {
		for _, f := range forms {
			if len(f.text) >= shortest && !strings.EqualFold(f.text, "true") && !strings.EqualFold(f.text, "false") {
				all[f] = true
			}
		}
	}
	texts := encoded([]string{value}, quotings)
	for line := range strings.Lines(value) {
		texts = append(texts, encoded([]string{strings.TrimSpace(line)}, []encoding{goEscaped})...)
	}
	add(inBase64.forms(value)...)
	add(hashForms(value)...)

	if len(value) <= longestEncoded {
		plain := distinct(append(decoded(value), value, strings.TrimSpace(value)))
		for _, text := range plain {
			add(binaryForms(text)...)
			if utf8.ValidString(text) {
				texts = append(texts, encoded([]string{text}, conversions())...)
			}
		}
		texts = slices.Concat(texts, encoded(plain, quotings), encoded(plain, escapings))
		texts = encoded(texts, []encoding{goEscaped, jsonEscaped})
	}
	for _, text := range texts {
		add(form{text: text, foldable: strings.Contains(text, " ")})
	}
	return all
}

// binaryForms are the spellings that leave nothing of a value readable.
func binaryForms(value string) []form {
	asBase64 := inBase64.encode([]byte(value))
	all := slices.Concat(inBase32.forms(value), hexForms(value), hashForms(value), hashForms(asBase64), inBase64.forms(asBase64))
	for _, f := range inBase64.forms(value) {
		all = append(all, form{text: url.QueryEscape(f.text), before: f.before, after: f.after})
	}
	// A Secret's data often holds a whole file or URL.
	for _, text := range encoded([]string{value}, []encoding{goEscaped, jsonEscaped, rawJSONEscaped, url.QueryEscape}) {
		all = append(all, inBase64.forms(text)...)
	}
	return all
}

// encoded returns the texts as they are, and in each of the encodings.
func encoded(texts []string, encodings []encoding) []string {
	all := distinct(texts)
	for _, text := range all {
		for _, encode := range encodings {
			all = append(all, encode(text))
		}
	}
	return distinct(all)
}

// distinct also drops the texts that are too short to be masked.
func distinct(texts []string) []string {
	return slices.DeleteFunc(slices.Compact(slices.Sorted(slices.Values(texts))), func(text string) bool { return len(text) < shortest })
}
