package chartrepo

import (
	"net/http"
	"strings"
	"testing"
	"time"
)

func TestChoose(t *testing.T) {
	offered := []string{"1.2.0", "v1.10.0", "1.11.0-rc.1", "2.0.0", "2.0.0+b", "latest"}
	for _, tt := range []struct{ version, installed, want string }{
		{"", "", "2.0.0"}, {"1.x", "", "v1.10.0"}, {" 1.2 ", "", "1.2.0"}, {"1.10.0", "", "v1.10.0"}, {"v1.2.0", "", "1.2.0"},
		{"2.0.0+b", "", "2.0.0+b"}, {"1.11.0-rc.1", "", "1.11.0-rc.1"}, {">=1.2 <2", "1.2.0", "v1.10.0"},
		{"1.x", "2.0.0", "v1.10.0"}, {"1.2.0", "1.10.0", "1.2.0"},
		{"1.x", "1.12.0", "no longer on offer"}, {"3.x", "", "the newest is 2.0.0"}, {"one", "", "neither a version nor a range"},
	} {
		i, err := choose(offered, Query{Chart: "app", Version: tt.version, Installed: tt.installed})
		if err == nil && offered[i] != tt.want || err != nil && !strings.Contains(err.Error(), tt.want) {
			t.Errorf("%q over %q gives %s, %v; want %s", tt.version, tt.installed, offered[i], err, tt.want)
		}
	}
}

func TestParseURL(t *testing.T) {
	for _, raw := range []string{
		"https://h.test/a", "https://h.test/a/", " https://h.test/a/index.yaml\r\n", "https://h.test/a//index.yaml/", "HTTPS://u:p@h.test/a?token=t#x",
	} {
		if u, err := ParseURL(raw); err != nil || Public(u) != "https://h.test/a" {
			t.Errorf("%q gives %v, %v", raw, u, err)
		}
	}
	for _, raw := range []string{"h.test/hunter2", "file:///hunter2", "https://u:hunter2%zz@h.test", "s3://hunter2"} {
		if _, err := ParseURL(raw); err == nil || strings.Contains(err.Error(), "hunter2") {
			t.Errorf("%q gives the error %v", raw, err)
		}
	}
}

func TestDockerConfig(t *testing.T) {
	const config = `{"auths": {"r.test": {"auth": "aG9zdDpwOnc="}, "r.test/team": {"username": "team", "password": "p"},
		"https://index.docker.io/v1/": {"username": "hub", "password": "p"}}}`
	for url, want := range map[string]string{
		"oci://r.test/other": "host p:w", "oci://r.test/team/charts": "team p", "oci://r.test/teams": "host p:w",
		"oci://docker.io/x": "hub p", "oci://r.test:5000/team": "no entry for r.test:5000",
	} {
		s := Source{URL: url}
		err := s.UseSecret(map[string][]byte{".dockerconfigjson": []byte(config)})
		if got := s.Username + " " + s.Password; err == nil && got != want || err != nil && !strings.Contains(err.Error(), want) {
			t.Errorf("%s gives %q, %v; want %q", url, got, err, want)
		}
	}
}

func TestRetryAfter(t *testing.T) {
	now := time.Date(2030, 1, 1, 0, 0, 0, 0, time.UTC)
	for header, want := range map[string]time.Duration{
		"7": 7 * time.Second, "Tue, 01 Jan 2030 00:01:00 GMT": time.Minute, "999999": longestRetryAfter, "": 0, "soon": 0,
	} {
		at, ok := retryAfter(&http.Response{StatusCode: http.StatusServiceUnavailable, Header: http.Header{"Retry-After": {header}}}, now)
		if ok != (want > 0) || ok && at.Sub(now) != want {
			t.Errorf("%q gives %s, %t; want %s", header, at.Sub(now), ok, want)
		}
	}
}
