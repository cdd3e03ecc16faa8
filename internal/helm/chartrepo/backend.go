package chartrepo

import (
	"context"
	"io"
	"net/http"
	"time"
)

// Backend speaks one kind of repository's protocol, and remembers its answers.
// Repo's methods of the same names say what callers may rely on.
type Backend interface {
	Refresh(ctx context.Context) (again time.Time, err error)
	State() State
	Resolve(ctx context.Context, q Query, since time.Time) (ResolvedChart, error)
	PollEvery(q Query) time.Duration
	// Download hands the archive of a chart that Resolve gave to save. It caches nothing.
	Download(ctx context.Context, chart ResolvedChart, save SaveFunc) error
}

// SaveFunc takes an archive, and refuses one without the given SHA-256.
// That is empty if the repository does not say.
type SaveFunc func(archive io.Reader, sha256 string) error

// newBackend goes by the scheme of the source's URL. It also returns the client that the backend uses.
func newBackend(source Source) (Backend, *http.Client, error) {
	base, err := ParseURL(source.URL)
	if err != nil {
		return nil, nil, err
	}
	if base.User != nil && source.Username == "" {
		source.Username = base.User.Username()
		source.Password, _ = base.User.Password()
	}
	base.User = nil
	if base.Scheme == "oci" {
		return newOCIBackend(base, source)
	}
	return newHTTPBackend(base, source)
}
