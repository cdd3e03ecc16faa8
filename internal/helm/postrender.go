package helm

import (
	"cmp"
	"fmt"
	"reflect"
	"strings"

	"sigs.k8s.io/yaml"

	"github.com/wheelhouse-operator/wheelhouse/internal/kube"
	api "github.com/wheelhouse-operator/wheelhouse/libs/api/v1beta2"
)

// PostRendersHooks reports whether post-rendering covers the hooks, as it does by default under Helm 4.
func PostRendersHooks(changes *api.PostRender, version api.HelmVersion) bool {
	return changes != nil && (changes.Hooks == api.HooksInclude || changes.Hooks == "" && version == api.Helm4)
}

// postRender makes the changes. A document that none of them touches keeps its text.
func (o *output) postRender(changes *api.PostRender, version api.HelmVersion) error {
	if changes == nil || len(changes.Patches)+len(changes.Images) == 0 {
		return nil
	}
	documents, withHooks := o.documents, PostRendersHooks(changes, version)
	if withHooks {
		for _, h := range o.hooks {
			documents = append(documents, document{template: h.Path, content: h.Manifest})
		}
	}
	documents, err := rewrite(documents, changes)
	if err != nil || !withHooks {
		o.documents = documents
		return err
	}
	// A patch may have changed a hook's weight, or made an object a hook, and Helm 4 sorts afterwards.
	files := map[string]string{}
	for _, d := range documents {
		files[d.template] += "---\n" + strings.TrimSuffix(d.content, "\n") + "\n"
	}
	o.hooks, o.documents, err = engineOf(version).sort(files)
	return err
}

// rewrite reads documents as Helm's client would, since Kustomize is stricter
// about repeated keys, and takes an unquoted no for a string.
func rewrite(documents []document, changes *api.PostRender) (rewritten []document, err error) {
	var objects []map[string]any
	ends := make([]int, len(documents))
	for i, d := range documents {
		decoded, err := kube.Decode("# Source: " + d.template + "\n" + d.content + "\n")
		if err != nil {
			return nil, err
		}
		for _, obj := range decoded {
			objects = append(objects, withPlainAnnotations(obj.Object))
		}
		ends[i] = len(objects)
	}
	results, err := kustomize(objects, changes)
	if err != nil {
		return nil, err
	}
	start := 0
	for i, d := range documents {
		if before, after := objects[start:ends[i]], results[start:ends[i]]; len(before) > 0 && !reflect.DeepEqual(before, after) {
			if d.content, err = asYAML(after); err != nil {
				return nil, fmt.Errorf("%s: %w", d.template, err)
			}
		}
		if start = ends[i]; d.content != "" {
			rewritten = append(rewritten, d)
		}
	}
	return rewritten, nil
}

// withPlainAnnotations spells annotations as the API server will store them, which Kustomize leaves as they are.
func withPlainAnnotations(obj map[string]any) map[string]any {
	metadata, _ := obj["metadata"].(map[string]any)
	annotations, _ := metadata["annotations"].(map[string]any)
	for key, value := range annotations {
		annotations[key] = cmp.Or[any](value, "")
	}
	if len(annotations) == 0 {
		delete(metadata, "annotations")
	}
	return obj
}

// asYAML leaves out the objects that are nil.
func asYAML(objects []map[string]any) (string, error) {
	var texts []string
	for _, obj := range objects {
		if obj == nil {
			continue
		}
		text, err := yaml.Marshal(obj)
		if err != nil {
			return "", err
		}
		texts = append(texts, string(text))
	}
	return strings.TrimSuffix(strings.Join(texts, "---\n"), "\n"), nil
}
