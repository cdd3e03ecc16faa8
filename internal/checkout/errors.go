package checkout

import (
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/url"
	"strings"

	"oras.land/oras-go/v2/registry/remote/auth"
	"oras.land/oras-go/v2/registry/remote/errcode"
)

// The reasons of an Error. They are fit for a condition.
const (
	InvalidURL           = "InvalidURL"
	AuthenticationFailed = "AuthenticationFailed"
	HostKeyUnknown       = "HostKeyUnknown"
	RefNotFound          = "RefNotFound"
	RemoteUnreachable    = "RemoteUnreachable"
	LimitExceeded        = "LimitExceeded"
	VerificationFailed   = "VerificationFailed"
	InvalidPath          = "InvalidPath"
)

// Error is every failure of this package. Its message names the cause and the
// way out, holds no credential, and stays the same while the cause does.
type Error struct{ Reason, Message string }

func (e *Error) Error() string { return e.Message }

func failure(reason, format string, args ...any) error {
	return &Error{reason, fmt.Sprintf(format, args...)}
}

func tooLarge(what string, limit int64) error {
	size := fmt.Sprintf("%d bytes", limit)
	if limit%(1<<20) == 0 {
		size = fmt.Sprintf("%d MiB", limit>>20)
	}
	return failure(LimitExceeded, "%s is larger than the limit of %s; move what the cluster does not need to another repository", what, size)
}

func tooManyFiles(limit int) error {
	return failure(LimitExceeded, "the checkout has more than the limit of %d files and folders; move what the cluster does not need to another repository", limit)
}

// refusal explains an HTTP status.
func (c *call) refusal(code int) error {
	answer := fmt.Sprintf("%s answers %d %s", c.address, code, http.StatusText(code))
	switch code {
	case http.StatusUnauthorized, http.StatusForbidden:
		return failure(AuthenticationFailed, "%s; check the URL, and give spec.secretRef a token, or a username and password, that may read it", answer)
	case http.StatusNotFound:
		return failure(RemoteUnreachable, "%s; check the URL, and that the login may see the repository", answer)
	}
	return failure(RemoteUnreachable, "%s; check the server", answer)
}

// explain turns any error into an *Error.
func (c *call) explain(err error) error {
	var (
		known       *Error
		request     *url.Error
		network     *net.OpError
		lookup      *net.DNSError
		certificate *tls.CertificateVerificationError
		registry    *errcode.ErrorResponse
	)
	// A request's URL may be that of a redirect, with a token in its query.
	if errors.As(err, &request) {
		err = request.Err
	}
	switch {
	case err == nil:
		return nil
	case errors.As(context.Cause(c.ctx), &known), errors.As(err, &known):
		return known
	case c.ctx.Err() != nil:
		err = c.ctx.Err()
	case errors.As(err, &registry):
		return c.refusal(registry.StatusCode)
	case errors.Is(err, auth.ErrBasicCredentialNotFound):
		return c.refusal(http.StatusUnauthorized)
	case errors.As(err, &certificate):
		return failure(RemoteUnreachable, "the certificate of %s is not trusted (%s); give its CA as ca.crt in spec.secretRef", c.address, oneLine(certificate.Err.Error()))
	case errors.Is(err, http.ErrSchemeMismatch):
		return failure(RemoteUnreachable, "%s does not speak TLS; use http://, or set spec.plainHTTP for a registry", c.address)
	case errors.As(err, &lookup):
		err = errors.New("the lookup of its host fails")
	case errors.As(err, &network):
		err = network.Err // without the local port, which differs each time
	}
	return failure(RemoteUnreachable, "%s cannot be read (%s); check the URL and the server", c.address, c.quote(err.Error()))
}

// quote makes a server's words safe to show, even if it repeats the login.
func (c *call) quote(text string) string {
	inURL, _ := c.address.User.Password()
	if inURL == "" && !c.address.isSSH() {
		inURL = c.address.User.Username()
	}
	for _, secret := range []string{inURL, c.loginLine("password"), c.loginLine("token"), c.loginLine("bearerToken")} {
		if secret != "" {
			text = strings.ReplaceAll(text, secret, "***")
		}
	}
	return oneLine(text)
}

// bounded ends the call once more than limit bytes have been read.
func (c *call) bounded(r io.Reader, what string, limit int64) io.Reader {
	return &boundedReader{r, limit, c, tooLarge(what, limit)}
}

type boundedReader struct {
	r    io.Reader
	left int64
	call *call
	err  error
}

func (b *boundedReader) Read(p []byte) (int, error) {
	if err := b.call.ctx.Err(); err != nil {
		return 0, err
	}
	n, err := b.r.Read(p)
	if b.left -= int64(n); b.left < 0 {
		b.call.end(b.err)
		return 0, b.err
	}
	return n, err
}
