package compat

import (
	"bytes"
	"compress/gzip"
	"encoding/base64"
	"fmt"
	"io"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"

	api "github.com/wheelhouse-operator/wheelhouse/libs/api/v1beta2"
	"github.com/wheelhouse-operator/wheelhouse/tests/cluster"
)

const (
	recordPrefix     = "sh.helm.release.v1."
	recordAnnotation = "wheelhouse.dev/record"
	keptPrefix       = "wheelhouse-kept-"
)

// snapshot returns every stored value: the custom resources, the namespace's objects and the kept copies.
func (s site) snapshot() facts {
	f := facts{}
	for _, kind := range []schema.GroupVersionKind{
		kindSSC, kindSSP, kindRepo, kindConfig, kindSecret, kindConfigMap, kindService, kindAccount, kindDeployment, kindSlice,
	} {
		var all unstructured.UnstructuredList
		all.SetGroupVersionKind(kind.GroupVersion().WithKind(kind.Kind + "List"))
		must(s.T, s.plane.Client.List(s.Context(), &all))
		for _, obj := range all.Items {
			ours := obj.GetNamespace() == "" || obj.GetNamespace() == namespace || strings.HasPrefix(obj.GetName(), keptPrefix)
			if ours && obj.GetLabels()["endpointslice.kubernetes.io/managed-by"] != "endpointslice-controller.k8s.io" {
				f.addValues(kind.Kind+" "+obj.GetName()+": ", s.lasting(obj))
			}
		}
	}
	return f
}

// lasting returns an object without what may change at any time, and with
// what may gain keys opened up, so that its keys are compared one by one.
func (s site) lasting(obj unstructured.Unstructured) map[string]any {
	for _, path := range [][]string{
		{"metadata", "resourceVersion"}, {"metadata", "managedFields"}, {"metadata", "annotations", api.AnnotationReconcile},
	} {
		unstructured.RemoveNestedField(obj.Object, path...)
	}
	metadata, status := object(obj.Object["metadata"]), object(obj.Object["status"])
	if conditions, ok := status["conditions"]; ok {
		byType := map[string]any{}
		for _, item := range list(conditions) {
			delete(object(item), "message")
			byType[fmt.Sprint(object(item)["type"])] = item
		}
		status["conditions"] = byType
	}
	switch {
	case obj.GroupVersionKind() == kindDeployment:
		// Kubernetes writes these.
		delete(obj.Object, "status")
	case strings.HasPrefix(obj.GetName(), recordPrefix):
		// Helm's format dates every write, also one that only adds a key.
		delete(object(metadata["labels"]), "modifiedAt")
		if text, ok := obj.GetAnnotations()[recordAnnotation]; ok {
			record := object(decode(s.T, text))
			// This digest follows the cluster's APIs, to which an upgrade may add.
			if record["apis"] != nil {
				record["apis"] = present
			}
			object(metadata["annotations"])[recordAnnotation] = record
		}
		data := object(obj.Object["data"])
		data["release"] = s.unpackRelease(data["release"].(string))
	}
	return obj.Object
}

// unpackRelease undoes the Secret's base64, and Helm's base64 and gzip.
func (s site) unpackRelease(packed string) any {
	unzipped, err := gzip.NewReader(bytes.NewReader(s.fromBase64(string(s.fromBase64(packed)))))
	must(s.T, err)
	text, err := io.ReadAll(unzipped)
	must(s.T, err)
	return decode(s.T, string(text))
}

func (s site) fromBase64(text string) []byte {
	data, err := base64.StdEncoding.DecodeString(text)
	must(s.T, err)
	return data
}

// forbidden reports whether a request is a write that taking over must not make.
// Statuses and existing Helm records may gain keys, and the snapshot checks that they lose none.
func forbidden(r cluster.Request) bool {
	switch {
	case !r.Write(), r.Object.Subresource == "status":
		return false
	case strings.HasPrefix(r.Object.Name, recordPrefix):
		return r.Verb == "create" || r.Verb == "delete"
	}
	return r.Object.Namespace == namespace || strings.HasPrefix(r.Object.Name, keptPrefix)
}
