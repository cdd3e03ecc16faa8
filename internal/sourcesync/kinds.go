// Package sourcesync holds what the source-syncer, the watcher and the command
// line must agree on about a Source: what it may apply, when it is ready, and why it is not.
package sourcesync

import (
	"cmp"
	"slices"
	"sync"

	apiextensions "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/wheelhouse-operator/wheelhouse/charts"
	"github.com/wheelhouse-operator/wheelhouse/internal/kube"
	"github.com/wheelhouse-operator/wheelhouse/libs/api/wheelhouse/v1alpha1"
)

// Resource is that of Sources.
var Resource = v1alpha1.GroupVersion.WithResource("sources")

// Kind is a kind that a Source may apply, in the version that is stored.
type Kind struct {
	schema.GroupVersionKind
	Resource   schema.GroupVersionResource
	Namespaced bool
}

// Custom reports whether the kind is one of wheelhouse's own, whose CRD a cluster may lack.
func (k Kind) Custom() bool { return k.Group != "" }

// Kinds returns all that a Source may apply. Callers must not change them.
var Kinds = sync.OnceValue(func() []Kind {
	core := kube.Secrets.GroupVersion()
	kinds := []Kind{
		{core.WithKind("Namespace"), kube.Namespaces, false},
		{core.WithKind("Secret"), kube.Secrets, true},
		{core.WithKind("ConfigMap"), kube.ConfigMaps, true},
	}
	for _, crd := range charts.CRDs() {
		for _, version := range crd.Spec.Versions {
			if gv := (schema.GroupVersion{Group: crd.Spec.Group, Version: version.Name}); version.Storage {
				kinds = append(kinds, Kind{gv.WithKind(crd.Spec.Names.Kind), gv.WithResource(crd.Spec.Names.Plural), crd.Spec.Scope == apiextensions.NamespaceScoped})
			}
		}
	}
	return kinds
})

// KindOf finds a kind among Kinds.
func KindOf(kind schema.GroupKind) (Kind, bool) {
	if i := slices.IndexFunc(Kinds(), func(k Kind) bool { return k.GroupKind() == kind }); i >= 0 {
		return Kinds()[i], true
	}
	return Kind{}, false
}

// Stored names an object as a Source's inventory does: in the stored version, and with a namespace only if its kind has one.
func Stored(ref kube.Ref) kube.Ref {
	if kind, ok := KindOf(ref.GroupKind()); ok {
		if ref.GroupVersionKind = kind.GroupVersionKind; !kind.Namespaced {
			ref.Namespace = ""
		}
	}
	return ref
}

// Secrets are those that a Source needs to read its remote. namespace is wheelhouse's own.
func Secrets(src *v1alpha1.Source, namespace string) (refs []kube.Ref) {
	if login := src.Spec.SecretRef; login != nil {
		refs = append(refs, kube.CoreRef("Secret", cmp.Or(login.Namespace, namespace), login.Name))
	}
	for _, keys := range []*v1alpha1.FromSecret{src.Spec.Decryption, src.Spec.Verify} {
		if keys != nil {
			refs = append(refs, kube.CoreRef("Secret", cmp.Or(keys.SecretRef.Namespace, namespace), keys.SecretRef.Name))
		}
	}
	return refs
}
