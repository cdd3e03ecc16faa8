package checkout

import (
	"errors"
	"strings"
	"testing"
)

func TestAllAddressesOfARepositoryHaveOneIdentity(t *testing.T) {
	for _, url := range []string{
		"https://git.example.com/team/platform",
		" https://ci:s3cret@Git.Example.com:8443/Team/Platform.git/\n",
		"ssh://git@git.example.com:2222/team/platform.git",
		"git@git.example.com:team/platform.git",
		"git@git.example.com:/team/platform/.git",
		"oci://git.example.com/team/platform",
	} {
		if got := Identity(url); got != "git.example.com/team/platform" {
			t.Errorf("Identity(%q) = %q", url, got)
		}
	}
}

func TestWhichURLsLeadToOneRepository(t *testing.T) {
	for url, want := range map[string]bool{
		"https://git.example.com:443/team/platform.git/": true,
		"ssh://git@git.example.com:2222/team/platform":   true,
		"https://git.example.com:8443/team/platform":     false,
		"https://git.example.com/team/other":             false,
		"oci://git.example.com/team/platform":            false,
		"":                                               false,
	} {
		if got := SameRepository("https://git.example.com/team/platform", url); got != want {
			t.Errorf("%q: got %t", url, got)
		}
	}
}

func TestABadURLIsRefusedWithoutBeingQuoted(t *testing.T) {
	for _, url := range []string{
		"", "/srv/s3cret.git", "file:///srv/s3cret.git", "git://example.com/s3cret.git", "example.com:8080/s3cret",
		"https://ci:s3cret/x@example.com/a.git", "https://ci:123/s3cret@example.com/a.git", "https://example.com/a.git?token=s3cret",
		"git@example.com:--s3cret", "oci://example.com/team/platform:s3cret", "oci://example.com",
	} {
		var refusal *Error
		if err := (Remote{URL: url}).Check(); !errors.As(err, &refusal) || refusal.Reason != InvalidURL || strings.Contains(refusal.Message, "s3cret") {
			t.Errorf("%q gives %v", url, err)
		}
	}
}
