// Package chartrepo finds and downloads charts in HTTP repositories and OCI registries.
//
// A repository's login and client certificate go to its own scheme, host and
// port, and nowhere else. Callers that want the same thing share one download,
// and none waits long for it.
package chartrepo

import (
	"encoding/base64"
	"encoding/json"
	"errors"
	"fmt"
	"net/url"
	"strings"
	"time"
)

// Source is where a repository is, and how to reach it.
type Source struct {
	URL                 string
	Insecure, PlainHTTP bool
	Username, Password  string
	// IdentityToken is traded for access at a registry's token server, and RegistryToken is that access.
	IdentityToken, RegistryToken string
	// SkipDigestCheck takes an archive whose digest is not the one in the index.
	SkipDigestCheck bool
	// CA, Cert and Key are PEM.
	CA, Cert, Key string
	// Interval is how long what was learnt from the repository stays in use.
	Interval time.Duration
}

// ParseURL returns a repository's base address, without a final slash or /index.yaml.
func ParseURL(raw string) (*url.URL, error) {
	u, err := url.Parse(strings.TrimSpace(raw))
	// The parser's error quotes the URL, which may hold a password.
	if err != nil || u.Host == "" || u.Scheme != "http" && u.Scheme != "https" && u.Scheme != "oci" {
		return nil, errors.New("spec.url must be an address that begins with https://, http:// or oci://")
	}
	trim := func(path string) string {
		return strings.TrimRight(strings.TrimSuffix(strings.TrimRight(path, "/"), "/index.yaml"), "/")
	}
	u.Path, u.RawPath, u.Fragment = trim(u.Path), trim(u.RawPath), ""
	return u, nil
}

// Public is an address without the parts that may be secret.
func Public(u *url.URL) string {
	return (&url.URL{Scheme: u.Scheme, Host: u.Host, Path: u.Path, RawPath: u.RawPath}).String()
}

// UseSecret takes the login and the certificates from a Secret's data.
func (s *Source) UseSecret(data map[string][]byte) error {
	// A file that a Secret was made from often ends in a newline.
	line := func(key string) string { return strings.TrimRight(string(data[key]), "\r\n") }
	s.CA, s.Cert, s.Key = string(data["ca.crt"]), string(data["tls.crt"]), string(data["tls.key"])
	switch {
	case data["username"] != nil || data["password"] != nil:
		s.Username, s.Password = line("username"), line("password")
	case data[".dockerconfigjson"] != nil:
		return s.useDockerConfig(data[".dockerconfigjson"])
	case s.CA == "" && s.Cert == "" && s.Key == "":
		return errors.New("it has none of the keys username, password, .dockerconfigjson, ca.crt, tls.crt and tls.key")
	}
	return nil
}

func (s *Source) useDockerConfig(data []byte) error {
	base, err := ParseURL(s.URL)
	if err != nil {
		return err
	}
	var config struct {
		Auths map[string]struct{ Username, Password, Auth, IdentityToken, RegistryToken string }
	}
	if json.Unmarshal([]byte(strings.TrimPrefix(string(data), "\ufeff")), &config) != nil {
		return errors.New("its .dockerconfigjson is not a Docker configuration in JSON")
	}
	// Of the entries for this host, the one with the longest matching path wins.
	best, bestScore := "", -1
	for key := range config.Auths {
		bare := strings.TrimPrefix(strings.TrimPrefix(key, "https://"), "http://")
		host, path, _ := strings.Cut(strings.TrimRight(bare, "/"), "/")
		if path == "v1" || path == "v2" {
			path = ""
		}
		matches := registryHost(host) == registryHost(base.Host) && (path == "" || strings.HasPrefix(base.Path+"/", "/"+path+"/"))
		if matches && (len(path) > bestScore || len(path) == bestScore && key < best) {
			best, bestScore = key, len(path)
		}
	}
	if bestScore < 0 {
		return fmt.Errorf("its .dockerconfigjson has no entry for %s", base.Host)
	}
	login := config.Auths[best]
	s.Username, s.Password = login.Username, login.Password
	s.IdentityToken, s.RegistryToken = login.IdentityToken, login.RegistryToken
	if pair, err := base64.StdEncoding.DecodeString(login.Auth); err == nil && s.Password == "" {
		s.Username, s.Password, _ = strings.Cut(string(pair), ":")
	}
	return nil
}

// registryHost gives Docker Hub's several names one form.
func registryHost(host string) string {
	if host = strings.ToLower(host); host == "docker.io" || host == "index.docker.io" {
		return "registry-1.docker.io"
	}
	return host
}
