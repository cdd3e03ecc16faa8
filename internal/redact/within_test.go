package redact

import (
	"crypto/sha256"
	"fmt"
	"slices"
	"strings"
	"testing"
)

func TestWithinGivesNoMoreThanTheTextHolds(t *testing.T) {
	ctx := With(t.Context())
	for _, secret := range []string{"copied-whole", "apiVersion: v1\ntoken: never-shown", "only-hashed", "not-there"} {
		Note(ctx, secret)
	}
	hash := fmt.Sprintf("%x", sha256.Sum256([]byte("only-hashed")))
	got, complete := Within(ctx, func() string { return "apiVersion: v1\na: copied-whole\nb: " + hash })
	for _, want := range []string{"copied-whole", "apiVersion: v1", hash} {
		if !slices.Contains(got, want) || !complete {
			t.Errorf("%q lacks %q", got, want)
		}
	}
	if all := strings.Join(got, " "); strings.Contains(all, "never-shown") || strings.Contains(all, "only-hashed") || strings.Contains(all, "not-there") {
		t.Errorf("got %q", got)
	}
	Note(ctx, strings.Repeat("x", mostSearched))
	if _, complete := Within(ctx, nil); complete {
		t.Error("there is no bound")
	}
}
