package chartrepo

import (
	"context"
	"fmt"
	"net/http"
	"net/url"
	"strings"
	"time"
)

// maxChart bounds a chart archive. Helm cannot store much more than 1 MiB of
// it, but subcharts and ignored templates are not stored.
const maxChart = 20 << 20

func (r *Repo) fetchIndex(ctx context.Context) error {
	began := time.Now()
	r.mu.Lock()
	x, etag := r.index, r.etag
	r.mu.Unlock()

	address := r.base.JoinPath("index.yaml")
	header := http.Header{}
	if etag != "" {
		header.Set("If-None-Match", etag)
	}
	resp, err := get(ctx, r.http, address, header)
	if err != nil {
		return explain(Public(address), err)
	}
	defer resp.Body.Close()
	if resp.StatusCode != http.StatusNotModified {
		if x, err = readIndex(limit(resp.Body, resp.ContentLength, maxIndex, "index")); err != nil {
			return explain(Public(address), err)
		}
		etag = resp.Header.Get("ETag")
	}
	state := State{At: began, Revision: x.revision(), Charts: len(x)}
	r.mu.Lock()
	defer r.mu.Unlock()
	r.index, r.etag, r.state = x, etag, state
	return nil
}

func (r *Repo) lookUp(q Query) (ResolvedChart, error) {
	r.mu.Lock()
	entries, at := r.index[q.Chart], r.state.At
	r.mu.Unlock()
	versions := make([]string, len(entries))
	for i, e := range entries {
		versions[i] = e.version
	}
	i, err := choose(versions, q)
	if err != nil {
		return ResolvedChart{}, err
	}
	e := entries[i]
	address, err := url.Parse(e.url)
	if err != nil {
		return ResolvedChart{}, fmt.Errorf("the index gives %s %s an address that is no URL", q.Chart, e.version)
	}
	if !address.IsAbs() {
		address = r.base.JoinPath("index.yaml").ResolveReference(address)
		if address.RawQuery == "" && originOf(address) == originOf(r.base) {
			address.RawQuery = r.base.RawQuery // it may be the repository's token
		}
	}
	pick := ResolvedChart{Version: e.version, KnownAt: at, location: address.String(), sha256: e.digest, Source: "sha256:" + e.digest}
	if e.digest == "" {
		pick.Source = strings.Join([]string{Public(address), e.version, e.created}, " ")
	}
	return pick, nil
}

func (r *Repo) fetchChart(ctx context.Context, pick ResolvedChart, name string) error {
	address, err := url.Parse(pick.location)
	if err != nil {
		return err
	}
	// An index may point into a registry, too.
	if address.Scheme == "oci" {
		return explain(Public(address), r.pull(ctx, pick, name))
	}
	// Some servers call a .tgz gzip-encoded, and Go would then unpack it.
	resp, err := get(ctx, r.http, address, http.Header{"Accept-Encoding": {"identity"}})
	if err != nil {
		return explain(Public(address), err)
	}
	defer resp.Body.Close()
	return explain(Public(address), r.cache.write(name, limit(resp.Body, resp.ContentLength, maxChart, "chart"), pick.sha256))
}
