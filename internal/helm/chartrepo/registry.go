package chartrepo

import (
	"context"
	"encoding/json"
	"errors"
	"io"
	"net/http"
	"slices"
	"strings"

	ocispec "github.com/opencontainers/image-spec/specs-go/v1"
	"oras.land/oras-go/v2/registry/remote"
	"oras.land/oras-go/v2/registry/remote/auth"
)

const maxManifest = 4 << 20

// chartLayers are the media types of a chart's archive: Helm's own, and the one that it used before 3.7.
var chartLayers = []string{"application/vnd.cncf.helm.chart.content.v1.tar+gzip", "application/tar+gzip"}

// registryClient reaches OCI registries.
type registryClient struct {
	auth      *auth.Client
	plainHTTP bool
}

// newRegistryClient makes a client without a login.
func newRegistryClient(client *http.Client, plainHTTP bool) registryClient {
	return registryClient{&auth.Client{Client: client, Cache: auth.NewCache()}, plainHTTP}
}

func (c registryClient) repository(address string) (*remote.Repository, error) {
	repository, err := remote.NewRepository(strings.TrimPrefix(address, "oci://"))
	if err != nil {
		return nil, err
	}
	repository.Client, repository.PlainHTTP = c.auth, c.plainHTTP
	return repository, nil
}

func (c registryClient) ping(ctx context.Context, host string) error {
	registry, err := remote.NewRegistry(host)
	if err != nil {
		return err
	}
	registry.Client, registry.PlainHTTP = c.auth, c.plainHTTP
	return registry.Ping(ctx)
}

// pull downloads the chart layer of a manifest.
func (c registryClient) pull(ctx context.Context, chart ResolvedChart, save SaveFunc) error {
	repository, err := c.repository(chart.location)
	if err != nil {
		return err
	}
	described, body, err := repository.FetchReference(ctx, repository.Reference.ReferenceOrDefault())
	if err != nil {
		return err
	}
	defer body.Close()
	data, err := io.ReadAll(limit(body, described.Size, maxManifest, "manifest"))
	if err != nil {
		return err
	}
	var manifest ocispec.Manifest
	if described.Digest.Validate() != nil || described.Digest.Algorithm().FromBytes(data) != described.Digest || json.Unmarshal(data, &manifest) != nil {
		return errors.New("the manifest is damaged, or does not match its digest")
	}
	i := slices.IndexFunc(manifest.Layers, func(layer ocispec.Descriptor) bool { return slices.Contains(chartLayers, layer.MediaType) })
	if i < 0 {
		return errors.New("it is not a Helm chart; check spec.url and spec.chart")
	}
	layer := manifest.Layers[i]
	if layer.Size > maxChart {
		return tooLarge("chart", maxChart)
	}
	sum, ok := strings.CutPrefix(layer.Digest.String(), "sha256:")
	if !ok {
		return errors.New("the chart's digest is not SHA-256")
	}
	if chart.sha256 != "" && chart.sha256 != described.Digest.Encoded() {
		sum = chart.sha256 // an index lists the manifest's digest, or the archive's
	}
	archive, err := repository.Blobs().Fetch(ctx, layer)
	if err != nil {
		return err
	}
	defer archive.Close()
	return save(limit(archive, layer.Size, maxChart, "chart"), sum)
}
