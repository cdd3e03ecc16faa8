package chartrepo

import (
	"context"
	"slices"
	"time"

	"github.com/Masterminds/semver/v3"
)

// CompareVersions orders two versions by precedence. A text that is no version comes first.
func CompareVersions(a, b string) int {
	parse := func(text string) *semver.Version {
		if v, err := semver.NewVersion(text); err == nil {
			return v
		}
		return semver.New(0, 0, 0, "0", "")
	}
	return parse(a).Compare(parse(b))
}

// Allows reports whether a version is in the query's range.
func (q Query) Allows(version string) bool {
	allowed, badRange := constraint(q.Version)
	v, badVersion := semver.NewVersion(version)
	return badRange == nil && badVersion == nil && allowed.Check(v)
}

// versionLister is a Backend that can offer several versions of a chart.
type versionLister interface {
	versions(ctx context.Context, chart string, since time.Time) ([]string, error)
}

// Versions returns those of a chart, lowest first. It asks the repository
// again, at most every five seconds, if what is known is older than since.
func (r *Repo) Versions(ctx context.Context, chart string, since time.Time) ([]string, error) {
	lister, ok := r.backend.(versionLister)
	if !ok {
		only, err := r.backend.Resolve(ctx, Query{Chart: chart}, time.Time{})
		return []string{only.Version}, err
	}
	texts, err := lister.versions(ctx, chart, since)
	if err != nil {
		return nil, err
	}
	var parsed []*semver.Version
	for _, text := range texts {
		if v, err := semver.NewVersion(text); err == nil {
			parsed = append(parsed, v)
		}
	}
	if len(parsed) == 0 {
		return nil, NotOffered("there is no chart %q; correct spec.chart, or publish it", chart)
	}
	slices.SortStableFunc(parsed, (*semver.Version).Compare)
	sorted := make([]string, len(parsed))
	for i, v := range parsed {
		sorted[i] = v.Original()
	}
	return slices.Compact(sorted), nil
}

func (b *httpBackend) versions(ctx context.Context, chart string, since time.Time) (versions []string, _ error) {
	if b.State().At.Before(since) {
		if _, err := b.Refresh(ctx); err != nil {
			return nil, err
		}
	}
	b.mu.Lock()
	defer b.mu.Unlock()
	for _, e := range b.index[chart] {
		versions = append(versions, e.version)
	}
	return versions, nil
}

func (b *ociBackend) versions(ctx context.Context, chart string, since time.Time) ([]string, error) {
	address := Public(b.base) + "/" + chart
	repository, err := b.registry.repository(address)
	if err != nil {
		return nil, explain(address, err)
	}
	tags, _, err := recall(ctx, b, b.tags, address, since, listTags(repository, address))
	// As for a range, a date or a build number is not taken for the highest version.
	return slices.DeleteFunc(slices.Clone(tags.value), func(tag string) bool { return !Query{Version: tag}.Exact() }), err
}
