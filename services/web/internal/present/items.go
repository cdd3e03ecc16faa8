package present

import (
	"cmp"
	"fmt"
	"net/url"
	"strings"

	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/wheelhouse-operator/wheelhouse/internal/kube"
	"github.com/wheelhouse-operator/wheelhouse/internal/serviceconfig"
	"github.com/wheelhouse-operator/wheelhouse/internal/serviceconfig/overview"
	"github.com/wheelhouse-operator/wheelhouse/internal/sourcesync"
	api "github.com/wheelhouse-operator/wheelhouse/libs/api/v1beta2"
	"github.com/wheelhouse-operator/wheelhouse/libs/api/wheelhouse/v1alpha1"
	apiv1 "github.com/wheelhouse-operator/wheelhouse/proto/wheelhouse/api/v1"
	webv1 "github.com/wheelhouse-operator/wheelhouse/proto/wheelhouse/web/v1"
)

// itemOf takes its state from the condition that sums an object up, which may be nil.
func itemOf(obj metav1.Object, c *metav1.Condition, f facts) *webv1.Item {
	item := &webv1.Item{Name: obj.GetName(), Namespace: obj.GetNamespace(), Facts: f, ResourceVersion: obj.GetResourceVersion()}
	switch {
	case c == nil:
		item.Standing, item.State, item.Message = webv1.Standing_STANDING_WORKING, api.ReasonProgressing, "No service has looked at it yet"
	case c.Status == metav1.ConditionTrue && c.Reason != api.ReasonSuspended:
		item.Standing, item.State, item.Message = webv1.Standing_STANDING_READY, c.Reason, c.Message
	default:
		item.Standing, item.State, item.Message = standings[overview.StandingOfReason(c.Reason)], c.Reason, c.Message
	}
	return item
}

// address leaves out the parts of a URL that may hold a login.
func address(text string) string {
	// In one that cannot be parsed, nobody can tell where a password ends.
	if _, err := url.Parse(text); err != nil && strings.Contains(text, "://") {
		return "Not a valid URL"
	}
	text, _, _ = strings.Cut(text, "?")
	return sourcesync.PublicURL(text)
}

// Repository describes a RepoConfig.
func Repository(repo *api.ShturvalRepoConfig) *webv1.Item {
	var f facts
	f.add("URL", address(repo.Spec.URL))
	if git := repo.Spec.Git; git != nil {
		f.add("Commit", serviceconfig.ShortCommit(repo.Status.Commit))
		f.add("Path", git.Path)
	}
	if verify := repo.Spec.Verify; verify != nil {
		f.add("Signatures", "Required, made with "+string(verify.Provider))
	}
	f.add("Interval", string(repo.Spec.Interval))
	return itemOf(repo, meta.FindStatusCondition(repo.Status.Conditions, api.ConditionReady), f)
}

// Source describes a Source, with its commit and the mistakes of a newer one.
func Source(source *v1alpha1.Source) *webv1.Item {
	var f facts
	s, ref := &source.Status, source.Spec.Ref
	commit := func(label, id string, c *v1alpha1.CommitDetails) {
		if c != nil {
			f.addAt(label, serviceconfig.DescribeCommit(sourcesync.CommitOf(source.Name, id, c)), c.Time)
		}
	}
	commit("Applied", s.AppliedCommit, s.Applied)
	if s.LatestCommit != s.AppliedCommit {
		commit("Not applied", s.LatestCommit, s.Latest)
	}
	f.add("URL", address(source.Spec.URL))
	f.add("Follows", cmp.Or(ref.Branch, ref.Tag, ref.Semver, ref.Commit))
	f.add("Paths", strings.Join(source.Spec.Paths, ", "))
	if s.Releases > 0 {
		f.add("Releases", fmt.Sprintf("%d of %d are ready", s.ReadyReleases, s.Releases))
	}
	v := sourcesync.Readiness(source)
	item := itemOf(source, &metav1.Condition{Status: kube.StatusOf(v.Ready), Reason: v.Reason, Message: v.Message}, f)
	if item.PendingPlan = s.PendingPlan; item.State == v1alpha1.ReasonReleasesNotReady {
		item.Standing = webv1.Standing_STANDING_WAITING // the releases are the root causes
	}
	item.Risk = kube.JoinFirstFew(Removals(source).GetDataLoss(), ". ")
	for _, e := range s.Errors {
		item.Errors = append(item.Errors, &webv1.FileError{File: e.File, Line: int32(e.Line), Message: strings.TrimPrefix(e.Object+": "+e.Message, ": ")})
	}
	return item
}

// Removals is the plan that waits on a Source, or nil.
func Removals(source *v1alpha1.Source) *apiv1.PlanResponse {
	if source.Status.PendingPlan == "" {
		return nil
	}
	plan := &apiv1.PlanResponse{Name: source.Name, Id: source.Status.PendingPlan, NeedsApproval: true, Action: apiv1.Action_ACTION_UNINSTALL}
	for _, r := range source.Status.PendingRemovals {
		plan.Objects = append(plan.Objects, &apiv1.ObjectChange{Object: r.Object, Operation: apiv1.Operation_OPERATION_DELETE})
		if r.Data != nil {
			plan.DataLoss = append(plan.DataLoss, "It would "+sourcesync.DescribeRemoval(r))
		} else if r.Uninstalls {
			plan.Notes = append(plan.Notes, "It would "+sourcesync.DescribeRemoval(r))
		}
	}
	return plan
}
