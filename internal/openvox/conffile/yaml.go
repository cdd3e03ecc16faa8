package conffile

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"
)

var (
	plainWord = regexp.MustCompile(`^[a-zA-Z/][a-zA-Z0-9_./-]*$`)
	// Ruby reads YAML 1.1, in which these words are no strings.
	yamlKeywords = []string{"y", "n", "yes", "no", "on", "off", "true", "false", "null"}
)

// YAML writes doc with every string that is not a simple word in double
// quotes. Strings must be valid UTF-8.
func YAML(doc Object) string {
	var out strings.Builder
	enc := yaml.NewEncoder(&out)
	enc.SetIndent(2)
	if err := enc.Encode(yamlNode(doc)); err != nil {
		panic(fmt.Sprintf("conffile: write YAML: %v", err))
	}
	return out.String()
}

func yamlNode(value any) *yaml.Node {
	node := &yaml.Node{Kind: yaml.ScalarNode}
	switch v := value.(type) {
	case string:
		node.Tag, node.Value = "!!str", v
		if !plainWord.MatchString(v) || slices.Contains(yamlKeywords, strings.ToLower(v)) {
			node.Style = yaml.DoubleQuotedStyle
		}
	case bool, int32:
		node.Value = fmt.Sprint(v)
	case List:
		node.Kind = yaml.SequenceNode
		for _, item := range v {
			node.Content = append(node.Content, yamlNode(item))
		}
	case Object:
		node.Kind = yaml.MappingNode
		for _, f := range v {
			node.Content = append(node.Content, yamlNode(f.Key), yamlNode(f.Value))
		}
	default:
		panic(fmt.Sprintf("conffile: cannot write a %T", value))
	}
	return node
}
