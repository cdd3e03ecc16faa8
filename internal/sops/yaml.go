package sops

import (
	"encoding/base64"
	"fmt"
	"slices"
	"strconv"
	"time"

	"go.yaml.in/yaml/v3"
)

// OpenDocuments decrypts the YAML or JSON documents of a file in place, removes
// SOPS's metadata from them, and reports which were encrypted. Files that were
// encrypted apart and then joined are each checked against their own MAC.
func (k *Keys) OpenDocuments(roots []*yaml.Node) (encrypted []bool, err error) {
	encrypted = make([]bool, len(roots))
	metas := make([]metadata, len(roots))
	for i, root := range roots {
		if metas[i], encrypted[i] = takeMetadata(root); !encrypted[i] && HoldsEncrypted(root) {
			return nil, failure("a document holds encrypted values, but its `sops` section is missing or damaged; restore the file")
		}
	}
	var f *file
	for i, root := range roots {
		if !encrypted[i] {
			continue
		}
		if f == nil {
			if f, err = k.open(metas[i]); err != nil {
				return nil, err
			}
		}
		if _, err := f.walk(root, nil); err != nil {
			return nil, err
		}
		if k == nil {
			encodePlaceholders(root)
		}
		if i+1 == len(roots) || metas[i+1].MAC != metas[i].MAC {
			if err := f.verify(); err != nil {
				return nil, err
			}
			f = nil
		}
	}
	return encrypted, nil
}

// HoldsEncrypted reports whether a node is an encrypted value, or has one below it.
func HoldsEncrypted(node *yaml.Node) bool {
	return IsEncrypted(node.Value) || slices.ContainsFunc(node.Content, HoldsEncrypted)
}

// field returns the value of a key and the key's index, or an empty node and -1.
func field(mapping *yaml.Node, key string) (*yaml.Node, int) {
	for i := 0; mapping.Kind == yaml.MappingNode && i < len(mapping.Content); i += 2 {
		if mapping.Content[i].Value == key {
			return mapping.Content[i+1], i
		}
	}
	return &yaml.Node{}, -1
}

func takeMetadata(root *yaml.Node) (meta metadata, found bool) {
	node, at := field(root, "sops")
	if at < 0 || node.Decode(&meta) != nil || !IsEncrypted(meta.MAC) {
		return metadata{}, false
	}
	root.Content = slices.Delete(root.Content, at, at+2)
	return meta, true
}

// walk decrypts what is at and below node, and drops the comments. SOPS stores a comment in a list as an item.
func (f *file) walk(node *yaml.Node, path []string) (isComment bool, err error) {
	node.HeadComment, node.LineComment, node.FootComment = "", "", ""
	switch node.Kind {
	case yaml.MappingNode:
		for i := 0; i < len(node.Content) && err == nil; i += 2 {
			key := node.Content[i]
			key.HeadComment, key.LineComment, key.FootComment = "", "", ""
			_, err = f.walk(node.Content[i+1], append(path, key.Value))
		}
	case yaml.SequenceNode:
		var items []*yaml.Node
		for _, item := range node.Content {
			if isComment, err := f.walk(item, path); err != nil {
				return false, err
			} else if !isComment {
				items = append(items, item)
			}
		}
		node.Content = items
	case yaml.ScalarNode:
		if !IsEncrypted(node.Value) {
			f.plain(macText(node))
			break
		}
		text, kind, err := f.decrypt(node.Value, path)
		node.Value, node.Tag, node.Style = text, "!!str", yaml.DoubleQuotedStyle
		if kind == "int" || kind == "float" || kind == "bool" {
			node.Tag, node.Style = "", 0
		}
		return kind == "comment", err
	}
	return false, err
}

// macText is a plain value as the format spells it for the MAC.
func macText(node *yaml.Node) string {
	var value any
	_ = node.Decode(&value) // what cannot be decoded, SOPS also leaves out
	switch v := value.(type) {
	case nil:
		return ""
	case bool:
		return map[bool]string{true: "True", false: "False"}[v]
	case float64:
		return strconv.FormatFloat(v, 'f', -1, 64)
	case time.Time:
		return v.Format(time.RFC3339Nano)
	}
	return fmt.Sprint(value)
}

// encodePlaceholders puts base64 where Kubernetes wants it.
func encodePlaceholders(root *yaml.Node) {
	kind, _ := field(root, "kind")
	if items, at := field(root, "items"); at >= 0 {
		for _, item := range items.Content {
			encodePlaceholders(item)
		}
	}
	if key, holdsBytes := map[string]string{"Secret": "data", "ConfigMap": "binaryData"}[kind.Value]; holdsBytes {
		data, _ := field(root, key)
		for _, node := range data.Content {
			if node.Value == Placeholder {
				node.Value = base64.StdEncoding.EncodeToString([]byte(Placeholder))
			}
		}
	}
}
