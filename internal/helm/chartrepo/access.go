package chartrepo

import (
	"net/http"

	"oras.land/oras-go/v2/registry/remote"
)

// HTTPClient returns a client that gives the source's login and client
// certificate to the source's own scheme, host and port alone.
func (s Source) HTTPClient() (*http.Client, error) {
	_, client, err := newBackend(s)
	return client, err
}

// OCIRepository opens the registry's repository that the source's URL names.
// It also returns the client in use, whose idle connections the caller closes.
func (s Source) OCIRepository() (*remote.Repository, *http.Client, error) {
	base, err := ParseURL(s.URL)
	if err != nil {
		return nil, nil, err
	}
	backend, client, err := newOCIBackend(base, s)
	if err != nil {
		return nil, nil, err
	}
	repository, err := backend.(*ociBackend).registry.repository(Public(base))
	return repository, client, err
}
