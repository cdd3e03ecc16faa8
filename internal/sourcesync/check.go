package sourcesync

import (
	"encoding/base64"
	"fmt"
	"maps"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/util/validation"

	"github.com/wheelhouse-operator/wheelhouse/internal/kube"
	"github.com/wheelhouse-operator/wheelhouse/internal/lint"
	"github.com/wheelhouse-operator/wheelhouse/internal/manifestfile"
	api "github.com/wheelhouse-operator/wheelhouse/libs/api/v1beta2"
)

// MaxObjects limits a commit, so that its inventory fits a status.
const MaxObjects = 10000

// Check returns the errors that a Source finds in a commit, beyond those of lint.Check. None quotes a value.
func Check(objects []manifestfile.Object) (findings []lint.Finding) {
	seen := map[kube.Ref]manifestfile.Object{}
	for i, obj := range objects {
		report := func(message string, path ...string) {
			steps := make([]any, len(path))
			for i, step := range path {
				steps[i] = step
			}
			file, line := obj.Locate(steps...)
			findings = append(findings, lint.Finding{
				File: file, Line: line, Severity: lint.Error, Object: strings.TrimSpace(obj.GetKind() + " " + obj.GetName()), Field: strings.Join(path, "."), Message: message,
			})
		}
		if i == MaxObjects {
			report(fmt.Sprintf("the commit has %d objects, and the limit is %d; share them among several Sources", len(objects), MaxObjects))
			break
		}
		kind, applies := KindOf(obj.GroupVersionKind().GroupKind())
		if !applies {
			report("a Source applies only wheelhouse's own kinds, Namespaces, Secrets and ConfigMaps. Move this file to a folder outside spec.paths, "+
				"and make that folder a release: a ShturvalRepoConfig with spec.git offers it as a chart", "kind")
			continue
		}
		ref := Stored(kube.RefOf(obj.Unstructured))
		// lint.Check has the same rule for releases.
		if first, twice := seen[ref]; twice && kind.Group != api.GroupVersion.Group {
			file, line := first.Locate()
			report(fmt.Sprintf("is also defined at %s:%d; remove or rename one", file, line), "metadata", "name")
		}
		seen[ref] = obj
		checkObject(obj, kind, report)
	}
	return findings
}

func checkObject(obj manifestfile.Object, kind Kind, report func(message string, path ...string)) {
	if kind.Namespaced && obj.GetNamespace() == "" {
		report("is required; add it, or set namespace in a Kustomization", "metadata", "namespace")
	}
	if obj.Encrypted && kind.Kind != "Secret" && kind.Kind != "Namespace" {
		report("is in a SOPS file, and only a Secret keeps its values hidden; move it to a plain file, and its secret values to a Secret that spec.valuesFrom names", "kind")
	}
	if kind.Custom() {
		for _, key := range []string{api.AnnotationRollback, api.AnnotationAbort} {
			if _, there := obj.GetAnnotations()[key]; there {
				report("is a request for one moment, and Git would repeat it; remove it, and revert the commit or use the command line", "metadata", "annotations", key)
			}
		}
		return
	}

	if obj.GetAPIVersion() != "v1" {
		report("is not served; use v1", "apiVersion")
	}
	if obj.GetName() == "" {
		report("is required; add it", "metadata", "name")
	} else if len(validation.IsDNS1123Subdomain(obj.GetName())) > 0 {
		report("use only lower-case letters, digits, hyphens and dots", "metadata", "name")
	}
	for _, path := range [][]string{{"metadata", "labels"}, {"metadata", "annotations"}, {"data"}, {"stringData"}, {"binaryData"}} {
		value, _, _ := unstructured.NestedFieldNoCopy(obj.Object, path...)
		texts, isMap := value.(map[string]any)
		if value != nil && !isMap {
			report("must be a map", path...)
		}
		for _, key := range slices.Sorted(maps.Keys(texts)) {
			if text, isText := texts[key].(string); !isText {
				report("must be a string; put it in quotes", append(path, key)...)
			} else if _, err := base64.StdEncoding.DecodeString(text); err != nil && HoldsBase64(kind.Kind, path[0]) {
				report("is not base64; encode it, or move it to the field for plain text", append(path, key)...)
			}
		}
	}
}

// HoldsBase64 reports whether the values of a Secret's or a ConfigMap's field are in base64.
func HoldsBase64(kind, field string) bool {
	return field == "binaryData" || field == "data" && kind == "Secret"
}
