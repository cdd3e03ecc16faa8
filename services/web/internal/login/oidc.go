package login

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"net/http"
	"os"
	"strings"
	"sync/atomic"
	"time"

	"github.com/coreos/go-oidc/v3/oidc"
	"golang.org/x/oauth2"
)

const (
	// CallbackPath is where the provider sends the browser back to, below the page's URL.
	CallbackPath = "/login/callback"

	attemptCookie = "wheelhouse-attempt"
	attemptLasts  = 10 * time.Minute
	// maxRoute keeps a link from filling the cookies, for which a proxy would refuse the browser's next requests.
	maxRoute = 500
)

// OIDC is a provider, and how its claims become a Kubernetes user.
type OIDC struct {
	Issuer, ClientID string
	// SecretFile is read for each login, so the secret can be rotated. A public client has none.
	SecretFile               string
	Scopes                   []string
	UserClaim, GroupsClaim   string
	UserPrefix, GroupsPrefix string
	HTTP                     *http.Client

	provider atomic.Pointer[oidc.Provider]
}

// attempt ties the provider's answer to the browser that asked.
type attempt struct{ State, Nonce, Verifier, Route string }

// connect asks the provider for its endpoints at the first login, so that the service starts while it is away.
func (o *OIDC) connect(ctx context.Context, base string) (*oidc.Provider, *oauth2.Config, error) {
	provider := o.provider.Load()
	if provider == nil {
		var err error
		if provider, err = oidc.NewProvider(ctx, o.Issuer); err != nil {
			return nil, nil, fmt.Errorf("the provider %s cannot be used: %w", o.Issuer, err)
		}
		o.provider.Store(provider)
	}
	config := &oauth2.Config{ClientID: o.ClientID, Endpoint: provider.Endpoint(), RedirectURL: base + CallbackPath, Scopes: o.Scopes}
	if o.SecretFile != "" {
		secret, err := os.ReadFile(o.SecretFile)
		if err != nil {
			return nil, nil, fmt.Errorf("read the client's secret: %w", err)
		}
		config.ClientSecret = strings.TrimSpace(string(secret))
	}
	return provider, config, nil
}

// SendToProvider begins an OIDC login, which ends on the page's route in the query.
func (s *Sessions) SendToProvider(w http.ResponseWriter, r *http.Request) {
	a := attempt{State: rand.Text(), Nonce: rand.Text(), Verifier: oauth2.GenerateVerifier(), Route: r.URL.Query().Get("route")}
	if len(a.Route) > maxRoute {
		a.Route = ""
	}
	_, config, err := s.OIDC.connect(oidc.ClientContext(r.Context(), s.OIDC.HTTP), s.Cookies.Base.String())
	if err == nil {
		err = setCookie(s.Cookies, w.Header(), attemptCookie, a, time.Now().Add(attemptLasts))
	}
	if err != nil {
		http.Error(w, "The login cannot begin: "+err.Error(), http.StatusBadGateway)
		return
	}
	http.Redirect(w, r, config.AuthCodeURL(a.State, oidc.Nonce(a.Nonce), oauth2.S256ChallengeOption(a.Verifier)), http.StatusSeeOther)
}

// ReturnFromProvider ends an OIDC login.
func (s *Sessions) ReturnFromProvider(w http.ResponseWriter, r *http.Request) {
	s.Cookies.clear(w.Header(), attemptCookie)
	begun, err := readCookie[attempt](s.Cookies, r, attemptCookie)
	var id identity
	if query := r.URL.Query(); err != nil || query.Get("state") != begun.Value.State {
		err = errors.New("it was not begun in this browser, or took too long; open the page again")
	} else if query.Has("error") {
		err = fmt.Errorf("the provider says %s: %s", query.Get("error"), query.Get("error_description"))
	} else {
		id, err = s.OIDC.redeem(oidc.ClientContext(r.Context(), s.OIDC.HTTP), s.Cookies.Base.String(), query.Get("code"), begun.Value)
	}
	if err == nil {
		err = s.begin(w.Header(), id)
	}
	if err != nil {
		http.Error(w, "The login has failed: "+err.Error(), http.StatusForbidden)
		return
	}
	// The route is only ever a fragment, so it cannot lead to another site.
	http.Redirect(w, r, s.Cookies.Base.String()+"/#"+begun.Value.Route, http.StatusSeeOther)
}

func (o *OIDC) redeem(ctx context.Context, base, code string, a attempt) (identity, error) {
	provider, config, err := o.connect(ctx, base)
	if err != nil {
		return identity{}, err
	}
	tokens, err := config.Exchange(ctx, code, oauth2.VerifierOption(a.Verifier))
	if refusal, refused := errors.AsType[*oauth2.RetrieveError](err); refused {
		// The provider's own text may quote the client's secret.
		return identity{}, fmt.Errorf("the provider refuses the code (%s %s); check the client's id and secret", refusal.Response.Status, refusal.ErrorCode)
	} else if err != nil {
		return identity{}, err
	}
	raw, _ := tokens.Extra("id_token").(string)
	token, err := provider.Verifier(&oidc.Config{ClientID: o.ClientID}).Verify(ctx, raw)
	if err != nil {
		return identity{}, err
	}
	if token.Nonce != a.Nonce {
		return identity{}, errors.New("the provider's token was made for another login")
	}
	var claims map[string]any
	if err := token.Claims(&claims); err != nil {
		return identity{}, err
	}
	return o.identityOf(claims)
}

// userPrefix follows the API server's --oidc-username-prefix. People can often choose their own
// name at the provider, so by default only an email address can match a user of the cluster's.
func (o *OIDC) userPrefix() string {
	if o.UserPrefix == "-" || o.UserPrefix == "" && o.UserClaim == "email" {
		return ""
	}
	return cmp.Or(o.UserPrefix, o.Issuer+"#")
}

// identityOf reads claims as the API server would.
func (o *OIDC) identityOf(claims map[string]any) (identity, error) {
	user, _ := claims[o.UserClaim].(string)
	if err := checkName(user); err != nil {
		return identity{}, fmt.Errorf("the claim %s: %w", o.UserClaim, err)
	}
	if verified, stated := claims["email_verified"]; o.UserClaim == "email" && stated && verified != true && verified != "true" {
		return identity{}, fmt.Errorf("the provider has not verified the address %s", user)
	}
	id := identity{User: o.userPrefix() + user}
	groups, isList := claims[o.GroupsClaim].([]any)
	if one := claims[o.GroupsClaim]; !isList && one != nil {
		groups = []any{one}
	}
	for _, item := range groups {
		group, _ := item.(string)
		if err := checkName(group); err != nil {
			return identity{}, fmt.Errorf("the claim %s: %w", o.GroupsClaim, err)
		}
		id.Groups = append(id.Groups, o.GroupsPrefix+group)
	}
	return id, nil
}
