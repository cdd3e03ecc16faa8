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
	"time"
)

// maxCache bounds the folder of charts. Those unused for longest go first.
const maxCache = 256 << 20

// cache is a folder of chart archives. A file in it is always whole.
type cache struct{ dir string }

func openCache(parent string) (*cache, error) {
	c := &cache{filepath.Join(parent, "charts")}
	if err := os.MkdirAll(c.dir, 0o700); err != nil {
		return nil, fmt.Errorf("make the chart cache (set --repo-cache to a writable folder): %w", err)
	}
	return c, nil
}

func (c *cache) path(name string) string { return filepath.Join(c.dir, name+".tgz") }

func (c *cache) read(name string) ([]byte, bool) {
	archive, err := os.ReadFile(c.path(name))
	if err == nil {
		_ = os.Chtimes(c.path(name), time.Time{}, time.Now()) // at worst it is evicted early
	}
	return archive, err == nil
}

// write stores an archive, if it has the given SHA-256 or none is given.
func (c *cache) write(name string, archive io.Reader, sum string) error {
	file, err := os.CreateTemp(c.dir, "download-")
	if err != nil {
		return err
	}
	defer os.Remove(file.Name())
	hash := sha256.New()
	magic := make([]byte, 2)
	_, err = io.Copy(io.MultiWriter(file, hash), archive)
	_, _ = file.ReadAt(magic, 0) // a shorter file fails the comparison
	if err := errors.Join(err, file.Close()); err != nil {
		return err
	}
	if got := hex.EncodeToString(hash.Sum(nil)); sum != "" && got != sum {
		return fmt.Errorf("the download has the digest sha256:%s, but the repository lists sha256:%s; publish the chart and its index again", got, sum)
	}
	// Without a digest, a login page would otherwise stay in the cache for good.
	if string(magic) != "\x1f\x8b" {
		return errors.New("the download is not a chart archive; check the repository's URL and login")
	}
	c.evict()
	return os.Rename(file.Name(), c.path(name))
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
