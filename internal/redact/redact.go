// Package redact keeps secret values out of messages.
//
// Helm and the API server quote values in their errors. A handler therefore
// notes each secret that it reads, and masks it in whatever it reports.
package redact

import (
	"cmp"
	"context"
	"encoding/base64"
	"encoding/json"
	"maps"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"
)

const (
	mask = "***"
	// shortest is the least length of a value that is masked. Shorter ones would
	// make any message unreadable, and the gaps would give them away.
	shortest = 4
)

// yamlExcerpt is how the YAML parser quotes the start of a long value.
var yamlExcerpt = regexp.MustCompile("`[^`]*\\.\\.\\.`")

type key struct{}

type secrets struct {
	mu     sync.Mutex
	values map[string]bool
}

// With returns a context in which secrets can be noted.
func With(ctx context.Context) context.Context {
	return context.WithValue(ctx, key{}, &secrets{values: map[string]bool{}})
}

// Note remembers a secret value.
func Note(ctx context.Context, value string) {
	if s, ok := ctx.Value(key{}).(*secrets); ok {
		s.mu.Lock()
		defer s.mu.Unlock()
		s.values[value] = true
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

// Text masks the noted secrets, as they are and as templates and errors commonly encode them.
func Text(ctx context.Context, text string) string {
	s, ok := ctx.Value(key{}).(*secrets)
	if !ok {
		return text
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	if len(s.values) == 0 {
		return text
	}
	found := map[string]bool{}
	for value := range s.values {
		for _, form := range forms(value) {
			if len(form) >= shortest && form != "true" && form != "false" && strings.Contains(text, form) {
				found[form] = true
			}
		}
	}
	// A long secret may hold a short one.
	for _, form := range slices.SortedFunc(maps.Keys(found), func(a, b string) int { return cmp.Or(len(b)-len(a), strings.Compare(a, b)) }) {
		text = strings.ReplaceAll(text, form, mask)
	}
	return yamlExcerpt.ReplaceAllString(text, mask)
}

func forms(value string) []string {
	if len(value) < shortest {
		return nil
	}
	quoted := strconv.Quote(value)
	asJSON, _ := json.Marshal(value) // a string always encodes
	all := []string{
		value, quoted[1 : len(quoted)-1], string(asJSON[1 : len(asJSON)-1]),
		strings.ReplaceAll(value, "'", `\'`), base64.StdEncoding.EncodeToString([]byte(value)),
	}
	for line := range strings.Lines(value) {
		all = append(all, strings.TrimSpace(line))
	}
	return all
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
