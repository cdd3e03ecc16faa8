// Package helm is wheelhouse's one door to Helm: it loads and renders charts,
// and reads and writes releases in Helm's own format. It writes nothing to the
// cluster.
package helm

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"slices"

	"helm.sh/helm/v3/pkg/chart"
	"helm.sh/helm/v3/pkg/chart/loader"
	"sigs.k8s.io/yaml"

	"github.com/wheelhouse-operator/wheelhouse/internal/digest"
)

// Chart is a chart's files.
type Chart struct {
	Name, Version string
	// Digest covers the content, so the same chart packed twice has one digest.
	Digest string
	// AsksForAPIs is true when a template may look at the cluster's API versions.
	AsksForAPIs bool

	files []*loader.BufferedFile
	// unused is a loaded copy. Rendering changes one, so each is used once.
	unused *chart.Chart
}

// Load reads a chart archive.
func Load(archive []byte) (*Chart, error) {
	if err := checkUnpackedSize(archive); err != nil {
		return nil, err
	}
	files, err := loader.LoadArchiveFiles(bytes.NewReader(archive))
	if err != nil {
		return nil, fmt.Errorf("unpack the chart: %w", err)
	}
	return fromFiles(files)
}

// LoadFS reads a chart's folder. A version, if given, replaces the chart's own and its appVersion, as in `helm package`.
func LoadFS(folder fs.FS, version string) (*Chart, error) {
	var files []*loader.BufferedFile
	err := fs.WalkDir(folder, ".", func(name string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() {
			return err
		}
		data, err := fs.ReadFile(folder, name)
		if err == nil && name == "Chart.yaml" && version != "" {
			data, err = withVersion(data, version)
		}
		files = append(files, &loader.BufferedFile{Name: name, Data: data})
		return err
	})
	if err != nil {
		return nil, err
	}
	return fromFiles(files)
}

func withVersion(chartYAML []byte, version string) ([]byte, error) {
	var metadata chart.Metadata
	if err := yaml.Unmarshal(chartYAML, &metadata); err != nil {
		return nil, err
	}
	metadata.Version, metadata.AppVersion = version, version
	return yaml.Marshal(metadata)
}

func fromFiles(files []*loader.BufferedFile) (*Chart, error) {
	c := &Chart{files: files}
	loaded, err := c.take()
	if err != nil {
		return nil, err
	}
	if err := CheckInstallable(loaded); err != nil {
		return nil, err
	}
	c.Name, c.Version, c.unused = loaded.Name(), loaded.Metadata.Version, loaded
	c.Digest, c.AsksForAPIs = contentDigest(loaded), asksForAPIs(loaded)
	return c, nil
}

// CheckInstallable refuses a chart that Helm would not install.
func CheckInstallable(loaded *chart.Chart) error {
	if loaded.Metadata.Type == "library" {
		return errors.New("it is a library chart, which cannot be installed; name an application chart")
	}
	for _, wanted := range loaded.Metadata.Dependencies {
		if !slices.ContainsFunc(loaded.Dependencies(), func(d *chart.Chart) bool { return d.Name() == wanted.Name }) {
			return fmt.Errorf("its Chart.yaml names the dependency %s, which its charts/ folder lacks; run helm dependency build before you use or package it", wanted.Name)
		}
	}
	return nil
}

// Loaded is a chart that Helm has read.
func Loaded(loaded *chart.Chart) *Chart {
	c := &Chart{Name: loaded.Name(), Version: loaded.Metadata.Version, unused: loaded}
	for _, file := range loaded.Raw {
		c.files = append(c.files, &loader.BufferedFile{Name: file.Name, Data: file.Data})
	}
	return c
}

// Size is that of the chart's files in bytes, with packed subcharts as they are.
func (c *Chart) Size() (size int) {
	for _, file := range c.files {
		size += len(file.Data)
	}
	return size
}

// peek returns a loaded copy that the caller must not change.
func (c *Chart) peek() (_ *chart.Chart, err error) {
	c.unused, err = c.take()
	return c.unused, err
}

func (c *Chart) take() (*chart.Chart, error) {
	if loaded := c.unused; loaded != nil {
		c.unused = nil
		return loaded, nil
	}
	loaded, err := loader.LoadFiles(c.files)
	if err != nil {
		return nil, loadFailure(err)
	}
	return loaded, nil
}

func contentDigest(c *chart.Chart) string {
	var parts []string
	for _, file := range c.Raw {
		// A packed subchart counts by its content, below. The lock file holds the time of packing.
		if packed := bytes.HasPrefix(file.Data, gzipMagic) && isSubchartArchive(file.Name); !packed && file.Name != "Chart.lock" {
			parts = append(parts, digest.Of([]byte(file.Name), file.Data))
		}
	}
	for _, sub := range c.Dependencies() {
		parts = append(parts, contentDigest(sub))
	}
	slices.Sort(parts)
	return digest.Of(parts...)
}

func asksForAPIs(c *chart.Chart) bool {
	return slices.ContainsFunc(c.Raw, func(f *chart.File) bool { return bytes.Contains(f.Data, []byte("APIVersions")) }) ||
		slices.ContainsFunc(c.Dependencies(), asksForAPIs)
}

func sameFiles(a, b []*chart.File) bool {
	byName := func(x, y *chart.File) int { return cmp.Compare(x.Name, y.Name) }
	return slices.EqualFunc(slices.SortedFunc(slices.Values(a), byName), slices.SortedFunc(slices.Values(b), byName),
		func(x, y *chart.File) bool { return x.Name == y.Name && bytes.Equal(x.Data, y.Data) })
}
