package gitcharts

import (
	"bytes"
	"errors"
	"fmt"
	"io/fs"
	"path"

	"helm.sh/helm/v3/pkg/ignore"
)

const (
	chartFile = "Chart.yaml"
	// These are the limits of an unpacked chart from any other repository.
	maxBytes   = 100 << 20
	maxFiles   = 20000
	maxNesting = 10
	// maxFolderDepth ends a walk along a link to a folder above it.
	maxFolderDepth = 32
)

var byteOrderMark = []byte("\ufeff")

// isHelmChart is also true if Chart.yaml is a broken link, so that its templates are not taken for manifests.
func isHelmChart(fsys fs.FS, folder string) bool {
	_, err := fs.Lstat(fsys, path.Join(folder, chartFile))
	return err == nil
}

// chartReader reads a chart's folder, and those of its file:// dependencies.
type chartReader struct {
	fsys         fs.FS
	bytes, count int64
	// remote are the dependencies that other repositories must supply.
	remote []remoteDependency
}

func (r *chartReader) spend(size int64) error {
	r.bytes += size
	if r.count++; r.bytes > maxBytes || r.count > maxFiles {
		return fmt.Errorf("the chart has more than the limit of %d MiB or %d files; leave some out with .helmignore", maxBytes>>20, maxFiles)
	}
	return nil
}

// readFiles takes what `helm package` would.
func (r *chartReader) readFiles(root string) (files, error) {
	text, err := r.readFile(path.Join(root, ignore.HelmIgnore))
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, err
	}
	rules, err := ignore.Parse(bytes.NewReader(text))
	if err != nil {
		return nil, fmt.Errorf("%s: %w", path.Join(root, ignore.HelmIgnore), err)
	}
	rules.AddDefaults()
	found := files{}
	return found, r.walk(found, rules, root, "", 0)
}

func (r *chartReader) readFile(name string) ([]byte, error) {
	info, err := fs.Stat(r.fsys, name)
	if err == nil {
		err = r.spend(info.Size())
	}
	if err != nil {
		return nil, err
	}
	text, err := fs.ReadFile(r.fsys, name)
	return bytes.TrimPrefix(text, byteOrderMark), err
}

// walk follows links to folders, as Helm does and fs.WalkDir does not.
func (r *chartReader) walk(found files, rules *ignore.Rules, root, folder string, depth int) error {
	if depth > maxFolderDepth {
		return fmt.Errorf("its folders nest deeper than the limit of %d; remove a link that points at a folder above it", maxFolderDepth)
	}
	entries, err := fs.ReadDir(r.fsys, path.Join(root, folder))
	if err == nil {
		err = r.spend(0)
	}
	if err != nil {
		return err
	}
	for _, entry := range entries {
		name := path.Join(folder, entry.Name())
		info, err := fs.Stat(r.fsys, path.Join(root, name))
		if err != nil {
			// A broken link may be ignored. If it is not, reading it says what is wrong.
			if info, err = entry.Info(); err != nil {
				return err
			}
		}
		switch {
		case rules.Ignore(name, info):
		case info.IsDir():
			err = r.walk(found, rules, root, name, depth+1)
		default:
			found[name], err = r.readFile(path.Join(root, name))
		}
		if err != nil {
			return err
		}
	}
	return nil
}
