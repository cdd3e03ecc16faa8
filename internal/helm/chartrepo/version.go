package chartrepo

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/Masterminds/semver/v3"
)

func constraint(version string) (*semver.Constraints, error) {
	c, err := semver.NewConstraint(cmp.Or(strings.TrimSpace(version), "*"))
	if err != nil {
		return nil, fmt.Errorf(`spec.version: %q is neither a version nor a range; write 1.2.3, 1.x or ">=1.2 <2", or leave it empty for the newest`, version)
	}
	return c, nil
}

// NotOfferedError says that a repository has no such chart or version.
type NotOfferedError struct{ text string }

func (e *NotOfferedError) Error() string { return e.text }

// NotOffered returns a *NotOfferedError.
func NotOffered(format string, args ...any) error {
	return &NotOfferedError{fmt.Sprintf(format, args...)}
}

// choose returns the position of the version that a query means.
func choose(versions []string, q Query) (int, error) {
	if len(versions) == 0 {
		return 0, NotOffered("there is no chart %q; correct spec.chart, or publish it", q.Chart)
	}
	allowed, err := constraint(q.Version)
	if err != nil {
		return 0, err
	}
	best, position := (*semver.Version)(nil), 0
	var newest *semver.Version
	for i, text := range versions {
		if text == strings.TrimSpace(q.Version) {
			return i, nil
		}
		v, err := semver.NewVersion(text)
		if err != nil {
			continue
		}
		if newest == nil || v.GreaterThan(newest) {
			newest = v
		}
		if allowed.Check(v) && (best == nil || v.GreaterThan(best)) {
			best, position = v, i
		}
	}
	if best == nil {
		hint := ""
		if newest != nil {
			hint = " (the newest is " + newest.Original() + ")"
		}
		return 0, NotOffered("the chart %s has no version that matches %q%s; correct spec.version, or publish it", q.Chart, cmp.Or(q.Version, "any stable version"), hint)
	}
	if installed, err := semver.NewVersion(q.Installed); err == nil && allowed.Check(installed) && best.LessThan(installed) {
		return 0, NotOffered("the chart %s is installed at %s, which is no longer on offer; to go back, set spec.version to %s", q.Chart, q.Installed, best.Original())
	}
	return position, nil
}
