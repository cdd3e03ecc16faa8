package chartrepo

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"net/http"
	"path"
	"strings"

	"oras.land/oras-go/v2/errdef"
	"oras.land/oras-go/v2/registry/remote"
	"oras.land/oras-go/v2/registry/remote/auth"
)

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

// tagOf is a version as a tag. That cannot hold a plus sign, so Helm writes it as an underscore.
func tagOf(version string) string { return strings.ReplaceAll(version, "+", "_") }

// locate reads the manifest at a tag or a digest, and the chart's own, which is the same or one below it. An address
// with neither, which an index may give, means the version's tag, or else "latest".
func (c registryClient) locate(ctx context.Context, chart ResolvedChart) (repository *remote.Repository, root, own manifest, err error) {
	if repository, err = c.repository(tagOf(chart.location)); err != nil {
		return nil, root, own, err
	}
	root, err = readManifest(ctx, repository, cmp.Or(repository.Reference.Reference, tagOf(chart.Version)))
	if errors.Is(err, errdef.ErrNotFound) && repository.Reference.Reference == "" {
		root, err = readManifest(ctx, repository, "latest")
	}
	if err == nil {
		own, err = findChart(ctx, repository, root, chartConfig{path.Base(repository.Reference.Repository), chart.Version})
	}
	return repository, root, own, err
}

// pull downloads a chart's archive.
func (c registryClient) pull(ctx context.Context, chart ResolvedChart, save SaveFunc) error {
	repository, root, m, err := c.locate(ctx, chart)
	if err != nil {
		return err
	}
	archive, err := readBlob(ctx, repository, *m.archive(), maxChart, "chart")
	if err != nil {
		return err
	}
	sum := chart.sha256
	if sum == root.digest.Encoded() || sum == m.digest.Encoded() {
		sum = "" // an index lists the manifest's digest, or the archive's
	}
	return save(bytes.NewReader(archive), sum)
}
