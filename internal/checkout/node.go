package checkout

import (
	"io/fs"
	"slices"
	"strings"
	"time"
)

const (
	fileMode   fs.FileMode = 0o444
	folderMode             = fs.ModeDir | 0o555
	maxDepth               = 100
	// maxName is what file systems allow, and bounds the memory of a file.
	maxName = 255
)

// node is a file, a link or a folder. It is its own fs.FileInfo and fs.DirEntry.
type node struct {
	name      string
	content   span    // of a link: where it points
	children  []*node // by name
	mode      fs.FileMode
	submodule bool
}

func (n *node) Name() string               { return n.name }
func (n *node) Size() int64                { return n.content.size }
func (n *node) Mode() fs.FileMode          { return n.mode }
func (n *node) Type() fs.FileMode          { return n.mode.Type() }
func (n *node) IsDir() bool                { return n.mode.IsDir() }
func (n *node) ModTime() time.Time         { return time.Time{} }
func (n *node) Sys() any                   { return nil }
func (n *node) Info() (fs.FileInfo, error) { return n, nil }

func (n *node) child(name string) *node {
	i, found := slices.BinarySearchFunc(n.children, name, func(c *node, name string) int { return strings.Compare(c.name, name) })
	if !found {
		return nil
	}
	return n.children[i]
}

func (n *node) sortChildren() error {
	slices.SortFunc(n.children, func(a, b *node) int { return strings.Compare(a.name, b.name) })
	for i := 1; i < len(n.children); i++ {
		if name := n.children[i].name; name == n.children[i-1].name {
			return failure(InvalidPath, "a folder has two files named %q; remove one", name)
		}
	}
	return nil
}

// tally holds a checkout to its limits. It counts a file at each of its paths,
// since a small pack can name one folder a billion times.
type tally struct {
	limits Limits
	files  int
	bytes  int64
}

func (t *tally) add(n *node, depth int) error {
	t.files++
	t.bytes += n.content.size
	switch {
	case t.files > t.limits.Files:
		return tooManyFiles(t.limits.Files)
	case t.bytes > t.limits.Bytes:
		return tooLarge("the checkout", t.limits.Bytes)
	case depth > maxDepth || len(n.name) > maxName:
		return failure(LimitExceeded, "the file %.80q is deeper than the limit of %d folders, or its name is longer than %d bytes; move or rename it", n.name, maxDepth, maxName)
	}
	return nil
}
