package kube

import (
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	clientgoscheme "k8s.io/client-go/kubernetes/scheme"
)

// Ref names an object of any kind.
type Ref struct {
	schema.GroupVersionKind
	Namespace, Name string
}

// RefOf names an object.
func RefOf(obj *unstructured.Unstructured) Ref {
	return Ref{obj.GroupVersionKind(), obj.GetNamespace(), obj.GetName()}
}

// ID is the same for every API version of one object.
func (r Ref) ID() Ref {
	r.Version = ""
	return r
}

// String is the form for messages: "Deployment shop/web".
func (r Ref) String() string {
	if r.Namespace == "" {
		return r.Kind + " " + r.Name
	}
	return r.Kind + " " + r.Namespace + "/" + r.Name
}

// Entry is the form in a service config's inventory: "apps/v1 Deployment shop/web".
func (r Ref) Entry() string { return r.GroupVersion().String() + " " + r.String() }

// ParseInventory reads entries, and skips any that is not one.
func ParseInventory(entries []string) []Ref {
	refs := make([]Ref, 0, len(entries))
	for _, entry := range entries {
		parts := strings.SplitN(entry, " ", 3)
		if len(parts) != 3 {
			continue
		}
		ref := Ref{GroupVersionKind: schema.FromAPIVersionAndKind(parts[0], parts[1]), Name: parts[2]}
		// A name may hold a space, but never a slash.
		if namespace, name, ok := strings.Cut(parts[2], "/"); ok {
			ref.Namespace, ref.Name = namespace, name
		}
		refs = append(refs, ref)
	}
	return refs
}

// CoreRef names an object of the core API group.
func CoreRef(kind, namespace, name string) Ref {
	return Ref{schema.GroupVersionKind{Version: "v1", Kind: kind}, namespace, name}
}

// Resources that several services reach by their metadata alone.
var (
	Secrets    = schema.GroupVersionResource{Version: "v1", Resource: "secrets"}
	ConfigMaps = schema.GroupVersionResource{Version: "v1", Resource: "configmaps"}
	Pods       = schema.GroupVersionResource{Version: "v1", Resource: "pods"}
	Namespaces = schema.GroupVersionResource{Version: "v1", Resource: "namespaces"}
	CRDs       = schema.GroupVersionResource{Group: "apiextensions.k8s.io", Version: "v1", Resource: "customresourcedefinitions"}
)

// BuiltIn reports whether Kubernetes itself defines an API group.
func BuiltIn(group string) bool {
	return group == CRDs.Group || group == "apiregistration.k8s.io" || clientgoscheme.Scheme.IsGroupRegistered(group)
}

// Kinds that several packages treat specially.
var (
	CRDKind       = schema.GroupKind{Group: CRDs.Group, Kind: "CustomResourceDefinition"}
	NamespaceKind = schema.GroupKind{Kind: "Namespace"}
	SecretKind    = schema.GroupKind{Kind: "Secret"}
)

// JoinRefs names the first few of some objects, and counts the rest.
func JoinRefs(refs []Ref) string {
	names := make([]string, len(refs))
	for i, ref := range refs {
		names[i] = ref.String()
	}
	return JoinFirstFew(names, ", ")
}

// Entries is the inventory of some objects.
func Entries(refs []Ref) (entries []string) {
	for _, ref := range refs {
		entries = append(entries, ref.Entry())
	}
	return entries
}
