package redact

import (
	"crypto/sha1"
	"crypto/sha256"
	"crypto/sha512"
	"encoding/base32"
	"encoding/base64"
	"encoding/hex"
	"encoding/json"
	"fmt"
	"hash/adler32"
	"net/url"
	"path"
	"regexp"
	"strconv"
	"strings"
	"sync"
	"text/template"
	"unicode/utf8"

	"github.com/Masterminds/sprig/v3"
	prettyyaml "go.yaml.in/yaml/v3"
	"sigs.k8s.io/yaml"
)

// An encoding is what a template function, or an error, makes of a text.
type encoding func(string) string

// quotings are how a text is written between quotes.
var quotings = []encoding{
	goEscaped, jsonEscaped, rawJSONEscaped,
	yamlEscaped(yaml.Marshal), yamlEscaped(prettyyaml.Marshal), // toYaml, toYamlPretty
	func(s string) string { return unquoted(strconv.QuoteToASCII(s)) },
	func(s string) string { return tomlFromJSON.Replace(rawJSONEscaped(s)) },
	func(s string) string { return strings.ReplaceAll(s, "'", `\'`) },
	func(s string) string { return strings.ReplaceAll(s, "'", "''") },
}

// escapings are urlquery, html, js, regexQuoteMeta, clean, and urlJoin for each part of a URL.
var escapings = []encoding{
	url.QueryEscape, template.HTMLEscapeString, template.JSEscapeString, regexp.QuoteMeta, path.Clean,
	func(s string) string { return strings.ReplaceAll(url.QueryEscape(s), "+", "%20") },
	func(s string) string { return (&url.URL{Path: s}).EscapedPath() },
	func(s string) string { return (&url.URL{Fragment: s}).EscapedFragment() },
	func(s string) string { return strings.TrimPrefix((&url.URL{Host: s}).String(), "//") },
	func(s string) string { return url.User(s).String() },
	func(s string) string { return strings.Replace(url.User(s).String(), "%3A", ":", 1) },
}

// conversions are the functions that change case and spacing. They are sprig's own, quirks included.
var conversions = sync.OnceValue(func() (all []encoding) {
	functions := sprig.GenericFuncMap()
	for _, name := range []string{"upper", "lower", "title", "untitle", "swapcase", "camelcase", "snakecase", "kebabcase", "nospace"} {
		all = append(all, functions[name].(func(string) string))
	}
	return all
})

var tomlFromJSON = strings.NewReplacer(`\\`, `\\`, `\u2028`, "\u2028", `\u2029`, "\u2029", "\x7f", `\u007f`)

func unquoted(s string) string  { return s[1 : len(s)-1] }
func goEscaped(s string) string { return unquoted(strconv.Quote(s)) }

func jsonEscaped(s string) string {
	data, _ := json.Marshal(s) // a string always encodes
	return unquoted(string(data))
}

func rawJSONEscaped(s string) string {
	var out strings.Builder
	encoder := json.NewEncoder(&out)
	encoder.SetEscapeHTML(false)
	_ = encoder.Encode(s) // a string always encodes
	return unquoted(strings.TrimSpace(out.String()))
}

// yamlEscaped gives a value as YAML writes it between double quotes, or "" where that is as Go does.
func yamlEscaped(marshal func(any) ([]byte, error)) encoding {
	return func(value string) string {
		if !utf8.ValidString(value) || !strings.ContainsFunc(value, func(r rune) bool { return r > '~' || r < ' ' && r != '\n' }) {
			return ""
		}
		data, _ := marshal(value) // what it cannot write, no template has written
		if text, quoted := strings.CutPrefix(string(data), `"`); quoted {
			return strings.TrimSuffix(text, "\"\n")
		}
		return ""
	}
}

// decoded is what b64dec, b32dec and urlParse can take out of a value.
func decoded(value string) (all []string) {
	for _, decode := range []func(string) ([]byte, error){base64.StdEncoding.DecodeString, base32.StdEncoding.DecodeString} {
		if plain, err := decode(value); err == nil && utf8.Valid(plain) {
			all = append(all, string(plain))
		}
	}
	if u, err := url.Parse(value); err == nil {
		if password, ok := u.User.Password(); ok {
			all = append(all, password)
		}
	}
	return all
}

// blockEncoding writes groups of bytes as groups of characters, so a value's
// spelling depends on how many bytes stand before it.
type blockEncoding struct {
	encode           func([]byte) string
	groupBytes, bits int
}

var (
	inBase64 = blockEncoding{base64.StdEncoding.EncodeToString, 3, 6}
	inBase32 = blockEncoding{base32.StdEncoding.EncodeToString, 5, 5}
)

// forms are a value encoded alone, and at each place inside a longer text.
func (b blockEncoding) forms(value string) []form {
	all := []form{{text: b.encode([]byte(value))}}
	for offset := range b.groupBytes {
		text := b.encode(append(make([]byte, offset), value...))
		first, end := 8*offset, 8*(offset+len(value)) // in bits
		all = append(all, form{
			text:   text[(first+b.bits-1)/b.bits : end/b.bits],
			before: min(first%b.bits, 1), after: min(end%b.bits, 1),
		})
	}
	return all
}

// hexForms are what printf makes of a value.
func hexForms(value string) (all []form) {
	for _, verb := range []string{"%x", "%X", "% x", "% X"} {
		all = append(all, form{text: fmt.Sprintf(verb, value)})
	}
	return all
}

// hashForms are the hashes without a salt, against which guesses could be tried.
// Charts often keep only their start.
func hashForms(value string) []form {
	data := []byte(value)
	sum1, sum256, sum512 := sha1.Sum(data), sha256.Sum256(data), sha512.Sum512(data)
	all := []form{{text: strconv.FormatUint(uint64(adler32.Checksum(data)), 10)}}
	for _, sum := range [][]byte{sum1[:], sum256[:], sum512[:]} {
		text := hex.EncodeToString(sum)
		all = append(all, form{text: text[:shortestHash], rest: text[shortestHash:]}, form{text: inBase64.encode([]byte(text))})
	}
	return all
}
