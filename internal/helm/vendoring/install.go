package vendoring

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

const stagePrefix = ".staging-"

func vendorDir(chartDir string) string { return filepath.Join(chartDir, "vendor") }

// Install puts charts into chartDir's vendor directory. It removes the charts
// there that are no longer listed, and returns their names.
func Install(chartDir string, charts []Chart) (removed []string, err error) {
	dir := vendorDir(chartDir)
	if removed, err = unlisted(dir, charts); err != nil {
		return nil, err
	}
	if err := os.MkdirAll(dir, 0o755); err != nil {
		return nil, err
	}
	stage, err := os.MkdirTemp(dir, stagePrefix)
	if err != nil {
		return nil, err
	}

	var moves []move
	retire := func(name string) {
		moves = append(moves, move{filepath.Join(dir, name), filepath.Join(stage, "old-"+name)})
	}
	for _, c := range charts {
		fresh, target := filepath.Join(stage, "new-"+c.Name), filepath.Join(dir, c.Name)
		if err := c.files.write(fresh); err != nil {
			return nil, errors.Join(fmt.Errorf("write chart %s: %w", c.Name, err), os.RemoveAll(stage))
		}
		if _, err := os.Lstat(target); err == nil {
			retire(c.Name)
		}
		moves = append(moves, move{fresh, target})
	}
	for _, name := range removed {
		retire(name)
	}

	if undone, err := moveAll(moves); err != nil {
		if !undone {
			return nil, fmt.Errorf("%w; the old copies are in %s", err, stage)
		}
		return nil, errors.Join(err, os.RemoveAll(stage))
	}
	// This also clears what a run that was killed left, which Helm would package.
	entries, err := os.ReadDir(dir)
	for _, entry := range entries {
		if strings.HasPrefix(entry.Name(), stagePrefix) {
			err = errors.Join(err, os.RemoveAll(filepath.Join(dir, entry.Name())))
		}
	}
	return removed, err
}

type move struct{ from, to string }

// moveAll renames everything or, on an error, takes back what it did. undone
// says whether that worked.
func moveAll(moves []move) (undone bool, err error) {
	for i, m := range moves {
		if err := os.Rename(m.from, m.to); err != nil {
			undone = true
			for _, done := range slices.Backward(moves[:i]) {
				undone = os.Rename(done.to, done.from) == nil && undone
			}
			return undone, err
		}
	}
	return false, nil
}

func (t tree) write(dir string) error {
	if err := os.Mkdir(dir, 0o755); err != nil {
		return err
	}
	root, err := os.OpenRoot(dir)
	if err != nil {
		return err
	}
	defer root.Close()
	for _, file := range t.paths() {
		name := filepath.FromSlash(file)
		if err := root.MkdirAll(filepath.Dir(name), 0o755); err != nil {
			return err
		}
		if err := root.WriteFile(name, t[file], 0o644); err != nil {
			return err
		}
	}
	return nil
}

// unlisted names the charts in dir that are not among charts. Whatever else is
// there is not ours to judge.
func unlisted(dir string, charts []Chart) ([]string, error) {
	info, err := os.Lstat(dir)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	if err != nil {
		return nil, err
	}
	if !info.IsDir() {
		return nil, fmt.Errorf("%s is a link or a file, not a directory; remove it", dir)
	}
	entries, err := os.ReadDir(dir)
	var names []string
	for _, entry := range entries {
		listed := slices.ContainsFunc(charts, func(c Chart) bool { return c.Name == entry.Name() })
		if _, err := os.Stat(filepath.Join(dir, entry.Name(), "Chart.yaml")); err == nil && !listed {
			names = append(names, entry.Name())
		}
	}
	return names, err
}
