package watcher

import (
	"cmp"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/wheelhouse-operator/wheelhouse/internal/bus"
	"github.com/wheelhouse-operator/wheelhouse/internal/cloudcontrol/definition"
	"github.com/wheelhouse-operator/wheelhouse/internal/cloudcontrol/secretdef"
	"github.com/wheelhouse-operator/wheelhouse/internal/cloudcontrol/stekdef"
	"github.com/wheelhouse-operator/wheelhouse/internal/kube"
	eventsv1 "github.com/wheelhouse-operator/wheelhouse/proto/wheelhouse/events/v1"
)

// definitions wakes one module when a definition changes, or an object that it reads or writes.
type definitions struct {
	pulse
	item    definition.Item
	known   summaryCache[defined]
	users   index[kube.Ref]    // the definitions that name an object, by its ID
	outputs map[kube.Ref]*made // the objects that carry the module's mark
	// moved, which may be nil, hears of each output that came or went, or was added to or dropped from a definition.
	moved func(kube.Ref)
}

// defined is what the watcher keeps of a definition.
type defined struct {
	version       string
	broken        bool
	writes, reads []kube.Ref
}

// made is what the watcher keeps of an output.
type made struct {
	owner string
	// tied is true when it goes with its definition.
	tied bool
	// due, unless zero, is the time by which it must have changed.
	due time.Time
}

func secretRef(namespace, name string) kube.Ref { return kube.CoreRef("Secret", namespace, name).ID() }

// watchDefinitions streams the module's ConfigMaps. read names the objects of one.
func watchDefinitions(w *watcher, selector definition.Selector, queue bus.Queue, read func(*corev1.ConfigMap, *defined) error) *definitions {
	d := &definitions{pulse: newPulse(w, queue), item: selector.Item, known: summaryCache[defined]{}, users: index[kube.Ref]{}, outputs: map[kube.Ref]*made{}}
	w.resyncs = append(w.resyncs, d.resync)
	// The shared stream of ConfigMaps has only their metadata.
	candidates := w.wholeOf("configmaps with a "+string(selector.Item), selector.LabelSelector(), fixed(kube.ConfigMaps))
	if selector.LabelSelector() == "" {
		// The API server cannot select by the end of a name, so all pass through here.
		candidates.large, candidates.pageSize = true, wholePageSize
	}
	w.watchRequired(candidates, d.known.handler(typed(w, func(configMap *corev1.ConfigMap) *defined {
		if !selector.Selects(configMap) {
			return nil
		}
		summary := &defined{version: configMap.ResourceVersion}
		summary.broken = read(configMap, summary) != nil
		return summary
	}), d.changed, d.resync))
	return d
}

func (d *definitions) changed(name types.NamespacedName, was, is *defined) {
	was, is = cmp.Or(was, &defined{}), cmp.Or(is, &defined{})
	d.users.move(name.Name, slices.Concat(was.writes, was.reads), slices.Concat(is.writes, is.reads))
	if was.version != is.version {
		d.wake(name, changed)
	}
	if d.moved != nil {
		for _, ref := range slices.Concat(was.writes, is.writes) {
			d.moved(ref)
		}
	}
}

// objects is the handler for a kind that definitions read or write. service is the one that writes it.
func (d *definitions) objects(kind kube.Ref, service string) handler {
	refOf := func(name types.NamespacedName) kube.Ref {
		ref := kind.ID()
		ref.Namespace, ref.Name = name.Namespace, name.Name
		return ref
	}
	marked := summaryCache[made]{}.handler(d.summarizeOutput, func(name types.NamespacedName, _, is *made) {
		if d.outputs[refOf(name)] = is; is == nil {
			delete(d.outputs, refOf(name))
		}
		if d.moved != nil {
			d.moved(refOf(name))
		}
	}, d.resync)
	return handler{keeps: marked.keeps, listed: marked.listed, seen: func(obj metav1.Object, deleted bool) {
		ref := refOf(nameOf(obj))
		born := d.outputs[ref] == nil && !deleted && d.summarizeOutput(obj) != nil && onlyWrittenBy(obj, service)
		marked.seen(obj, deleted)
		for _, user := range d.users[ref] {
			// The module need not hear of what it has just made.
			if !born || user != definition.OwnerOf(obj).Name {
				d.wake(types.NamespacedName{Namespace: ref.Namespace, Name: user}, related)
			}
		}
	}}
}

func onlyWrittenBy(obj metav1.Object, service string) bool {
	return len(obj.GetManagedFields()) == 1 && kube.WrittenBy(obj, service)
}

func (d *definitions) summarizeOutput(obj metav1.Object) *made {
	owner := definition.OwnerOf(obj)
	if owner.Item != d.item {
		return nil
	}
	m := &made{owner: owner.Name, tied: len(obj.GetOwnerReferences()) > 0}
	m.due, _ = time.Parse(time.RFC3339Nano, obj.GetAnnotations()[stekdef.AnnotationDue]) // most have none
	if _, asked := obj.GetAnnotations()[secretdef.AnnotationRegenerate]; asked && d.item == secretdef.Item {
		m.due = kube.Now()
	}
	return m
}

func (d *definitions) wake(name types.NamespacedName, cause eventsv1.Cause) {
	if d.known[name] != nil {
		d.send(bus.Key{Kind: "ConfigMap", Namespace: name.Namespace, Name: name.Name}, cause)
	}
}

func (d *definitions) resync() {
	for name := range d.known {
		d.wake(name, resync)
	}
}

// check wakes the definitions that are broken, or whose outputs are missing or overdue.
func (d *definitions) check() {
	for name, def := range d.known {
		wrong := slices.ContainsFunc(def.writes, func(ref kube.Ref) bool {
			m := d.outputs[ref]
			return m == nil || m.owner != name.Name || !m.due.IsZero() && m.due.Before(kube.Now())
		})
		if wrong || def.broken {
			d.wake(name, heartbeat)
		}
	}
}
