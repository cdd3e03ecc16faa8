package watcher

import (
	"strconv"
	"testing"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"

	"github.com/wheelhouse-operator/wheelhouse/internal/bus"
	"github.com/wheelhouse-operator/wheelhouse/internal/kube"
	api "github.com/wheelhouse-operator/wheelhouse/libs/api/v1beta2"
)

// writtenBy is an object of a release after some writes, one a second.
func writtenBy(release string, writes ...metav1.ManagedFieldsEntry) metav1.Object {
	obj := &metav1.ObjectMeta{
		Name: "thing", ResourceVersion: strconv.Itoa(len(writes)),
		Annotations: map[string]string{"meta.helm.sh/release-name": release},
	}
	for i, write := range writes {
		write.Time = &metav1.Time{Time: time.Unix(int64(i+1), 0)}
		obj.ManagedFields = append(obj.ManagedFields, write)
	}
	return obj
}

func TestWhichWritesAreInspectedForDrift(t *testing.T) {
	executor := metav1.ManagedFieldsEntry{Manager: "wheelhouse-" + helmExecutor}
	user := metav1.ManagedFieldsEntry{Manager: "kubectl"}
	status := metav1.ManagedFieldsEntry{Manager: "controller", Subresource: "status"}
	installed, service := writtenBy("web", executor), schema.GroupKind{Kind: "Service"}

	for name, c := range map[string]struct {
		kind             schema.GroupKind
		was, is          metav1.Object
		deleted, inspect bool
	}{
		"the executor creates it":     {kind: service, is: installed},
		"the executor updates it":     {kind: service, was: installed, is: writtenBy("web", executor, executor)},
		"its status changes":          {kind: service, was: installed, is: writtenBy("web", executor, status)},
		"a user creates it":           {kind: service, is: writtenBy("web", user), inspect: true},
		"a user edits it":             {kind: service, was: installed, is: writtenBy("web", executor, user), inspect: true},
		"it is first seen edited":     {kind: service, is: writtenBy("web", executor, user), inspect: true},
		"it is deleted":               {kind: service, was: installed, is: installed, deleted: true, inspect: true},
		"another release takes it":    {kind: service, was: installed, is: writtenBy("other", executor, executor), inspect: true},
		"the executor rewrites a CRD": {kind: kube.CRDKind, was: installed, is: writtenBy("web", executor, executor), inspect: true},
	} {
		t.Run(name, func(t *testing.T) {
			kind := c.kind.WithVersion("v1")
			r := &releases{
				watcher: &watcher{outbox: newOutbox()},
				configs: summaryCache[config]{{Name: "web"}: {claims: []api.ReleaseReference{{Name: "web"}}}},
				holders: index[kube.Ref]{kube.Ref{GroupVersionKind: kind, Name: "thing"}.ID(): {"web"}},
			}
			stream := &kindStream{objects: map[types.NamespacedName]object{}}
			if c.was != nil {
				stream.objects[nameOf(c.was)] = summarizeObject(kind.GroupKind(), c.was)
			}
			r.objectSeen(stream, kind, c.is, c.deleted)

			inspected := false
			for to := range r.outbox.pending {
				inspected = inspected || to.queue == bus.QueueDrift
			}
			if inspected != c.inspect {
				t.Errorf("inspected: %t, want %t", inspected, c.inspect)
			}
		})
	}
}
