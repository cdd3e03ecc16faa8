package watcher

import (
	"strings"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/wheelhouse-operator/wheelhouse/internal/bus"
	"github.com/wheelhouse-operator/wheelhouse/internal/helm/storage"
	"github.com/wheelhouse-operator/wheelhouse/internal/kube"
	"github.com/wheelhouse-operator/wheelhouse/internal/serviceconfig"
	api "github.com/wheelhouse-operator/wheelhouse/libs/api/v1beta2"
)

// podsSettle is how long after a Pod's change, or a rollout's start, a release is
// judged if it is still not ready. A rollout that goes well is reported by the workload itself.
const podsSettle = time.Second

var apiServices = schema.GroupVersionResource{Group: "apiregistration.k8s.io", Version: "v1", Resource: "apiservices"}

// watchSurroundings streams the objects that matter to releases without
// belonging to one. Nothing of them is kept, so a gap wakes everything.
func (r *releases) watchSurroundings() {
	pass := func(resource schema.GroupVersionResource, seen func(metav1.Object, bool)) {
		r.watchShared(resource, handler{keeps: keepsNone, seen: seen, listed: func([]metav1.Object) { r.resync() }})
	}
	pass(kube.Pods, r.podSeen)
	pass(kube.Namespaces, r.namespaceSeen)
	pass(kube.ConfigMaps, func(obj metav1.Object, _ bool) { r.referenceSeen("ConfigMap", obj) })
	pass(kube.Secrets, func(obj metav1.Object, deleted bool) {
		r.referenceSeen("Secret", obj)
		if release, ok := storage.ChangedByOthers(obj, deleted); ok {
			r.wake(bus.QueueReleases, related, r.claimants[release]...)
		}
	})
	pass(kube.CRDs, func(crd metav1.Object, deleted bool) {
		if r.apiSeen(crd, deleted); deleted {
			r.crdDeleted(crd)
		}
	})
	pass(apiServices, r.apiSeen)
}

func (r *releases) referenceSeen(kind string, obj metav1.Object) {
	ref := kube.CoreRef(kind, obj.GetNamespace(), obj.GetName())
	r.wake(bus.QueueReleases, related, r.readers[ref]...)
	for _, name := range r.logins[ref] {
		r.wakeRepo(name, related)
	}
}

func (r *releases) namespaceSeen(obj metav1.Object, deleted bool) {
	if deleted || obj.GetDeletionTimestamp() != nil || obj.GetLabels()[api.LabelSystemNamespace] != "true" {
		r.wakeWhere(bus.QueueReleases, related, func(c *config) bool { return c.namespace == obj.GetName() })
	}
}

// apiSeen wakes the releases whose charts ask which APIs are served.
func (r *releases) apiSeen(metav1.Object, bool) {
	// Discovery follows its CRDs by a moment, and CRDs come in bursts.
	r.debounce("apis", time.Second, func() {
		r.wakeWhere(bus.QueueReleases, related, func(c *config) bool { return c.followsAPIs })
	})
}

// crdDeleted wakes drift repair for the releases whose crds/ folders may have the CRD, which is in no inventory.
func (r *releases) crdDeleted(crd metav1.Object) {
	wake := func(names []string) {
		for _, name := range names {
			r.wakeDrift(kube.Ref{GroupVersionKind: kube.CRDKind.WithVersion(""), Name: serviceconfig.AnyCRD}, name)
		}
	}
	namespace, name, _ := strings.Cut(crd.GetAnnotations()[serviceconfig.AnnotationCRDsOf], "/")
	if owners := r.claimants[api.ReleaseReference{Namespace: namespace, Name: name}]; len(owners) > 0 {
		wake(owners)
	} else if releaseOf(crd).Name == "" {
		// Helm does not say whose it was. CRDs go in bursts.
		r.debounce("crds", time.Second, func() {
			for key, c := range r.configs {
				if c.forProber.helmRevision > 0 {
					wake([]string{key.Name})
				}
			}
		})
	}
}

func (r *releases) podSeen(pod metav1.Object, _ bool) {
	owner := metav1.GetControllerOfNoCopy(pod)
	if owner == nil {
		return
	}
	workload := kube.Ref{GroupVersionKind: schema.FromAPIVersionAndKind(owner.APIVersion, owner.Kind), Namespace: pod.GetNamespace(), Name: owner.Name}
	// A Deployment names a ReplicaSet after itself and the hash of the template.
	if name, ok := strings.CutSuffix(owner.Name, "-"+pod.GetLabels()[appsv1.DefaultDeploymentUniqueLabelKey]); ok && owner.Kind == "ReplicaSet" {
		workload.Kind, workload.Name = "Deployment", name
	}
	for _, name := range r.holders[workload.ID()] {
		r.probeLater(name)
	}
}

func (r *releases) probeLater(name string) {
	r.debounce("pods/"+name, podsSettle, func() {
		if c := r.config(name); c != nil && !c.forDependents.ready {
			r.wake(bus.QueueHealth, related, name)
		}
	})
}
