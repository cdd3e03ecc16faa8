package manifestfile

import (
	"bytes"
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"
	kubeyaml "sigs.k8s.io/yaml"

	"github.com/wheelhouse-operator/wheelhouse/internal/sops"
)

// sopsKeys parses the keys at the first need, so that a bad one fails no read that has no use for it.
func (r *reader) sopsKeys() (_ *sops.Keys, err error) {
	if r.ageKeys == nil || r.keys != nil {
		return r.keys, nil
	}
	items := map[string]string{}
	for name, data := range r.ageKeys {
		items[name], _ = decodeText(data) // what is not text holds no age key
	}
	r.keys, err = sops.ParseKeys(items)
	return r.keys, err
}

// decrypt returns, for each document of a file, its decrypted tree, or nil if it is not encrypted.
func (r *reader) decrypt(docs []document) ([]*yaml.Node, error) {
	roots := make([]*yaml.Node, len(docs))
	if !slices.ContainsFunc(docs, func(doc document) bool { return sops.Mentioned(doc.text) }) {
		return roots, nil
	}
	for i, doc := range docs {
		var err error
		if roots[i], err = doc.tree(); err != nil {
			return nil, err
		}
	}
	if !slices.ContainsFunc(roots, sops.HoldsEncrypted) {
		return make([]*yaml.Node, len(docs)), nil
	}
	keys, err := r.sopsKeys()
	if err != nil {
		return nil, err
	}
	encrypted, err := keys.OpenDocuments(roots)
	for i := range encrypted {
		if !encrypted[i] {
			roots[i] = nil
		}
	}
	return roots, err
}

// textOf writes a decrypted tree. Its error is our own, since the library's may quote a value.
func textOf(root *yaml.Node) (string, error) {
	text, err := yaml.Marshal(root)
	if err != nil {
		return "", fmt.Errorf("%w: an encrypted value is not UTF-8 text; store it as base64", ErrDecryption)
	}
	return string(text), nil
}

// objectsOf returns the objects of a file, which may be encrypted.
func (r *reader) objectsOf(file string) ([]Object, error) {
	name, data, err := r.load(file)
	if err != nil {
		return nil, err
	}
	return r.parse(name, data)
}

func (r *reader) parse(name string, data []byte) ([]Object, error) {
	text, err := decodeText(data)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", name, err)
	}
	docs := split(text)
	decrypted, err := r.decrypt(docs)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", name, err)
	}
	var objects []Object
	for i, doc := range docs {
		found, err := r.parseDocument(place{file: name, doc: doc}, decrypted[i])
		if err != nil {
			return nil, err
		}
		if objects = append(objects, found...); len(objects) > MaxObjects {
			return nil, tooManyObjects(name)
		}
	}
	return objects, nil
}

func (r *reader) parseDocument(at place, decrypted *yaml.Node) (objects []Object, err error) {
	doc := at.doc
	if decrypted != nil {
		if len(decrypted.Content) == 0 {
			return nil, nil // SOPS gives a blank document its metadata too
		}
		if doc.text, err = textOf(decrypted); err != nil {
			return nil, fmt.Errorf("%s: %w", at, err)
		}
	}
	value, err := doc.parse()
	if err != nil {
		return nil, fmt.Errorf("%s: %w", at.file, err)
	}
	if strings.Contains(doc.text, "&") { // aliases may have made it larger than its text
		expanded, _ := json.Marshal(value) // it came from JSON
		if err := r.spend(at.file, max(0, len(expanded)-len(doc.text))); err != nil {
			return nil, err
		}
	}
	if objects, err = collect(nil, value, at); err != nil || decrypted == nil {
		return objects, err
	}
	for i := range objects {
		obj := &objects[i]
		obj.Encrypted, obj.Sealed = true, r.ageKeys == nil
		if slices.Contains([]string{obj.GetAPIVersion(), obj.GetKind(), obj.GetName(), obj.GetNamespace()}, sops.Placeholder) {
			return nil, fmt.Errorf("%s: %w: there is no key, and even its kind or name is encrypted; encrypt only the values, with --encrypted-regex '^(data|stringData)$'", obj.Source, ErrDecryption)
		}
	}
	return objects, nil
}

// content returns a file as `sops decrypt` would, but for comments and layout, or as it is if it is not encrypted.
func (r *reader) content(file string, data []byte) (_ []byte, encrypted bool, _ error) {
	text, err := decodeText(data)
	if err != nil || !sops.Mentioned(text) {
		return data, false, nil
	}
	if sops.IsEnv(text) {
		keys, err := r.sopsKeys()
		if err == nil {
			text, err = keys.OpenEnv(text)
		}
		return []byte(text), true, err
	}
	if strings.Contains(text, "\n[sops]\n") {
		return nil, true, fmt.Errorf("%w: wheelhouse does not read SOPS's INI format; encrypt it with --input-type binary --output-type binary", ErrDecryption)
	}
	docs := split(text)
	roots, err := r.decrypt(docs)
	if err != nil || !slices.ContainsFunc(roots, func(root *yaml.Node) bool { return root != nil }) {
		return data, false, err
	}
	isJSON := json.Valid([]byte(text))
	if isJSON && !isManifest(file) && len(roots[0].Content) == 2 && roots[0].Content[0].Value == "data" {
		return []byte(roots[0].Content[1].Value), true, nil // SOPS wraps a file of any other format like this
	}
	parts := make([][]byte, len(docs))
	for i, doc := range docs {
		if roots[i] != nil {
			if doc.text, err = textOf(roots[i]); err != nil {
				return nil, true, err
			}
		}
		parts[i] = []byte(doc.text)
	}
	if data = bytes.Join(parts, []byte("---\n")); isJSON {
		if data, err = kubeyaml.YAMLToJSON(data); err != nil {
			return nil, true, fmt.Errorf("%w: a value is not of the type that it is stored as; restore the file", ErrDecryption)
		}
	}
	return data, true, nil
}
