package vendoring

import (
	"bytes"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
)

// Check lists how chartDir's vendor directory differs from charts, a line for
// each difference. It writes nothing.
func Check(chartDir string, charts []Chart) ([]string, error) {
	stale, err := unlisted(vendorDir(chartDir), charts)
	if err != nil {
		return nil, err
	}
	var differences []string
	for _, c := range charts {
		found, err := readTree(filepath.Join(vendorDir(chartDir), c.Name))
		if err != nil {
			return nil, err
		}
		differences = append(differences, c.compare(found)...)
	}
	for _, name := range stale {
		differences = append(differences, fmt.Sprintf("vendor/%s is not in vendor.yaml", name))
	}
	return differences, nil
}

func (c Chart) compare(found tree) []string {
	if len(found) == 0 {
		return []string{fmt.Sprintf("vendor/%s is missing", c.Name)}
	}
	if m, err := parseMetadata(found["Chart.yaml"]); err == nil && !sameVersion(m.Version, c.Version) {
		return []string{fmt.Sprintf("vendor/%s is version %s, not %s", c.Name, m.Version, c.Version)}
	}
	var differences []string
	for _, file := range c.files.paths() {
		if data, ok := found[file]; !ok {
			differences = append(differences, fmt.Sprintf("vendor/%s/%s is missing", c.Name, file))
		} else if !bytes.Equal(data, c.files[file]) {
			differences = append(differences, fmt.Sprintf("vendor/%s/%s differs from the upstream file", c.Name, file))
		}
	}
	for _, file := range found.paths() {
		if _, ok := c.files[file]; !ok {
			differences = append(differences, fmt.Sprintf("vendor/%s/%s should not be there", c.Name, file))
		}
	}
	return differences
}

// readTree reads the files under dir as Helm does, without a byte order mark.
// A link or other special file is listed, but not read.
func readTree(dir string) (tree, error) {
	if _, err := os.Stat(dir); errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	files := tree{}
	root := os.DirFS(dir)
	err := fs.WalkDir(root, ".", func(name string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() {
			return err
		}
		var data []byte
		if entry.Type().IsRegular() {
			data, err = fs.ReadFile(root, name)
		}
		files[name] = bytes.TrimPrefix(data, []byte("\uFEFF"))
		return err
	})
	if err != nil {
		return nil, fmt.Errorf("read %s: %w", dir, err)
	}
	return files, nil
}
