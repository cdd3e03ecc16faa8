package gitcharts

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"path"
	"slices"
	"strings"
	"sync"
	"time"

	"sigs.k8s.io/yaml"

	"github.com/wheelhouse-operator/wheelhouse/internal/checkout"
	"github.com/wheelhouse-operator/wheelhouse/internal/helm/chartrepo"
	"github.com/wheelhouse-operator/wheelhouse/internal/spelling"
)

// maxChartYAML bounds what is read of each folder just to learn its name.
const maxChartYAML = 1 << 20

// commit is a checkout, and what has been learnt of its folders. One that is
// dropped without close, as when its repository is deleted, is closed by the garbage collector.
type commit struct {
	*checkout.Snapshot
	readers sync.WaitGroup
	path    string
	// folders holds the path of each by its own name, and declared those that a Chart.yaml names otherwise.
	folders  map[string]string
	declared map[string][]string
	// memos holds a *memo for each name that was asked for.
	memos sync.Map
}

// memo is the outcome of packing one folder. Its lock lets many releases of a chart share the work.
type memo struct {
	sync.Mutex
	packed
	at  time.Time
	err error
}

func newCommit(snapshot *checkout.Snapshot, path string) *commit {
	return &commit{Snapshot: snapshot, path: path, folders: map[string]string{}, declared: map[string][]string{}}
}

func fetchCommit(ctx context.Context, s Settings, revision checkout.Revision) (*commit, error) {
	snapshot, err := s.Remote.Fetch(ctx, revision)
	if err != nil {
		return nil, err
	}
	c := newCommit(snapshot, s.Path)
	if err := c.listFolders(); err != nil {
		c.close()
		if errors.Is(err, fs.ErrNotExist) {
			return nil, fmt.Errorf("spec.git.path: %s has no folder %q; correct the path, or commit the folder", c, s.Path)
		}
		return nil, fmt.Errorf("spec.git.path at %s: %w", c, err)
	}
	return c, nil
}

func (c *commit) close() {
	c.readers.Wait()
	_ = c.Close() // it was only read
}

func (c *commit) String() string { return "commit " + Short(c.Commit.ID) }

// Short is the start of a commit's hash, or of a digest.
func Short(id string) string { return fmt.Sprintf("%.7s", strings.TrimPrefix(id, "sha256:")) }

func (c *commit) listFolders() error {
	if isHelmChart(c.FS, c.path) {
		c.folders[cmp.Or(c.declaredName(c.path), path.Base(c.path))] = c.path
		return nil
	}
	entries, err := fs.ReadDir(c.FS, c.path)
	if err != nil {
		return err
	}
	for _, entry := range entries {
		folder := path.Join(c.path, entry.Name())
		// A link that cannot be followed is offered too, so that whoever asks for it learns why.
		if info, err := fs.Stat(c.FS, folder); strings.HasPrefix(entry.Name(), ".") || err == nil && !info.IsDir() {
			continue
		}
		c.folders[entry.Name()] = folder
		if name := c.declaredName(folder); name != "" && name != entry.Name() {
			c.declared[name] = append(c.declared[name], folder)
		}
	}
	return nil
}

// declaredName is empty if there is no Chart.yaml to read it from. Packing the folder says why.
func (c *commit) declaredName(folder string) string {
	var metadata struct{ Name string }
	file := path.Join(folder, chartFile)
	if info, err := fs.Stat(c.FS, file); err == nil && info.Size() <= maxChartYAML {
		text, _ := fs.ReadFile(c.FS, file)
		_ = yaml.Unmarshal(text, &metadata)
	}
	return metadata.Name
}

// find goes by a folder's name first, and then by the name in a Chart.yaml.
func (c *commit) find(name string) (string, error) {
	if folder, ok := c.folders[name]; ok {
		return folder, nil
	}
	switch folders := c.declared[name]; len(folders) {
	case 0:
		return "", chartrepo.NotOffered("there is no chart %q in the folder %q at %s; %s", name, c.path, c,
			spelling.Suggest(name, slices.Sorted(maps.Keys(c.folders)), "correct spec.chart, or commit its folder"))
	case 1:
		return folders[0], nil
	default:
		return "", chartrepo.NotOffered("both %q and %q hold a chart %s at %s; set spec.chart to the name of one folder", folders[0], folders[1], name, c)
	}
}

// describe packs a folder once. It does so again only for dependencies in other repositories:
// if they were looked up before since, or if they have no lock and were looked up an interval ago.
func (c *commit) describe(ctx context.Context, name string, dependencies Dependencies, since time.Time, interval time.Duration) (packed, error) {
	kept, _ := c.memos.LoadOrStore(name, &memo{})
	m := kept.(*memo)
	m.Lock()
	defer m.Unlock()
	outdated := !m.dependenciesAt.IsZero() && m.dependenciesAt.Before(since)
	if !m.at.IsZero() && !outdated && (!m.floats || time.Since(m.at) < interval) {
		return m.packed, m.err
	}
	p, _, err := c.pack(ctx, name, dependencies, since)
	if failure, ok := errors.AsType[*folderError](err); err == nil || ok && failure.sameFiles == "" {
		m.packed, m.err, m.at = p, err, time.Now()
	} else if !m.at.IsZero() && !outdated {
		return m.packed, m.err // as with an index, the last good answer stays in use
	}
	return p, err
}

func (c *commit) floats(name string) bool {
	kept, ok := c.memos.Load(name)
	if !ok {
		return false
	}
	m := kept.(*memo)
	m.Lock()
	defer m.Unlock()
	return m.floats
}

func (c *commit) forget(name string) { c.memos.Delete(name) }
