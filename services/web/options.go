package web

import (
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"time"

	"github.com/spf13/pflag"
	"k8s.io/client-go/transport"

	"github.com/wheelhouse-operator/wheelhouse/services/web/internal/login"
)

// options are the flags of the service.
type options struct {
	address, url, title, traceURL string
	keySecret                     string
	lifetime                      time.Duration
	tokens                        bool
	oidc                          login.OIDC
	oidcCA                        string
}

func (o *options) bind(f *pflag.FlagSet) {
	f.StringVar(&o.address, "web-bind-address", "0", "where the web page listens, with plain HTTP; 0 is off")
	f.StringVar(&o.url, "web-url", "http://localhost:8080", "the page's URL as people open it; it answers under no other host")
	f.StringVar(&o.title, "web-title", "", "what the page calls this cluster (default: the host of --web-url)")
	f.StringVar(&o.traceURL, "web-trace-url", "", "the URL of a trace, with {id} in it")
	f.StringVar(&o.keySecret, "web-session-secret", "", "a Secret in --namespace in which replicas keep the sessions' key; without one, a restart ends all sessions")
	f.DurationVar(&o.lifetime, "web-session-lifetime", 8*time.Hour, "how long a login lasts")
	f.BoolVar(&o.tokens, "web-token-login", true, "let people log in with a Kubernetes token")
	f.StringVar(&o.oidc.Issuer, "web-oidc-issuer", "", "the URL of an OIDC provider; people who log in there are impersonated")
	f.StringVar(&o.oidc.ClientID, "web-oidc-client-id", "", "the page's client at that provider")
	f.StringVar(&o.oidc.SecretFile, "web-oidc-client-secret-file", "", "the file of that client's secret")
	f.StringVar(&o.oidcCA, "web-oidc-ca-file", "", "the file of the authority that signed the provider's certificate")
	f.StringSliceVar(&o.oidc.Scopes, "web-oidc-scopes", []string{"openid", "email", "profile"}, "the scopes to ask for")
	f.StringVar(&o.oidc.UserClaim, "web-oidc-username-claim", "email", "the claim that names the Kubernetes user")
	f.StringVar(&o.oidc.UserPrefix, "web-oidc-username-prefix", "", "what goes before that name; - is nothing (default: nothing for the claim email, and otherwise ISSUER#)")
	f.StringVar(&o.oidc.GroupsClaim, "web-oidc-groups-claim", "groups", "the claim that lists the user's groups")
	f.StringVar(&o.oidc.GroupsPrefix, "web-oidc-groups-prefix", "", "what goes before each group's name")
}

// check returns the page's URL as a browser writes it, with no final slash.
func (o *options) check() (*url.URL, error) {
	base, err := secureURL("--web-url", strings.TrimRight(o.url, "/"))
	switch {
	case err != nil:
		return nil, err
	case o.lifetime < time.Second:
		return nil, errors.New("--web-session-lifetime must be 1s or more")
	case !o.tokens && o.oidc.Issuer == "":
		return nil, errors.New("nobody could log in; pass --web-oidc-issuer, or leave --web-token-login on")
	case (o.oidc.Issuer == "") != (o.oidc.ClientID == ""):
		return nil, errors.New("--web-oidc-issuer and --web-oidc-client-id go together; pass both, or neither")
	case o.oidc.Issuer != "" && !slices.Contains(o.oidc.Scopes, "openid"):
		return nil, errors.New("the provider would not say who logs in; add openid to --web-oidc-scopes")
	}
	base.Host = strings.TrimSuffix(strings.ToLower(base.Host), map[string]string{"http": ":80", "https": ":443"}[base.Scheme])
	return base, checkTraceURL("--web-trace-url", o.traceURL)
}

// secureURL refuses an address to which a login would travel in the clear.
func secureURL(flag, text string) (*url.URL, error) {
	u, err := url.Parse(text)
	if err != nil || u.Host == "" || u.User != nil || strings.ContainsAny(text, "?#") || u.Scheme != "https" && (u.Scheme != "http" || !isLoopback(u.Hostname())) {
		return nil, fmt.Errorf("%s must be https://HOST or https://HOST/PATH; http:// is for localhost alone", flag)
	}
	return u, nil
}

func checkTraceURL(flag, text string) error {
	if text != "" && (!strings.Contains(text, "{id}") || !strings.HasPrefix(text, "https://") && !strings.HasPrefix(text, "http://")) {
		return fmt.Errorf("%s must be a URL with {id} in it, such as https://jaeger.example.com/trace/{id}", flag)
	}
	return nil
}

func (o *options) provider() (*login.OIDC, error) {
	if _, err := secureURL("--web-oidc-issuer", o.oidc.Issuer); err != nil {
		return nil, err
	}
	trusting, err := transport.New(&transport.Config{TLS: transport.TLSConfig{CAFile: o.oidcCA}})
	if err != nil {
		return nil, fmt.Errorf("correct --web-oidc-ca-file: %w", err)
	}
	o.oidc.HTTP = &http.Client{Transport: trusting, Timeout: 15 * time.Second}
	return &o.oidc, nil
}
