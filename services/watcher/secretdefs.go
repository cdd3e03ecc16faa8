package watcher

import (
	"cmp"
	"slices"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/wheelhouse-operator/wheelhouse/internal/bus"
	"github.com/wheelhouse-operator/wheelhouse/internal/cloudcontrol/secretdef"
	"github.com/wheelhouse-operator/wheelhouse/internal/kube"
	eventsv1 "github.com/wheelhouse-operator/wheelhouse/proto/wheelhouse/events/v1"
)

const secretsGenerator = "secrets-generator"

// secretDefs is the subject of generated Secrets and their kept copies.
type secretDefs struct {
	*definitions
	copies     summaryCache[keptCopy]
	copiesOf   index[kube.Ref]
	namespaces summaryCache[types.UID]
}

type keptCopy struct {
	secretdef.Original
	// untouched is true while nobody but the generator has written it.
	untouched bool
	// unused is true while it waits for the end of its retention time.
	unused bool
}

func (k *keptCopy) refs() []kube.Ref {
	if k == nil {
		return nil
	}
	return []kube.Ref{secretRef(k.Namespace, k.Name)}
}

func watchSecretDefs(w *watcher) {
	module := w.Settings.CloudControl.Secrets
	s := &secretDefs{
		definitions: watchDefinitions(w, w.Settings.CloudControl.SecretDefs(), bus.QueueSecrets, readSecretDef),
		copies:      summaryCache[keptCopy]{}, copiesOf: index[kube.Ref]{}, namespaces: summaryCache[types.UID]{},
	}
	s.moved = func(ref kube.Ref) {
		for _, name := range s.copiesOf[ref] {
			s.checkCopy(name, related)
		}
	}
	w.resyncs = append(w.resyncs, func() { s.checkCopies(resync) })
	w.watchShared(kube.Secrets, s.objects(secretRef("", ""), secretsGenerator))
	w.watchShared(kube.Secrets, s.copies.handler(s.summarizeCopy, s.copyChanged, nil))
	w.watchShared(kube.Namespaces, s.namespaces.handler(func(ns metav1.Object) *types.UID { return new(ns.GetUID()) }, func(_ types.NamespacedName, was, is *types.UID) {
		if was != nil && (is == nil || *was != *is) {
			s.checkCopies(related)
		}
	}, nil))
	s.beat(module.Heartbeat.Duration, func() {
		s.check()
		s.checkCopies(heartbeat)
	})
}

func readSecretDef(configMap *corev1.ConfigMap, into *defined) error {
	secrets, err := secretdef.From(configMap)
	for _, secret := range secrets {
		into.writes = append(into.writes, secretRef(configMap.Namespace, secret.Name))
		for _, e := range secret.Entries {
			if e.Legacy != nil {
				into.reads = append(into.reads, secretRef(configMap.Namespace, e.Legacy.Secret))
			}
		}
	}
	return err
}

func (s *secretDefs) summarizeCopy(obj metav1.Object) *keptCopy {
	if original, ok := secretdef.OriginalOf(obj); ok && obj.GetNamespace() == s.Settings.Namespace {
		_, unused := secretdef.UnusedSince(obj)
		return &keptCopy{original, onlyWrittenBy(obj, secretsGenerator), unused}
	}
	return nil
}

func (s *secretDefs) copyChanged(name types.NamespacedName, was, is *keptCopy) {
	s.copiesOf.move(name.Name, was.refs(), is.refs())
	if kept := cmp.Or(is, was); was != nil || !is.untouched {
		s.wake(types.NamespacedName{Namespace: kept.Namespace, Name: kept.Definition}, related)
	}
	if is != nil {
		s.checkCopy(name.Name, changed)
	}
}

func (s *secretDefs) checkCopies(cause eventsv1.Cause) {
	for name := range s.copies {
		s.checkCopy(name.Name, cause)
	}
}

// checkCopy wakes a copy if it, or its Secret, seems to be left over.
func (s *secretDefs) checkCopy(name string, cause eventsv1.Cause) {
	if s.unlisted > 0 {
		return // the first resync comes back to it
	}
	kept := s.copies[types.NamespacedName{Namespace: s.Settings.Namespace, Name: name}]
	if kept.unused && cause == heartbeat {
		return // the generator has set its own timer
	}
	ref := secretRef(kept.Namespace, kept.Name)
	home, secret := s.namespaces[types.NamespacedName{Name: kept.Namespace}], s.outputs[ref]
	def := s.known[types.NamespacedName{Namespace: kept.Namespace, Name: kept.Definition}]
	homeless := home == nil || secretdef.CopyName(*home, kept.Name) != name
	claimed := def != nil && (def.broken || slices.Contains(def.writes, ref))
	if homeless || kept.unused || !claimed && (secret == nil || secret.tied && def != nil) {
		s.send(bus.Key{Kind: "Secret", Namespace: s.Settings.Namespace, Name: name}, cause)
	}
}
