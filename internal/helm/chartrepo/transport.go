package chartrepo

import (
	"cmp"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"strconv"
	"strings"
	"sync"
	"time"
)

const (
	// downloadTimeout bounds one download, of an index or a chart.
	downloadTimeout = 2 * time.Minute
	// answerTimeout bounds the wait for a response's headers.
	answerTimeout = 20 * time.Second
	// longestRetryAfter bounds how long a server can ask to be left alone.
	longestRetryAfter = 15 * time.Minute
)

// LaterError says that there is no use in asking again before a time.
type LaterError struct {
	Cause error
	At    time.Time
}

func (e *LaterError) Error() string { return e.Cause.Error() }
func (e *LaterError) Unwrap() error { return e.Cause }

// transport decides for each request, redirects included, whether it may carry
// the repository's credentials.
type transport struct {
	origin             string
	username, password string // empty for a registry, whose client logs in itself
	own, other         *http.Transport

	mu    sync.Mutex
	quiet map[string]*LaterError // by origin
}

func originOf(u *url.URL) string {
	port := cmp.Or(u.Port(), map[string]string{"http": "80", "https": "443"}[u.Scheme])
	return u.Scheme + "://" + strings.ToLower(u.Hostname()) + ":" + port
}

func newTransport(home *url.URL, s Source) (*transport, error) {
	config := &tls.Config{InsecureSkipVerify: s.Insecure}
	if s.CA != "" {
		var err error
		if config.RootCAs, err = x509.SystemCertPool(); err != nil {
			config.RootCAs = x509.NewCertPool()
		}
		if !config.RootCAs.AppendCertsFromPEM([]byte(strings.TrimPrefix(s.CA, "\ufeff"))) {
			return nil, errors.New("ca.crt of spec.secretRef holds no PEM certificate")
		}
	}
	t := &transport{origin: originOf(home), quiet: map[string]*LaterError{}}
	// The default transport honours HTTP_PROXY, HTTPS_PROXY and NO_PROXY.
	t.other = http.DefaultTransport.(*http.Transport).Clone()
	t.other.TLSClientConfig, t.other.ResponseHeaderTimeout = config, answerTimeout
	t.own = t.other.Clone()
	if s.Cert != "" || s.Key != "" {
		pair, err := tls.X509KeyPair([]byte(s.Cert), []byte(s.Key))
		if err != nil {
			return nil, fmt.Errorf("tls.crt and tls.key of spec.secretRef are not a pair: %w", err)
		}
		t.own.TLSClientConfig.Certificates = []tls.Certificate{pair}
	}
	return t, nil
}

func (t *transport) RoundTrip(req *http.Request) (*http.Response, error) {
	origin := originOf(req.URL)
	t.mu.Lock()
	quiet := t.quiet[origin]
	t.mu.Unlock()
	if quiet != nil && time.Now().Before(quiet.At) {
		return nil, quiet
	}

	// The only request with a body trades an identity token, and a redirect would take that along.
	if req.Body != nil && req.Response != nil && origin != t.origin && origin != originOf(req.Response.Request.URL) {
		_ = req.Body.Close()
		return nil, errors.New("the token server redirects to another host, which is not given the identitytoken; have the registry name that host as its realm")
	}

	req = req.Clone(req.Context())
	req.Header.Set("User-Agent", "wheelhouse")
	req.Header.Del("Referer")
	next := t.other
	switch {
	case origin == t.origin:
		next = t.own
		// An index may place charts in a registry on its own host, which has traded the login for a token.
		if (t.username != "" || t.password != "") && !strings.HasPrefix(req.Header.Get("Authorization"), "Bearer ") {
			req.SetBasicAuth(t.username, t.password)
		}
	case req.Response != nil:
		// On a redirect Go keeps the header for another port, and for a subdomain.
		req.Header.Del("Authorization")
	}
	resp, err := next.RoundTrip(req)
	if err != nil {
		return nil, err
	}
	if at, ok := retryAfter(resp, time.Now()); ok {
		_ = resp.Body.Close()
		quiet = &LaterError{fmt.Errorf("the server answers %s and asks to be left alone for a while (Retry-After)", statusText(resp.StatusCode)), at}
		t.mu.Lock()
		defer t.mu.Unlock()
		t.quiet[origin] = quiet
		return nil, quiet
	}
	return resp, nil
}

func (t *transport) CloseIdleConnections() {
	t.own.CloseIdleConnections()
	t.other.CloseIdleConnections()
}

func retryAfter(resp *http.Response, now time.Time) (time.Time, bool) {
	if resp.StatusCode != http.StatusTooManyRequests && resp.StatusCode != http.StatusServiceUnavailable {
		return now, false
	}
	header := resp.Header.Get("Retry-After")
	if seconds, err := strconv.ParseUint(header, 10, 32); err == nil {
		return now.Add(min(time.Duration(seconds)*time.Second, longestRetryAfter)), true
	}
	at, err := http.ParseTime(header)
	return now.Add(min(at.Sub(now), longestRetryAfter)), err == nil
}

func statusText(code int) string { return strconv.Itoa(code) + " " + http.StatusText(code) }
