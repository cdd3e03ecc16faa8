// Package fleet holds what the hub, the command line and the page must agree on about a Fleet:
// who its members are, which of them gets which commit next, and why one waits.
//
// Deciding is pure. The source-syncer looks at the members, and writes to them.
package fleet

import (
	"context"
	"fmt"
	"slices"
	"strings"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/wheelhouse-operator/wheelhouse/internal/kube"
	"github.com/wheelhouse-operator/wheelhouse/internal/serviceconfig"
	"github.com/wheelhouse-operator/wheelhouse/internal/sourcesync"
	api "github.com/wheelhouse-operator/wheelhouse/libs/api/v1beta2"
	"github.com/wheelhouse-operator/wheelhouse/libs/api/wheelhouse/v1alpha1"
)

const (
	// Prefix marks a name on the command line as a Fleet's.
	Prefix = "fleet/"
	// ownerPrefix has a character that no Source's name has.
	ownerPrefix = serviceconfig.FleetOwnerPrefix
)

// Resource is that of Fleets.
var Resource = v1alpha1.GroupVersion.WithResource("fleets")

// List returns the cluster's Fleets by name, and none if it lacks their CRD.
func List(ctx context.Context, c *kube.Client) ([]v1alpha1.Fleet, error) {
	var list v1alpha1.FleetList
	if err := c.List(ctx, &list); err != nil && !meta.IsNoMatchError(err) && !apierrors.IsNotFound(err) {
		return nil, fmt.Errorf("list the fleets: %w", err)
	}
	slices.SortFunc(list.Items, func(a, b v1alpha1.Fleet) int { return strings.Compare(a.Name, b.Name) })
	return list.Items, nil
}

// Owner is what stands on a member's objects in the place of a Source's name.
func Owner(name string) string { return ownerPrefix + name }

// OfOwner is the reverse of Owner. It returns "" for a Source.
func OfOwner(owner string) string {
	if name, ours := serviceconfig.FleetOf(owner); ours {
		return name
	}
	return ""
}

// AsSource is the Source that reads what a Fleet reads, and has the same requests. It has no status.
func AsSource(f *v1alpha1.Fleet) *v1alpha1.Source {
	return &v1alpha1.Source{ObjectMeta: metav1.ObjectMeta{Name: Owner(f.Name), Annotations: f.Annotations}, Spec: f.Spec.Source}
}

// Requests says whether a person has suspended a Fleet, and why.
func Requests(f *v1alpha1.Fleet) serviceconfig.Requests { return sourcesync.Requests(AsSource(f)) }

// Answered reports whether a Fleet's status is about its present spec and requests.
func Answered(f *v1alpha1.Fleet) bool {
	return f.Status.ObservedGeneration == f.Generation && f.Status.ObservedReconcile == f.Annotations[api.AnnotationReconcile] &&
		!meta.IsStatusConditionTrue(f.Status.Conditions, api.ConditionSuspended)
}

// Readiness is the condition Ready, unless a request has overtaken it.
func Readiness(f *v1alpha1.Fleet) serviceconfig.Verdict {
	if asked := Requests(f); asked.Suspended {
		return serviceconfig.Verdict{Reason: api.ReasonSuspended, Message: asked.Suspension() + ". Nothing is written to any cluster"}
	}
	ready := meta.FindStatusCondition(f.Status.Conditions, api.ConditionReady)
	if ready == nil || !Answered(f) {
		return serviceconfig.Verdict{Reason: api.ReasonProgressing, Message: "The remote is being read"}
	}
	return serviceconfig.Verdict{Ready: ready.Status == metav1.ConditionTrue, Reason: ready.Reason, Message: ready.Message}
}

// Latest is the rollout of the latest commit, or nil before the first.
func Latest(s *v1alpha1.FleetStatus) *v1alpha1.Rollout {
	if len(s.Rollouts) == 0 {
		return nil
	}
	return &s.Rollouts[0]
}

// FindRollout returns nil if the status has none by that id.
func FindRollout(s *v1alpha1.FleetStatus, id string) *v1alpha1.Rollout {
	return find(s.Rollouts, func(r *v1alpha1.Rollout) bool { return r.ID == id })
}

func findStage(s *v1alpha1.FleetStatus, name string) *v1alpha1.StageStatus {
	return find(s.Stages, func(stage *v1alpha1.StageStatus) bool { return stage.Name == name })
}

func find[T any](items []T, wanted func(*T) bool) *T {
	for i := range items {
		if wanted(&items[i]) {
			return &items[i]
		}
	}
	return nil
}
