package watcher

import (
	"cmp"
	"strings"

	appsv1 "k8s.io/api/apps/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/wheelhouse-operator/wheelhouse/internal/bus"
	"github.com/wheelhouse-operator/wheelhouse/internal/cloudcontrol/primary"
	"github.com/wheelhouse-operator/wheelhouse/internal/kube"
	eventsv1 "github.com/wheelhouse-operator/wheelhouse/proto/wheelhouse/events/v1"
)

// primaries is the subject of Readiness Based Primary. It keeps the workloads
// that ask for a primary, and the Pods that are one.
type primaries struct {
	pulse
	workloads map[string]summaryCache[struct{}] // by kind
	pods      summaryCache[primaryPod]
	// adopted has the Deployment of each ReplicaSet whose name does not tell it.
	adopted summaryCache[string]
}

type primaryPod struct {
	owner     *metav1.OwnerReference
	appointed bool
}

func watchPrimaries(w *watcher) {
	p := &primaries{pulse: newPulse(w, bus.QueuePrimaries), workloads: map[string]summaryCache[struct{}]{}, pods: summaryCache[primaryPod]{}, adopted: summaryCache[string]{}}
	w.resyncs = append(w.resyncs, p.resync)
	for kind, resource := range map[string]string{"Deployment": "deployments", "StatefulSet": "statefulsets"} {
		p.workloads[kind] = summaryCache[struct{}]{}
		w.watchRequired(w.metadata(appsv1.SchemeGroupVersion.WithResource(resource), primary.LabelWorkload+"=true"), p.workloads[kind].handler(
			func(metav1.Object) *struct{} { return &struct{}{} },
			func(name types.NamespacedName, _, _ *struct{}) {
				p.send(bus.Key{Kind: kind, Namespace: name.Namespace, Name: name.Name}, changed)
			}, nil))
	}
	w.watchShared(appsv1.SchemeGroupVersion.WithResource("replicasets"), p.adopted.handler(func(set metav1.Object) *string {
		if owner := metav1.GetControllerOfNoCopy(set); owner != nil && owner.Kind == "Deployment" && owner.Name != namesake(set.GetName()) {
			return &owner.Name
		}
		return nil
	}, func(types.NamespacedName, *string, *string) {}, nil))

	labelled := p.pods.handler(func(pod metav1.Object) *primaryPod {
		if !primary.IsPrimary(pod) {
			return nil
		}
		return &primaryPod{metav1.GetControllerOf(pod), primary.Appointed(pod)}
	}, func(name types.NamespacedName, was, is *primaryPod) {
		// Its former workload, if it was taken out of that.
		if key := p.workloadOf(name, cmp.Or(was, is).owner); p.wants(key) {
			p.send(key, related)
		}
	}, p.resync)
	w.watchShared(kube.Pods, handler{keeps: labelled.keeps, listed: labelled.listed, seen: func(pod metav1.Object, deleted bool) {
		labelled.seen(pod, deleted)
		if key := p.workloadOf(nameOf(pod), metav1.GetControllerOfNoCopy(pod)); p.wants(key) || primary.Appointed(pod) {
			p.send(key, related)
		}
	}})
	p.beat(w.Settings.CloudControl.PrimaryHeartbeat.Duration, func() { p.check(heartbeat) })
}

// namesake is the Deployment that a ReplicaSet is named after.
func namesake(replicaSet string) string {
	return replicaSet[:max(strings.LastIndex(replicaSet, "-"), 0)]
}

// workloadOf names a Pod's workload, or the Pod itself if it has none.
func (p *primaries) workloadOf(pod types.NamespacedName, owner *metav1.OwnerReference) bus.Key {
	key := bus.Key{Kind: "Pod", Namespace: pod.Namespace, Name: pod.Name}
	switch {
	case owner == nil:
	case owner.Kind == "StatefulSet":
		key.Kind, key.Name = owner.Kind, owner.Name
	case owner.Kind == "ReplicaSet":
		key.Kind, key.Name = "Deployment", cmp.Or(namesake(owner.Name), owner.Name)
		if name := p.adopted[types.NamespacedName{Namespace: pod.Namespace, Name: owner.Name}]; name != nil {
			key.Name = *name
		}
	}
	return key
}

func (p *primaries) wants(key bus.Key) bool {
	return p.workloads[key.Kind][types.NamespacedName{Namespace: key.Namespace, Name: key.Name}] != nil
}

func (p *primaries) resync() { p.check(resync) }

// check wakes each workload that has the wrong number of primaries, and in a resync all the others too.
func (p *primaries) check(cause eventsv1.Cause) {
	count := map[bus.Key]int{}
	for name, pod := range p.pods {
		key := p.workloadOf(name, pod.owner)
		if count[key]++; pod.appointed && !p.wants(key) {
			p.send(key, cause)
		}
	}
	for kind, workloads := range p.workloads {
		for name := range workloads {
			if key := (bus.Key{Kind: kind, Namespace: name.Namespace, Name: name.Name}); count[key] != 1 || cause == resync {
				p.send(key, cause)
			}
		}
	}
}
