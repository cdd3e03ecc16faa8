package chartrepo

import (
	"cmp"
	"context"
	"errors"
	"net/http"
	"net/url"
	"slices"
	"strings"

	godigest "github.com/opencontainers/go-digest"
	"oras.land/oras-go/v2/errdef"
	"oras.land/oras-go/v2/registry/remote"
)

// chooseAmongTags picks among whole versions, since a date or a build number would
// otherwise be the highest. If none matches, a tag such as 1.2 can be asked for by name.
func chooseAmongTags(tags []string, q Query) (string, error) {
	whole := slices.DeleteFunc(slices.Clone(tags), func(tag string) bool { return !Query{Version: tag}.Exact() })
	i, err := choose(whole, q)
	if err == nil {
		return whole[i], nil
	}
	q.Installed = ""
	if _, none := choose(whole, q); none != nil && slices.Contains(tags, strings.TrimSpace(q.Version)) {
		return strings.TrimSpace(q.Version), nil
	}
	return "", err
}

// findTagged gives the digest of the chart's own manifest as its Source. It asks with
// HEAD where that will do, since registries count a GET as a pull.
func findTagged(ctx context.Context, repository *remote.Repository, q Query) (ResolvedChart, error) {
	described, err := repository.Resolve(ctx, tagOf(q.Version))
	var unreachable *url.Error
	switch {
	case err == nil && !slices.Contains(indexTypes, described.MediaType):
		return ResolvedChart{Version: q.Version, Source: described.Digest.String()}, nil
	case errors.As(err, &unreachable), hasStatus(err, http.StatusUnauthorized, http.StatusTooManyRequests):
		return ResolvedChart{}, err
	}
	// Helm only ever asks with GET, so some servers answer HEAD wrongly, or without the digest.
	m, err := readManifest(ctx, repository, tagOf(q.Version))
	if errors.Is(err, errdef.ErrNotFound) {
		return ResolvedChart{}, NotOffered("there is no chart %s with the version %q; correct spec.chart or spec.version, or publish it", q.Chart, q.Version)
	}
	root := m.digest
	if err == nil {
		m, err = findChart(ctx, repository, m, chartConfig{q.Chart, q.Version})
	}
	return ResolvedChart{Version: q.Version, Source: m.digest.String(), imageIndex: root}, err
}

// findPinned reads no tag, so one that has moved, or is gone, changes nothing.
func findPinned(ctx context.Context, repository *remote.Repository, q Query) (ResolvedChart, error) {
	m, err := readManifest(ctx, repository, q.Digest)
	if errors.Is(err, errdef.ErrNotFound) {
		return ResolvedChart{}, q.noSuchDigest()
	}
	if err == nil {
		m, err = findChart(ctx, repository, m, chartConfig{q.Chart, q.Version})
	}
	if err != nil {
		return ResolvedChart{}, err
	}
	config, err := readConfig(ctx, repository, m)
	if err != nil {
		return ResolvedChart{}, err
	}
	version := cmp.Or(config.Version, q.Version) // a tool other than Helm may leave the config empty
	return ResolvedChart{Version: version, Source: m.digest.String(), imageIndex: godigest.Digest(q.Digest)}, q.checkPinned(version)
}
