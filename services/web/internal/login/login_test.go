package login

import (
	"encoding/json"
	"fmt"
	"net/http"
	"net/url"
	"strings"
	"testing"
	"time"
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

func TestOnlyAServiceAccountsOwnTokenMayBeASystemIdentity(t *testing.T) {
	for user, allowed := range map[string]bool{"system:serviceaccount:a:b": true, "on-call": true, "system:anonymous": false, "system:node:a": false, "": false} {
		if err := (identity{User: user, Token: "t"}).check(); (err == nil) != allowed {
			t.Errorf("%q: %v", user, err)
		}
	}
}

func TestACookieOpensOnlyAsItWasWritten(t *testing.T) {
	base, _ := url.Parse("https://ops.example.com/page")
	c, other := &Cookies{Base: base}, &Cookies{Base: base}
	c.UseRandomKey()
	other.UseRandomKey()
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
		"another name": {c, write("b", "v", time.Hour, func(c *http.Cookie) { c.Name = "a" + c.Name[1:] })},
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
