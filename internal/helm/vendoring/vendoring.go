// Package vendoring keeps a chart's vendor directory equal to its vendor.yaml,
// for okdp-lib-chart's okdp.vendor.render.
//
// Every chart is fetched and prepared in memory before anything is written.
// Nothing is written outside the vendor directory, and a run that fails leaves
// the old copies as they were.
package vendoring

import (
	"fmt"
	"os"
	"path/filepath"
)

// Chart is an upstream chart as it belongs in the vendor directory.
type Chart struct {
	Name    string // its directory
	Version string
	files   tree
}

// Options say how to reach repositories, beyond what Helm's own configuration does.
type Options struct {
	CAFile    string // certificate authorities to trust, in PEM
	PlainHTTP bool   // reach OCI registries without TLS
}

// Fetch reads chartDir's vendor.yaml and returns each chart that it lists, with
// bundled archives unpacked and its drop list applied. It writes nothing.
func Fetch(chartDir string, opts Options) ([]Chart, error) {
	path := filepath.Join(chartDir, "vendor.yaml")
	data, err := readManifest(path)
	if err != nil {
		return nil, err
	}
	entries, err := parseManifest(data)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	sources := newSources(chartDir, opts)
	var charts []Chart
	for _, e := range entries {
		files, err := sources.fetch(e)
		if err == nil {
			err = files.prepare(e)
		}
		if err != nil {
			return nil, fmt.Errorf("%s: chart %s: %w", path, e.name, err)
		}
		charts = append(charts, Chart{Name: e.name, Version: e.version, files: files})
	}
	return charts, nil
}

const maxManifestSize = 1 << 20

func readManifest(path string) ([]byte, error) {
	info, err := os.Stat(path)
	if err != nil {
		return nil, fmt.Errorf("%w; give the directory of a chart that has a vendor.yaml", err)
	}
	if !info.Mode().IsRegular() || info.Size() > maxManifestSize {
		return nil, fmt.Errorf("%s must be a file of at most 1 MiB", path)
	}
	return os.ReadFile(path)
}
