package helmexecutor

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

// repositoryFile is repositories.yaml, for the Helm CLI. It holds no
// credentials, and equal entries give equal bytes in every replica.
type repositoryFile struct{ path string }

func newRepositoryFile(dir string) (repositoryFile, error) {
	if err := os.MkdirAll(dir, 0o755); err != nil {
		return repositoryFile{}, fmt.Errorf("make the folder of repositories.yaml (set --repo-config to a writable one): %w", err)
	}
	return repositoryFile{filepath.Join(dir, "repositories.yaml")}, nil
}

func (f repositoryFile) write(entries bus.Repositories) error {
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
