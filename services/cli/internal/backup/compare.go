package backup

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"github.com/wheelhouse-operator/wheelhouse/internal/cloudcontrol/definition"
	"github.com/wheelhouse-operator/wheelhouse/internal/serviceconfig"
	api "github.com/wheelhouse-operator/wheelhouse/libs/api/v1beta2"
)

func contentFields(obj Object) map[string]any {
	fields := maps.Clone(obj.Object)
	for _, key := range []string{"apiVersion", "kind", "metadata", "status"} {
		delete(fields, key)
	}
	return fields
}

// differences names the fields in which the cluster's object is not the backup's, two levels deep.
// Labels and annotations that only the cluster has do not count, nor do wheelhouse's own notes. What a person has asked for does.
func differences(saved, live Object) (paths []string) {
	paths = differingKeys(contentFields(saved), contentFields(live), "", 2)
	labels, annotations := live.GetLabels(), live.GetAnnotations()
	for key, value := range saved.GetLabels() {
		if now, ok := labels[key]; !ok || now != value {
			paths = append(paths, "label "+key)
		}
	}
	for key, value := range saved.GetAnnotations() {
		ignored := key == corev1.LastAppliedConfigAnnotation || strings.HasPrefix(key, definition.Prefix) && key != api.AnnotationSuspend && !slices.Contains(requests, key)
		if now, ok := annotations[key]; !ignored && (!ok || now != value) {
			paths = append(paths, "annotation "+key)
		}
	}
	slices.Sort(paths)
	return paths
}

func differingKeys(a, b map[string]any, prefix string, depth int) (paths []string) {
	keys := slices.AppendSeq(slices.Collect(maps.Keys(a)), maps.Keys(b))
	slices.Sort(keys)
	for _, key := range slices.Compact(keys) {
		left, leftIsMap := a[key].(map[string]any)
		right, rightIsMap := b[key].(map[string]any)
		switch {
		case sameJSON(a[key], b[key]):
		case depth > 1 && (leftIsMap || a[key] == nil) && (rightIsMap || b[key] == nil):
			paths = append(paths, differingKeys(left, right, prefix+key+".", depth-1)...)
		default:
			paths = append(paths, prefix+key)
		}
	}
	return paths
}

// overwritten is the cluster's object with the backup's content. It keeps its
// owners and finalizers, and a release that a person has suspended stays so.
func overwritten(saved, live Object) Object {
	obj := live.DeepCopy()
	for key := range contentFields(live) {
		delete(obj.Object, key)
	}
	maps.Copy(obj.Object, contentFields(saved.DeepCopy()))
	obj.SetLabels(with(live.GetLabels(), saved.GetLabels()))
	annotations := with(live.GetAnnotations(), saved.GetAnnotations())
	delete(annotations, api.AnnotationApprove)
	obj.SetAnnotations(annotations)
	return obj
}

// releaseState is how a release in the cluster stands to its records in the backup.
type releaseState struct {
	// load is true when the cluster has no record but some of the backup's own, so the rest can be added.
	load bool
	// movedOn says how the release has left the backup behind, or is "".
	movedOn string
}

// compareRelease takes the release's records in the backup and in the cluster, and its service config there, or nil.
func compareRelease(release api.ReleaseReference, saved, live []Object, ssc *api.ShturvalServiceConfig) releaseState {
	newest := slices.MaxFunc(saved, byRevision)
	ahead := func(revision int) releaseState {
		return releaseState{movedOn: fmt.Sprintf("is at revision %d, and the backup ends at %d", revision, revisionOf(newest))}
	}
	foreign := slices.ContainsFunc(live, func(record Object) bool {
		return !slices.ContainsFunc(saved, func(s Object) bool {
			return s.GetName() == record.GetName() && text(s, "data", "release") == text(record, "data", "release")
		})
	})
	switch {
	case foreign:
	case ssc != nil && ssc.Status.Release != nil && *ssc.Status.Release == release && ssc.Status.HelmRevision > revisionOf(newest):
		return ahead(ssc.Status.HelmRevision)
	case ssc != nil && len(live) == 0 && serviceconfig.BeingRemoved(ssc):
		return releaseState{movedOn: "has been uninstalled"}
	default:
		return releaseState{load: true}
	}
	last := slices.MaxFunc(live, byRevision)
	switch {
	case revisionOf(last) > revisionOf(newest):
		return ahead(revisionOf(last))
	case revisionOf(last) == revisionOf(newest) && sameRevision(last, newest):
		return releaseState{} // only its status has changed
	}
	return releaseState{movedOn: fmt.Sprintf("has a history of its own, which ends at revision %d", revisionOf(last))}
}

func byRevision(a, b Object) int { return cmp.Compare(revisionOf(a), revisionOf(b)) }

func sameRevision(a, b Object) bool {
	left, right := contentOf(a), contentOf(b)
	return left != nil && right != nil && left.ChartVersion() == right.ChartVersion() && left.Manifest() == right.Manifest() && sameJSON(left.Values(), right.Values())
}
