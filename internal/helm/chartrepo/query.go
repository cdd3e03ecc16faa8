package chartrepo

import (
	"cmp"
	"fmt"
	"regexp"
	"strings"

	"github.com/Masterminds/semver/v3"
)

var (
	sha256Digest = regexp.MustCompile(`^sha256:[0-9a-f]{64}$`)
	// wordTag is a tag such as "latest". Beside a digest it is only a note for the reader.
	wordTag = regexp.MustCompile(`^\w[\w.-]{0,127}$`)
)

// Query asks for a version of a chart.
type Query struct {
	Chart string
	// Version is exact, a range, or empty for the newest stable one.
	Version string
	// Digest pins the chart: it is that of a registry's manifest, or the one that an index lists.
	// Version then picks nothing, and only has to agree with the chart.
	Digest string
	// Installed is the version that runs, if any. A range that allows it picks
	// nothing older, so an index that is stale or wrong downgrades nothing.
	Installed string
}

// ParseQuery reads a service config's spec.chart, which is NAME[:VERSION][@DIGEST]
// as in Helm, and its spec.version, which is [VERSION][@DIGEST] or a digest alone.
func ParseQuery(chart, version string) (Query, error) {
	var q Query
	chart, chartDigest, chartPinned := strings.Cut(chart, "@")
	q.Chart, chart, _ = strings.Cut(chart, ":")
	if version = strings.TrimSpace(version); strings.HasPrefix(version, "sha256:") {
		version = "@" + version
	}
	version, versionDigest, versionPinned := strings.Cut(version, "@")
	// A tag cannot hold a plus sign, so Helm writes it as an underscore.
	tag, version := strings.ReplaceAll(chart, "_", "+"), strings.TrimSpace(version)
	q.Version, q.Digest = cmp.Or(version, tag), cmp.Or(versionDigest, chartDigest)
	const noDigest = "%s: %q is no digest; write sha256: and 64 hex digits in lower case, as `helm pull` prints it"
	switch {
	case chartPinned && !sha256Digest.MatchString(chartDigest):
		return q, fmt.Errorf(noDigest, "spec.chart", chartDigest)
	case versionPinned && !sha256Digest.MatchString(versionDigest):
		return q, fmt.Errorf(noDigest, "spec.version", versionDigest)
	case tag != "" && tag != q.Version, chartPinned && chartDigest != q.Digest:
		return q, fmt.Errorf("spec.version: it contradicts spec.chart; leave the name %s alone in spec.chart", q.Chart)
	}
	_, err := constraint(q.Version)
	if err != nil && q.Digest != "" && wordTag.MatchString(strings.ReplaceAll(q.Version, "+", "_")) {
		q.Version, err = "", nil
	}
	return q, err
}

// CheckVersion refuses a spec.chart and a spec.version that make no query.
func CheckVersion(chart, version string) error {
	_, err := ParseQuery(chart, version)
	return err
}

// Exact reports whether the query names one version.
func (q Query) Exact() bool {
	_, err := semver.StrictNewVersion(strings.TrimPrefix(strings.TrimSpace(q.Version), "v"))
	return err == nil || q.Digest != ""
}

// MovesTo reports whether a chart is newer than what is installed.
func (q Query) MovesTo(chart ResolvedChart) bool {
	installed, installedErr := semver.NewVersion(q.Installed)
	offered, offeredErr := semver.NewVersion(chart.Version)
	return installedErr == nil && offeredErr == nil && offered.GreaterThan(installed)
}

// checkPinned refuses the version of the pinned chart if the query names another,
// as when someone has edited the version and forgotten the digest.
func (q Query) checkPinned(version string) error {
	if q.Version == "" || q.Version == version {
		return nil
	}
	allowed, err := constraint(q.Version)
	if err != nil {
		return err
	}
	if v, err := semver.NewVersion(version); err == nil && allowed.Check(v) {
		return nil
	}
	return NotOffered("the chart %s with the digest %s is version %.64s, not %s; correct the version or the digest, or give the digest alone", q.Chart, q.Digest, version, q.Version)
}

func (q Query) noSuchDigest() error {
	return NotOffered("there is no chart %s with the digest %s; correct the digest, or publish it", q.Chart, q.Digest)
}
