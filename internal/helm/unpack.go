package helm

import (
	"archive/tar"
	"bytes"
	"compress/gzip"
	"errors"
	"fmt"
	"io"
	"path"
	"strings"

	"helm.sh/helm/v3/pkg/chart/loader"
)

const (
	// maxUnpacked is Helm's own limit, but here it covers the subcharts too.
	maxUnpacked = 100 << 20
	maxFiles    = 20000
	maxNesting  = 10
)

var (
	gzipMagic   = []byte{0x1f, 0x8b}
	errTooLarge = fmt.Errorf("the chart unpacks to more than the limit of %d MiB; leave large files out with .helmignore", maxUnpacked>>20)
)

// Helm 4 has dropped Helm 3's limit for a single file, and both engines get their files through Helm 3's reader.
func init() { loader.MaxDecompressedFileSize = maxUnpacked }

func isSubchartArchive(name string) bool {
	return path.Ext(name) == ".tgz" && strings.Contains("/"+name, "/charts/")
}

// checkUnpackedSize reads through an archive, and those inside it, without keeping any of it.
func checkUnpackedSize(archive []byte) error {
	return (&budget{bytes: maxUnpacked, files: maxFiles}).spend(bytes.NewReader(archive), 1)
}

type budget struct {
	bytes int64
	files int
}

func (b *budget) spend(packed io.Reader, depth int) error {
	if depth > maxNesting {
		return fmt.Errorf("the chart's subcharts nest deeper than the limit of %d", maxNesting)
	}
	unzipped, err := gzip.NewReader(packed)
	if err != nil {
		return errors.New("the download is not a chart archive (a gzipped tar); check the repository's URL and login")
	}
	// Headers that the reader skips over are no files, and yet must not go on for ever.
	entries := tar.NewReader(io.LimitReader(unzipped, 2*maxUnpacked))
	for {
		header, err := entries.Next()
		if errors.Is(err, io.EOF) {
			return nil
		}
		if err != nil {
			return fmt.Errorf("the chart archive is damaged: %w", err)
		}
		if header.Size > b.bytes {
			return errTooLarge
		}
		b.bytes -= header.Size
		if b.files--; b.files < 0 {
			return fmt.Errorf("the chart has more files than the limit of %d", maxFiles)
		}
		if isSubchartArchive(strings.ReplaceAll(header.Name, `\`, "/")) {
			if err := b.spend(entries, depth+1); err != nil {
				return err
			}
		}
	}
}
