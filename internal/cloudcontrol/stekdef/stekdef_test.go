package stekdef

import (
	"strings"
	"testing"
	"time"
)

func TestParse(t *testing.T) {
	for text, want := range map[string]Set{
		"a:":                  {"a", Dnsdist, 12 * time.Hour, 3 * time.Minute, 5, ""},
		`a: {stekSecret: ""}`: {"a", Dnsdist, 12 * time.Hour, 3 * time.Minute, 5, ""},
		"\ufeff---\r\na:\r\n  format: nginx\r\n  keep: \"2\"\r\n  propagation: 90s\r\n": {"a", Nginx, 12 * time.Hour, 90 * time.Second, 2, ""},
		"a: {format: dnsdist-gnutls, rotateEvery: 1m, keep: 1}":                         {"a", DnsdistGnuTLS, time.Minute, 3 * time.Minute, 1, ""},
		"a: {stekSecret: mine, keep: 1}":                                                {"a", Dnsdist, 12 * time.Hour, 3 * time.Minute, 1, "mine"},
	} {
		if got, err := Parse([]byte(text)); err != nil || len(got) != 1 || got[0] != want {
			t.Errorf("%q gives %+v, %v; want %+v", text, got, err, want)
		}
	}
	for text, want := range map[string]string{
		"a:\n  rotate: 1h":                         "stekdef: line 2: a.rotate: unknown key",
		"a: {format: apache}":                      "must be dnsdist, dnsdist-gnutls, nginx or haproxy",
		"a: {rotateEvery: 3600}":                   "with the unit",
		"a: {propagation: 0s}":                     "from 1s",
		"a: {rotateEvery: 2m}":                     "a.propagation: 3m0s is not shorter than rotateEvery",
		"a: {keep: 1}":                             "2 or more",
		"a: {keep: 1000000000}":                    "from 1 to 64",
		"a: {format: haproxy, keep: 2}":            "needs 3 keys",
		"a: {stekSecret: sh.helm.release.v1.a.v1}": "Helm's release records",
		"a: {stekSecret: a}":                       "names the Secret that is written",
		"a: {stekSecret: other/mine}":              "in this namespace",
	} {
		if _, err := Parse([]byte(text)); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%q gives %v, want %q", text, err, want)
		}
	}
}
