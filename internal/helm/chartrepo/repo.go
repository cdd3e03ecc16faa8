package chartrepo

import (
	"context"
	"errors"
	"net/http"
	"net/url"
	"sync"
	"time"

	"oras.land/oras-go/v2/registry/remote/auth"

	"github.com/wheelhouse-operator/wheelhouse/internal/digest"
)

// Client keeps what is known of each repository.
type Client struct {
	cache *cache
	mu    sync.Mutex
	repos map[string]*Repo
}

// NewClient keeps downloaded charts in a folder, which processes may share.
func NewClient(cacheDir string) (*Client, error) {
	c, err := openCache(cacheDir)
	return &Client{cache: c, repos: map[string]*Repo{}}, err
}

// Open returns a repository by name. What was known of it is dropped when its source has changed.
func (c *Client) Open(name string, source Source) (*Repo, error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	known := c.repos[name]
	if known != nil && known.source == source {
		return known, nil
	}
	base, err := ParseURL(source.URL)
	if err != nil {
		return nil, err
	}
	r := &Repo{source: source, base: base, cache: c.cache, username: source.Username, password: source.Password, tags: map[string]learnt[[]string]{}, manifests: map[string]learnt[ResolvedChart]{}}
	if base.User != nil && r.username == "" {
		r.username = base.User.Username()
		r.password, _ = base.User.Password()
	}
	base.User = nil
	t, err := newTransport(r.home(), source)
	if err != nil {
		return nil, err
	}
	if !r.IsRegistry() {
		t.username, t.password = r.username, r.password
	}
	r.http = &http.Client{Transport: t}
	r.registry = r.newRegistryClient()
	if known != nil {
		known.http.CloseIdleConnections()
	}
	c.repos[name] = r
	return r, nil
}

// Forget drops what is known of a repository.
func (c *Client) Forget(name string) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if known := c.repos[name]; known != nil {
		known.http.CloseIdleConnections()
	}
	delete(c.repos, name)
}

// Repo is one repository, reached in one way.
type Repo struct {
	source             Source
	base               *url.URL
	username, password string
	http               *http.Client
	registry           *auth.Client
	cache              *cache
	flights            flights

	mu        sync.Mutex
	state     State
	index     index
	etag      string
	tags      map[string]learnt[[]string]      // of a registry, by chart
	manifests map[string]learnt[ResolvedChart] // of a registry, by reference
}

// learnt is an answer, and when it was asked for.
type learnt[T any] struct {
	value T
	at    time.Time
}

// State describes the last good refresh.
type State struct {
	// At is when it began; zero if there has been none.
	At time.Time
	// Revision changes when the versions on offer do. A registry has none.
	Revision string
	Charts   int
}

// ResolvedChart is one version of a chart.
type ResolvedChart struct {
	Version string
	// Source identifies the archive without downloading it.
	Source string
	// KnownAt is when the repository said so.
	KnownAt time.Time

	location string // a URL, or a registry's repository and tag
	sha256   string // empty if the repository does not say
}

// IsRegistry reports whether the repository is an OCI registry.
func (r *Repo) IsRegistry() bool { return r.base.Scheme == "oci" }

// Interval is how long what was learnt from the repository stays in use.
func (r *Repo) Interval() time.Duration { return r.source.Interval }

// State describes the last good refresh.
func (r *Repo) State() State {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.state
}

// Refresh reads the index again, or checks that a registry answers. When that
// fails, the last good index stays in use. If the last refresh was less than
// five seconds ago it stands, and again says when another can be had.
func (r *Repo) Refresh(ctx context.Context) (again time.Time, err error) {
	if r.IsRegistry() {
		return r.flights.share(ctx, "ping", r.ping)
	}
	return r.flights.share(ctx, "index", r.fetchIndex)
}

// Resolve picks a version from what is known, if that is no older than since.
// A chart or a version that is not known refreshes it at once.
func (r *Repo) Resolve(ctx context.Context, q Query, since time.Time) (ResolvedChart, error) {
	if r.IsRegistry() {
		return r.resolveTag(ctx, q, since)
	}
	if pick, err := r.lookUp(q); err == nil && !pick.KnownAt.Before(since) {
		return pick, nil
	}
	again, err := r.Refresh(ctx)
	if err != nil {
		return ResolvedChart{}, err
	}
	pick, err := r.lookUp(q)
	if err == nil && pick.KnownAt.Before(since) {
		err = ErrSlow
	}
	if err != nil {
		return ResolvedChart{}, &LaterError{err, again}
	}
	return pick, nil
}

// Download returns a chart's archive, checked against the repository's digest.
func (r *Repo) Download(ctx context.Context, pick ResolvedChart) ([]byte, error) {
	name := digest.Of(pick.Source)
	if archive, ok := r.cache.read(name); ok {
		return archive, nil
	}
	again, err := r.flights.share(ctx, "chart/"+name, func(ctx context.Context) error { return r.fetchChart(ctx, pick, name) })
	if err != nil {
		return nil, err
	}
	if archive, ok := r.cache.read(name); ok {
		return archive, nil
	}
	return nil, &LaterError{errors.New("the downloaded chart has vanished from --repo-cache"), again}
}
