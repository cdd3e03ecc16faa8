package checkout

import (
	"archive/tar"
	"compress/gzip"
	"errors"
	"io"
	"io/fs"
	"path"
	"slices"
	"strings"
)

// archiveTree gathers an archive's entries, which come in any order and need not name their folders.
type archiveTree struct {
	root  *node
	nodes map[childKey]*node
	count tally
}

type childKey struct {
	folder *node
	name   string
}

func (c *call) untar(layer io.Reader, spool *spool) (*node, error) {
	unzipped, err := gzip.NewReader(layer)
	if err != nil {
		return nil, err
	}
	// Headers and padding come on top of the content.
	const perFile = 4 << 10
	entries := tar.NewReader(&boundedReader{unzipped, c.Limits.Bytes + int64(c.Limits.Files)*perFile, c, tooLarge("the checkout", c.Limits.Bytes)})
	t := &archiveTree{root: &node{name: ".", mode: folderMode}, nodes: map[childKey]*node{}, count: tally{limits: c.Limits}}
	buffer := make([]byte, 32<<10)
	for {
		header, err := entries.Next()
		if errors.Is(err, io.EOF) {
			break
		}
		if err != nil {
			return nil, err
		}
		entry := &node{mode: fileMode}
		switch header.Typeflag {
		case tar.TypeXGlobalHeader:
			continue
		case tar.TypeDir:
			entry.mode = folderMode
		case tar.TypeReg:
			if entry.content, err = spool.reserve(header.Size); err == nil {
				_, err = io.CopyBuffer(spool, entries, buffer)
			}
		case tar.TypeSymlink:
			entry.mode, entry.content = fileMode|fs.ModeSymlink, span{spool.size, int64(len(header.Linkname))}
			_, err = io.WriteString(spool, header.Linkname)
		default:
			err = failure(InvalidPath, "%.200q in the artifact is a hard link or a device; pack it as a plain file", header.Name)
		}
		if err == nil {
			err = t.add(header.Name, entry)
		}
		if err != nil {
			return nil, err
		}
	}
	for _, n := range t.nodes {
		_ = n.sortChildren() // add has refused names that come twice
	}
	_ = t.root.sortChildren()
	return t.root, spool.flush()
}

func (t *archiveTree) add(name string, entry *node) error {
	if path.IsAbs(name) || slices.Contains(strings.Split(name, "/"), "..") {
		return failure(InvalidPath, "the path %.200q in the artifact leaves the checkout; pack the files by paths inside their folder", name)
	}
	if name = path.Clean(name); name == "." {
		return nil
	}
	folder, steps := t.root, strings.Split(name, "/")
	for i, step := range steps {
		next := entry
		if i < len(steps)-1 {
			next = &node{mode: folderMode}
		}
		if known := t.nodes[childKey{folder, step}]; known != nil {
			if !known.IsDir() || !next.IsDir() {
				return failure(InvalidPath, "the path %.200q is in the artifact twice, or lies under a file or a link; pack the folder again", name)
			}
			folder = known
			continue
		}
		next.name = strings.Clone(step) // or it would keep the whole path in memory
		if err := t.count.add(next, i+1); err != nil {
			return err
		}
		t.nodes[childKey{folder, next.name}] = next
		folder.children = append(folder.children, next)
		folder = next
	}
	return nil
}
