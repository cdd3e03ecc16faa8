package repository

import (
	"bytes"
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"

	"sigs.k8s.io/yaml"

	"github.com/wheelhouse-operator/wheelhouse/internal/bus"
)

// File is repositories.yaml, for the Helm CLI. It holds no
// credentials, and equal entries give equal bytes in every replica.
type File struct{ path string }

// NewFile makes the folder of the file.
func NewFile(dir string) (File, error) {
	if err := os.MkdirAll(dir, 0o755); err != nil {
		return File{}, fmt.Errorf("make the folder of repositories.yaml (set --repo-config to a writable one): %w", err)
	}
	return File{filepath.Join(dir, "repositories.yaml")}, nil
}

// Write replaces the file in one step, unless it holds these entries already.
func (f File) Write(entries bus.Repositories) error {
	type entry struct {
		Name     string `json:"name"`
		URL      string `json:"url"`
		Insecure bool   `json:"insecure_skip_tls_verify"`
	}
	file := struct {
		APIVersion   string  `json:"apiVersion"`
		Repositories []entry `json:"repositories"`
	}{"v1", []entry{}}
	for _, name := range slices.Sorted(maps.Keys(entries)) {
		file.Repositories = append(file.Repositories, entry{name, entries[name].URL, entries[name].Insecure})
	}
	data, err := yaml.Marshal(file)
	if err != nil {
		return err
	}
	if old, err := os.ReadFile(f.path); err == nil && bytes.Equal(old, data) {
		return nil
	}

	if err := os.MkdirAll(filepath.Dir(f.path), 0o755); err != nil { // it may have been removed with the cache
		return err
	}
	next, err := os.CreateTemp(filepath.Dir(f.path), ".repositories-")
	if err != nil {
		return err
	}
	defer os.Remove(next.Name())
	_, err = next.Write(data)
	if err := errors.Join(err, next.Chmod(0o644), next.Close()); err != nil {
		return err
	}
	return os.Rename(next.Name(), f.path)
}
