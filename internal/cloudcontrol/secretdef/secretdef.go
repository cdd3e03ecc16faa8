// Package secretdef reads the definitions of generated Secrets, and makes their values.
package secretdef

import (
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/validation"

	"github.com/wheelhouse-operator/wheelhouse/internal/cloudcontrol/definition"
)

const (
	// Item is the ConfigMap's key.
	Item definition.Item = "secretdef"
	// Suffix ends the names that Cloud Control gives such a ConfigMap and its Secret.
	Suffix = "-ccsm"

	maxEntries    = 256
	maxLength     = 4096
	defaultLength = 32
	defaultDigits = 6
)

// Secret is one Secret of a definition.
type Secret struct {
	Name string
	// Type is empty when the definition leaves it open.
	Type                corev1.SecretType
	Labels, Annotations map[string]string
	// Delete is true when the Secret, and each key, goes with its definition.
	Delete  bool
	Entries []Entry
}

// Entry is one key of a Secret. It has at least one source.
type Entry struct {
	Key string
	// Static has its transform applied.
	Static    *string
	Legacy    *Legacy
	Generator *Generator
}

// Legacy is where an earlier release kept a value.
type Legacy struct{ Secret, Key string }

// From reads the definition in a ConfigMap.
func From(configMap *corev1.ConfigMap) ([]Secret, error) {
	data, err := Item.In(configMap)
	if err != nil {
		return nil, err
	}
	return Parse(data)
}

// Parse reads a definition.
func Parse(data []byte) ([]Secret, error) { return definition.ReadSecrets(Item, data, readSecret) }

func readSecret(n definition.Node) Secret {
	fields := n.Record("entries", "type", "labels", "annotations", "deletionPolicy")
	s := Secret{
		Name:        n.Key,
		Type:        corev1.SecretType(fields["type"].Text()),
		Labels:      readMetadata(fields["labels"]),
		Annotations: readMetadata(fields["annotations"]),
		Delete:      definition.Choice(fields["deletionPolicy"], "Keep", "Keep", "Delete") == "Delete",
	}
	if definition.GrantsAccess(s.Type) {
		fields["type"].Fail("the type %s is a login to the cluster, and is refused; use Opaque", s.Type)
	}
	for _, item := range fields["entries"].Items(maxEntries) {
		entry := readEntry(item)
		if slices.ContainsFunc(s.Entries, func(e Entry) bool { return e.Key == entry.Key }) {
			item.Fail("the key %s is defined twice; remove one", entry.Key)
		}
		s.Entries = append(s.Entries, entry)
	}
	if len(s.Entries) == 0 {
		fields["entries"].Fail("must list at least one key")
	}
	return s
}

// readMetadata reads labels or annotations.
func readMetadata(n definition.Node) map[string]string {
	all := map[string]string{}
	for _, field := range n.Fields() {
		all[field.Key] = field.Text()
		switch {
		case len(validation.IsQualifiedName(field.Key)) > 0:
			field.Fail("the key must be a name of at most 63 letters, digits, '-', '_' and '.', after an optional domain and '/'")
		case strings.HasPrefix(field.Key, definition.Prefix):
			field.Fail("keys under %s are wheelhouse's own; remove it", definition.Prefix)
		case n.Key == "labels" && len(validation.IsValidLabelValue(all[field.Key])) > 0:
			field.Fail("must be at most 63 letters, digits, '-', '_' and '.'; use an annotation for other text")
		case n.Key == "labels":
			if err := definition.CheckSecretLabel(field.Key, all[field.Key]); err != nil {
				field.Fail("%v", err)
			}
		}
	}
	return all
}

func readEntry(n definition.Node) Entry {
	fields := n.Record("key", "generator", "length", "digits", "symbols", "noUpper", "transform", "legacy", "static")
	e := Entry{Key: fields["key"].DataKey()}
	change := definition.Choice(fields["transform"], "", sha256Hex, base64Of)
	if e.Generator = readGenerator(fields); e.Generator != nil {
		e.Generator.transform = change
	}
	if fields["legacy"].Present() {
		legacy := fields["legacy"].Record("secret", "key")
		e.Legacy = &Legacy{legacy["secret"].SecretName(), legacy["key"].DataKey()}
	}
	// A chart with no value for it renders an empty string, which must not replace another source's value.
	if static := fields["static"]; static.Text() != "" || static.Present() && e.Generator == nil && e.Legacy == nil {
		e.Static = new(string(change.apply([]byte(static.Text()))))
	}
	switch {
	case e.Generator != nil || e.Static != nil:
	case e.Legacy == nil:
		n.Fail("has no source; add generator, legacy or static")
	case change != "":
		fields["transform"].Fail("a legacy value is copied as it is; remove the transform, or add a generator")
	}
	return e
}

func readGenerator(fields map[string]definition.Node) *Generator {
	g := &Generator{kind: definition.Choice(fields["generator"], "", alphanumeric, hexadecimal, base64Text, uuid, password)}
	for _, key := range []string{"digits", "symbols", "noUpper"} {
		if fields[key].Present() && g.kind != password {
			fields[key].Fail("belongs to the generator password; use that, or remove this key")
		}
	}
	length := fields["length"]
	g.length = length.Int(defaultLength, 1, maxLength)
	switch {
	case g.kind == "":
		if length.Present() {
			length.Fail("needs a generator; add one, or remove the length")
		}
		return nil
	case g.kind == uuid && length.Present() && g.length != uuidLength:
		length.Fail("a uuid always has %d characters; remove the length", uuidLength)
	case g.kind == password:
		g.symbols, g.noUpper = fields["symbols"].Int(0, 0, maxLength), fields["noUpper"].Bool()
		g.digits = fields["digits"].Int(max(min(defaultDigits, g.length-g.symbols), 0), 0, maxLength)
		if g.digits+g.symbols > g.length {
			length.Fail("%d characters cannot hold %d digits and %d symbols; raise the length", g.length, g.digits, g.symbols)
		}
	}
	return g
}
