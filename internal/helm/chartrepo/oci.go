package chartrepo

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"time"

	ocispec "github.com/opencontainers/image-spec/specs-go/v1"
	"oras.land/oras-go/v2/errdef"
	"oras.land/oras-go/v2/registry/remote"
	"oras.land/oras-go/v2/registry/remote/auth"
	"oras.land/oras-go/v2/registry/remote/errcode"
)

const (
	maxTags     = 100000
	maxManifest = 4 << 20
)

// chartLayers are the media types of a chart's archive: Helm's own, and the one that it used before 3.7.
var chartLayers = []string{"application/vnd.cncf.helm.chart.content.v1.tar+gzip", "application/tar+gzip"}

// home is the address to which credentials may go.
func (r *Repo) home() *url.URL {
	switch {
	case !r.IsRegistry():
		return r.base
	case r.source.PlainHTTP:
		return &url.URL{Scheme: "http", Host: r.base.Host}
	}
	return &url.URL{Scheme: "https", Host: registryHost(r.base.Host)}
}

func (r *Repo) newRegistryClient() *auth.Client {
	client := &auth.Client{Client: r.http, Cache: auth.NewCache()}
	if r.IsRegistry() {
		client.Credential = auth.StaticCredential(r.base.Host, auth.Credential{Username: r.username, Password: r.password})
	}
	return client
}

func (r *Repo) remote(address string) (*remote.Repository, error) {
	repository, err := remote.NewRepository(strings.TrimPrefix(address, "oci://"))
	if err != nil {
		return nil, err
	}
	repository.Client, repository.PlainHTTP = r.registry, r.source.PlainHTTP
	return repository, nil
}

func hasStatus(err error, codes ...int) bool {
	var response *errcode.ErrorResponse
	return errors.As(err, &response) && slices.Contains(codes, response.StatusCode)
}

func (r *Repo) ping(ctx context.Context) error {
	began := time.Now()
	registry, err := remote.NewRegistry(r.base.Host)
	if err == nil {
		registry.Client, registry.PlainHTTP = r.registry, r.source.PlainHTTP
		err = registry.Ping(ctx)
	}
	// Public registries give an anonymous caller a token only for a named chart.
	refused := hasStatus(err, http.StatusUnauthorized, http.StatusForbidden)
	if errors.Is(err, auth.ErrBasicCredentialNotFound) {
		err = refusal(http.StatusUnauthorized)
	}
	if err != nil && (!refused || r.username != "" || r.password != "") {
		return explain(Public(r.base), err)
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	r.state = State{At: began}
	return nil
}

// recall returns what is known under a key, and asks again if that is older than since.
func recall[T any](ctx context.Context, r *Repo, known map[string]learnt[T], key string, since time.Time, ask func(context.Context) (T, error)) (learnt[T], time.Time, error) {
	read := func() learnt[T] {
		r.mu.Lock()
		defer r.mu.Unlock()
		return known[key]
	}
	if l := read(); !l.at.Before(since) {
		return l, time.Time{}, nil
	}
	again, err := r.flights.share(ctx, key, func(ctx context.Context) error {
		began := time.Now()
		value, err := ask(ctx)
		if err == nil {
			r.mu.Lock()
			defer r.mu.Unlock()
			known[key] = learnt[T]{value, began}
		}
		return err
	})
	return read(), again, err
}

// resolveTag lists tags only for a range, since some logins may not.
func (r *Repo) resolveTag(ctx context.Context, q Query, since time.Time) (ResolvedChart, error) {
	address := Public(r.base) + "/" + q.Chart
	repository, err := r.remote(address)
	if err != nil {
		return ResolvedChart{}, explain(address, err)
	}
	recent := time.Now().Add(-r.source.Interval)
	if since.After(recent) {
		recent = since
	}
	version := strings.TrimSpace(q.Version)
	if !q.Exact() {
		if version, err = r.chooseTag(ctx, repository, address, q, recent); err != nil {
			return ResolvedChart{}, err
		}
	}
	// A tag cannot hold a plus sign, so Helm writes it as an underscore.
	tag := strings.ReplaceAll(version, "+", "_")
	found, again, err := recall(ctx, r, r.manifests, address+":"+tag, recent, func(ctx context.Context) (ResolvedChart, error) {
		manifest, err := repository.Resolve(ctx, tag)
		if errors.Is(err, errdef.ErrNotFound) {
			return ResolvedChart{}, notOffered("there is no chart %s with the version %q; correct spec.chart or spec.version, or publish it", q.Chart, version)
		}
		digest := manifest.Digest.String()
		return ResolvedChart{Version: version, Source: digest, location: address + "@" + digest}, explain(address, err)
	})
	if err == nil && found.at.Before(since) {
		err = &LaterError{ErrSlow, again}
	}
	found.value.KnownAt = found.at
	return found.value, err
}

func (r *Repo) chooseTag(ctx context.Context, repository *remote.Repository, address string, q Query, since time.Time) (string, error) {
	list := func(ctx context.Context) (versions []string, _ error) {
		listed := 0
		err := repository.Tags(ctx, "", func(page []string) error {
			for _, tag := range page {
				// A date or a build number would otherwise be the highest version.
				if version := strings.ReplaceAll(tag, "_", "+"); (Query{Version: version}).Exact() {
					versions = append(versions, version)
				}
			}
			if listed += len(page); listed > maxTags {
				return fmt.Errorf("the chart has more tags than the limit of %d; name an exact version", maxTags)
			}
			return nil
		})
		if hasStatus(err, http.StatusNotFound) {
			return nil, nil
		}
		return versions, explain(address, err)
	}
	var later error
	for _, since := range []time.Time{since, time.Now()} {
		tags, again, err := recall(ctx, r, r.tags, address, since, list)
		if err != nil {
			return "", err
		}
		i, err := choose(tags.value, q)
		if err == nil {
			return tags.value[i], nil
		}
		later = &LaterError{err, again}
	}
	return "", later
}

// pull downloads the chart layer of a manifest.
func (r *Repo) pull(ctx context.Context, pick ResolvedChart, name string) error {
	repository, err := r.remote(pick.location)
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
	if pick.sha256 != "" && pick.sha256 != described.Digest.Encoded() {
		sum = pick.sha256 // an index lists the manifest's digest, or the archive's
	}
	archive, err := repository.Blobs().Fetch(ctx, layer)
	if err != nil {
		return err
	}
	defer archive.Close()
	return r.cache.write(name, limit(archive, layer.Size, maxChart, "chart"), sum)
}
