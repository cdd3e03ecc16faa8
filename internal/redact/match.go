package redact

import (
	"regexp"
	"slices"
	"strings"
)

// gap is what YAML may make of a space when it folds a long line: any white
// space, with backslashes in a double-quoted scalar, and all that quoted again.
var gap = regexp.MustCompile(`(?:\\*\s|\\+n)+`)

// matcher finds forms in a text. It files each under a few bytes that every
// occurrence has, so a text is searched only for the forms that it may hold.
type matcher struct {
	byKey map[string][]pattern
	// unkeyed are the foldable forms whose words are all shorter than a key.
	unkeyed []pattern
}

type pattern struct {
	form
	// value is the secret that it is a form of.
	value string
	// words are the parts of a foldable text between its gaps.
	words []string
}

// span is the bytes from start up to end.
type span struct{ start, end int }

func (m *matcher) add(f form, value string) {
	p, anchor := pattern{form: f, value: value}, f.text
	if f.foldable {
		p.words = slices.DeleteFunc(gap.Split(f.text, -1), func(word string) bool { return word == "" })
	}
	if len(p.words) > 1 {
		anchor = slices.MaxFunc(p.words, func(a, b string) int { return len(a) - len(b) })
	}
	if len(anchor) < shortest {
		m.unkeyed = append(m.unkeyed, p)
		return
	}
	if m.byKey == nil {
		m.byKey = map[string][]pattern{}
	}
	m.byKey[anchor[:shortest]] = append(m.byKey[anchor[:shortest]], p)
}

// mask hides every form. Those that overlap share one mask.
func (m *matcher) mask(text string) string {
	spans := m.find(text)
	if len(spans) == 0 {
		return text
	}
	slices.SortFunc(spans, func(a, b span) int { return a.start - b.start })
	var out strings.Builder
	done := 0
	for _, s := range spans {
		if s.start >= done {
			out.WriteString(text[done:s.start] + mask)
		}
		done = max(done, s.end)
	}
	return out.String() + text[done:]
}

// candidates are the patterns that a text may hold.
func (m *matcher) candidates(text string) []pattern {
	candidates, tried := slices.Clip(m.unkeyed), map[string]bool{}
	for i := 0; i+shortest <= len(text); i++ {
		if key := text[i : i+shortest]; m.byKey[key] != nil && !tried[key] {
			candidates, tried[key] = append(candidates, m.byKey[key]...), true
		}
	}
	return candidates
}

func (m *matcher) find(text string) (spans []span) {
	for _, p := range m.candidates(text) {
		spans = append(append(spans, p.findExact(text)...), p.findFolded(text)...)
	}
	return spans
}

func (p pattern) findExact(text string) (spans []span) {
	for end := 0; ; {
		i := strings.Index(text[end:], p.text)
		if i < 0 {
			return spans
		}
		start := end + i
		end = start + len(p.text)
		for n := 0; n < len(p.rest) && end < len(text) && text[end] == p.rest[n]; n++ {
			end++
		}
		s := span{start, end}
		if start > 0 && isBase64(text[start-1]) {
			s.start -= p.before
		}
		if end < len(text) && isBase64(text[end]) {
			s.end += p.after
		}
		spans = append(spans, s)
	}
}

// isBase64 is true for the characters of base32, too.
func isBase64(c byte) bool {
	return 'A' <= c && c <= 'Z' || 'a' <= c && c <= 'z' || '0' <= c && c <= '9' || c == '+' || c == '/'
}

func (p pattern) findFolded(text string) (spans []span) {
	if len(p.words) < 2 || slices.ContainsFunc(p.words, func(word string) bool { return !strings.Contains(text, word) }) {
		return nil
	}
	words := make([]string, len(p.words))
	for i, word := range p.words {
		words[i] = regexp.QuoteMeta(word)
	}
	folded, err := regexp.Compile(strings.Join(words, gap.String()))
	if err != nil {
		return nil // it is not text, so YAML has not folded it
	}
	for _, at := range folded.FindAllStringIndex(text, -1) {
		spans = append(spans, span{at[0], at[1]})
	}
	return spans
}
