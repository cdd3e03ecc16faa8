package manifestfile

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"maps"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"sigs.k8s.io/kustomize/api/konfig"

	"github.com/wheelhouse-operator/wheelhouse/internal/sops"
)

// These two end a walk along links that form a loop.
const (
	maxFolderDepth = 32
	maxEntries     = 500000
)

// reader holds the state of one read.
type reader struct {
	fsys    fs.FS
	onDisk  bool
	stdin   io.Reader
	ageKeys map[string][]byte
	keys    *sops.Keys

	bytes, entries int
}

// unit is a file or a Kustomization that yields objects.
type unit struct {
	name string
	// build is nil for a plain file.
	build *build
	// named is false for what only a walk has met.
	named bool
}

func (r *reader) read(paths []string) ([]Object, error) {
	units, err := r.list(paths)
	if err != nil {
		return nil, err
	}
	// A base, or a patch, counts only through the Kustomization that uses it.
	used := map[string]bool{}
	for _, u := range units {
		if u.build != nil {
			if err := u.build.gather(); err != nil {
				return nil, err
			}
			maps.Copy(used, u.build.used)
		}
	}
	var objects []Object
	for _, u := range units {
		var found []Object
		switch {
		case !u.named && used[r.absolute(u.name)]:
		case u.build == nil:
			found, err = r.objectsOf(u.name)
		case !u.build.isComponent:
			found, err = u.build.run()
		case u.named:
			err = fmt.Errorf("%s: is a Component, which is not built alone; name a Kustomization that lists it under components", printable(u.name))
		}
		if err != nil {
			return nil, err
		}
		if objects = append(objects, found...); len(objects) > MaxObjects {
			return nil, tooManyObjects(u.name)
		}
	}
	return objects, nil
}

func tooManyObjects(name string) error {
	return fmt.Errorf("%s: with this, the files hold more than %d objects; name fewer paths", printable(name), MaxObjects)
}

// list returns the units of paths, each once.
func (r *reader) list(paths []string) ([]*unit, error) {
	var units []*unit
	seen := map[string]*unit{}
	for _, given := range paths {
		found, err := r.expand(given)
		if err != nil {
			return nil, err
		}
		for _, u := range found {
			if first := seen[r.absolute(u.name)]; first != nil {
				first.named = first.named || u.named
			} else {
				seen[r.absolute(u.name)], units = u, append(units, u)
			}
		}
	}
	return units, nil
}

func (r *reader) expand(name string) (units []*unit, err error) {
	if r.onDisk && name == "-" {
		return []*unit{{name: name, named: true}}, nil
	}
	if !r.onDisk {
		if !fs.ValidPath(path.Clean(name)) {
			return nil, fmt.Errorf("%s: leaves the root; write a path from the root, with no .. and no leading slash", printable(name))
		}
		name = path.Clean(name)
	}
	info, err := fs.Stat(r.fsys, name)
	switch {
	case err != nil:
		return nil, fileError{name, err}
	case !info.IsDir() && isKustomization(path.Base(name)):
		name = path.Dir(name)
	case !info.IsDir():
		return []*unit{{name: name, named: true}}, nil
	}
	if units, err = r.walk(nil, path.Clean(name), 0); err == nil && len(units) == 0 && r.onDisk {
		err = fmt.Errorf("%s: holds no .yaml, .yml or .json file", printable(name))
	}
	return units, err
}

func isKustomization(name string) bool {
	return slices.Contains(konfig.RecognizedKustomizationFileNames(), name)
}

func isManifest(name string) bool {
	return slices.Contains([]string{".yaml", ".yml", ".json"}, strings.ToLower(path.Ext(name)))
}

// walk appends the units at and below a folder.
func (r *reader) walk(units []*unit, dir string, depth int) ([]*unit, error) {
	entries, err := fs.ReadDir(r.fsys, dir)
	r.entries += len(entries)
	isChart := slices.ContainsFunc(entries, func(e fs.DirEntry) bool { return e.Name() == "Chart.yaml" })
	switch {
	case err != nil:
		return nil, fileError{dir, err}
	case depth > maxFolderDepth || r.entries > maxEntries:
		return nil, fmt.Errorf("%s: the folders nest deeper than %d, or hold more than %d files; remove a link that forms a loop, or name fewer paths",
			printable(dir), maxFolderDepth, maxEntries)
	case isChart && depth > 0:
		return units, nil
	case slices.ContainsFunc(entries, func(e fs.DirEntry) bool { return isKustomization(e.Name()) }):
		return append(units, &unit{dir, &build{reader: r, dir: dir}, depth == 0}), nil
	case isChart:
		return nil, fmt.Errorf("%s: is a Helm chart, not a folder of manifests; install it with a service config, or name other paths", printable(dir))
	}
	for _, entry := range entries {
		if strings.HasPrefix(entry.Name(), ".") {
			continue
		}
		name, isDir := path.Join(dir, entry.Name()), entry.IsDir()
		if entry.Type()&fs.ModeSymlink != 0 {
			info, err := fs.Stat(r.fsys, name)
			if err != nil {
				return nil, fileError{name, err} // it may have led to a folder, which must not read as empty
			}
			isDir = info.IsDir()
		}
		if isDir {
			if units, err = r.walk(units, name, depth+1); err != nil {
				return nil, err
			}
		} else if isManifest(name) {
			units = append(units, &unit{name: name})
		}
	}
	return units, nil
}

// absolute gives each file one name.
func (r *reader) absolute(name string) string {
	if r.onDisk {
		if absolute, err := filepath.Abs(name); err == nil {
			return absolute
		}
	}
	return path.Join("/", name)
}

func (r *reader) load(file string) (name string, data []byte, err error) {
	name, from := "standard input", r.stdin
	if file != "-" || r.stdin == nil {
		opened, err := r.fsys.Open(file)
		if err != nil {
			return "", nil, fileError{file, err}
		}
		defer opened.Close()
		name, from = file, opened
	}
	if data, err = io.ReadAll(io.LimitReader(from, MaxBytes+1)); err != nil {
		return "", nil, fileError{name, err}
	}
	if name = printable(name); len(data) > MaxBytes {
		return "", nil, fmt.Errorf("%s: %w", name, errTooLarge)
	}
	return name, data, r.spend(name, len(data))
}

func (r *reader) spend(name string, bytes int) error {
	if r.bytes += bytes; r.bytes > MaxTotalBytes {
		return fmt.Errorf("%s: with this, the files hold more than %d MiB; name fewer paths", name, MaxTotalBytes>>20)
	}
	return nil
}

// fileError names a file once, and keeps the file system's error reachable.
type fileError struct {
	name string
	err  error
}

func (e fileError) Unwrap() error { return e.err }

func (e fileError) Error() string {
	cause := e.err
	if inner, ok := errors.AsType[*fs.PathError](cause); ok {
		cause = inner.Err
	}
	return fmt.Sprintf("%s: %v", printable(e.name), cause)
}
