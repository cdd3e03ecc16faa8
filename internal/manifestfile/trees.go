package manifestfile

import "go.yaml.in/yaml/v3"

// Tree is one YAML document, with its scalars as they were written.
type Tree struct {
	Root *yaml.Node
	// LinesBefore turns a node's line into a line of the file.
	LinesBefore int
}

// Trees returns the documents of a file that need not hold Kubernetes objects.
// It accepts the same ways of saving as Parse, and holds the same limits.
func Trees(data []byte) ([]Tree, error) {
	text, err := decodeText(data)
	if err != nil {
		return nil, err
	}
	var trees []Tree
	for _, doc := range split(text) {
		root, err := doc.tree()
		if err != nil {
			return nil, err
		}
		trees = append(trees, Tree{root, doc.line - 1})
	}
	return trees, nil
}

func (d document) tree() (*yaml.Node, error) {
	if err := d.checkYAML(); err != nil {
		return nil, err
	}
	var root yaml.Node
	if yaml.Unmarshal([]byte(d.text), &root) != nil || len(root.Content) != 1 {
		return nil, d.errorAt(1, "not valid YAML")
	}
	return root.Content[0], nil
}
