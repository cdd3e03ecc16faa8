package helm

import (
	"context"
	"encoding/json"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	utiljson "k8s.io/apimachinery/pkg/util/json"
	"k8s.io/client-go/dynamic"

	"github.com/wheelhouse-operator/wheelhouse/internal/kube"
	"github.com/wheelhouse-operator/wheelhouse/internal/redact"
)

// LookupKey is what one call of a template's lookup asks for.
type LookupKey struct {
	Kind schema.GroupVersionKind
	// Without a Name, it asks for a list. A kind that has no namespaces ignores Namespace.
	Namespace, Name string
	// Resource is set when the chart's own crds/ bring the kind, which the cluster may not serve yet.
	Resource *kube.Resource
}

// Lookup returns an object or a list as JSON, or nil if it is not found.
type Lookup func(ctx context.Context, key LookupKey) (json []byte, err error)

// LookupIn reads from a cluster. As with Helm, an API version that is not served
// is an error, and a kind that a served one lacks is not found. The values of the
// Secrets that it hands out are noted on ctx, to be masked.
func LookupIn(target kube.Target) Lookup {
	return func(ctx context.Context, key LookupKey) ([]byte, error) {
		resource := key.Resource
		if resource == nil {
			found, err := target.APIs.Find(ctx, key.Kind)
			if kube.IsNotServed(err) || err == nil && found.Version != key.Kind.Version {
				// Find has just asked the cluster again.
				if served, _ := target.APIs.Since(ctx, time.Time{}); served != nil && served.Has(key.Kind.GroupVersion()) {
					return nil, nil
				}
			}
			if err != nil {
				return nil, err
			}
			resource = &found
		}
		if !resource.Namespaced {
			key.Namespace = ""
		}
		content, err := read(ctx, target.Dynamic.Resource(resource.GroupVersionResource).Namespace(key.Namespace), key.Name)
		if apierrors.IsNotFound(err) {
			return nil, nil
		}
		if err != nil {
			return nil, err
		}
		return json.Marshal(content)
	}
}

func read(ctx context.Context, client dynamic.ResourceInterface, name string) (map[string]any, error) {
	if name != "" {
		obj, err := client.Get(ctx, name, metav1.GetOptions{})
		if err != nil {
			return nil, err
		}
		noteIfSecret(ctx, obj)
		return obj.UnstructuredContent(), nil
	}
	list, err := client.List(ctx, metav1.ListOptions{})
	if err != nil {
		return nil, err
	}
	for i := range list.Items {
		noteIfSecret(ctx, &list.Items[i])
	}
	return list.UnstructuredContent(), nil
}

func noteIfSecret(ctx context.Context, obj *unstructured.Unstructured) {
	if obj.GroupVersionKind().GroupKind() == kube.SecretKind {
		redact.NoteSecret(ctx, obj.Object)
	}
}

// lookupClient presents a Lookup as the client that Helm's engine wants, of
// which the engine calls only Namespace, Get and List.
type lookupClient struct {
	dynamic.ResourceInterface
	// ctx is the render's. The engine passes one of its own, which never ends.
	ctx     context.Context
	lookup  Lookup
	brought kube.Kinds
	key     LookupKey
}

// GetClientFor calls every kind namespaced, and leaves it to the Lookup to know better.
func (c lookupClient) GetClientFor(apiVersion, kind string) (dynamic.NamespaceableResourceInterface, bool, error) {
	c.key.Kind = schema.FromAPIVersionAndKind(apiVersion, kind)
	if resource, ok := c.brought[c.key.Kind]; ok {
		c.key.Resource = &resource
	}
	return c, true, nil
}

func (c lookupClient) Namespace(name string) dynamic.ResourceInterface {
	c.key.Namespace = name
	return c
}

func (c lookupClient) Get(_ context.Context, name string, _ metav1.GetOptions, _ ...string) (*unstructured.Unstructured, error) {
	c.key.Name = name
	content, err := c.content()
	return &unstructured.Unstructured{Object: content}, err
}

func (c lookupClient) List(context.Context, metav1.ListOptions) (*unstructured.UnstructuredList, error) {
	content, err := c.content()
	list := &unstructured.UnstructuredList{}
	list.SetUnstructuredContent(content)
	return list, err
}

func (c lookupClient) content() (content map[string]any, err error) {
	data, err := c.lookup(c.ctx, c.key)
	if err != nil {
		return nil, err
	}
	if data == nil {
		return nil, apierrors.NewNotFound(schema.GroupResource{}, c.key.Name)
	}
	err = utiljson.Unmarshal(data, &content)
	return content, err
}
