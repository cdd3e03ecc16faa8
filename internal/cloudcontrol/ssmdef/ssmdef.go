// Package ssmdef reads the definitions of server-side objects: a YAML stream of ordinary manifests.
package ssmdef

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/validate/content"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/wheelhouse-operator/wheelhouse/internal/cloudcontrol/definition"
	"github.com/wheelhouse-operator/wheelhouse/internal/kube"
	"github.com/wheelhouse-operator/wheelhouse/internal/manifestfile"
)

const (
	// Item is the ConfigMap's key.
	Item definition.Item = "ssmdef"
	// Suffix ends the name that Cloud Control gives such a ConfigMap.
	Suffix = "-ssm"

	maxObjects = 100
)

// Kinds is an allow-list. Each is a kind and its group, as in "EndpointSlice.discovery.k8s.io".
type Kinds []string

// DefaultKinds is the allow-list unless it is changed.
var DefaultKinds = Kinds{"EndpointSlice.discovery.k8s.io"}

// GroupKinds returns the kinds. A built-in one may leave out its group.
func (k Kinds) GroupKinds() []schema.GroupKind {
	kinds := make([]schema.GroupKind, len(k))
	for i, name := range k {
		kinds[i] = schema.ParseGroupKind(strings.TrimSpace(name))
		if kinds[i].Group != "" || kube.Scheme.Recognizes(kinds[i].WithVersion("v1")) {
			continue
		}
		for known := range kube.Scheme.AllKnownTypes() {
			if known.Kind == kinds[i].Kind && known.Version == "v1" {
				kinds[i] = known.GroupKind()
			}
		}
	}
	return kinds
}

// From reads the definition in a ConfigMap.
func From(configMap *corev1.ConfigMap, allowed Kinds) ([]manifestfile.Object, error) {
	data, err := Item.In(configMap)
	if err != nil {
		return nil, err
	}
	return Parse(data, configMap.Namespace, allowed)
}

// Parse reads a definition, and puts its objects into its namespace.
func Parse(data []byte, namespace string, allowed Kinds) ([]manifestfile.Object, error) {
	if err := Item.CheckSize(data); err != nil {
		return nil, err
	}
	objects, err := manifestfile.Parse(string(Item), data)
	if err != nil {
		return nil, err
	}
	// A template that rendered nothing must not read as "delete them all".
	if len(objects) == 0 && !saysNone(data) {
		return nil, fmt.Errorf("%s: is empty; define an object, or write [] for none", Item)
	}
	if len(objects) > maxObjects {
		return nil, fmt.Errorf("%s: holds more than %d objects; split it over several ConfigMaps", Item, maxObjects)
	}
	kinds, seen := allowed.GroupKinds(), map[kube.Ref]bool{}
	for _, obj := range objects {
		if kind := obj.GroupVersionKind().GroupKind(); !slices.Contains(kinds, kind) {
			return nil, Problem(obj, fmt.Errorf("the kind %s is not among those allowed (%s); remove it, or add it to --serverside-kinds", kind, strings.Join(allowed, ", ")))
		}
		if err := errors.Join(checkMetadata(obj.Unstructured, namespace), fitType(obj.Unstructured)); err != nil {
			return nil, Problem(obj, err)
		}
		obj.SetNamespace(namespace)
		id := kube.RefOf(obj.Unstructured).ID()
		if seen[id] {
			return nil, Problem(obj, errors.New("is defined twice; remove one"))
		}
		seen[id] = true
	}
	return objects, nil
}

// saysNone reports whether a document is an empty list, bare or as the items of a List.
func saysNone(data []byte) bool {
	trees, _ := manifestfile.Trees(data) // what cannot be read says nothing
	return slices.ContainsFunc(trees, func(tree manifestfile.Tree) bool {
		var value any
		if tree.Root.Decode(&value) != nil {
			return false
		}
		if list, ok := value.(map[string]any); ok {
			value = list["items"]
		}
		items, ok := value.([]any)
		return ok && len(items) == 0
	})
}

// Problem puts an object's place before an error.
func Problem(obj manifestfile.Object, err error) error {
	return fmt.Errorf("%s: %s: %w", obj.Source, strings.TrimSpace(obj.GetKind()+" "+obj.GetName()), err)
}

func checkMetadata(obj *unstructured.Unstructured, namespace string) error {
	metadata, _ := obj.Object["metadata"].(map[string]any)
	maps.DeleteFunc(metadata, func(_ string, value any) bool { return value == nil })
	for _, key := range slices.Sorted(maps.Keys(metadata)) {
		switch key {
		case "name", "namespace":
		case "labels", "annotations":
			if _, _, err := unstructured.NestedStringMap(metadata, key); err != nil {
				return fmt.Errorf("metadata.%s: must map keys to text; put each value in quotes", key)
			}
		default:
			return fmt.Errorf("metadata.%.80s: cannot be set; use name, namespace, labels or annotations", key)
		}
	}
	if name := obj.GetName(); name == "" || len(content.IsPathSegmentName(name)) > 0 {
		return errors.New("metadata.name: must be the object's name")
	}
	if obj.GetKind() == "Secret" {
		if err := definition.CheckSecretName(obj.GetName()); err != nil {
			return fmt.Errorf("metadata.name: %w", err)
		}
		for key, value := range obj.GetLabels() {
			if err := definition.CheckSecretLabel(key, value); err != nil {
				return fmt.Errorf("metadata.labels.%s: %w", key, err)
			}
		}
	}
	if given, ok := metadata["namespace"]; ok && given != "" && given != namespace {
		return errors.New("metadata.namespace: a definition acts only in its own namespace; remove it")
	}
	return nil
}
