package chartrepo

import (
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/url"

	"oras.land/oras-go/v2/registry/remote/errcode"
)

// get returns a response with status 200, or 304 if the header asks for that.
func get(ctx context.Context, client *http.Client, u *url.URL, header http.Header) (*http.Response, error) {
	req, err := http.NewRequestWithContext(ctx, http.MethodGet, u.String(), nil)
	if err != nil {
		return nil, err
	}
	req.Header = header
	resp, err := client.Do(req)
	if err != nil {
		return nil, err
	}
	if resp.StatusCode == http.StatusOK || resp.StatusCode == http.StatusNotModified && header.Get("If-None-Match") != "" {
		return resp, nil
	}
	_ = resp.Body.Close()
	return nil, refusal(resp.StatusCode)
}

func refusal(code int) error {
	advice := ""
	switch code {
	case http.StatusUnauthorized, http.StatusForbidden:
		advice = "; check the repository's username and password"
	case http.StatusNotFound:
		advice = "; check the repository's URL"
	}
	return &refusalError{code, "the server answers " + statusText(code) + advice}
}

type refusalError struct {
	code int
	text string
}

func (e *refusalError) Error() string { return e.text }

// explain says what went wrong with an address. It leaves out what changes from
// one attempt to the next, and URLs, whose query may hold a token.
func explain(address string, err error) error {
	var (
		request     *url.Error
		network     *net.OpError
		certificate *tls.CertificateVerificationError
		registry    *errcode.ErrorResponse
	)
	if errors.As(err, &request) {
		err = request.Err
	}
	switch {
	case err == nil:
		return nil
	case errors.As(err, &certificate):
		err = fmt.Errorf("%w; give its CA as ca.crt in spec.secretRef, or set spec.insecure", certificate)
	case errors.As(err, &registry) && registry.Method == http.MethodPost && registry.StatusCode < http.StatusInternalServerError:
		err = fmt.Errorf("the token server answers %s; log in again, and put the new identitytoken in spec.secretRef", statusText(registry.StatusCode))
	case errors.As(err, &registry):
		err = refusal(registry.StatusCode)
	case errors.Is(err, http.ErrSchemeMismatch):
		err = errors.New("the server does not speak TLS; use http://, or set spec.plainHTTP for a registry")
	case errors.As(err, &network):
		err = network.Err
	case errors.Is(err, context.DeadlineExceeded):
		err = fmt.Errorf("no answer within the limit of %s, or no end within the limit of %s", answerTimeout, downloadTimeout)
	}
	return fmt.Errorf("%s: %w", address, err)
}

// limited reads up to a limit, and then fails with an error that names it.
type limited struct {
	r    io.Reader
	left int64
	err  error
}

func tooLarge(what string, limit int64) error {
	return fmt.Errorf("the %s is larger than the limit of %d MiB", what, limit>>20)
}

// limit refuses at once when the announced size, which is -1 if unknown, is too large.
func limit(r io.Reader, announced, most int64, what string) io.Reader {
	l := &limited{r, most, tooLarge(what, most)}
	if announced > most {
		l.left = -1
	}
	return l
}

func (l *limited) Read(p []byte) (int, error) {
	if l.left < 0 {
		return 0, l.err
	}
	n, err := l.r.Read(p)
	if l.left -= int64(n); l.left < 0 {
		return 0, l.err
	}
	return n, err
}
