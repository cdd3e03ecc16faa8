package redact

import (
	"fmt"
	"strings"
	"testing"
	"text/template"

	"github.com/Masterminds/sprig/v3"
)

func execute(t *testing.T, pipeline, secret string) string {
	t.Helper()
	var out strings.Builder
	if err := template.Must(template.New("").Funcs(sprig.TxtFuncMap()).Parse("{{"+pipeline+"}}")).Execute(&out, secret); err != nil {
		t.Fatal(err)
	}
	return out.String()
}

// Helm's own functions are in TestCaseSecretInURL.
func TestEveryEncodingOfATemplateIsMasked(t *testing.T) {
	// Each pipeline, and what may be left of its output beside the mask.
	pipelines := map[string]string{
		`quote .`: `"`, `squote .`: `'`, `toJson .`: `"`, `toRawJson .`: `"`, `toPrettyJson .`: `"`, `printf "%+q" .`: `"`,
		`urlJoin (dict "path" (print "/" .))`: "/", `urlJoin (dict "fragment" .)`: "#", `urlJoin (dict "host" .)`: "/",
		`urlJoin (dict "userinfo" (print ":" (urlquery . | replace "+" "%20")))`: "/:@",
		`printf "%x" .`: "", `printf "%X" .`: "", `printf "% x" .`: "", `trim . | urlquery`: "", `trim . | b64enc`: "",
		`b64enc . | b64enc`: "", `b64enc . | urlquery`: "", `urlquery . | b64enc`: "", `b64enc . | sha256sum`: "",
		`sha256sum . | trunc 8`: "", `sha1sum . | trunc 20`: "", `sha256sum . | b64enc`: "", `nindent 2 .`: " \n", `wrap 5 .`: "\n",
	}
	for _, name := range strings.Fields(`urlquery html js b64enc b32enc upper lower title untitle swapcase camelcase snakecase kebabcase
		nospace trim clean regexQuoteMeta sha1sum sha256sum sha512sum adler32sum`) {
		pipelines[name+" ."] = ""
	}
	for _, secret := range []string{"hunter2", `p@ss/W0rd+ &<it's>"x"\?#%=:;~`, "Grüße_ausKöln-\U0001F511", "from a File\n", "two\tParts\nof//it?>>"} {
		ctx := With(t.Context())
		Note(ctx, secret)
		for pipeline, beside := range pipelines {
			output := execute(t, pipeline, secret)
			for _, quoted := range []string{output, goEscaped(output), jsonEscaped(output)} {
				if quoted != output {
					beside += `\n`
				}
				if got := Text(ctx, quoted); !strings.Contains(got, mask) || strings.Trim(got, "*"+beside) != "" {
					t.Errorf("%s of %q: %q gives %q", pipeline, secret, quoted, got)
				}
			}
		}
	}
}

// What is left must be the same for two secrets of one length, or it tells something of them.
func TestASecretIsMaskedAnywhereInALongerEncodedText(t *testing.T) {
	for _, function := range []string{"b64enc", "b32enc"} {
		for offset := range 6 {
			for length := 4; length < 10; length++ {
				pipeline := fmt.Sprintf(`print %q . "@db.example" | %s`, "user::"[:offset], function)
				var left []string
				for _, secret := range []string{"hunter2-x"[:length], "\xc3\xa9SWORDFI"[:length]} {
					ctx := With(t.Context())
					Note(ctx, secret)
					left = append(left, Text(ctx, execute(t, pipeline, secret)))
				}
				if left[0] != left[1] {
					t.Errorf("%s with %d bytes leaves %q", pipeline, length, left)
				}
			}
		}
	}
}

func TestWhatIsTakenOutOfASecretOrOverlapsIsMasked(t *testing.T) {
	file := strings.Repeat("0123456789", longestEncoded)
	ctx := With(t.Context())
	for _, secret := range []string{"c3dvcmRmaXNo", "postgres://app:s3cr%40t@db/app", "left-both", "both-right", "true", "del\x7fete", file} {
		Note(ctx, secret)
	}
	for text, want := range map[string]string{
		"swordfish": mask, "s3cr@t": mask, "s3cr%40t": mask, "left-both-right": mask, execute(t, "b64enc .", file): mask,
		`del\x7Fete`: mask, `del\u007fete`: mask, // toYamlPretty, toToml
		"Ready is True on postgres://db/app": "Ready is True on postgres://db/app",
	} {
		if got := Text(ctx, text); got != want {
			t.Errorf("%.40q gives %.40q, want %q", text, got, want)
		}
	}
}

func FuzzASecretIsMasked(f *testing.F) {
	f.Add("__a-B \xff")
	f.Fuzz(func(t *testing.T, secret string) {
		ctx := With(t.Context())
		Note(ctx, secret)
		if got := Text(ctx, fmt.Sprintf("%x", secret)); len(secret) >= shortest && got != mask {
			t.Errorf("%q gives %q", secret, got)
		}
	})
}

// BenchmarkAPlan masks the fields of a large release that has many secrets.
func BenchmarkAPlan(b *testing.B) {
	for b.Loop() {
		ctx := With(b.Context())
		for i := range 100 {
			Note(ctx, fmt.Sprintf("p@ss/W0rd+%d", i))
		}
		for range 10000 {
			Text(ctx, "registry.example/library/postgres:17.2")
		}
	}
}
