package openvox_test

import (
	"bytes"
	"encoding/json"
	"flag"
	"fmt"
	"math/rand/v2"
	"os/exec"
	"reflect"
	"regexp"
	"strings"
	"testing"
)

var (
	seed   = flag.Uint64("seed", 1, "seed of the property tests")
	rounds = flag.Int("rounds", 1, "multiplies the number of cases in the property tests")
)

// fragments are syntax to at least one of the formats.
var fragments = []string{
	"a", "Z", "word", "7", "0x1F", "1e3", "true", "off", "null", "~", " ", "  ", "\t", "\n", "\r", "\n[agent]\nx = 1", "\x00", "\x1b[2J", "\x7f",
	`"`, `"""`, "'", `\`, `\n`, `\u0041`, "$", "$confdir", "${", "${?HOME}", "${a.b}", "{", "}", "{}", "[", "]", "(", "#", "//", ";", "=", ":", ": ", ",", "- ", "---",
	"+=", "include ", "<", ">", "&", "&amp;", "]]>", "<!--", "*", "!", "|", "%", "@", "`", "/", ".", "é", "日本", "😀", "\u0085", "\u00a0", "\u2028", "\u202e", "\ufeff",
}

func awkward(random *rand.Rand, pieces []string, most int) string {
	var text strings.Builder
	for range 1 + random.IntN(most) {
		text.WriteString(pieces[random.IntN(len(pieces))])
	}
	return text.String()
}

// readBack returns each set of files as Puppet's readers see it.
func readBack(t *testing.T, cases []map[string]string) []fields {
	t.Helper()
	input, err := json.Marshal(cases)
	must(t, err)
	var stderr bytes.Buffer
	cmd := exec.CommandContext(t.Context(), "ruby", "-W0", "testdata/readback.rb")
	cmd.Stdin, cmd.Stderr = bytes.NewReader(input), &stderr
	output, err := cmd.Output()
	if err != nil {
		t.Fatalf("readback.rb: %v\n%s", err, &stderr)
	}
	var read []fields
	must(t, json.Unmarshal(output, &read))
	return read
}

func needRuby(t *testing.T) {
	need(t, "puppet-agent, puppet-terminus-puppetdb and ruby-hocon", "ruby", "-e",
		`exit %w[puppet hocon puppet/util/puppetdb].all? { |lib| Gem.find_files(lib).any? }`)
}

// dig follows keys and indexes, and returns nil where there is no such place.
func dig(value any, path ...any) any {
	for _, step := range path {
		switch v := value.(type) {
		case fields:
			value = v[fmt.Sprint(step)]
		case []any:
			if step.(int) >= len(v) {
				return nil
			}
			value = v[step.(int)]
		default:
			return nil
		}
	}
	return value
}

// carrier is a field that takes a user's text into a file.
type carrier struct {
	name, field, file string
	objects           func(text string) []fields
	cases             int
}

// bracedVariable is written without its braces in puppet.conf.
var bracedVariable = regexp.MustCompile(`\$\{(\w+)\}`)

// replace turns what a reader sees for the text "plain" into what it must see
// for text, so that a change anywhere else in the file fails too.
func replace(value any, text string) any {
	switch v := value.(type) {
	case fields:
		out := fields{}
		for key, item := range v {
			out[replace(key, text).(string)] = replace(item, text)
		}
		return out
	case []any:
		out := []any{}
		for _, item := range v {
			out = append(out, replace(item, text))
		}
		return out
	case string:
		if v == "plain" {
			return text
		}
	}
	return value
}

func secret(value string) fields {
	return fields{"apiVersion": "v1", "kind": "Secret", "metadata": fields{"name": "s"}, "data": fields{"k": []byte(value)}}
}

var fromSecret = fields{"secretKeyRef": fields{"name": "s", "key": "k"}}

var carriers = []carrier{
	{"extraConfig value", `spec.puppet.extraConfig.main["x"]`, "puppet.conf", func(text string) []fields {
		return []fields{config(fields{"puppet": fields{"extraConfig": fields{"main": fields{"x": text}}}})}
	}, 600},
	{"extraConfig key", "spec.puppet.extraConfig.agent[", "puppet.conf", func(text string) []fields {
		return []fields{config(fields{"puppet": fields{"extraConfig": fields{"agent": fields{text: "v"}}}})}
	}, 300},
	{"replaced setting", `spec.puppet.extraConfig.server["reports"]`, "puppet.conf", func(text string) []fields {
		return []fields{config(fields{"puppet": fields{"extraConfig": fields{"server": fields{"reports": text}}}})}
	}, 100},
	{"hieraConfig", "spec.puppet.hieraConfig", "puppet.conf", func(text string) []fields {
		return []fields{config(fields{"puppet": fields{"hieraConfig": text}})}
	}, 100},
	{"rule name", "spec.puppetserver.authorizationRules[0]", "auth.conf", func(text string) []fields {
		return []fields{config(fields{"puppetserver": fields{"authorizationRules": []fields{rule(text, "path", "/x", 1, fields{"deny": "*"})}}})}
	}, 20},
	{"Graphite host", "spec.metrics.graphite.host", "metrics.conf", func(text string) []fields {
		return []fields{config(fields{"metrics": fields{"enabled": true, "graphite": fields{"enabled": true, "host": text}}})}
	}, 400},
	{"logger name", "spec.logging.loggers[", "logback.xml", func(text string) []fields {
		return []fields{config(fields{"logging": fields{"loggers": fields{text: "WARN"}}})}
	}, 200},
	{"signing policy", "(never refused)", "autosign-policy.yaml", func(text string) []fields {
		return []fields{config(fields{"authorityRef": "ca"}), object("CertificateAuthority", "ca", nil), secret(text),
			object("SigningPolicy", "p", fields{"certificateAuthorityRef": "ca", "certnames": fields{"allow": []string{text}},
				"csrAttributes": []fields{{"name": "psk", "valueFrom": fromSecret}}})}
	}, 400},
	{"rule path", "spec.puppetserver.authorizationRules[0].matchRequest.path", "auth.conf", func(text string) []fields {
		return []fields{config(fields{"puppetserver": fields{"authorizationRules": []fields{rule("r", "regex", text, 1, fields{"deny": "*"})}}})}
	}, 40},
}

// Every text is either refused at its field, or read back as given with the
// rest of the file unchanged.
func TestPuppetReadsBackWhatWasGiven(t *testing.T) {
	needRuby(t)
	for i, c := range carriers {
		t.Run(c.name, func(t *testing.T) {
			t.Parallel()
			random := rand.New(rand.NewPCG(*seed, uint64(i)))
			var texts []string
			var cases []map[string]string
			for n := range 1 + c.cases**rounds {
				text := "plain"
				if n > 0 {
					text = awkward(random, fragments, 4)
				}
				files, err := render(t, c.objects(text)...)
				if err != nil {
					if n == 0 || !strings.Contains(err.Error(), c.field) {
						t.Fatalf("%q is refused, but not at %s: %v", text, c.field, err)
					}
					continue
				}
				texts, cases = append(texts, text), append(cases, map[string]string{c.file: files[c.file]})
			}
			read := readBack(t, cases)
			if len(read) < 5 || reflect.DeepEqual(replace(read[0], "other"), read[0]) {
				t.Fatalf("only %d texts were accepted, or the reader does not see the text in %v", len(read), read[0])
			}
			for n, text := range texts {
				if c.file == "puppet.conf" {
					text = bracedVariable.ReplaceAllString(text, "$$$1")
				}
				if want := replace(read[0], text); !reflect.DeepEqual(read[n], want) {
					t.Errorf("seed %d, text %q:\n got %.600q\nwant %.600q", *seed, text, fmt.Sprint(read[n]), fmt.Sprint(want))
				}
			}
			t.Logf("seed %d: %d texts read back, %d refused", *seed, len(texts)-1, c.cases**rounds+1-len(texts))
		})
	}
}

func TestPuppetReadsAWholeConfig(t *testing.T) {
	needRuby(t)
	files, err := render(t, config(fields{
		"puppetdb": fields{"serverUrls": []string{"https://b.example.com:8081/", "https://[2001:db8::1]:8082"}},
		"puppet": fields{"hieraConfig": "${confdir}/h.yaml", "environmentPath": "", "extraConfig": fields{
			"server": fields{"hostcert": "$ssldir/c.pem {owner = service, mode = 0640}"},
		}},
		"puppetserver": fields{"borrowTimeout": 0, "httpClient": fields{"idleTimeoutMs": 0}},
	}))
	must(t, err)
	delete(files, "ca-enabled.cfg")
	delete(files, "ca-disabled.cfg")
	read := readBack(t, []map[string]string{files})[0]
	for name := range files {
		if failure := dig(read, name, "error"); failure != nil {
			t.Errorf("%s: %v", name, failure)
		}
	}
	for _, tt := range []struct {
		path []any
		want any
	}{
		{[]any{"puppet.conf", "main", "hiera_config"}, "$confdir/h.yaml"},
		{[]any{"puppet.conf", "main", "environmentpath"}, ""},
		{[]any{"puppet.conf", "server", "hostcert"}, "$ssldir/c.pem"},
		{[]any{"puppetdb.conf"}, fields{"urls": []any{"https://b.example.com:8081", "https://[2001:db8::1]:8082"}, "soft": true}},
		{[]any{"routes.yaml", "master", "facts"}, fields{"terminus": "puppetdb", "cache": "json"}},
		{[]any{"puppetserver.conf", "jruby-puppet", "borrow-timeout"}, 1200000.0},
		{[]any{"puppetserver.conf", "jruby-puppet", "compile-mode"}, "off"},
		{[]any{"puppetserver.conf", "http-client"}, fields{"idle-timeout-milliseconds": 0.0}},
		{[]any{"auth.conf", "authorization", "rules", 6, "allow"}, fields{"extensions": fields{"pp_cli_auth": "true"}}},
		{[]any{"auth.conf", "authorization", "rules", 26, "sort-order"}, 999.0},
		{[]any{"product.conf", "product", "check-for-updates"}, false},
	} {
		if got := dig(read, tt.path...); !reflect.DeepEqual(got, tt.want) {
			t.Errorf("%v = %#v, want %#v", tt.path, got, tt.want)
		}
	}
}
