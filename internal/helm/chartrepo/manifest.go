package chartrepo

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"slices"

	godigest "github.com/opencontainers/go-digest"
	ocispec "github.com/opencontainers/image-spec/specs-go/v1"
	"oras.land/oras-go/v2/errdef"
	"oras.land/oras-go/v2/registry/remote"
)

const (
	maxManifest = 4 << 20
	// maxManifests bounds those below one tag, through all its image indexes.
	maxManifests = 64
)

var (
	// chartLayers are the media types of a chart's archive: Helm's own, and the one that it used before 3.7.
	chartLayers = []string{"application/vnd.cncf.helm.chart.content.v1.tar+gzip", "application/tar+gzip"}
	indexTypes  = []string{ocispec.MediaTypeImageIndex, "application/vnd.docker.distribution.manifest.list.v2+json"}
)

// manifest is an image manifest or an image index.
type manifest struct {
	Config            ocispec.Descriptor
	Layers, Manifests []ocispec.Descriptor

	digest godigest.Digest
}

// archive returns the chart's layer, or nil.
func (m manifest) archive() *ocispec.Descriptor {
	i := slices.IndexFunc(m.Layers, func(layer ocispec.Descriptor) bool { return slices.Contains(chartLayers, layer.MediaType) })
	if i < 0 {
		return nil
	}
	return &m.Layers[i]
}

// readManifest takes a tag or a digest.
func readManifest(ctx context.Context, repository *remote.Repository, reference string) (manifest, error) {
	described, body, err := repository.FetchReference(ctx, reference)
	if err != nil {
		return manifest{}, err
	}
	defer body.Close()
	data, err := io.ReadAll(limit(body, described.Size, maxManifest, "manifest"))
	if err != nil {
		return manifest{}, err
	}
	m := manifest{digest: described.Digest}
	if !hasDigest(data, m.digest) || json.Unmarshal(data, &m) != nil {
		return manifest{}, errors.New("the manifest is damaged, or does not match its digest")
	}
	return m, nil
}

func hasDigest(data []byte, sum godigest.Digest) bool {
	return sum.Validate() == nil && sum.Algorithm().FromBytes(data) == sum
}

func readBlob(ctx context.Context, repository *remote.Repository, blob ocispec.Descriptor, most int64, what string) ([]byte, error) {
	if blob.Size > most {
		return nil, tooLarge(what, most)
	}
	if blob.Digest.Validate() != nil {
		return nil, fmt.Errorf("the manifest gives the %s no valid digest; push the chart again", what)
	}
	body, err := repository.Blobs().Fetch(ctx, blob)
	if err != nil {
		return nil, err
	}
	defer body.Close()
	data, err := io.ReadAll(limit(body, blob.Size, most, what))
	if err == nil && !hasDigest(data, blob.Digest) {
		return nil, fmt.Errorf("the %s does not match the digest in its manifest; push the chart again", what)
	}
	return data, err
}

// chartConfig is the part of Chart.yaml that Helm copies to a manifest's config, as far as it tells charts apart.
type chartConfig struct{ Name, Version string }

func readConfig(ctx context.Context, repository *remote.Repository, m manifest) (config chartConfig, err error) {
	data, err := readBlob(ctx, repository, m.Config, maxManifest, "chart's config")
	if err == nil && json.Unmarshal(data, &config) != nil {
		err = errors.New("the chart's config is not Chart.yaml in JSON; push the chart with Helm")
	}
	return config, err
}

// findChart returns the manifest of a chart: root itself, or one that root, an image index, leads to.
func findChart(ctx context.Context, repository *remote.Repository, root manifest, wanted chartConfig) (manifest, error) {
	charts, err := chartsBelow(ctx, repository, root)
	switch {
	case err != nil:
		return manifest{}, err
	case len(charts) == 0:
		return manifest{}, NotOffered("it is not a Helm chart; check spec.url and spec.chart")
	case len(charts) == 1:
		return charts[0], nil
	}
	// Helm takes whichever it happens to download last.
	var named, exact []manifest
	for _, chart := range charts {
		config, err := readConfig(ctx, repository, chart)
		if err != nil {
			return manifest{}, err
		}
		if config.Name == wanted.Name {
			named = append(named, chart)
		}
		if config == wanted {
			exact = append(exact, chart)
		}
	}
	for _, matches := range [][]manifest{named, exact} {
		if len(matches) == 1 {
			return matches[0], nil
		}
	}
	return manifest{}, NotOffered("its image index holds %d charts, and the name and version single none out; pin one manifest's digest in spec.version", len(charts))
}

// chartsBelow returns one manifest for each archive.
func chartsBelow(ctx context.Context, repository *remote.Repository, root manifest) (charts []manifest, _ error) {
	seen := map[godigest.Digest]bool{}
	for queue := []manifest{root}; len(queue) > 0; queue = queue[1:] {
		if archive := queue[0].archive(); archive != nil && !slices.ContainsFunc(charts, func(m manifest) bool { return m.archive().Digest == archive.Digest }) {
			charts = append(charts, queue[0])
		}
		for _, entry := range queue[0].Manifests {
			if seen[entry.Digest] || entry.Digest.Validate() != nil {
				continue
			}
			if seen[entry.Digest] = true; len(seen) > maxManifests {
				return nil, fmt.Errorf("its image index has more manifests than the limit of %d; pin the chart's own digest in spec.version", maxManifests)
			}
			m, err := readManifest(ctx, repository, entry.Digest.String())
			if errors.Is(err, errdef.ErrNotFound) {
				// It may be the chart that is meant, and the error must not pass for a missing tag.
				return nil, fmt.Errorf("its image index lists the manifest %s, which the registry lacks; push it again", entry.Digest)
			}
			if err != nil {
				return nil, err
			}
			queue = append(queue, m)
		}
	}
	return charts, nil
}
