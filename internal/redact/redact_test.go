package redact

import (
	"errors"
	"fmt"
	"io"
	"strings"
	"testing"

	"sigs.k8s.io/yaml"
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

func TestTextMasksWhatToYamlWrites(t *testing.T) {
	long := strings.Repeat("correct horse battery staple ", 6) + "end"
	for name, secret := range map[string]string{
		"folded":                 long,
		"single-quoted":          "!it's-secret",
		"single-quoted, folded":  "!it's " + long,
		"double-quoted, folded":  "\t" + strings.ReplaceAll(long, " ", "  "),
		"with YAML's own escape": "key-\U0001F511-\x1b " + long,
	} {
		t.Run(name, func(t *testing.T) {
			ctx := With(t.Context())
			Note(ctx, secret)
			text, err := yaml.Marshal(map[string]any{"auth": map[string]any{"password": secret, "user": "horse"}})
			if err != nil {
				t.Fatal(err)
			}
			const want = "auth:\n  password: ***\n  user: horse\n"
			if got := Text(ctx, string(text)); strings.NewReplacer("'", "", `"`, "").Replace(got) != want {
				t.Errorf("%s\ngives\n%s", text, got)
			}
		})
	}
	ctx := With(t.Context())
	Note(ctx, "correct horse")
	if got := Text(ctx, "\"correct\\\n    \\ horse\""); got != `"***"` {
		t.Errorf("an escaped line break gives %s", got)
	}
}
