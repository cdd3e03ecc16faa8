package checkout

import (
	"bytes"
	"errors"
	"io"
	"io/fs"
	"strings"
)

const (
	// maxLinks and maxLinkSize are those of Linux.
	maxLinks    = 40
	maxLinkSize = 4096
	// A Git LFS pointer is smaller than maxLFSPointer, and begins with lfsPointer.
	maxLFSPointer = 1024
	lfsPointer    = "version https://git-lfs.github.com/spec/"
)

// tree is a checkout as a file system. Nothing in it changes.
type tree struct {
	root  *node
	spool *spool
}

// lookup walks a path as a kernel does, so ".." after a link leads to the parent of the link's target.
func (t *tree) lookup(name string, followLast bool) (*node, error) {
	// Git allows names that are not UTF-8, and whatever a folder lists must open.
	if !fs.ValidPath(strings.ToValidUTF8(name, "?")) {
		return nil, failure(InvalidPath, "the path %.200q is not one inside the checkout; write it from the repository's root, without .. or a slash at either end", name)
	}
	trail, rest, links := []*node{t.root}, strings.Split(name, "/"), 0
	leaves := func() error {
		return failure(InvalidPath, "the path %.200q goes through a link that leaves the checkout; point the link at a file of the repository, by a relative path", name)
	}
	for len(rest) > 0 {
		here, step := trail[len(trail)-1], rest[0]
		rest = rest[1:]
		switch {
		case !here.IsDir():
			return nil, fs.ErrNotExist
		case step == "" || step == ".":
			continue
		case step == ".." && len(trail) == 1:
			return nil, leaves()
		case step == "..":
			trail = trail[:len(trail)-1]
			continue
		case here.submodule:
			return nil, inSubmodule(here)
		}
		next := here.child(step)
		if next == nil {
			return nil, fs.ErrNotExist
		}
		if next.Type() != fs.ModeSymlink || len(rest) == 0 && !followLast {
			trail = append(trail, next)
			continue
		}
		if links++; links > maxLinks {
			return nil, failure(InvalidPath, "the path %.200q goes through a loop of links; remove one of them", name)
		}
		target, err := t.target(next)
		if err != nil {
			return nil, err
		}
		if strings.HasPrefix(target, "/") {
			return nil, leaves()
		}
		rest = append(strings.Split(target, "/"), rest...)
	}
	return trail[len(trail)-1], nil
}

func inSubmodule(n *node) error {
	return failure(InvalidPath, "%q is a Git submodule, and those are not fetched; commit its files, or read its repository by its own URL", n.name)
}

func (t *tree) target(link *node) (string, error) {
	if link.Size() == 0 || link.Size() > maxLinkSize {
		return "", failure(InvalidPath, "the link %q does not hold a path; remove it", link.name)
	}
	target, err := t.spool.read(link.content)
	return string(target), err
}

func (t *tree) Open(name string) (fs.File, error) {
	n, err := t.lookup(name, true)
	if err != nil {
		return nil, &fs.PathError{Op: "open", Path: name, Err: err}
	}
	// A file that is reached through a link goes by the link's name.
	info := *n
	info.name = name[strings.LastIndex(name, "/")+1:]
	return &file{path: name, info: &info, content: t.spool.open(n.content), unlisted: n.children}, nil
}

func (t *tree) Lstat(name string) (fs.FileInfo, error) {
	n, err := t.lookup(name, false)
	if err != nil {
		return nil, &fs.PathError{Op: "lstat", Path: name, Err: err}
	}
	return n, nil
}

func (t *tree) ReadLink(name string) (string, error) {
	n, err := t.lookup(name, false)
	if err == nil && n.Type() != fs.ModeSymlink {
		err = fs.ErrInvalid
	}
	if err != nil {
		return "", &fs.PathError{Op: "readlink", Path: name, Err: err}
	}
	return t.target(n)
}

// file is an open file or folder.
type file struct {
	path     string
	info     *node
	content  *io.SectionReader
	checked  bool // that it is no LFS pointer
	unlisted []*node
}

func (f *file) Stat() (fs.FileInfo, error) { return f.info, nil }
func (f *file) Close() error               { return nil }

func (f *file) refuse(err error) error { return &fs.PathError{Op: "read", Path: f.path, Err: err} }

func (f *file) Read(p []byte) (int, error) {
	switch {
	case f.info.submodule:
		return 0, f.refuse(inSubmodule(f.info))
	case f.info.IsDir():
		return 0, f.refuse(errors.New("is a directory"))
	case !f.checked && f.info.Size() < maxLFSPointer:
		start := make([]byte, len(lfsPointer))
		_, _ = f.content.ReadAt(start, 0) // a shorter file fails the comparison
		if bytes.Equal(start, []byte(lfsPointer)) {
			return 0, f.refuse(failure(InvalidPath, "%q is kept in Git LFS, which is not fetched; commit the file itself", f.path))
		}
		f.checked = true
	}
	return f.content.Read(p)
}

func (f *file) ReadDir(count int) ([]fs.DirEntry, error) {
	switch {
	case f.info.submodule:
		return nil, f.refuse(inSubmodule(f.info))
	case !f.info.IsDir():
		return nil, f.refuse(errors.New("not a directory"))
	case count > 0 && len(f.unlisted) == 0:
		return nil, io.EOF
	case count <= 0 || count > len(f.unlisted):
		count = len(f.unlisted)
	}
	entries := make([]fs.DirEntry, count)
	for i := range entries {
		entries[i] = f.unlisted[i]
	}
	f.unlisted = f.unlisted[count:]
	return entries, nil
}
