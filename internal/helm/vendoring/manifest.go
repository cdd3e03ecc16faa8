package vendoring

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io"
	"net/netip"
	"net/url"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/Masterminds/semver/v3"
	"go.yaml.in/yaml/v3"
)

// entry is one chart of vendor.yaml.
type entry struct {
	name       string // the directory under vendor/
	chart      string // the upstream name
	repository string // without a final slash
	version    string
	drop       []string // clean paths within the chart
}

var plainName = regexp.MustCompile(`^\w[-.\w]*$`)

func parseManifest(data []byte) ([]entry, error) {
	root, err := onlyDocument(data)
	if err != nil {
		return nil, err
	}
	top, err := fields(root, "charts")
	if err != nil {
		return nil, err
	}
	list := top["charts"]
	if list == nil || list.Kind != yaml.SequenceNode {
		return nil, errors.New("charts must be a list of entries with name, repository and version")
	}
	var entries []entry
	for i, node := range list.Content {
		e, err := parseEntry(node)
		if err != nil {
			return nil, fmt.Errorf("charts[%d], line %d: %w", i, node.Line, err)
		}
		// Some file systems ignore case.
		if slices.ContainsFunc(entries, func(other entry) bool { return strings.EqualFold(other.name, e.name) }) {
			return nil, fmt.Errorf("charts[%d], line %d: name %s is used twice; give one another name, and its upstream name as chart", i, node.Line, e.name)
		}
		entries = append(entries, e)
	}
	return entries, nil
}

// onlyDocument returns the one document of data that is not blank.
func onlyDocument(data []byte) (*yaml.Node, error) {
	var found *yaml.Node
	decoder := yaml.NewDecoder(bytes.NewReader(data))
	for {
		var document yaml.Node
		err := decoder.Decode(&document)
		switch {
		case errors.Is(err, io.EOF) && found == nil:
			return nil, errors.New("the file is empty; list the upstream charts under charts")
		case errors.Is(err, io.EOF):
			return found, nil
		case err != nil:
			return nil, err
		case len(document.Content) == 0 || document.Content[0].Tag == "!!null":
		case found != nil:
			return nil, fmt.Errorf("line %d starts a second document; list all charts in one", document.Line)
		default:
			found = document.Content[0]
		}
	}
}

// fields returns the members of a map that are not null, and refuses unknown keys.
func fields(node *yaml.Node, known ...string) (map[string]*yaml.Node, error) {
	if resolve(node).Kind != yaml.MappingNode {
		return nil, fmt.Errorf("expected a map with %s", strings.Join(known, ", "))
	}
	var members map[string]yaml.Node
	if err := node.Decode(&members); err != nil {
		return nil, err
	}
	set := map[string]*yaml.Node{}
	var unknown []string
	for key, value := range members {
		if !slices.Contains(known, key) {
			unknown = append(unknown, key)
		} else if value := resolve(&value); value.Tag != "!!null" {
			set[key] = value
		}
	}
	if unknown != nil {
		return nil, fmt.Errorf("unknown key %q; use only %s", slices.Min(unknown), strings.Join(known, ", "))
	}
	return set, nil
}

func resolve(node *yaml.Node) *yaml.Node {
	if node.Kind == yaml.AliasNode {
		return node.Alias
	}
	return node
}

func parseEntry(node *yaml.Node) (entry, error) {
	var e entry
	set, err := fields(node, "name", "repository", "version", "chart", "drop")
	if err != nil {
		return e, err
	}
	// A node's own text keeps a version such as 1.10 from becoming a number.
	text := map[string]string{}
	for _, key := range []string{"name", "repository", "version", "chart"} {
		if value := set[key]; value != nil {
			if value.Kind != yaml.ScalarNode {
				return e, fmt.Errorf("%s must be a string", key)
			}
			text[key] = strings.TrimSpace(value.Value)
		}
		if text[key] == "" && key != "chart" {
			return e, fmt.Errorf("%s is required", key)
		}
	}
	e.name, e.chart, e.version = text["name"], cmp.Or(text["chart"], text["name"]), text["version"]
	if !plainName.MatchString(e.name) {
		return e, fmt.Errorf("name %q must be one directory name, of letters, digits, '-', '_' and '.'", e.name)
	}
	if !plainName.MatchString(e.chart) {
		return e, fmt.Errorf("chart %q must be a chart's name alone; a path belongs in repository", e.chart)
	}
	if _, err := semver.NewVersion(e.version); err != nil {
		return e, fmt.Errorf("version %q must be exact, such as 1.42.1, and not a range", e.version)
	}
	if e.repository, err = parseRepository(text["repository"]); err != nil {
		return e, err
	}
	e.drop, err = parseDrop(set["drop"])
	return e, err
}

func parseRepository(text string) (string, error) {
	if dir, ok := strings.CutPrefix(text, "file://"); ok && dir != "" {
		return "file://" + path.Clean(dir), nil
	}
	u, err := url.Parse(text)
	switch {
	case err != nil || u.Host == "":
	case u.User != nil:
		// The address is left out of the message, with its password.
		return "", errors.New("repository must hold no credentials; log in with helm repo add or helm registry login")
	case u.Scheme == "https", u.Scheme == "oci", u.Scheme == "http" && isLoopback(u.Hostname()):
		return strings.TrimRight(text, "/"), nil
	}
	return "", errors.New("repository must be an address that starts with https://, oci:// or file://")
}

func isLoopback(host string) bool {
	address, err := netip.ParseAddr(host)
	return host == "localhost" || err == nil && address.IsLoopback()
}

func parseDrop(node *yaml.Node) ([]string, error) {
	if node == nil {
		return nil, nil
	}
	var paths []string
	if node.Decode(&paths) != nil {
		return nil, errors.New("drop must be a list of paths")
	}
	for i, given := range paths {
		paths[i] = path.Clean(given)
		if path.IsAbs(given) || paths[i] == "." || slices.Contains(strings.Split(given, "/"), "..") {
			return nil, fmt.Errorf("drop %q must be a path within the chart, with no '..'", given)
		}
		if paths[i] == "Chart.yaml" {
			return nil, errors.New("drop may not name Chart.yaml, which rendering needs")
		}
	}
	return paths, nil
}
