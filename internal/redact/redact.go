// Package redact keeps secret values out of messages.
//
// Helm and the API server quote values in their errors. A handler therefore
// notes each secret that it reads, and masks it in whatever it reports.
package redact

import (
	"context"
	"encoding/base64"
	"regexp"
	"slices"
	"strings"
	"sync"
)

const (
	mask = "***"
	// shortest is the least length of a value that is masked. Shorter ones would
	// make any message unreadable, and the gaps would give them away.
	shortest = 4
	// mostSearched bounds the secrets that Within looks for. Their forms take far more memory than they do.
	mostSearched = 256 << 10
)

// yamlExcerpt is how the YAML parser quotes the start of a long value.
var yamlExcerpt = regexp.MustCompile("`[^`]*\\.\\.\\.`")

type key struct{}

type secrets struct {
	mu    sync.Mutex
	noted map[string]bool
	// pending values get their forms once a text needs them.
	pending []string
	matcher matcher
}

// With returns a context in which secrets can be noted.
func With(ctx context.Context) context.Context {
	return context.WithValue(ctx, key{}, &secrets{noted: map[string]bool{}})
}

// Note remembers a secret value.
func Note(ctx context.Context, value string) {
	if s, ok := ctx.Value(key{}).(*secrets); ok {
		s.mu.Lock()
		defer s.mu.Unlock()
		if !s.noted[value] {
			s.noted[value], s.pending = true, append(s.pending, value)
		}
	}
}

// NoteSecret remembers the values of a Secret in its unstructured form.
func NoteSecret(ctx context.Context, secret map[string]any) {
	for _, field := range []string{"data", "stringData"} {
		data, _ := secret[field].(map[string]any)
		for _, value := range data {
			text, _ := value.(string)
			if plain, err := base64.StdEncoding.DecodeString(text); err == nil && field == "data" {
				text = string(plain)
			}
			Note(ctx, text)
		}
	}
}

// Text masks the noted secrets, as they are and as template functions and errors encode them.
func Text(ctx context.Context, text string) string {
	s, ok := ctx.Value(key{}).(*secrets)
	if !ok {
		return text
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	if len(s.noted) == 0 {
		return text
	}
	return yamlExcerpt.ReplaceAllString(s.current().mask(text), mask)
}

// current returns the matcher, with the forms of every noted value. The caller holds the lock.
func (s *secrets) current() *matcher {
	for _, value := range s.pending {
		for f := range forms(value) {
			s.matcher.add(f, value)
		}
	}
	s.pending = nil
	return &s.matcher
}

// Scope returns a context that collects secrets apart from those that ctx has. end notes them in ctx too.
func Scope(ctx context.Context) (inner context.Context, end func()) {
	inner = With(ctx)
	s := inner.Value(key{}).(*secrets)
	return inner, func() {
		s.mu.Lock()
		defer s.mu.Unlock()
		for value := range s.noted {
			Note(ctx, value)
		}
	}
}

// Within returns what a text holds of the noted secrets, sorted: a whole value, or
// else just the part or the encoding that is there. text is called only if there
// are any. complete is false if they are too many to look for.
func Within(ctx context.Context, text func() string) (found []string, complete bool) {
	s, ok := ctx.Value(key{}).(*secrets)
	if !ok {
		return nil, false
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	size := 0
	for value := range s.noted {
		size += len(value)
	}
	if size == 0 || size > mostSearched {
		return nil, size == 0
	}
	all, whole := text(), map[string]bool{}
	for value := range s.noted {
		if whole[value] = len(value) >= shortest && strings.Contains(all, value); whole[value] {
			found = append(found, value)
		}
	}
	for _, p := range s.current().candidates(all) {
		if !whole[p.value] {
			for _, at := range append(p.findExact(all), p.findFolded(all)...) {
				found = append(found, all[at.start:at.end])
			}
		}
	}
	slices.Sort(found)
	return slices.Compact(found), true
}

// Error masks an error's text. errors.Is and errors.As still see through it.
func Error(ctx context.Context, err error) error {
	if err == nil {
		return nil
	}
	if text := Text(ctx, err.Error()); text != err.Error() {
		return masked{text, err}
	}
	return err
}

type masked struct {
	text  string
	cause error
}

func (m masked) Error() string { return m.text }
func (m masked) Unwrap() error { return m.cause }
