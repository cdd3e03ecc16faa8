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
		if err := doc.checkYAML(); err != nil {
			return nil, err
		}
		var root yaml.Node
		if yaml.Unmarshal([]byte(doc.text), &root) != nil || len(root.Content) != 1 {
			return nil, doc.errorAt(1, "not valid YAML")
		}
		trees = append(trees, Tree{root.Content[0], doc.line - 1})
	}
	return trees, nil
}
