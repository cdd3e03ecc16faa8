package gitcharts

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"regexp"
	"slices"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/wheelhouse-operator/wheelhouse/internal/digest"
	"github.com/wheelhouse-operator/wheelhouse/internal/manifestfile"
)

// manifestsVersion is the version of every folder of manifests, which has none of its own.
const manifestsVersion = "0.0.0"

// notPlainInYAML matches the characters that JSON may hold as they are, and YAML may not.
var notPlainInYAML = regexp.MustCompile(`[\x{7f}-\x{9f}\x{feff}\x{fffe}\x{ffff}]`)

// manifestsAsChart builds a Kustomization, or reads a folder of manifests, and wraps the objects in a chart.
//
// The chart's digest decides about upgrades, so what is written here must never change. It depends
// on the objects alone, and not on comments, on their order or on the files that they are in.
func manifestsAsChart(fsys fs.FS, folder, name string) (files, error) {
	objects, err := manifestfile.ReadFS(fsys, []string{folder}, manifestfile.Options{})
	if err != nil {
		return nil, err
	}
	if len(objects) == 0 {
		return nil, errors.New("it has no Chart.yaml and no manifests; commit some, or delete the service config to uninstall its release")
	}
	slices.SortStableFunc(objects, compareObjects)
	// JSON, because Helm trims the space around a document, which would change a block of text at its end.
	// It also escapes the < of "<no value>", which Helm removes from all output.
	var manifest bytes.Buffer
	encoder := json.NewEncoder(&manifest)
	encoder.SetIndent("", " ")
	for i, obj := range objects {
		switch {
		case obj.Encrypted:
			return nil, fmt.Errorf("%s: it is encrypted with SOPS, and a chart is not decrypted; move it to the files of a Source with spec.decryption", obj.Source)
		case obj.GetName() == "":
			return nil, fmt.Errorf("%s: the %s has no metadata.name; add one", obj.Source, obj.GetKind())
		case i > 0 && compareObjects(objects[i-1], obj) == 0:
			return nil, fmt.Errorf("%s: the %s %q is also defined at %s; remove one", obj.Source, obj.GetKind(), obj.GetName(), objects[i-1].Source)
		}
		// A file that was exported from a cluster has these, and the server refuses to create an object with them.
		for _, field := range []string{"resourceVersion", "uid", "creationTimestamp", "generation", "managedFields", "selfLink"} {
			unstructured.RemoveNestedField(obj.Object, "metadata", field)
		}
		manifest.WriteString("---\n")
		if err := encoder.Encode(obj.Object); err != nil {
			return nil, fmt.Errorf("%s: %w", obj.Source, err)
		}
	}
	text := notPlainInYAML.ReplaceAllFunc(manifest.Bytes(), func(char []byte) []byte { return fmt.Appendf(nil, `\u%04x`, bytes.Runes(char)[0]) })
	return files{
		chartFile:        fmt.Appendf(nil, "apiVersion: v2\nname: %q\nversion: %s\n", name, manifestsVersion),
		"manifests.yaml": text,
		// The objects are a file that the template prints, so they are never read as a template. The digest
		// is there because a revision that the Helm CLI has made is recognized by its templates.
		"templates/manifests.yaml": fmt.Appendf(nil, "{{/* %s */}}{{ .Files.Get \"manifests.yaml\" }}", digest.Of(text)),
	}, nil
}

func compareObjects(a, b manifestfile.Object) int {
	return cmp.Or(
		cmp.Compare(a.GetKind(), b.GetKind()), cmp.Compare(a.GroupVersionKind().Group, b.GroupVersionKind().Group),
		cmp.Compare(a.GetNamespace(), b.GetNamespace()), cmp.Compare(a.GetName(), b.GetName()),
	)
}
