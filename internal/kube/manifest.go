package kube

import (
	"bufio"
	"errors"
	"fmt"
	"io"
	"regexp"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	utiljson "k8s.io/apimachinery/pkg/util/json"
	utilyaml "k8s.io/apimachinery/pkg/util/yaml"
	"sigs.k8s.io/yaml"
)

var sourceComment = regexp.MustCompile(`(?m)^# Source: (.+)$`)

// Decode reads the objects of a rendered manifest. It skips empty documents and opens lists.
func Decode(manifest string) ([]*unstructured.Unstructured, error) {
	var objects []*unstructured.Unstructured
	documents := utilyaml.NewYAMLReader(bufio.NewReader(strings.NewReader(manifest)))
	for number := 1; ; number++ {
		document, err := documents.Read()
		if errors.Is(err, io.EOF) {
			return objects, nil
		}
		var content any
		var data []byte
		if err == nil {
			data, err = yaml.YAMLToJSON(document)
		}
		if err == nil {
			err = utiljson.Unmarshal(data, &content)
		}
		if err == nil {
			objects, err = appendObjects(objects, content)
		}
		if source := sourceComment.FindSubmatch(document); err != nil && source != nil {
			return nil, fmt.Errorf("%s: %w", source[1], err)
		} else if err != nil {
			return nil, fmt.Errorf("document %d: %w", number, err)
		}
	}
}

func appendObjects(objects []*unstructured.Unstructured, content any) (_ []*unstructured.Unstructured, err error) {
	fields, isMap := content.(map[string]any)
	if content == nil || isMap && len(fields) == 0 {
		return objects, nil
	}
	obj := &unstructured.Unstructured{Object: fields}
	if items, hasItems := fields["items"]; hasItems && strings.HasSuffix(obj.GetKind(), "List") {
		list, _ := items.([]any)
		for _, item := range list {
			// As for kubectl and Helm, the items of a ConfigMapList need not say what they are.
			if bare, ok := item.(map[string]any); ok && bare["kind"] == nil && bare["apiVersion"] == nil && len(bare) > 0 {
				bare["apiVersion"], bare["kind"] = obj.GetAPIVersion(), strings.TrimSuffix(obj.GetKind(), "List")
			}
			if objects, err = appendObjects(objects, item); err != nil {
				return nil, err
			}
		}
		return objects, nil
	}
	if obj.GetAPIVersion() == "" || obj.GetKind() == "" {
		return nil, errors.New("an object has no apiVersion or no kind")
	}
	return append(objects, obj), nil
}

// Kinds are resources by kind.
type Kinds map[schema.GroupVersionKind]Resource

// KindsOf returns the kinds that the CRDs among some objects serve.
func KindsOf(objects []*unstructured.Unstructured) Kinds {
	kinds := Kinds{}
	for _, obj := range objects {
		if obj.GroupVersionKind().GroupKind() != CRDKind {
			continue
		}
		text := func(path ...string) string {
			s, _, _ := unstructured.NestedString(obj.Object, path...)
			return s
		}
		field, _, _ := unstructured.NestedFieldNoCopy(obj.Object, "spec", "versions")
		versions, _ := field.([]any)
		for _, item := range versions {
			if version, _ := item.(map[string]any); version["served"] == true {
				name, _ := version["name"].(string)
				gv := schema.GroupVersion{Group: text("spec", "group"), Version: name}
				kinds[gv.WithKind(text("spec", "names", "kind"))] = Resource{
					gv.WithResource(text("spec", "names", "plural")), text("spec", "scope") == "Namespaced",
				}
			}
		}
	}
	return kinds
}

// Names lists the kinds as Served.Names does, in no order.
func (k Kinds) Names() []string {
	var names []string
	for kind := range k {
		names = append(names, kind.GroupVersion().String(), kind.GroupVersion().String()+"/"+kind.Kind)
	}
	return names
}
