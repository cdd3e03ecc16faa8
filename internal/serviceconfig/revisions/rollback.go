package revisions

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/wheelhouse-operator/wheelhouse/internal/helm/storage"
	"github.com/wheelhouse-operator/wheelhouse/internal/kube"
	"github.com/wheelhouse-operator/wheelhouse/internal/serviceconfig"
	api "github.com/wheelhouse-operator/wheelhouse/libs/api/v1beta2"
	apiv1 "github.com/wheelhouse-operator/wheelhouse/proto/wheelhouse/api/v1"
)

// LastHealthy returns the last healthy revision before the newest.
func (r *Release) LastHealthy() (*storage.Record, error) {
	if newest := r.History.Last(); newest != nil {
		judged := []int{newest.Metadata.LastHealthy, newest.Metadata.Fallback}
		if inStatus := r.SSC.Status.HealthyHelmRevision; inStatus < newest.Revision {
			judged = append(judged, inStatus)
		}
		if record := r.History[:len(r.History)-1].LastHealthy(judged...); record != nil {
			return record, nil
		}
	}
	return nil, fmt.Errorf("no earlier revision of %s is known to have been healthy; %s", r.SSC.Name, r.targets())
}

// Target returns the record of a revision that a rollback may go to.
func (r *Release) Target(revision int) (*storage.Record, error) {
	switch record := r.History.Find(revision); {
	case record == nil:
		return nil, fmt.Errorf("revision %d of %s is not kept; %s", revision, r.SSC.Name, r.targets())
	case !record.Ran():
		return nil, fmt.Errorf("revision %d of %s has never completed, and a rollback would skip its hooks; %s", revision, r.SSC.Name, r.targets())
	default:
		return record, nil
	}
}

func (r *Release) targets() string {
	ran := slices.DeleteFunc(slices.Clone(r.History), func(record *storage.Record) bool { return !record.Ran() })
	if len(ran) == 0 && len(r.History) > 0 {
		return "no revision has completed. To stop the attempts, run `wheelhouse abort " + r.SSC.Name + "`"
	}
	return r.oneOf(ran)
}

// PlanRollback says what a return to a revision would do. It compares records, and so does not see an edit by hand.
func (r *Release) PlanRollback(ctx context.Context, target *storage.Record) (*apiv1.PlanResponse, error) {
	all, err := r.load(ctx, append(storage.History{target}, r.History.Live()...)...)
	if err != nil {
		return nil, err
	}
	return r.planRollback(all[0], all[1:]), nil
}

// planRollback takes the revisions whose objects may exist, oldest first.
func (r *Release) planRollback(target *revision, live []*revision) *apiv1.PlanResponse {
	plan := &apiv1.PlanResponse{
		Name: r.SSC.Name, Release: serviceconfig.ReleaseName(r.store.Release), Action: apiv1.Action_ACTION_ROLLBACK,
		Chart: target.chart, FromVersion: target.version, ToVersion: target.version,
	}
	note := func(format string, args ...any) { plan.Notes = append(plan.Notes, fmt.Sprintf(format, args...)) }
	note("It returns to revision %d, and holds there until the chart or the values change, or until `wheelhouse resume %s`", target.Revision, r.SSC.Name)

	var written, leftovers []*unstructured.Unstructured
	for _, rev := range live {
		if rev.Metadata.Untouched {
			continue
		}
		written, plan.FromVersion = append(written, rev.objects...), rev.version
		completed := rev.Status == storage.Deployed || rev.Status == storage.Superseded
		if completed && !rev.Metadata.Pruning {
			continue
		}
		for _, ref := range kube.ParseInventory(rev.body.Leftovers) {
			leftovers = append(leftovers, named(ref))
		}
		if !completed && rev == live[len(live)-1] {
			note("Revision %d has not completed, so some of these objects may need no change", rev.Revision)
		}
	}
	wanted, present := byID(target.objects), byID(written)
	written = append(written, slices.DeleteFunc(leftovers, func(obj *unstructured.Unstructured) bool {
		return wanted[refOf(obj).ID()] != nil || present[refOf(obj).ID()] != nil
	})...)
	present = byID(written)
	written = slices.DeleteFunc(written, func(obj *unstructured.Unstructured) bool {
		id := refOf(obj).ID()
		return present[id] != obj || wanted[id] == nil && stays(obj)
	})
	plan.Objects = changes(written, target.objects, r.masksOf(append(live, target)...).text)

	var custom []kube.Ref
	for _, obj := range written {
		ref := refOf(obj)
		if loss := lossOf(obj, wanted[ref.ID()]); loss != "" {
			plan.DataLoss = append(plan.DataLoss, loss)
		} else if wanted[ref.ID()] == nil && !kube.BuiltIn(ref.Group) {
			custom = append(custom, ref)
		}
	}
	switch policy := r.SSC.Spec.DataLoss; {
	case policy == api.DataLossAllow:
	case plan.DataLoss != nil && policy == "":
		note("It then waits for `wheelhouse approve %s`, unless wheelhouse runs with --data-loss=allow", r.SSC.Name)
	case plan.DataLoss != nil:
		note("It then waits for `wheelhouse approve %s`", r.SSC.Name)
	case custom != nil:
		note("If a claim would go with %s, it then waits for `wheelhouse approve %s`", kube.JoinRefs(custom), r.SSC.Name)
	}

	if options, _ := serviceconfig.ParseOptions(&r.SSC.Spec, serviceconfig.Options{}); !options.NoHooks { // a bad option is in the status
		for _, phase := range rollbackPhases {
			for _, obj := range target.rollbackHooks[phase] {
				plan.Hooks = append(plan.Hooks, &apiv1.Hook{Phase: string(phase), Object: refOf(obj).String()})
			}
		}
	}
	return plan
}

func named(ref kube.Ref) *unstructured.Unstructured {
	obj := &unstructured.Unstructured{}
	obj.SetGroupVersionKind(ref.GroupVersionKind)
	obj.SetNamespace(ref.Namespace)
	obj.SetName(ref.Name)
	return obj
}

// stays reports whether an object outlives the release that drops it.
func stays(obj *unstructured.Unstructured) bool {
	kind := obj.GroupVersionKind().GroupKind()
	policy, _, _ := unstructured.NestedString(obj.Object, "metadata", "annotations", "helm.sh/resource-policy")
	return kind == kube.CRDKind || kind == kube.NamespaceKind || strings.EqualFold(strings.TrimSpace(policy), "keep")
}

// lossOf says what data goes when an object becomes another, or is deleted if that is nil.
func lossOf(obj, after *unstructured.Unstructured) string {
	deletesClaims := func(obj *unstructured.Unstructured, when string) bool {
		policy, _, _ := unstructured.NestedString(obj.Object, "spec", "persistentVolumeClaimRetentionPolicy", when)
		templates, _, _ := unstructured.NestedSlice(obj.Object, "spec", "volumeClaimTemplates")
		return policy == "Delete" && len(templates) > 0
	}
	replicas := func(obj *unstructured.Unstructured) int64 {
		if n, set, _ := unstructured.NestedInt64(obj.Object, "spec", "replicas"); set {
			return n
		}
		return 1
	}
	ref := refOf(obj)
	switch kind := ref.GroupKind().String(); {
	case after == nil && (kind == "PersistentVolumeClaim" || kind == "PersistentVolume" || kind == "VolumeSnapshot.snapshot.storage.k8s.io"):
		return ref.String() + " would be deleted"
	case kind != "StatefulSet.apps":
	case after == nil && deletesClaims(obj, "whenDeleted"):
		return ref.String() + " would be deleted, and its claims with it"
	case after != nil && deletesClaims(after, "whenScaled") && replicas(after) < replicas(obj):
		return ref.String() + " would be scaled down, which deletes claims"
	}
	return ""
}

// RunningHooks returns the hooks that the newest attempt has left running. One that cannot be read counts.
func (r *Release) RunningHooks(ctx context.Context) (running []kube.Ref) {
	if len(r.History) == 0 {
		return nil
	}
	for _, ref := range kube.ParseInventory(r.History.Last().Metadata.Hooks) {
		if obj, err := r.store.Target.Read(ctx, ref); err != nil || obj != nil && !finished(obj) {
			running = append(running, ref)
		}
	}
	return running
}

// finished reports whether a Job or a Pod has come to its end.
func finished(obj *unstructured.Unstructured) bool {
	phase, _, _ := unstructured.NestedString(obj.Object, "status", "phase")
	conditions, _, _ := unstructured.NestedSlice(obj.Object, "status", "conditions")
	return phase == "Succeeded" || phase == "Failed" || slices.ContainsFunc(conditions, func(item any) bool {
		c, _ := item.(map[string]any)
		return c["status"] == "True" && (c["type"] == "Complete" || c["type"] == "Failed")
	})
}
