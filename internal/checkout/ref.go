package checkout

import (
	"regexp"
	"strings"

	"github.com/Masterminds/semver/v3"
)

var (
	commitHash     = regexp.MustCompile(`^[0-9a-f]{40}$`)
	manifestDigest = regexp.MustCompile(`^sha256:[0-9a-f]{64}$`)
)

func (r Ref) trimmed() Ref {
	return Ref{
		Branch: strings.TrimPrefix(strings.TrimSpace(r.Branch), branchPrefix),
		Tag:    strings.TrimPrefix(strings.TrimSpace(r.Tag), tagPrefix),
		Semver: strings.TrimSpace(r.Semver),
		Commit: strings.ToLower(strings.TrimSpace(r.Commit)),
	}
}

func (r Ref) check(a address) error {
	switch {
	case a.isOCI() && r.Branch != "":
		return failure(RefNotFound, "ref.branch is set, but a registry has no branches; use ref.tag")
	case a.isOCI() && r.Commit != "" && !manifestDigest.MatchString(r.Commit):
		return failure(RefNotFound, "ref.commit %.80q is no digest; for a registry, write sha256: and 64 hex digits", r.Commit)
	case !a.isOCI() && r.Commit != "" && !commitHash.MatchString(r.Commit):
		return failure(RefNotFound, "ref.commit %.80q is not a whole hash; write all 40 hex digits, as `git rev-parse` prints them", r.Commit)
	}
	if _, err := semver.NewConstraint(r.Semver); r.Semver != "" && err != nil {
		return failure(RefNotFound, `ref.semver %.80q is not a range; write 1.x or ">=1.2 <2"`, r.Semver)
	}
	return nil
}

// highestTag picks among whole versions, since a date or a build number would otherwise be the highest.
func (c *call) highestTag(tags []string) (string, error) {
	allowed, err := semver.NewConstraint(c.Ref.Semver)
	if err != nil {
		return "", err
	}
	var best *semver.Version
	var name string
	for _, tag := range tags {
		// A registry's tag cannot hold a plus sign, so it is written as an underscore.
		v, err := semver.StrictNewVersion(strings.ReplaceAll(strings.TrimPrefix(tag, "v"), "_", "+"))
		if err != nil || !allowed.Check(v) {
			continue
		}
		// The name settles a tie, so that the order of the listing does not.
		if best == nil || v.GreaterThan(best) || v.Equal(best) && tag > name {
			best, name = v, tag
		}
	}
	if best == nil {
		return "", failure(RefNotFound, "%s has no tag like v1.2.3 in the range %.80q; correct ref.semver, or push such a tag", c.address, c.Ref.Semver)
	}
	return name, nil
}
