package chartrepo

import (
	"cmp"
	"context"
	"fmt"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"sync"
	"time"
)

// maxChart bounds a chart archive. Helm cannot store much more than 1 MiB of
// it, but subcharts and ignored templates are not stored.
const maxChart = 20 << 20

// httpBackend is a repository with an index.yaml.
type httpBackend struct {
	base *url.URL
	http *http.Client
	// unchecked is true if the index's digests are not to be trusted.
	unchecked bool
	// registry is for the charts that the index places in one. It has no login.
	registry registryClient
	flights  flights

	mu    sync.Mutex
	state State
	index index
	etag  string
}

func newHTTPBackend(base *url.URL, source Source) (Backend, *http.Client, error) {
	t, err := newTransport(base, source)
	if err != nil {
		return nil, nil, err
	}
	t.username, t.password = source.Username, source.Password
	client := &http.Client{Transport: t}
	return &httpBackend{base: base, http: client, unchecked: source.SkipDigestCheck, registry: newRegistryClient(client, source.PlainHTTP)}, client, nil
}

func (b *httpBackend) State() State {
	b.mu.Lock()
	defer b.mu.Unlock()
	return b.state
}

// PollEvery is zero, since the index's revision changes with each new version.
func (*httpBackend) PollEvery(Query) time.Duration { return 0 }

func (b *httpBackend) Refresh(ctx context.Context) (again time.Time, err error) {
	return b.flights.share(ctx, "index", b.fetchIndex)
}

func (b *httpBackend) Resolve(ctx context.Context, q Query, since time.Time) (ResolvedChart, error) {
	if chart, err := b.lookUp(q); err == nil && !chart.KnownAt.Before(since) {
		return chart, nil
	}
	again, err := b.Refresh(ctx)
	if err != nil {
		return ResolvedChart{}, err
	}
	chart, err := b.lookUp(q)
	if err == nil && chart.KnownAt.Before(since) {
		err = ErrSlow
	}
	if err != nil {
		return ResolvedChart{}, &LaterError{err, again}
	}
	return chart, nil
}

func (b *httpBackend) fetchIndex(ctx context.Context) error {
	began := time.Now()
	b.mu.Lock()
	x, etag := b.index, b.etag
	b.mu.Unlock()

	address := b.base.JoinPath("index.yaml")
	header := http.Header{}
	if etag != "" {
		header.Set("If-None-Match", etag)
	}
	resp, err := get(ctx, b.http, address, header)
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
	b.mu.Lock()
	defer b.mu.Unlock()
	b.index, b.etag, b.state = x, etag, state
	return nil
}

func (b *httpBackend) lookUp(q Query) (ResolvedChart, error) {
	b.mu.Lock()
	entries, at := b.index[q.Chart], b.state.At
	b.mu.Unlock()
	e, err := chooseEntry(entries, q)
	if err != nil {
		return ResolvedChart{}, err
	}
	address, err := url.Parse(e.url)
	if err != nil {
		return ResolvedChart{}, fmt.Errorf("the index gives %s %s an address that is no URL", q.Chart, e.version)
	}
	if !address.IsAbs() {
		address = b.base.JoinPath("index.yaml").ResolveReference(address)
		if !strings.Contains(address.RawQuery, b.base.RawQuery) && originOf(address) == originOf(b.base) {
			address.RawQuery = strings.TrimPrefix(address.RawQuery+"&"+b.base.RawQuery, "&") // it may be the repository's token
		}
	}
	chart := ResolvedChart{Version: e.version, KnownAt: at, location: address.String()}
	if e.digest != "" && (!b.unchecked || q.Digest != "") {
		chart.sha256, chart.Source = e.digest, "sha256:"+e.digest
		return chart, nil
	}
	// The Source names an archive in the cache, which all repositories share, so an unchecked one never goes by a digest alone.
	chart.Source = strings.Join([]string{Public(address), e.version, cmp.Or(e.digest, e.created)}, " ")
	if strings.Contains(e.url, "?") {
		chart.Source += " " + q.Chart // the query, which Public leaves out, may be what names the chart
	}
	return chart, nil
}

func chooseEntry(entries []entry, q Query) (entry, error) {
	if q.Digest != "" {
		i := slices.IndexFunc(entries, func(e entry) bool { return "sha256:"+e.digest == q.Digest })
		if i < 0 {
			return entry{}, q.noSuchDigest()
		}
		return entries[i], q.checkPinned(entries[i].version)
	}
	versions := make([]string, len(entries))
	for i, e := range entries {
		versions[i] = e.version
	}
	i, err := choose(versions, q)
	if err != nil {
		return entry{}, err
	}
	return entries[i], nil
}

func (b *httpBackend) Download(ctx context.Context, chart ResolvedChart, save SaveFunc) error {
	address, err := url.Parse(chart.location)
	if err != nil {
		return err
	}
	if address.Scheme == "oci" {
		return explain(Public(address), b.registry.pull(ctx, chart, save))
	}
	resp, err := get(ctx, b.http, address, http.Header{
		// Without it, an API such as GitHub's describes the file. This is Helm's own value.
		"Accept": {"application/gzip,application/octet-stream"},
		// Some servers call a .tgz gzip-encoded, and Go would then unpack it.
		"Accept-Encoding": {"identity"},
	})
	if err != nil {
		return explain(Public(address), err)
	}
	defer resp.Body.Close()
	return explain(Public(address), save(limit(resp.Body, resp.ContentLength, maxChart, "chart"), chart.sha256))
}
