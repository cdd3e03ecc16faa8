package chartrepo

import (
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"time"
)

// maxCache bounds the folder of charts. Those unused for longest go first.
const maxCache = 256 << 20

// cache is a folder of chart archives. Anything may happen to it at any time:
// a file's name ends in the SHA-256 of its content, and is checked at each read.
type cache struct{ dir string }

func openCache(parent string) (*cache, error) {
	c := &cache{filepath.Join(parent, "charts")}
	if err := os.MkdirAll(c.dir, 0o700); err != nil {
		return nil, c.explain(err)
	}
	return c, nil
}

func fileName(name string, sum []byte) string { return fmt.Sprintf("%s.%x.tgz", name, sum) }

// read returns an archive if it is there and whole. It removes one that is damaged.
func (c *cache) read(name string) ([]byte, bool) {
	entries, _ := os.ReadDir(c.dir) // write makes the folder again
	for _, e := range entries {
		if !strings.HasPrefix(e.Name(), name+".") {
			continue
		}
		path := filepath.Join(c.dir, e.Name())
		if info, err := e.Info(); err == nil && info.Mode().IsRegular() && info.Size() <= maxChart {
			archive, err := os.ReadFile(path)
			if sum := sha256.Sum256(archive); err == nil && e.Name() == fileName(name, sum[:]) {
				_ = os.Chtimes(path, time.Time{}, time.Now()) // at worst it is evicted early
				return archive, true
			}
		}
		_ = os.RemoveAll(path) // if it stays in the way, write says so
	}
	return nil, false
}

// remove does what it can.
func (c *cache) remove(name string) {
	entries, _ := os.ReadDir(c.dir)
	for _, e := range entries {
		if strings.HasPrefix(e.Name(), name+".") {
			_ = os.Remove(filepath.Join(c.dir, e.Name()))
		}
	}
}

// write stores an archive, if it has the given SHA-256 or none is given.
func (c *cache) write(name string, archive io.Reader, sum string) error {
	if err := os.MkdirAll(c.dir, 0o700); err != nil {
		return c.explain(err)
	}
	// First, so that what killed processes left cannot keep the disk full.
	c.evict()
	file, err := os.CreateTemp(c.dir, "download-")
	if err != nil {
		return c.explain(err)
	}
	defer os.Remove(file.Name())
	hash := sha256.New()
	magic := make([]byte, 2)
	_, err = io.Copy(io.MultiWriter(file, hash), archive)
	_, _ = file.ReadAt(magic, 0) // a shorter file fails the comparison
	if err := errors.Join(err, file.Close()); err != nil {
		return c.explain(err)
	}
	if got := hex.EncodeToString(hash.Sum(nil)); sum != "" && got != sum {
		return fmt.Errorf("the download has the digest sha256:%s, but the repository lists sha256:%s; publish the chart and its index again, or set spec.skipDigestCheck of the ShturvalRepoConfig to take an unpinned chart as it is", got, sum)
	}
	// Without a digest, a login page would otherwise stay in the cache for good.
	if string(magic) != "\x1f\x8b" {
		return errors.New("the download is not a chart archive; check the repository's URL and login")
	}
	c.evict()
	return c.explain(os.Rename(file.Name(), filepath.Join(c.dir, fileName(name, hash.Sum(nil)))))
}

// explain says what is wrong with the folder, and leaves any other error as it is.
// It drops the name of the temporary file, which changes with each attempt.
func (c *cache) explain(err error) error {
	var (
		path *fs.PathError
		link *os.LinkError
	)
	switch {
	case errors.As(err, &path):
		err = path.Err
	case errors.As(err, &link):
		err = link.Err
	default:
		return err
	}
	if errors.Is(err, syscall.ENOSPC) || errors.Is(err, syscall.EDQUOT) {
		return fmt.Errorf("the disk of the chart cache %s is full; free some space, or set --repo-cache to a folder on a larger one", c.dir)
	}
	return fmt.Errorf("the chart cache %s cannot be written (%w); set --repo-cache to a writable folder", c.dir, err)
}

// evict makes room, and removes what killed processes left. It does what it can.
func (c *cache) evict() {
	entries, _ := os.ReadDir(c.dir)
	var files []fs.FileInfo
	for _, e := range entries {
		if info, err := e.Info(); err == nil {
			files = append(files, info)
		}
	}
	slices.SortFunc(files, func(a, b fs.FileInfo) int { return b.ModTime().Compare(a.ModTime()) })
	var size int64
	for _, f := range files {
		size += f.Size()
		if partial := strings.HasPrefix(f.Name(), "download-"); partial && time.Since(f.ModTime()) > 2*downloadTimeout || !partial && size > maxCache {
			_ = os.Remove(filepath.Join(c.dir, f.Name()))
		}
	}
}
