package watcher

import (
	"context"
	"slices"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"

	"github.com/wheelhouse-operator/wheelhouse/internal/bus"
	"github.com/wheelhouse-operator/wheelhouse/internal/health"
	"github.com/wheelhouse-operator/wheelhouse/internal/helm/storage"
	"github.com/wheelhouse-operator/wheelhouse/internal/kube"
	api "github.com/wheelhouse-operator/wheelhouse/libs/api/v1beta2"
)

// kindStream watches the objects of one kind that Helm manages, for as long as
// some inventory names that kind.
type kindStream struct {
	objects map[types.NamespacedName]object
	users   int
	opened  time.Time
	listed  bool
	stop    func()
}

// object is enough to tell an edit from a change of status.
type object struct {
	content storage.Stamp
	// statusWritten is the last write to the status subresource, in seconds.
	statusWritten int64
	// applied is the executor's last write, in seconds.
	applied int64
	// verdict is set for a workload. A rollout writes its status many times, and changes this twice.
	verdict health.Verdict
	// edited is true once it has changed since it was first seen.
	edited bool
	// terminating is true once its deletion has begun.
	terminating bool
}

const helmExecutor = "helm-executor"

func summarizeObject(kind schema.GroupKind, obj metav1.Object) object {
	o := object{content: storage.StampOf(kind, obj), terminating: obj.GetDeletionTimestamp() != nil}
	if whole, ok := obj.(*unstructured.Unstructured); ok {
		o.verdict = health.Assess(whole)
	}
	for _, entry := range obj.GetManagedFields() {
		if entry.Subresource == "status" && entry.Time != nil {
			o.statusWritten = max(o.statusWritten, entry.Time.Unix())
		} else if entry.Manager == kube.ExecutorManager && entry.Time != nil {
			o.applied = max(o.applied, entry.Time.Unix())
		}
	}
	return o
}

// inventoryChanged watches the objects that a service config holds.
func (r *releases) inventoryChanged(name string, was, is []kube.Ref) {
	if slices.Equal(was, is) {
		return
	}
	held := make(map[kube.Ref]bool, len(was))
	for _, ref := range was {
		held[ref.ID()] = true
	}
	for _, ref := range is {
		stream := r.streamFor(ref.GroupVersionKind)
		stream.users++
		// Until now nobody was told of changes to this object.
		o, seen := stream.objects[types.NamespacedName{Namespace: ref.Namespace, Name: ref.Name}]
		if !held[ref.ID()] && stream.listed && (!seen || o.edited) {
			r.wakeDrift(ref, name)
		}
	}
	for _, ref := range was {
		stream := r.kinds[ref.GroupKind()]
		if stream.users--; stream.users == 0 {
			stream.stop()
			delete(r.kinds, ref.GroupKind())
		}
	}
	r.holders.move(name, ids(was), ids(is))
}

// rollsOut reports whether one of the objects is a workload that was last seen on its way to being healthy.
func (r *releases) rollsOut(inventory []kube.Ref) bool {
	return slices.ContainsFunc(inventory, func(ref kube.Ref) bool {
		verdict := r.kinds[ref.GroupKind()].objects[types.NamespacedName{Namespace: ref.Namespace, Name: ref.Name}].verdict
		return !verdict.Healthy() && !verdict.Failed
	})
}

func ids(refs []kube.Ref) []kube.Ref {
	out := make([]kube.Ref, len(refs))
	for i, ref := range refs {
		out[i] = ref.ID()
	}
	return out
}

func (r *releases) streamFor(kind schema.GroupVersionKind) *kindStream {
	if stream := r.kinds[kind.GroupKind()]; stream != nil {
		return stream
	}
	stream := &kindStream{opened: time.Now()}
	r.kinds[kind.GroupKind()] = stream
	find := func(ctx context.Context) (schema.GroupVersionResource, error) {
		resource, err := r.Kube.APIs.Find(ctx, kind)
		return resource.GroupVersionResource, err
	}
	const ofHelm = "app.kubernetes.io/managed-by=Helm"
	from := r.metadataOf(kind.GroupKind().String(), ofHelm, find)
	if isWorkload(kind) {
		from = r.wholeOf(from.name, ofHelm, find)
	}
	from.large = true
	stream.stop = r.watch(from, handler{
		keeps: slim,
		seen:  func(obj metav1.Object, deleted bool) { r.objectSeen(stream, kind, obj, deleted) },
		listed: func(all []metav1.Object) {
			stream.listed, stream.objects = true, make(map[types.NamespacedName]object, len(all))
			for _, obj := range all {
				o := summarizeObject(kind.GroupKind(), obj)
				o.edited = true // its past is unknown
				stream.objects[nameOf(obj)] = o
			}
			holds := func(c *config) bool {
				return slices.ContainsFunc(c.inventory, func(ref kube.Ref) bool { return ref.GroupKind() == kind.GroupKind() })
			}
			r.wakeWhere(bus.QueueDrift, resync, holds)
			r.wakeWhere(bus.QueueHealth, resync, holds)
			r.wakeWhere(bus.QueueReleases, resync, func(c *config) bool { return c.node.BeingRemoved && holds(c) })
		},
	})
	return stream
}

func isWorkload(kind schema.GroupVersionKind) bool {
	return kind.Group == "apps" && health.RunsPods(kind.GroupKind())
}

// slim drops the large parts of an object that its summary does not need.
func slim(obj metav1.Object) bool {
	entries := obj.GetManagedFields()
	for i := range entries {
		entries[i].FieldsV1 = nil
	}
	obj.SetManagedFields(entries)
	if whole, ok := obj.(*unstructured.Unstructured); ok {
		unstructured.RemoveNestedField(whole.Object, "spec", "template")
	}
	return true
}

func (r *releases) objectSeen(stream *kindStream, kind schema.GroupVersionKind, obj metav1.Object, deleted bool) {
	was, seen := stream.objects[nameOf(obj)]
	is := summarizeObject(kind.GroupKind(), obj)
	// One event is one write, so one that wrote the status wrote nothing else.
	edited := deleted || seen && was.content != is.content && was.statusWritten >= is.statusWritten
	// Likewise, one that moved the executor's time was the executor's. But a CRD
	// that is written from a chart's crds/ folder does not say for which release.
	applied := !deleted && is.applied > was.applied && (seen || onlyWrittenBy(obj, helmExecutor)) && kind.GroupKind() != kube.CRDKind
	is.edited = was.edited || edited
	if deleted {
		delete(stream.objects, nameOf(obj))
	} else {
		stream.objects[nameOf(obj)] = is
	}

	varied := health.Varies(kind.GroupKind())
	if isWorkload(kind) {
		varied = deleted || !seen || was.verdict != is.verdict
	}
	ref := kube.Ref{GroupVersionKind: kind, Namespace: obj.GetNamespace(), Name: obj.GetName()}
	for _, name := range r.holders[ref.ID()] {
		c := r.config(name)
		// What was written for this very release is no drift. What was written for another is.
		if (edited || !seen) && !c.uninstalling && (!applied || !slices.Contains(c.claims, releaseOf(obj))) {
			r.wakeDrift(ref, name)
		}
		// An edit may mark an object as to be kept, or as another release's, which also ends the wait for it.
		if c.node.BeingRemoved && (deleted || edited && was.terminating) || deleted && slices.Contains(c.replacing, ref.Entry()) {
			r.wake(bus.QueueReleases, related, name)
		}
		if c.ownChecks || varied {
			r.wake(bus.QueueHealth, related, name)
		}
	}
}

// releaseOf is the release that Helm's annotations on an object name.
func releaseOf(obj metav1.Object) api.ReleaseReference {
	annotations := obj.GetAnnotations()
	return api.ReleaseReference{Name: annotations["meta.helm.sh/release-name"], Namespace: annotations["meta.helm.sh/release-namespace"]}
}

func (r *releases) wakeDrift(ref kube.Ref, owner string) {
	key := bus.Key{Kind: ref.GroupKind().String(), Namespace: ref.Namespace, Name: ref.Name, Owner: owner}
	r.outbox.add(bus.QueueDrift, bus.Event{Key: key, Cause: changed}, "")
}
