// Package objectdiff shows how an object changes, without showing a secret.
package objectdiff

import (
	"fmt"
	"reflect"
	"strings"

	"github.com/pmezard/go-difflib/difflib"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/yaml"

	"github.com/wheelhouse-operator/wheelhouse/internal/kube"
)

const (
	hidden = "***"
	// maxLines bounds one object's diff.
	maxLines = 2000
)

// Of is a unified diff of two states of an object, either of which may be nil.
// mask hides the secrets in a text. A Secret's data is hidden whatever it holds.
func Of(before, after *unstructured.Unstructured, mask func(string) string) string {
	a, b := essence(before), essence(after)
	for _, obj := range []*unstructured.Unstructured{before, after} {
		if obj != nil && obj.GroupVersionKind().GroupKind() == kube.SecretKind {
			for _, field := range []string{"data", "stringData"} {
				conceal(a[field], b[field], func(string) string { return hidden })
			}
			break
		}
	}
	conceal(a, b, mask)
	diff, _ := difflib.GetUnifiedDiffString(difflib.UnifiedDiff{A: lines(a), B: lines(b), Context: 3}) // it writes to a buffer
	if all := strings.SplitAfter(diff, "\n"); len(all) > maxLines+1 {
		diff = strings.Join(all[:maxLines], "") + fmt.Sprintf("@@ %d more lines @@\n", len(all)-1-maxLines)
	}
	return mask(diff) // for the keys
}

// essence is a copy without what the server keeps for itself.
func essence(obj *unstructured.Unstructured) map[string]any {
	if obj == nil {
		return nil
	}
	fields := obj.DeepCopy().Object
	delete(fields, "status")
	for _, name := range []string{"managedFields", "resourceVersion", "uid", "generation", "creationTimestamp"} {
		unstructured.RemoveNestedField(fields, "metadata", name)
	}
	// It repeats the whole object, a Secret's data included.
	unstructured.RemoveNestedField(fields, "metadata", "annotations", "kubectl.kubernetes.io/last-applied-configuration")
	return fields
}

func lines(fields map[string]any) []string {
	if fields == nil {
		return nil
	}
	text, err := yaml.Marshal(fields)
	if err != nil {
		// YAML cannot hold every character that JSON can.
		return []string{fmt.Sprintf("%+q\n", fmt.Sprint(fields))}
	}
	return difflib.SplitLines(strings.TrimSuffix(string(text), "\n"))
}

// Restarts reports whether a change makes a workload replace its Pods.
func Restarts(before, after *unstructured.Unstructured) bool {
	if before == nil || after == nil || after.GroupVersionKind().Group != "apps" || after.GetKind() == "ReplicaSet" {
		return false
	}
	field := func(obj *unstructured.Unstructured, path ...string) any {
		value, _, _ := unstructured.NestedFieldNoCopy(obj.Object, path...)
		return value
	}
	return field(after, "spec", "updateStrategy", "type") != "OnDelete" && field(after, "spec", "paused") != true &&
		!reflect.DeepEqual(field(before, "spec", "template"), field(after, "spec", "template"))
}
