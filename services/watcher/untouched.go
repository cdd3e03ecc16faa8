package watcher

import (
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/api/equality"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/wheelhouse-operator/wheelhouse/internal/bus"
	"github.com/wheelhouse-operator/wheelhouse/internal/health"
	"github.com/wheelhouse-operator/wheelhouse/internal/helm/storage"
	"github.com/wheelhouse-operator/wheelhouse/internal/kube"
	"github.com/wheelhouse-operator/wheelhouse/internal/serviceconfig"
	api "github.com/wheelhouse-operator/wheelhouse/libs/api/v1beta2"
)

// listedWithin is how long a resync waits for the first list of a kind. After that, its workers read the objects themselves.
const listedWithin = 5 * time.Second

// settled says which workers would leave a service config's status as it is, provided that nothing around it has changed.
type settled struct {
	// merged holds unless there is a patch. It is set only for a ready release.
	merged bool
	// judged holds while the objects are healthy. It is set only for a ready release.
	judged bool
	// inSync holds while the objects have the fingerprint that is on the record, whatever their health.
	inSync bool
	record storage.RecordID
}

func summarizeSettled(ssc *api.ShturvalServiceConfig) (is settled) {
	s := &ssc.Status
	if s.Release == nil || s.AppliedMode != api.ModeAuto || serviceconfig.RequestsOf(ssc).Suspended {
		return is
	}
	// Only a request shows whether an account still has its rights.
	ownRights := !serviceconfig.HasAccount(ssc)
	// While an attempt is open, the records may be ahead of the status.
	is.inSync = ownRights && s.AttemptedHelmRevision == 0 && meta.IsStatusConditionTrue(s.Conditions, api.ConditionSync) && len(s.Contested) == 0
	is.record = storage.RecordID{Release: *s.Release, Revision: s.HelmRevision}
	if !s.Ready {
		return is
	}
	after := ssc.DeepCopy()
	if serviceconfig.SetReady(after); !equality.Semantic.DeepEqual(&after.Status, s) {
		return is
	}
	if len(s.AppliedPatches) == 0 && ssc.Labels[api.LabelClass] == ssc.Spec.ServiceClass {
		serviceconfig.ApplyPatches(after, nil, "")
		is.merged = equality.Semantic.DeepEqual(&after.Status, s)
	}
	is.judged = ownRights && len(ssc.Spec.HealthChecks) == 0 && s.HealthyHelmRevision == s.HelmRevision
	return is
}

// mayWait reports whether a resync's event for a queue may go behind all others, and through triage.
// The first release with some kind of object is not ready yet when that kind is listed, and may have thousands to read.
func (c *config) mayWait(queue bus.Queue) bool {
	return c.atRest() || queue == bus.QueueDrift && c.settled.inSync
}

// watchFingerprints keeps those of the deployed Helm records.
func (r *releases) watchFingerprints() {
	seen := func(secret metav1.Object, deleted bool) {
		if id, fingerprint := storage.FingerprintIn(secret); deleted || fingerprint == "" {
			delete(r.fingerprints, id)
		} else {
			r.fingerprints[id] = fingerprint
		}
	}
	r.watchShared(kube.Secrets, handler{
		keeps: func(secret metav1.Object) bool {
			_, fingerprint := storage.FingerprintIn(secret)
			return fingerprint != ""
		},
		seen: seen,
		listed: func(all []metav1.Object) {
			clear(r.fingerprints)
			for _, secret := range all {
				seen(secret, false)
			}
		},
	})
}

// triage spares the workers a resync's event where the streams show that they would find nothing to do.
// A change that the streams have yet to bring is an event of its own.
//
// The executor is spared none. Its input is also in Secrets and in repositories, and it has timers to set again.
func (r *releases) triage(queue bus.Queue, key bus.Key) need {
	c := r.config(key.Name)
	if key.Kind != api.KindServiceConfig || c == nil || !c.mayWait(queue) {
		return needed
	}
	switch {
	case queue == bus.QueueMerge && c.settled.merged && len(r.patched[key.Name]) == 0:
		return needless
	case queue == bus.QueueHealth && c.settled.judged:
		varying := slices.DeleteFunc(slices.Clone(c.inventory), func(ref kube.Ref) bool { return !health.Varies(ref.GroupKind()) })
		if slices.ContainsFunc(varying, func(ref kube.Ref) bool { return !isWorkload(ref.GroupVersionKind) }) {
			return needed // of the others, only the metadata is streamed
		}
		return r.neededUnless(varying, func(objects []object) bool {
			return !slices.ContainsFunc(objects, func(o object) bool { return !o.verdict.Healthy() })
		})
	case queue == bus.QueueDrift && c.settled.inSync && r.fingerprints[c.settled.record] != "":
		return r.neededUnless(c.inventory, func(objects []object) bool {
			stamps := make([]storage.Stamp, len(objects))
			for i, o := range objects {
				stamps[i] = o.content
			}
			return storage.Fingerprint(stamps) == r.fingerprints[c.settled.record]
		})
	}
	return needed
}

// neededUnless calls an event needless if all of some objects exist, and are fine.
func (r *releases) neededUnless(refs []kube.Ref, fine func([]object) bool) need {
	objects := make([]object, len(refs))
	for i, ref := range refs {
		stream := r.kinds[ref.GroupKind()]
		if !stream.listed && time.Since(stream.opened) < listedWithin {
			return notKnownYet
		}
		var exists bool
		if objects[i], exists = stream.objects[types.NamespacedName{Namespace: ref.Namespace, Name: ref.Name}]; !exists {
			return needed
		}
	}
	if fine(objects) {
		return needless
	}
	return needed
}
