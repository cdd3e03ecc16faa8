package secretdef

import (
	"fmt"
	"reflect"
	"strings"
	"testing"
)

const clean = `db:
  type: Opaque
  labels: {tier: "1"}
  entries:
    - key: password
      generator: password
      length: 32
      noUpper: true
      legacy: {secret: old, key: pw}
    - key: port
      static: "007"
`

func TestTheWayADefinitionWasSavedDoesNotMatter(t *testing.T) {
	want, err := Parse([]byte(clean))
	if err != nil {
		t.Fatal(err)
	}
	if e := want[0].Entries; *e[1].Static != "007" || *e[0].Legacy != (Legacy{"old", "pw"}) || *e[0].Generator != (Generator{kind: password, length: 32, digits: 6, noUpper: true}) {
		t.Fatalf("entries = %+v", e)
	}
	for name, text := range map[string]string{
		"CRLF":            strings.ReplaceAll(clean, "\n", "\r\n"),
		"a BOM":           "\ufeff" + clean,
		"blank documents": "---\n# nothing\n---\n" + clean + "---\nnull\n---\n",
		"quoted scalars":  strings.NewReplacer("32", `"32"`, "true", `"true"`).Replace(clean),
		"bare scalars":    strings.ReplaceAll(clean, `"`, ""),
		"a float":         strings.Replace(clean, "32", "3.2e+01", 1),
		"nulls":           clean + "  annotations:\n  deletionPolicy: null\n",
		"a merge":         strings.Replace(clean, "length: 32", "<<: {length: 32, generator: hex}", 1),
	} {
		if got, err := Parse([]byte(text)); err != nil || !reflect.DeepEqual(got, want) {
			t.Errorf("with %s: got %+v, %v", name, got, err)
		}
	}
}

func TestBadDefinitionsNameThePlaceAndTheCause(t *testing.T) {
	entry := func(fields string) string { return "db:\n  entries:\n  - {key: a, " + fields + "}" }
	var many strings.Builder
	for i := range 101 {
		fmt.Fprintf(&many, "s%d: {entries: [{key: a, static: b}]}\n", i)
	}
	for text, want := range map[string]string{
		entry("generator: hex, size: 8"):                             "secretdef: line 3: db.entries[0].size: unknown key; use key, generator, length",
		"\n---\n" + entry("generator: hex, length: 0"):               "line 5: db.entries[0].length: must be a whole number from 1 to 4096",
		entry("generator: hex, length: 1000000000"):                  "from 1 to 4096",
		entry("generator: hex, length: 1.5"):                         "whole number",
		entry("generator: hex, length: NaN"):                         "whole number",
		entry("generator: Hex"):                                      "must be alphanumeric, hex, base64, uuid or password",
		entry("generator: hex, digits: 2"):                           "belongs to the generator password",
		entry("generator: uuid, length: 8"):                          "always has 36",
		entry("generator: password, length: 4, digits: 5"):           "cannot hold 5 digits",
		entry("generator: password, noUpper: maybe"):                 "true or false",
		entry("generator: hex, transform: md5"):                      "sha256 or b64enc",
		entry("length: 8"):                                           "needs a generator",
		entry("static: null"):                                        "has no source",
		entry("static: [hunter2]"):                                   "a single value",
		entry("static: !hunter2 x"):                                  "has a YAML tag",
		entry("static: x, static: y"):                                "set twice",
		entry("legacy: {secret: other/db, key: a}"):                  "legacy.secret: must name a Secret in this namespace",
		entry("legacy: {secret: db, key: a, namespace: other}"):      "legacy.namespace: unknown key",
		entry("legacy: {secret: wheelhouse-kept-1, key: a}"):         "wheelhouse's own",
		entry("legacy: {secret: db}"):                                "legacy.key: must name a key",
		entry("static: x") + "\n  - {key: a, static: y}":             "the key a is defined twice",
		entry("static: x") + "\n---\n" + entry("static: x"):          "line 5: db: is defined twice",
		"db: {type: kubernetes.io/service-account-token}":            "db.type: the type kubernetes.io/service-account-token is a login",
		"db: {annotations: {wheelhouse.dev/regenerate: a}}":          "wheelhouse's own",
		"db: {labels: {a: not a label}}":                             "db.labels.a: must be at most 63",
		"sh.helm.release.v1.app.v99: {}":                             "line 1: sh.helm.release.v1.app.v99: names that begin with sh.helm.release. are Helm's",
		entry("legacy: {secret: sh.helm.release.v1.a.v1, key: a}"):   "legacy.secret: names that begin with sh.helm.release.",
		"db: {labels: {owner: helm}}":                                "db.labels.owner: the value helm marks Helm's release records",
		"db: {deletionPolicy: delete}":                               "must be Keep or Delete",
		"db: {entries: {key: a}}":                                    "must be a list",
		"db:":                                                        "db.entries: must list at least one key",
		"DB: {}":                                                     "must name a Secret",
		"- db":                                                       "line 1: must be a mapping",
		"# nothing":                                                  "is empty",
		"db:\n\tentries: []":                                         "not tabs",
		many.String():                                                "at most 100 Secrets",
		"db: " + strings.Repeat("[", 200) + strings.Repeat("]", 200): "deeper than 100",
		strings.Repeat("#", 300<<10):                                 "larger than 256 KiB",
	} {
		if _, err := Parse([]byte(text)); err == nil || !strings.Contains(err.Error(), want) || strings.Contains(err.Error(), "hunter2") {
			t.Errorf("%.70q gives %v, want %q", text, err, want)
		}
	}
}

func FuzzParse(f *testing.F) {
	f.Add(clean)
	f.Add("a: &x {entries: [{key: k, generator: password, length: 1, symbols: 1}]}\nb: {<<: [*x]}")
	f.Fuzz(func(t *testing.T, text string) {
		secrets, _ := Parse([]byte(text))
		for _, secret := range secrets {
			for _, e := range secret.Entries {
				if e.Generator != nil && len(e.Generator.Generate()) == 0 {
					t.Error("an accepted generator gives an empty value")
				}
			}
		}
	})
}
