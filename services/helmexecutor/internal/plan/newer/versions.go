// Package newer compares the chart that a release runs with its newer versions. It does no I/O.
package newer

import (
	"sort"

	"github.com/Masterminds/semver/v3"
)

// Versions are those of a chart above the one that runs.
type Versions struct {
	// All are sorted, lowest first.
	All []string
	// Patch, Minor and Major are the newest that differ in that number first, or empty.
	Patch, Minor, Major string
}

// Than picks from versions that are sorted, lowest first. Pre-releases count only for a release that runs one.
func Than(running string, offered []string) (found Versions) {
	now, err := semver.NewVersion(running)
	if err != nil {
		return found
	}
	for _, text := range offered {
		v, err := semver.NewVersion(text)
		if err != nil || !v.GreaterThan(now) || v.Prerelease() != "" && now.Prerelease() == "" {
			continue
		}
		switch found.All = append(found.All, text); {
		case v.Major() != now.Major():
			found.Major = text
		case v.Minor() != now.Minor():
			found.Minor = text
		default:
			found.Patch = text
		}
	}
	return found
}

// oneByOne is how many versions Lowest tries before it begins to leap.
const oneByOne = 16

// Lowest returns the first of some versions that fits, or "". Each try costs a download, so past the
// first few it takes ever longer leaps, and assumes that the versions within a leap fit from some point on.
func Lowest(versions []string, fits func(string) bool) string {
	for from, leap := 0, 1; from < len(versions); from += leap {
		if from >= oneByOne {
			leap = min(2*leap, len(versions)-from)
		}
		if last := from + leap - 1; fits(versions[last]) {
			skipped := versions[from:last]
			return versions[from+sort.Search(len(skipped), func(i int) bool { return fits(skipped[i]) })]
		}
	}
	return ""
}
