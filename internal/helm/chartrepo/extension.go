package chartrepo

import (
	"context"
	"net/http"
	"time"
)

// OpenBackend is Open for a kind of repository that another package reads.
// It calls open for a new name, and when the digest of the settings has changed.
func (c *Client) OpenBackend(name, settings string, interval time.Duration, open func() Backend) *Repo {
	c.mu.Lock()
	defer c.mu.Unlock()
	source, known := Source{URL: settings, Interval: interval}, c.repos[name]
	if known != nil && known.source == source {
		return known
	}
	if known != nil {
		known.http.CloseIdleConnections()
	}
	// The backend makes its own connections, so this client has none.
	c.repos[name] = &Repo{source: source, backend: open(), http: &http.Client{Transport: &http.Transport{}}, cache: c.cache}
	return c.repos[name]
}

// Backend returns what reads the repository.
func (r *Repo) Backend() Backend { return r.backend }

// Refreshes lets such a backend's callers share one refresh, for which none waits long.
type Refreshes struct{ flights flights }

// Share runs do, or gives the result of the run that is under way or has just
// been made. It also returns when the next run can be had.
func (r *Refreshes) Share(ctx context.Context, do func(context.Context) error) (again time.Time, err error) {
	return r.flights.share(ctx, "", do)
}

// AllowAnother lets a run that has ended well be repeated at once. One that took so long
// that its callers gave up waiting stands, or they would never see it end.
func (r *Refreshes) AllowAnother() {
	r.flights.mu.Lock()
	defer r.flights.mu.Unlock()
	if f := r.flights.byKey[""]; f != nil && f.ended() && f.err == nil && f.again.Equal(f.began.Add(leastBetween)) {
		delete(r.flights.byKey, "")
	}
}
