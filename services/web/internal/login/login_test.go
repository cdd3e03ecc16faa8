package login

import (
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"net/url"
	"strings"
	"testing"
	"time"

	"connectrpc.com/connect"
	"github.com/coreos/go-oidc/v3/oidc"
	"golang.org/x/time/rate"

	webv1 "github.com/wheelhouse-operator/wheelhouse/proto/wheelhouse/web/v1"
)

func TestClaimsBecomeAnIdentity(t *testing.T) {
	o := &OIDC{UserClaim: "email", GroupsClaim: "groups", UserPrefix: "oidc:", GroupsPrefix: "sso:"}
	for claims, want := range map[string]string{
		`{"email": "a@example.com", "groups": ["x", "y"]}`:       "{oidc:a@example.com [sso:x sso:y] } <nil>",
		`{"email": "a@example.com", "groups": "x"}`:              "[sso:x] } <nil>",
		`{"email": "a@example.com", "email_verified": "true"}`:   "[] } <nil>",
		`{"email": "a@example.com", "email_verified": false}`:    "has not verified",
		`{"email": "a@example.com", "groups": [7]}`:              "the claim groups: a login with an empty",
		`{"email": "a@example.com", "groups": ["system:nodes"]}`: "own identities",
		`{"email": " "}`:  "outer space",
		`{"email": null}`: "the claim email: a login with an empty",
	} {
		var decoded map[string]any
		if err := json.Unmarshal([]byte(claims), &decoded); err != nil {
			t.Fatal(err)
		}
		if got := fmt.Sprint(o.identityOf(decoded)); !strings.Contains(got, want) {
			t.Errorf("%s gives %s, want %s", claims, got, want)
		}
	}
}

func TestANameThatPeopleChooseIsNoUserOfTheClusterByDefault(t *testing.T) {
	for _, tt := range []struct{ claim, prefix, want string }{
		{"email", "", "admin"},
		{"email", "-", "admin"},
		{"nickname", "", "https://id.example.test#admin"},
		{"nickname", "-", "admin"},
		{"nickname", "sso:", "sso:admin"},
	} {
		o := &OIDC{Issuer: "https://id.example.test", UserClaim: tt.claim, UserPrefix: tt.prefix}
		if id, err := o.identityOf(map[string]any{tt.claim: "admin"}); id.User != tt.want {
			t.Errorf("%+v gives %q, %v", tt, id.User, err)
		}
	}
}

func cookiesAt(page string) *Cookies {
	base, _ := url.Parse(page)
	c := &Cookies{Base: base}
	c.UseRandomKey()
	return c
}

func TestACookieIsBoundToThePagesURL(t *testing.T) {
	for page, want := range map[string]string{
		"https://ops.example.test":       "__Host-a-0=; Path=/;",
		"https://ops.example.test/a%20b": "__Secure-a-0=; Path=/a%20b/;",
		"http://localhost:8080":          "a-0=; Path=/;",
	} {
		header := http.Header{}
		cookiesAt(page).clear(header, "a")
		if got := header.Get("Set-Cookie"); !strings.HasPrefix(got, want) {
			t.Errorf("%s sets %s, want %s", page, got, want)
		}
	}
}

func TestALoginKeepsOnlyAShortRoute(t *testing.T) {
	s := &Sessions{Cookies: cookiesAt("https://ops.example.test"), OIDC: &OIDC{}}
	s.OIDC.provider.Store((&oidc.ProviderConfig{AuthURL: "https://id.example.test"}).NewProvider(t.Context()))
	for route, want := range map[string]string{"/releases/shop": "/releases/shop", strings.Repeat("x", 9000): ""} {
		response, back := httptest.NewRecorder(), &http.Request{Header: http.Header{}}
		s.SendToProvider(response, httptest.NewRequestWithContext(t.Context(), http.MethodGet, "/login/oidc?route="+route, nil))
		for _, cookie := range response.Result().Cookies() {
			back.AddCookie(cookie)
		}
		if begun, err := readCookie[attempt](s.Cookies, back, attemptCookie); err != nil || begun.Value.Route != want {
			t.Errorf("%.20s comes back as %.20q, %v", route, begun.Value.Route, err)
		}
	}
}

func TestATokenPastTheRateIsNotChecked(t *testing.T) {
	s := &Sessions{Tokens: true, checks: rate.NewLimiter(0, 0)}
	if _, err := s.LogIn(t.Context(), &webv1.LogInRequest{Token: "t"}); connect.CodeOf(err) != connect.CodeResourceExhausted {
		t.Errorf("got %v", err)
	}
}

func TestOnlyAServiceAccountsOwnTokenMayBeASystemIdentity(t *testing.T) {
	for user, allowed := range map[string]bool{"system:serviceaccount:a:b": true, "on-call": true, "system:anonymous": false, "system:node:a": false, "": false} {
		if err := (identity{User: user, Token: "t"}).check(); (err == nil) != allowed {
			t.Errorf("%q: %v", user, err)
		}
	}
}

func TestACookieOpensOnlyAsItWasWritten(t *testing.T) {
	c, other := cookiesAt("https://ops.example.com/page"), cookiesAt("https://ops.example.com/page")
	write := func(name, value string, lasts time.Duration, edit func(*http.Cookie)) *http.Request {
		response, request := &http.Response{Header: http.Header{}}, &http.Request{Header: http.Header{}}
		if err := setCookie(c, response.Header, name, value, time.Now().Add(lasts)); err != nil {
			t.Fatal(err)
		}
		for _, cookie := range response.Cookies() {
			if !cookie.Secure || !cookie.HttpOnly || cookie.Path != "/page/" || len(cookie.String()) > 4096 {
				t.Errorf("a browser would not keep this safe: %.200s", cookie)
			}
			edit(cookie)
			request.AddCookie(cookie)
		}
		return request
	}
	same, long := func(*http.Cookie) {}, strings.Repeat("x", 9000)
	if s, err := readCookie[string](c, write("a", long, time.Hour, same), "a"); err != nil || s.Value != long {
		t.Errorf("a long value came back as %.20q, %v", s.Value, err)
	}
	for name, read := range map[string]struct {
		with    *Cookies
		request *http.Request
	}{
		"another key":  {other, write("a", "v", time.Hour, same)},
		"expired":      {c, write("a", "v", -time.Second, same)},
		"another name": {c, write("b", "v", time.Hour, func(c *http.Cookie) { c.Name = strings.Replace(c.Name, "-b-", "-a-", 1) })},
		"cut short":    {c, write("a", long, time.Hour, func(c *http.Cookie) { c.Value = c.Value[:len(c.Value)/2] })},
	} {
		if s, err := readCookie[string](read.with, read.request, "a"); err == nil {
			t.Errorf("%s: it opens as %.20q", name, s.Value)
		}
	}
	if err := setCookie(c, http.Header{}, "a", long+long, time.Now()); !strings.Contains(fmt.Sprint(err), "fewer groups") {
		t.Errorf("too long a value gives %v", err)
	}
}
