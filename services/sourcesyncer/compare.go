package sourcesyncer

import (
	"cmp"
	"context"
	"maps"
	"reflect"
	"slices"

	"github.com/wheelhouse-operator/wheelhouse/internal/kube"
)

// compare reads the cluster. Even the versions of a thousand service configs take the API server a
// second to list. So a commit that only edits a few, in a cluster that was seen at the commit
// before, reads those alone. Its writes are events, and the look that follows them reads all.
func (s *syncer) compare(ctx context.Context, r *report, c *commit) (*plan, error) {
	name, k := r.source.Name, s.commits.recall(r.source.Name)
	if k.seenAtRest && r.status.ApplyingCommit == "" && k.written.id == r.status.AppliedCommit && k.written.paths == r.status.AppliedPaths {
		if edited := editedReleases(k.written, c); len(edited) > 0 && len(edited) <= fewEnoughToGet {
			now, err := s.mirror.cluster(ctx, name, c.declared, edited)
			if err != nil {
				return nil, err
			}
			p := compare(name, c, now)
			if affected := p.affected(); len(p.strays)+len(p.contested) == 0 && len(affected) > 0 && slices.Equal(affected, edited) {
				return p, nil
			}
		}
	}
	now, err := s.mirror.cluster(ctx, name, c.declared, nil)
	if err != nil {
		return nil, err
	}
	return compare(name, c, now), nil
}

// editedReleases names, in order, the service configs that two commits declare or patch differently.
// It returns none if they differ in anything else, but for the commit that a repository of charts is pinned to.
func editedReleases(from, to *commit) (names []string) {
	before := make(map[kube.Ref]manifest, len(from.manifests))
	for _, m := range from.manifests {
		before[m.ref] = m
	}
	for _, m := range to.manifests {
		was := before[m.ref]
		switch {
		case was.chart == m.chart && maps.Equal(was.labels, m.labels) && maps.Equal(was.annotations, m.annotations) && reflect.DeepEqual(was.fields, m.fields):
		case m.ref.GroupKind() == configKind:
			names = append(names, m.ref.Name)
		case m.ref.GroupKind() == patchKind:
			names = append(names, targetOf(m.fields), cmp.Or(targetOf(was.fields), targetOf(m.fields)))
		case m.ref.GroupKind() != repoKind || was.fields == nil || !reflect.DeepEqual(withoutPin(was.onto(nil, "", nil)), withoutPin(m.onto(nil, "", nil))):
			return nil
		}
	}
	slices.Sort(names)
	return slices.Compact(names)
}
