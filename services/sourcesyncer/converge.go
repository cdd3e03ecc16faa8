package sourcesyncer

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"strings"
	"sync"
	"time"

	"go.opentelemetry.io/otel/trace"
	"k8s.io/apimachinery/pkg/api/meta"

	"github.com/wheelhouse-operator/wheelhouse/internal/checkout"
	"github.com/wheelhouse-operator/wheelhouse/internal/redact"
	"github.com/wheelhouse-operator/wheelhouse/internal/serviceconfig"
	"github.com/wheelhouse-operator/wheelhouse/internal/sourcesync"
	"github.com/wheelhouse-operator/wheelhouse/internal/telemetry"
	api "github.com/wheelhouse-operator/wheelhouse/libs/api/v1beta2"
	"github.com/wheelhouse-operator/wheelhouse/libs/api/wheelhouse/v1alpha1"
)

// claimsWithin bounds the wait for another Source's remote.
const claimsWithin = 20 * time.Second

// converge brings the cluster to a commit. It returns a *problem if it has written nothing
// and a person is needed. A commit that is not the latest takes nothing over, and prunes
// only to finish what it has begun: the latest may well have what it lacks.
func (s *syncer) converge(ctx context.Context, r *report, c *commit, latest bool) error {
	src := r.source
	now, err := readCluster(ctx, s.kube, src.Name, c.declared)
	if err != nil {
		return err
	}
	p := compare(src.Name, c, now)
	begun := r.status.ApplyingCommit == c.id && r.status.AppliedPaths == c.paths
	if !latest && !begun {
		p.strays = nil
	}
	if !latest {
		p.contested = nil
	}
	others := s.readClaims(ctx, src, p)
	if conflicts := p.takeOver(others); conflicts != nil {
		return mistakes(v1alpha1.ReasonSourceConflict, conflicts)
	}
	p.prune(others)

	at := stakes{uninstalls: p.uninstalls(), data: map[string][]string{}, first: r.status.AppliedCommit == ""}
	for _, name := range slices.Sorted(maps.Keys(others)) {
		if others[name] == nil {
			at.unread = append(at.unread, name)
		}
	}
	for _, w := range p.writes {
		if w.ref.Kind == "Secret" {
			redact.NoteSecret(ctx, w.fields)
		}
	}
	if err := s.applier.dryRun(ctx, p); err != nil {
		return err
	}
	if !begun {
		for _, ssc := range at.uninstalls {
			at.data[ssc.Name] = readData(ctx, s.kube, ssc)
		}
		if wait := p.approval(c, at); wait != nil && wait.plan != strings.TrimSpace(src.Annotations[api.AnnotationApprove]) {
			return wait
		}
	}
	p.postpone(len(at.uninstalls) > 0 || p.leaving())

	affected, about := p.affected(), sourcesync.CommitOf(src.Name, c.id, c.details)
	if !p.empty() || len(affected) > 0 {
		trace.SpanFromContext(ctx).SetAttributes(serviceconfig.CommitAttributes(about)...)
		s.commits.keep(src.Name, func(k *kept) { k.written = c })
		if err := r.applying(ctx, c, latest); err != nil {
			return err
		}
		if err := telemetry.Step(ctx, "apply commit", func(ctx context.Context) error { return s.applier.apply(ctx, p, about, affected) }); err != nil {
			return err
		}
	}
	s.commits.keep(src.Name, func(k *kept) { k.written = c })
	r.applied(ctx, c, p, affected, latest)
	return nil
}

// readClaims reads the other Sources at their remotes, since their own next look may be a minute away.
func (s *syncer) readClaims(ctx context.Context, src *v1alpha1.Source, p *plan) claims {
	var asked []*v1alpha1.Source
	concerned := map[string]bool{}
	for name, other := range p.cluster.sources {
		concerned[name] = mayShare(src, other) || slices.ContainsFunc(p.contested, func(w *write) bool { return ownerOf(w.live) == name })
		answers := meta.IsStatusConditionTrue(other.Status.Conditions, v1alpha1.ConditionFetched) || !sourcesync.Answered(other)
		if name != src.Name && len(p.strays)+len(p.contested) > 0 && (concerned[name] || len(p.strays) > 0 && answers) {
			asked = append(asked, other)
		}
	}
	var mu sync.Mutex
	others := claims{}
	_ = each(ctx, asked, func(ctx context.Context, other *v1alpha1.Source) error { // none fails
		ctx, cancel := context.WithTimeout(ctx, claimsWithin)
		defer cancel()
		latest, _, _ := s.commits.latest(ctx, other, true)
		mu.Lock()
		defer mu.Unlock()
		if declared := cmp.Or(latest, &commit{}).declared; declared != nil || concerned[other.Name] {
			others[other.Name] = declared
		}
		return nil
	})
	return others
}

// mayShare reports whether an object may be on its way to another Source. Within a repository, one commit moves
// it. Across two, it is added before it is removed, which shows as a conflict. Any other Source's trouble holds up no pruning.
func mayShare(src, other *v1alpha1.Source) bool {
	applied := meta.FindStatusCondition(other.Status.Conditions, v1alpha1.ConditionApplied)
	return checkout.Identity(src.Spec.URL) == checkout.Identity(other.Spec.URL) || applied != nil && applied.Reason == v1alpha1.ReasonSourceConflict
}
