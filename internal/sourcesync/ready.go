package sourcesync

import (
	"fmt"

	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/wheelhouse-operator/wheelhouse/internal/digest"
	"github.com/wheelhouse-operator/wheelhouse/internal/kube"
	"github.com/wheelhouse-operator/wheelhouse/internal/serviceconfig"
	api "github.com/wheelhouse-operator/wheelhouse/libs/api/v1beta2"
	"github.com/wheelhouse-operator/wheelhouse/libs/api/wheelhouse/v1alpha1"
)

// Requests says whether a person has suspended a Source, and why.
func Requests(src *v1alpha1.Source) serviceconfig.Requests {
	asked := serviceconfig.RequestsOf(&api.ShturvalServiceConfig{ObjectMeta: src.ObjectMeta})
	return serviceconfig.Requests{Suspended: asked.Suspended, Reason: asked.Reason}
}

// Answered reports whether a Source's status is about its present spec and requests.
func Answered(src *v1alpha1.Source) bool {
	return src.Status.ObservedGeneration == src.Generation && src.Status.ObservedReconcile == src.Annotations[api.AnnotationReconcile] &&
		!meta.IsStatusConditionTrue(src.Status.Conditions, api.ConditionSuspended)
}

// Readiness sums up a Source's status. The first step that is not done gives the reason.
func Readiness(src *v1alpha1.Source) serviceconfig.Verdict {
	s := &src.Status
	if asked := Requests(src); asked.Suspended {
		return serviceconfig.Verdict{Reason: api.ReasonSuspended, Message: asked.Suspension() + ". No commit is applied, and no edit is undone"}
	}
	for _, step := range []string{v1alpha1.ConditionFetched, v1alpha1.ConditionApplied} {
		switch c := meta.FindStatusCondition(s.Conditions, step); {
		case c == nil || !Answered(src):
			return serviceconfig.Verdict{Reason: api.ReasonProgressing, Message: "The remote is being read"}
		case c.Status != metav1.ConditionTrue:
			return serviceconfig.Verdict{Reason: c.Reason, Message: c.Message}
		}
	}
	commit := serviceconfig.DescribeCommit(CommitOf(src.Name, s.AppliedCommit, s.Applied))
	if len(s.NotReady) > 0 {
		names := kube.JoinFirstFew(s.NotReady, ", ")
		if s.Releases-s.ReadyReleases > len(s.NotReady) {
			names = s.NotReady[0] + " and others"
		}
		return serviceconfig.Verdict{Reason: v1alpha1.ReasonReleasesNotReady,
			Message: fmt.Sprintf("The commit %s is applied, and %d of %d releases are ready for it; waiting for %s", commit, s.ReadyReleases, s.Releases, names)}
	}
	return serviceconfig.Verdict{Ready: true, Reason: api.ReasonReady, Message: "The commit " + commit + " is applied, and its releases are ready"}
}

// CommitOf puts the parts of a status together. details may be nil.
func CommitOf(source, id string, details *v1alpha1.CommitDetails) api.Commit {
	c := api.Commit{Source: source, ID: id}
	if details != nil {
		c.Author, c.Subject = details.Author, details.Subject
	}
	return c
}

// CarriedOut reports whether a service config's release is as its present input declares: ready for it, or absent.
func CarriedOut(ssc *api.ShturvalServiceConfig) bool {
	switch s := &ssc.Status; {
	case ssc.DeletionTimestamp != nil || !serviceconfig.Merged(ssc):
		return false
	case s.AppliedMode == api.ModeAbsent:
		return s.Release == nil && s.InstalledRevision == s.AppliedRevision
	case s.AppliedMode == api.ModeAuto && serviceconfig.ChangeWaits(ssc):
		return false
	}
	return ssc.Status.Ready && ssc.Status.ObservedGeneration == ssc.Generation && serviceconfig.Readiness(ssc).Ready
}

// Fingerprint changes with all that a Source writes of an object of a custom kind.
func Fingerprint(obj metav1.Object) string {
	return digest.Of(fmt.Sprint(obj.GetUID(), obj.GetGeneration(), obj.GetLabels(), obj.GetAnnotations()))
}
