package checkout

import (
	"cmp"
	"fmt"
	"io"
	"io/fs"
	"strings"

	"github.com/go-git/go-git/v5/plumbing"
	"github.com/go-git/go-git/v5/plumbing/filemode"
	"github.com/go-git/go-git/v5/plumbing/object"
)

// maxDecoded bounds a commit, or the list of one folder, which are read into memory.
const maxDecoded = 16 << 20

// checkOut verifies a commit and lists its files.
func (c *call) checkOut(objects *objectStore, hash plumbing.Hash, signers *signers) (*node, Commit, error) {
	var commit object.Commit
	if err := objects.decode(hash, plumbing.CommitObject, &commit); err != nil {
		return nil, Commit{}, err
	}
	if signers != nil {
		if err := signers.verify(&commit); err != nil {
			return nil, Commit{}, err
		}
	}
	root := &node{name: ".", mode: folderMode}
	err := c.listFolder(objects, root, commit.TreeHash, &tally{limits: c.Limits}, 1)
	return root, Commit{
		ID:      hash.String(),
		Author:  fmt.Sprintf("%s <%s>", commit.Author.Name, commit.Author.Email),
		Subject: commit.Message,
		Time:    commit.Committer.When.UTC(),
	}, err
}

func (s *objectStore) decode(hash plumbing.Hash, kind plumbing.ObjectType, into object.Object) error {
	content, err := s.find(hash, kind)
	if err != nil {
		return err
	}
	if content.size > maxDecoded {
		return tooLarge("a commit's message or the list of one folder", maxDecoded)
	}
	var encoded plumbing.MemoryObject
	encoded.SetType(kind)
	if _, err := io.Copy(&encoded, s.spool.open(content)); err != nil {
		return err
	}
	return into.Decode(&encoded)
}

func (c *call) listFolder(objects *objectStore, folder *node, hash plumbing.Hash, count *tally, depth int) error {
	var listed object.Tree
	if err := cmp.Or(c.ctx.Err(), objects.decode(hash, plumbing.TreeObject, &listed)); err != nil {
		return err
	}
	folder.children = make([]*node, len(listed.Entries))
	for i, entry := range listed.Entries {
		if entry.Name == "" || entry.Name == "." || entry.Name == ".." || strings.Contains(entry.Name, "/") {
			return failure(InvalidPath, "the commit has a file named %.200q, which would leave its folder; remove it", entry.Name)
		}
		child := &node{name: entry.Name, mode: fileMode}
		folder.children[i] = child
		var err error
		switch entry.Mode {
		case filemode.Dir:
			child.mode = folderMode
		case filemode.Submodule:
			child.mode, child.submodule = folderMode, true
		case filemode.Symlink:
			child.mode |= fs.ModeSymlink
			fallthrough
		default:
			child.content, err = objects.find(entry.Hash, plumbing.BlobObject)
		}
		if err := cmp.Or(err, count.add(child, depth)); err != nil {
			return err
		}
	}
	// A whole folder is counted before any below it is read, so the limit also bounds the lists in memory.
	for i, entry := range listed.Entries {
		if entry.Mode == filemode.Dir {
			if err := c.listFolder(objects, folder.children[i], entry.Hash, count, depth+1); err != nil {
				return err
			}
		}
	}
	return folder.sortChildren()
}
