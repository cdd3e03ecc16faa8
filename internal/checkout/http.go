package checkout

import (
	"bytes"
	"cmp"
	"errors"
	"io"
	"net/http"
	"net/url"
	"strings"

	"github.com/wheelhouse-operator/wheelhouse/internal/helm/chartrepo"
)

// loginLine reads a key of the Secret. A file that one was made from often ends in a newline.
func (c *call) loginLine(key string) string { return strings.TrimRight(string(c.Login[key]), "\r\n") }

// httpLogin reads the login for a Git server or a registry. The Secret's goes before one in the URL.
func (c *call) httpLogin() (chartrepo.Source, error) {
	source := chartrepo.Source{URL: c.address.String(), PlainHTTP: c.PlainHTTP, RegistryToken: c.loginLine("bearerToken")}
	token := c.loginLine("token")
	if err := source.UseSecret(c.Login); err != nil && len(c.Login) > 0 && token == "" && source.RegistryToken == "" {
		if c.Login[".dockerconfigjson"] == nil {
			err = errors.New("it has none of the keys token, username, password, bearerToken, .dockerconfigjson, ca.crt and tls.crt; an identity needs an ssh:// URL")
		}
		return source, failure(AuthenticationFailed, "the Secret of spec.secretRef is no login for %s: %v", c.address, err)
	}
	source.Username = cmp.Or(source.Username, c.address.User.Username())
	inURL, _ := c.address.User.Password()
	if source.Password = cmp.Or(source.Password, token, inURL); source.Password != "" {
		// GitHub wants this name for an app's token. It, GitLab and Gitea take any name with other tokens.
		source.Username = cmp.Or(source.Username, "x-access-token")
	}
	return source, nil
}

// httpServer speaks Git's smart HTTP protocol.
type httpServer struct {
	call   *call
	client *http.Client
	bearer string
	// base is where the listing came from, after any redirect.
	base *url.URL
}

func (c *call) connectHTTP() (uploadPack, error) {
	source, err := c.httpLogin()
	if err != nil {
		return nil, err
	}
	client, err := source.HTTPClient()
	if err != nil {
		return nil, failure(AuthenticationFailed, "%v", err)
	}
	client.CheckRedirect = func(next *http.Request, earlier []*http.Request) error {
		if len(earlier) >= 10 || earlier[len(earlier)-1].URL.Scheme == "https" && next.URL.Scheme != "https" {
			return failure(RemoteUnreachable, "%s redirects without end, or from https:// to http://; use the repository's own address", c.address)
		}
		return nil
	}
	base := *c.address.URL
	base.User = nil
	return &httpServer{call: c, client: client, bearer: source.RegistryToken, base: &base}, nil
}

func (s *httpServer) isHome(u *url.URL) bool {
	return u.Scheme == s.call.address.Scheme && u.Host == s.call.address.Host
}

// do returns a response whose body is closed when the call ends.
func (s *httpServer) do(method, path string, body []byte) (*http.Response, error) {
	request, err := http.NewRequestWithContext(s.call.ctx, method, s.base.String()+path, bytes.NewReader(body))
	if err != nil {
		return nil, err
	}
	if body != nil {
		request.Header.Set("Content-Type", "application/x-git-upload-pack-request")
		request.Header.Set("Accept", "application/x-git-upload-pack-result")
	}
	if s.bearer != "" && s.isHome(s.base) {
		request.Header.Set("Authorization", "Bearer "+s.bearer)
	}
	response, err := s.client.Do(request)
	if err != nil || response.StatusCode == http.StatusOK {
		return response, err
	}
	_ = response.Body.Close()
	if last := response.Request.URL; response.StatusCode == http.StatusUnauthorized && !s.isHome(last) {
		return nil, failure(AuthenticationFailed, "%s redirects to %s://%s, which is not given the login; use the repository's new address", s.call.address, last.Scheme, oneLine(last.Host))
	}
	return nil, s.call.refusal(response.StatusCode)
}

func (s *httpServer) listing() (io.Reader, error) {
	response, err := s.do(http.MethodGet, "/info/refs?service=git-upload-pack", nil) //nolint:bodyclose // It ends with the call.
	if err != nil {
		return nil, err
	}
	if !strings.HasPrefix(response.Header.Get("Content-Type"), "application/x-git-upload-pack-advertisement") {
		return nil, failure(RemoteUnreachable, "%s does not answer as a Git server, and may be a login page; use the address that `git clone` takes, and check spec.secretRef", s.call.address)
	}
	last := response.Request.URL
	s.base = &url.URL{Scheme: last.Scheme, Host: last.Host, Path: strings.TrimSuffix(last.Path, "/info/refs"), RawPath: strings.TrimSuffix(last.RawPath, "/info/refs")}
	return response.Body, nil
}

func (s *httpServer) send(request []byte) (io.Reader, error) {
	response, err := s.do(http.MethodPost, "/git-upload-pack", request) //nolint:bodyclose // It ends with the call.
	if err != nil {
		return nil, err
	}
	return response.Body, nil
}

func (s *httpServer) complaint() string { return "" }
func (s *httpServer) close()            { s.client.CloseIdleConnections() }
