package redact

import (
	"errors"
	"fmt"
	"io"
	"testing"
)

func TestText(t *testing.T) {
	ctx := With(t.Context())
	for _, secret := range []string{"hunter2", "hunter2-longer", "a\"b<c", "line one\nline two", "true", "abc"} {
		Note(ctx, secret)
	}
	NoteSecret(ctx, map[string]any{"data": map[string]any{"k": "c3dvcmRmaXNo"}})
	for text, want := range map[string]string{
		"is hunter2-longer, or hunter2": "is ***, or ***", `"a\"b<c" "a\"b\u003cc"`: `"***" "***"`, "aHVudGVyMg==": "***",
		"at line two": "at ***", "swordfish": "***", "cannot unmarshal `hunte...` into": "cannot unmarshal *** into", "abc is true": "abc is true",
	} {
		if got := Text(ctx, text); got != want {
			t.Errorf("%q gives %q, want %q", text, got, want)
		}
	}
	if err := Error(ctx, fmt.Errorf("hunter2: %w", io.EOF)); err.Error() != "***: EOF" || !errors.Is(err, io.EOF) {
		t.Errorf("got %v", err)
	}
}
