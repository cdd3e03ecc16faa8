package checkout

import (
	"cmp"
	"net/url"
	"regexp"
	"strings"

	"oras.land/oras-go/v2/registry"
)

// scpLike is Git's short form of an SSH address. Requiring the user keeps "host:8080/path" from passing as one.
var scpLike = regexp.MustCompile(`^([\w.+-]+)@([\w.-]+|\[[0-9a-fA-F:]+\]):([^-].*)$`)

// address is a remote's URL. The path of an scp-like one may lack the first slash.
type address struct{ *url.URL }

func (a address) isOCI() bool { return a.Scheme == "oci" }
func (a address) isSSH() bool { return a.Scheme == "ssh" }

// String leaves out the login.
func (a address) String() string {
	return (&url.URL{Scheme: a.Scheme, Host: a.Host, Path: a.Path, RawPath: a.RawPath}).String()
}

// parseAddress never quotes what it refuses, since that may hold a password.
func parseAddress(raw string) (address, error) {
	raw = strings.TrimRight(strings.TrimSpace(raw), "/")
	if m := scpLike.FindStringSubmatch(raw); m != nil && !strings.Contains(raw, "://") {
		return address{&url.URL{Scheme: "ssh", User: url.User(m[1]), Host: m[2], Path: m[3]}}, nil
	}
	u, err := url.Parse(raw)
	if err != nil || u.Hostname() == "" || u.Scheme != "https" && u.Scheme != "http" && u.Scheme != "ssh" && u.Scheme != "oci" {
		return address{}, failure(InvalidURL, "the URL must begin with https://, http://, ssh:// or oci:// and a host, or be like git@example.com:team/platform.git; file:// and git:// are not supported")
	}
	a := address{u}
	if a.isOCI() {
		if parsed, err := registry.ParseReference(u.Host + u.Path); err != nil || parsed.Reference != "" {
			return address{}, failure(InvalidURL, "the URL must be like oci://example.com/team/platform, in lower case; a tag or a digest goes in ref")
		}
	}
	// A password with a slash in it ends the host early, and the rest would be shown as the path.
	if u.RawQuery != "" || u.Fragment != "" || !a.isSSH() && strings.Contains(u.EscapedPath(), "@") {
		return address{}, failure(InvalidURL, "the URL has a ?, # or @ after its host; a branch goes in ref, and a login in spec.secretRef")
	}
	return a, nil
}

// Identity is the same for all addresses of one repository: its host and path in
// lower case, without ".git". It is empty for a URL that is not valid.
func Identity(url string) string {
	a, err := parseAddress(url)
	if err != nil {
		return ""
	}
	path := strings.TrimSuffix(strings.ToLower(a.Path), ".git")
	return strings.TrimRight(strings.ToLower(a.Hostname())+"/"+strings.TrimLeft(path, "/"), "/")
}

// SameRepository reports whether two URLs lead to one repository. A server has one port for each
// protocol, so two ports for the same protocol are two servers. A registry's repository is no Git one.
func SameRepository(first, second string) bool {
	a, err := parseAddress(first)
	b, other := parseAddress(second)
	if err != nil || other != nil || a.isOCI() != b.isOCI() || Identity(first) != Identity(second) {
		return false
	}
	port := func(a address) string {
		return cmp.Or(a.Port(), map[string]string{"http": "80", "ssh": "22"}[a.Scheme], "443")
	}
	return a.Scheme != b.Scheme || port(a) == port(b)
}
