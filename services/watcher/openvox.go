package watcher

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"

	"github.com/wheelhouse-operator/wheelhouse/internal/bus"
	"github.com/wheelhouse-operator/wheelhouse/internal/kube"
	"github.com/wheelhouse-operator/wheelhouse/internal/openvox"
	"github.com/wheelhouse-operator/wheelhouse/libs/api/openvox/v1alpha1"
	eventsv1 "github.com/wheelhouse-operator/wheelhouse/proto/wheelhouse/events/v1"
)

var openVoxKinds = []string{
	v1alpha1.KindConfig, v1alpha1.KindCertificateAuthority, v1alpha1.KindDatabase,
	v1alpha1.KindNodeClassifier, v1alpha1.KindSigningPolicy, v1alpha1.KindReportProcessor,
}

// openVox wakes an OpenVox Config when it, an input or an output changes. A
// kind is watched only while its CRD exists, and Secrets, ConfigMaps and
// ServiceAccounts only while there is a Config.
type openVox struct {
	*watcher
	objects map[string]summaryCache[openVoxObject] // by kind
	// users finds the objects that name one, as "Kind/name".
	users index[openVoxRef]
	stop  map[string]func() // the running streams, by kind
}

type openVoxRef struct {
	namespace string
	openvox.Ref
}

// openVoxObject is what the watcher keeps of any of the OpenVox kinds.
type openVoxObject struct {
	// content changes with anything that a render depends on.
	content    string
	generation int64
	// names are the objects that it reads or owns.
	names []openVoxRef
	// attachedTo is the object that it feeds without being named by it.
	attachedTo []openVoxRef
}

// openVoxCRD is what the watcher keeps of the CRD of such a kind.
type openVoxCRD struct{ kind, handedOver string }

func watchOpenVox(w *watcher) {
	o := &openVox{watcher: w, objects: map[string]summaryCache[openVoxObject]{}, users: index[openVoxRef]{}, stop: map[string]func(){}}
	kinds := map[string]string{}
	for _, kind := range openVoxKinds {
		o.objects[kind] = summaryCache[openVoxObject]{}
		kinds[openvox.Resource(kind).GroupResource().String()] = kind
	}
	w.resyncs = append(w.resyncs, func() { o.wakeAll(resync) })
	w.watchShared(kube.CRDs, summaryCache[openVoxCRD]{}.handler(func(crd metav1.Object) *openVoxCRD {
		if kind, ok := kinds[crd.GetName()]; ok {
			return &openVoxCRD{kind, crd.GetAnnotations()[v1alpha1.RenderAnnotation]}
		}
		return nil
	}, o.crdChanged, nil))
	// When the OpenVox operator's own CRD goes, its Configs may become wheelhouse's.
	w.watchShared(kube.CRDs, summaryCache[struct{}]{}.handler(func(crd metav1.Object) *struct{} {
		if crd.GetName() == v1alpha1.ServerCRDName {
			return &struct{}{}
		}
		return nil
	}, func(_ types.NamespacedName, _, is *struct{}) {
		if is == nil {
			o.wakeAll(related)
		}
	}, nil))
}

func (o *openVox) crdChanged(_ types.NamespacedName, was, is *openVoxCRD) {
	kind := cmp.Or(is, was).kind
	objects := o.objects[kind].handler(summarizeOpenVox, func(name types.NamespacedName, was, is *openVoxObject) {
		o.objectChanged(openVoxRef{name.Namespace, openvox.Ref{Kind: kind, Name: name.Name}}, was, is)
	}, func() { o.wakeAll(resync) })
	switch {
	case was == nil:
		o.stop[kind] = o.watch(o.whole(openvox.Resource(kind)), objects)
	case is == nil:
		o.stop[kind]()
		objects.listed(nil)
	case *was != *is:
		o.wakeAll(related)
	}
}

func summarizeOpenVox(seen metav1.Object) *openVoxObject {
	obj := seen.(*unstructured.Unstructured)
	url, _, _ := unstructured.NestedString(obj.Object, "status", "url")
	annotations := obj.GetAnnotations()
	summary := &openVoxObject{generation: obj.GetGeneration(), content: fmt.Sprintln(
		obj.GetUID(), obj.GetGeneration(), url, annotations[v1alpha1.PausedAnnotation], "/", annotations[v1alpha1.RenderAnnotation])}
	names := openvox.Reads(obj)
	if obj.GetKind() == v1alpha1.KindConfig {
		names = append(names, openvox.Writes(obj)...)
	}
	for _, ref := range names {
		summary.names = append(summary.names, openVoxRef{obj.GetNamespace(), ref})
	}
	if target, ok := openvox.AttachedTo(obj); ok {
		summary.attachedTo = []openVoxRef{{obj.GetNamespace(), target}}
	}
	return summary
}

func (o *openVox) objectChanged(ref openVoxRef, was, is *openVoxObject) {
	was, is = cmp.Or(was, &openVoxObject{}), cmp.Or(is, &openVoxObject{})
	if was.content == is.content {
		return
	}
	o.users.move(ref.Kind+"/"+ref.Name, was.names, is.names)
	if ref.Kind == v1alpha1.KindConfig {
		o.watchCoreKinds()
		o.wake(types.NamespacedName{Namespace: ref.namespace, Name: ref.Name}, changed)
		return
	}
	o.affect(ref)
	for _, formerTarget := range was.attachedTo {
		o.affect(formerTarget)
	}
}

// affect wakes the Configs that depend on an object, directly or not.
func (o *openVox) affect(ref openVoxRef) {
	name := types.NamespacedName{Namespace: ref.namespace, Name: ref.Name}
	if ref.Kind == v1alpha1.KindConfig {
		o.wake(name, related)
		return
	}
	var next []openVoxRef
	if obj := o.objects[ref.Kind][name]; obj != nil {
		next = slices.Clone(obj.attachedTo)
	}
	for _, user := range o.users[ref] {
		kind, userName, _ := strings.Cut(user, "/")
		next = append(next, openVoxRef{ref.namespace, openvox.Ref{Kind: kind, Name: userName}})
	}
	for _, dependent := range next {
		o.affect(dependent)
	}
}

// watchCoreKinds starts the streams with the first Config, and stops them
// with the last. Nothing of their objects is kept, so a gap wakes everything.
func (o *openVox) watchCoreKinds() {
	needed := len(o.objects[v1alpha1.KindConfig]) > 0
	for _, kind := range []string{openvox.KindSecret, openvox.KindConfigMap, openvox.KindServiceAccount} {
		switch stop, running := o.stop[kind]; {
		case needed && !running:
			o.stop[kind] = o.watch(o.metadata(openvox.Resource(kind), ""), handler{
				seen: func(obj metav1.Object, deleted bool) {
					for _, user := range o.users[openVoxRef{obj.GetNamespace(), openvox.Ref{Kind: kind, Name: obj.GetName()}}] {
						// A Config need not hear of what was just written for it.
						if userKind, name, _ := strings.Cut(user, "/"); deleted || !asRenderedFor(obj, userKind, name) {
							o.affect(openVoxRef{obj.GetNamespace(), openvox.Ref{Kind: userKind, Name: name}})
						}
					}
				},
				listed: func([]metav1.Object) { o.wakeAll(resync) },
				keeps:  keepsNone,
			})
		case running && !needed:
			stop()
			delete(o.stop, kind)
		}
	}
}

func (o *openVox) wake(name types.NamespacedName, cause eventsv1.Cause) {
	if config := o.objects[v1alpha1.KindConfig][name]; config != nil {
		key := bus.Key{Kind: v1alpha1.KindConfig, Namespace: name.Namespace, Name: name.Name}
		o.outbox.add(bus.QueueRender, bus.Event{Key: key, Generation: config.generation, Cause: cause}, "")
	}
}

func (o *openVox) wakeAll(cause eventsv1.Cause) {
	for name := range o.objects[v1alpha1.KindConfig] {
		o.wake(name, cause)
	}
}
