package secretdef

import (
	"math/rand/v2"
	"regexp"
	"strings"
	"testing"
)

func TestShapes(t *testing.T) {
	for fields, shape := range map[string]string{
		"generator: alphanumeric":                       `[A-Za-z0-9]{32}`,
		"generator: hex, length: 7":                     `[0-9a-f]{7}`,
		"generator: base64, length: 44":                 `[A-Za-z0-9+/]{44}`,
		"generator: uuid":                               `[0-9a-f]{8}-[0-9a-f]{4}-4[0-9a-f]{3}-[89ab][0-9a-f]{3}-[0-9a-f]{12}`,
		"generator: password, digits: 0, noUpper: true": `[a-z]{32}`,
		"generator: password, length: 4":                `[0-9]{4}`,
		"generator: password, transform: sha256":        `[0-9a-f]{64}`,
		"generator: password, transform: b64enc":        `[A-Za-z0-9+/]{43}=`,
	} {
		secrets, err := Parse([]byte("db: {entries: [{key: a, " + fields + "}]}"))
		if err != nil {
			t.Fatal(err)
		}
		seen := map[string]bool{}
		for range 50 {
			value := secrets[0].Entries[0].Generator.Generate()
			if seen[string(value)] = true; !regexp.MustCompile("^" + shape + "$").Match(value) {
				t.Fatalf("%s gives %q", fields, value)
			}
		}
		if len(seen) < 40 {
			t.Errorf("%s gives only %d different values of 50", fields, len(seen))
		}
	}
}

func TestTransforms(t *testing.T) {
	for change, want := range map[transform]string{"": "abc", base64Of: "YWJj", sha256Hex: "ba7816bf8f01cfea414140de5dae2223b00361a396177a9cb410ff61f20015ad"} {
		if got := string(change.apply([]byte("abc"))); got != want {
			t.Errorf("%q of abc = %s, want %s", change, got, want)
		}
	}
}

func TestAPasswordHasExactlyItsDigitsAndSymbols(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 1))
	for range 500 {
		g := Generator{kind: password, digits: r.IntN(10), symbols: r.IntN(10), noUpper: r.IntN(2) == 0}
		g.length = g.digits + g.symbols + r.IntN(30)
		value := g.generate(r)
		count := func(class string) (n int) {
			for _, c := range value {
				n += strings.Count(class, string(c))
			}
			return n
		}
		if len(value) != g.length || count(digits) != g.digits || count(symbols) != g.symbols || g.noUpper && count(upper) > 0 {
			t.Fatalf("%+v gives %q", g, value)
		}
	}
}

// A byte modulo 62 would make eight characters a fifth likelier than this allows.
func TestNoCharacterAndNoPlaceIsFavoured(t *testing.T) {
	const each = 4000
	r := rand.New(rand.NewPCG(2, 2))
	characters, places := map[int]int{}, map[int]int{}
	for _, c := range (&Generator{kind: alphanumeric, length: 62 * each}).generate(r) {
		characters[int(c)]++
	}
	for range 8 * each {
		places[strings.IndexAny(string((&Generator{kind: password, length: 8, digits: 1}).generate(r)), digits)]++
	}
	for _, counts := range []map[int]int{characters, places} {
		for which, n := range counts {
			if n < each*93/100 || n > each*107/100 {
				t.Errorf("%d came up %d times, want about %d", which, n, each)
			}
		}
	}
}
