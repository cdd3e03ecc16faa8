package gitcharts

import (
	"archive/tar"
	"bytes"
	"compress/gzip"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/wheelhouse-operator/wheelhouse/internal/digest"
	"github.com/wheelhouse-operator/wheelhouse/internal/helm"
	"github.com/wheelhouse-operator/wheelhouse/internal/helm/chartrepo"
)

// maxArchive is the limit of a chart from any other repository.
const maxArchive = 20 << 20

// packed describes a folder as a chart.
type packed struct {
	version, source string
	// dependenciesAt is the oldest answer of another repository that went in, or zero if none did.
	dependenciesAt time.Time
	// floats is true if a dependency follows a range, with no lock.
	floats bool
}

// files are a chart's, by their path in it.
type files map[string][]byte

func (f files) digest() string {
	var parts [][]byte
	for _, name := range slices.Sorted(maps.Keys(f)) {
		parts = append(parts, []byte(name), f[name])
	}
	return digest.Of(parts...)
}

func (f files) archive() ([]byte, error) {
	var out bytes.Buffer
	zipped := gzip.NewWriter(&out)
	entries := tar.NewWriter(zipped)
	for _, name := range slices.Sorted(maps.Keys(f)) {
		if err := entries.WriteHeader(&tar.Header{Name: "chart/" + name, Mode: 0o644, Size: int64(len(f[name]))}); err != nil {
			return nil, err
		}
		if _, err := entries.Write(f[name]); err != nil {
			return nil, err
		}
	}
	if err := errors.Join(entries.Close(), zipped.Close()); err != nil {
		return nil, err
	}
	if out.Len() > maxArchive {
		return nil, fmt.Errorf("the packed chart is larger than the limit of %d MiB; leave large files out with .helmignore", maxArchive>>20)
	}
	return out.Bytes(), nil
}

// readFolder returns all that the commit holds for a chart.
func (r *chartReader) readFolder(folder, name string) (files, error) {
	if isHelmChart(r.fsys, folder) {
		return r.read(folder, "", 0)
	}
	return manifestsAsChart(r.fsys, folder, name)
}

// pack reads a folder, adds its dependencies, and returns the archive.
func (c *commit) pack(ctx context.Context, name string, dependencies Dependencies, since time.Time) (p packed, archive []byte, _ error) {
	folder, err := c.find(name)
	if err != nil {
		return p, nil, &folderError{cause: err}
	}
	fail := func(err error, sameFiles string) (packed, []byte, error) {
		return packed{}, nil, &folderError{fmt.Errorf("the folder %q at %s: %w", folder, c, err), sameFiles}
	}
	r := &chartReader{fsys: c.FS}
	all, err := r.readFolder(folder, name)
	if err != nil {
		return fail(err, "")
	}
	own := all.digest()
	for _, wanted := range r.remote {
		query := chartrepo.Query{Chart: wanted.name, Version: wanted.version}
		resolved, subchart, err := dependencies(ctx, wanted.repository, query, since)
		if errors.Is(err, chartrepo.ErrSlow) || ctx.Err() != nil {
			return packed{}, nil, errors.Join(err, ctx.Err())
		}
		if err == nil {
			err = r.spend(int64(len(subchart)))
		}
		if err != nil {
			return fail(wanted.explain(err), sourceOf(name, own, ""))
		}
		all[fmt.Sprintf("%scharts/%s-%s.tgz", wanted.parent, wanted.name, resolved.Version)] = subchart
		if p.floats = p.floats || !query.Exact(); p.dependenciesAt.IsZero() || resolved.KnownAt.Before(p.dependenciesAt) {
			p.dependenciesAt = resolved.KnownAt
		}
	}
	var chart *helm.Chart
	if archive, err = all.archive(); err == nil {
		chart, err = helm.Load(archive)
	}
	switch {
	case err != nil && len(r.remote) > 0:
		return fail(err, sourceOf(name, own, "")) // a dependency may be at fault, and be published again
	case err != nil:
		return fail(err, "")
	}
	p.version, p.source = chart.Version, sourceOf(name, own, chart.Digest)
	return p, archive, nil
}
