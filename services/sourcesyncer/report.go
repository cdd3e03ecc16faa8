package sourcesyncer

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/wheelhouse-operator/wheelhouse/internal/host"
	"github.com/wheelhouse-operator/wheelhouse/internal/kube"
	"github.com/wheelhouse-operator/wheelhouse/internal/redact"
	"github.com/wheelhouse-operator/wheelhouse/internal/serviceconfig"
	"github.com/wheelhouse-operator/wheelhouse/internal/sourcesync"
	api "github.com/wheelhouse-operator/wheelhouse/libs/api/v1beta2"
	"github.com/wheelhouse-operator/wheelhouse/libs/api/wheelhouse/v1alpha1"
)

// These bound the lists of a status.
const (
	maxListed   = 20
	maxRemovals = 1000
)

// report is the one writer of a Source's status, for the length of one look.
type report struct {
	kube   *kube.Client
	events *host.Events
	// source is the look's input, and stored the object as it was last read or written.
	source, stored *v1alpha1.Source
	status         v1alpha1.SourceStatus
	// poll is true for a look at the remote.
	poll bool
}

func newReport(c *kube.Client, events *host.Events, src *v1alpha1.Source, poll bool) *report {
	return &report{kube: c, events: events, source: src, stored: src, status: *src.Status.DeepCopy(), poll: poll}
}

func (r *report) set(kind string, holds bool, reason, message string) {
	kube.SetCondition(&r.status.Conditions, r.source.Generation, kind, kube.StatusOf(holds), reason, message)
}

// fetched notes a look at the remote. c is nil if there is trouble.
func (r *report) fetched(c *commit, trouble *problem) {
	if trouble != nil {
		r.set(v1alpha1.ConditionFetched, false, trouble.reason, trouble.message)
		return
	}
	r.status.LatestCommit, r.status.Latest = c.id, c.details
	r.set(v1alpha1.ConditionFetched, true, v1alpha1.ReasonFetched, strings.TrimSuffix("The remote has the commit "+c.short()+" at "+c.details.Ref, " at "))
}

// settled reports whether the latest commit was applied for this very spec and these requests.
func (r *report) settled() bool {
	applied := meta.FindStatusCondition(r.status.Conditions, v1alpha1.ConditionApplied)
	return sourcesync.Answered(r.source) && r.status.AppliedCommit == r.status.LatestCommit && r.status.ApplyingCommit == "" &&
		applied != nil && applied.Reason == api.ReasonApplied && applied.ObservedGeneration == r.source.Generation
}

// mayPass reports whether the trouble may end with no event and no commit.
func (r *report) mayPass() bool {
	return slices.ContainsFunc(r.status.Conditions, func(c metav1.Condition) bool {
		return c.Reason == v1alpha1.ReasonDryRunFailed || r.poll && c.Reason == v1alpha1.ReasonRemoteUnreachable
	})
}

// refused notes why the latest commit is not applied.
func (r *report) refused(ctx context.Context, c *commit, trouble *problem) {
	s := &r.status
	s.Errors, s.PendingPlan, s.PendingRemovals = nil, trouble.plan, nil
	for _, removal := range trouble.removals[:min(len(trouble.removals), maxRemovals)] {
		removal.Data = removal.Data[:min(len(removal.Data), maxListed)]
		s.PendingRemovals = append(s.PendingRemovals, removal)
	}
	for _, e := range trouble.errors[:min(len(trouble.errors), maxListed)] {
		s.Errors = append(s.Errors, v1alpha1.SourceError{File: kube.Printable(e.File), Line: e.Line, Object: kube.Printable(e.Object), Message: kube.Printable(redact.Text(ctx, e.Message))})
	}
	state := "is not applied"
	if s.ApplyingCommit == c.id {
		state = "is written in part, and the releases that it changes wait for the rest"
	} else if s.AppliedCommit == c.id && s.AppliedPaths == c.paths {
		state = "cannot be restored"
	}
	r.set(v1alpha1.ConditionApplied, false, trouble.reason,
		fmt.Sprintf("The commit %s %s: %s", serviceconfig.DescribeCommit(sourcesync.CommitOf(r.source.Name, c.id, c.details)), state, redact.Text(ctx, trouble.message)))
}

// applying stores that a new commit has passed every check, so that whoever comes next finishes it.
func (r *report) applying(ctx context.Context, c *commit, latest bool) error {
	s := &r.status
	if s.ApplyingCommit == c.id && s.AppliedPaths == c.paths || s.ApplyingCommit == "" && s.AppliedCommit == c.id && s.AppliedPaths == c.paths {
		return nil
	}
	if s.ApplyingCommit, s.AppliedPaths = c.id, c.paths; latest {
		s.Errors, s.PendingPlan, s.PendingRemovals = nil, "", nil
		r.set(v1alpha1.ConditionApplied, false, api.ReasonProgressing, "The commit "+c.short()+" is being written")
	}
	return r.write(ctx)
}

// applied notes that the cluster has a commit's objects.
func (r *report) applied(ctx context.Context, c *commit, p *plan, affected []string, latest bool) {
	s, about := &r.status, serviceconfig.DescribeCommit(sourcesync.CommitOf(r.source.Name, c.id, c.details))
	switch {
	case s.AppliedCommit != c.id || s.ApplyingCommit != "":
		r.events.Normal(ctx, r.source, api.ReasonApplied, "Applied the commit "+about+p.summary())
	case len(p.writes) > 0:
		r.events.Normal(ctx, r.source, "Restored", "Returned to the commit "+c.short()+p.summary())
	case !p.empty():
		r.events.Normal(ctx, r.source, "Pruned", "Finished the commit "+c.short()+p.summary())
	}
	s.AppliedCommit, s.Applied, s.AppliedPaths, s.ApplyingCommit, s.Inventory = c.id, c.details, c.paths, "", nil
	for _, m := range c.manifests {
		s.Inventory = append(s.Inventory, m.ref.Entry())
	}
	slices.Sort(s.Inventory)
	all, unready := p.releases(c, affected)
	s.Releases, s.ReadyReleases, s.NotReady = len(all), len(all)-len(unready), unready[:min(len(unready), maxListed)]
	s.OtherReleases = slices.DeleteFunc(slices.Clone(all), func(name string) bool { return c.declared[configRef(name)] })
	if !latest {
		return
	}
	s.Errors, s.PendingPlan, s.PendingRemovals = nil, "", nil
	if others := slices.DeleteFunc(slices.Clone(p.going), func(ref kube.Ref) bool { return ref.GroupKind() == configKind }); len(others) > 0 {
		r.set(v1alpha1.ConditionApplied, false, api.ReasonProgressing, "Waiting for the deletion of "+kube.JoinRefs(others)+", to create it again")
	} else {
		r.set(v1alpha1.ConditionApplied, true, api.ReasonApplied, "The cluster has every object of the commit "+c.short())
	}
}

// summary is the end of an Event's message.
func (p *plan) summary() (text string) {
	var written, deleted []kube.Ref
	for _, w := range p.writes {
		written = append(written, w.ref)
	}
	for _, live := range p.deletes {
		deleted = append(deleted, kube.RefOf(live))
	}
	if written != nil {
		text += "; wrote " + kube.JoinRefs(written)
	}
	if deleted != nil {
		text += "; deleted " + kube.JoinRefs(deleted)
	}
	return text
}

// write stores the status if it has changed, and gives an Event for new trouble.
func (r *report) write(ctx context.Context) error {
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), 30*time.Second)
	defer cancel()
	s := &r.status
	s.ObservedGeneration, s.ObservedReconcile = r.source.Generation, r.source.Annotations[api.AnnotationReconcile]
	if asked := sourcesync.Requests(r.source); asked.Suspended {
		r.set(api.ConditionSuspended, true, api.ReasonSuspended, asked.Suspension())
	} else {
		meta.RemoveStatusCondition(&s.Conditions, api.ConditionSuspended)
	}
	v := sourcesync.Readiness(&v1alpha1.Source{ObjectMeta: r.source.ObjectMeta, Status: *s})
	r.set(api.ConditionReady, v.Ready, v.Reason, v.Message)

	was := meta.FindStatusCondition(r.stored.Status.Conditions, api.ConditionReady)
	err := kube.RetryOnConflict(func() error {
		after := r.stored.DeepCopy()
		after.Status = *s.DeepCopy()
		err := r.kube.WriteStatus(ctx, r.stored, after)
		if err == nil {
			r.stored = after
		} else if apierrors.IsConflict(err) {
			now, failure := kube.Lookup[v1alpha1.Source](ctx, r.kube, "", r.source.Name)
			if now == nil || now.UID != r.source.UID {
				return failure
			}
			r.stored = now
		}
		return client.IgnoreNotFound(err)
	})
	if err == nil && (was == nil || was.Message != kube.Printable(v.Message)) {
		switch v.Reason {
		case api.ReasonProgressing, v1alpha1.ReasonReleasesNotReady:
		case api.ReasonReady, api.ReasonSuspended:
			r.events.Normal(ctx, r.source, v.Reason, v.Message)
		default:
			r.events.Warning(ctx, r.source, v.Reason, v.Message)
		}
	}
	return err
}
