package vendoring

import (
	"bytes"
	"errors"
	"fmt"
	"maps"
	"path"
	"regexp"
	"slices"
	"strings"

	"helm.sh/helm/v3/pkg/chart/loader"
	"sigs.k8s.io/yaml"
)

// tree holds a chart's files by their slash-separated path from its root.
type tree map[string][]byte

const (
	maxChartSize     = 100 << 20
	maxSubchartDepth = 10
)

// Helm ignores a subchart whose name starts with '_' or '.'.
var (
	subchartArchive  = regexp.MustCompile(`^(charts/[^/_.][^/]*/)*charts/[^/_.][^/]*\.tgz$`)
	subchartMetadata = regexp.MustCompile(`^(charts/[^/_.][^/]*/)+Chart\.yaml$`)
)

func (t tree) paths() []string { return slices.Sorted(maps.Keys(t)) }

// unpack reads a chart archive. Helm's loader bounds its size and refuses a
// path that leaves the chart.
func unpack(archive []byte) (tree, error) {
	files, err := loader.LoadArchiveFiles(bytes.NewReader(archive))
	if err != nil {
		return nil, fmt.Errorf("unpack the chart: %w", err)
	}
	t := tree{}
	for _, file := range files {
		t[file.Name] = file.Data
	}
	return t, nil
}

type metadata struct {
	Name    string `json:"name"`
	Version string `json:"version"`
	Type    string `json:"type"`
}

func parseMetadata(data []byte) (metadata, error) {
	var m metadata
	if err := yaml.Unmarshal(data, &m); err != nil {
		return m, fmt.Errorf("read Chart.yaml: %w", err)
	}
	if !plainName.MatchString(m.Name) {
		return m, errors.New("it has no Chart.yaml with a valid name")
	}
	return m, nil
}

func sameVersion(a, b string) bool {
	return strings.TrimPrefix(a, "v") == strings.TrimPrefix(b, "v")
}

// prepare checks that t is the chart that e asks for, unpacks its subcharts,
// which templates cannot read as archives, and drops what e lists.
func (t tree) prepare(e entry) error {
	m, err := parseMetadata(t["Chart.yaml"])
	if err != nil {
		return err
	}
	if m.Name != e.chart {
		return fmt.Errorf("%s holds chart %s, not %s; give its upstream name as chart", e.repository, m.Name, e.chart)
	}
	if !sameVersion(m.Version, e.version) {
		return fmt.Errorf("%s holds version %q, not %s; correct version", e.repository, m.Version, e.version)
	}

	// A path may name an archive or something in one, so each round drops first.
	missing := slices.Clone(e.drop)
	for depth := 0; ; depth++ {
		missing = slices.DeleteFunc(missing, t.holds)
		maps.DeleteFunc(t, func(file string, _ []byte) bool {
			return slices.ContainsFunc(e.drop, func(drop string) bool { return within(file, drop) })
		})
		archives := slices.DeleteFunc(t.paths(), func(file string) bool { return !subchartArchive.MatchString(file) })
		if len(archives) == 0 {
			break
		}
		if depth == maxSubchartDepth {
			return fmt.Errorf("%q is nested in more than %d archives; add it to drop", archives[0], maxSubchartDepth)
		}
		for _, archive := range archives {
			if err := t.expand(archive); err != nil {
				return fmt.Errorf("subchart %q: %w; add it to drop", archive, err)
			}
		}
	}
	if len(missing) > 0 {
		return fmt.Errorf("drop %q: version %s has no such path; correct it or remove it", missing[0], e.version)
	}
	return nil
}

func within(file, dir string) bool { return file == dir || strings.HasPrefix(file, dir+"/") }

// holds reports whether name is a file or a directory of t.
func (t tree) holds(name string) bool {
	return slices.ContainsFunc(t.paths(), func(file string) bool { return within(file, name) })
}

// expand replaces a subchart's archive by a directory of the subchart's name.
func (t tree) expand(archive string) error {
	subchart, err := unpack(t[archive])
	if err != nil {
		return err
	}
	m, err := parseMetadata(subchart["Chart.yaml"])
	if err != nil {
		return err
	}
	dir := path.Join(path.Dir(archive), m.Name)
	if t.holds(dir) {
		return fmt.Errorf("%s is there already", dir)
	}
	delete(t, archive)
	for file, data := range subchart {
		t[path.Join(dir, file)] = data
	}
	size := 0
	for _, data := range t {
		size += len(data)
	}
	if size > maxChartSize {
		return fmt.Errorf("unpacked, it makes the chart larger than %d MiB", maxChartSize>>20)
	}
	return nil
}
