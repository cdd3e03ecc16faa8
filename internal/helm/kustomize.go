package helm

import (
	"bytes"
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/kustomize/api/types"
	"sigs.k8s.io/kustomize/kyaml/resid"
	"sigs.k8s.io/yaml"

	builder "github.com/wheelhouse-operator/wheelhouse/internal/kustomize"
	api "github.com/wheelhouse-operator/wheelhouse/libs/api/v1beta2"
)

// indexField carries an object's place through Kustomize. An annotation would be lost to a patch that replaces them all.
const indexField = "wheelhouseIndex"

// kustomize returns each object as the changes leave it, or nil if they delete it.
//
// Kustomize refuses two objects of one name, which Helm allows, such as a hook and
// its lasting twin. So the twins take turns, and each build has every name that a patch may ask for.
func kustomize(objects []map[string]any, changes *api.PostRender) ([]map[string]any, error) {
	var turns [][]int
	places := map[resid.ResId]int{}
	inputs := make([]*unstructured.Unstructured, len(objects))
	rounds := 0
	for i, content := range objects {
		obj := (&unstructured.Unstructured{Object: content}).DeepCopy()
		if obj.Object[indexField], inputs[i] = int64(i), obj; obj.GetName() == "" {
			obj.SetName(standInName(obj))
		}
		id := idOf(obj)
		if _, seen := places[id]; !seen {
			places[id], turns = len(turns), append(turns, nil)
		}
		turns[places[id]] = append(turns[places[id]], i)
		rounds = max(rounds, len(turns[places[id]]))
	}

	results := make([]map[string]any, len(objects))
	for round := range rounds {
		var members []*unstructured.Unstructured
		for _, twins := range turns {
			members = append(members, inputs[twins[min(round, len(twins)-1)]])
		}
		built, err := build(members, changes)
		if err != nil {
			return nil, err
		}
		for _, obj := range built {
			index, kept := obj.Object[indexField].(int64)
			if !kept { // a patch has replaced the whole object
				at := slices.IndexFunc(members, func(m *unstructured.Unstructured) bool { return idOf(m) == idOf(obj) })
				if at < 0 {
					return nil, fmt.Errorf("a patch replaces a whole object with the %s %s; patch its fields instead", obj.GetKind(), obj.GetName())
				}
				index = members[at].Object[indexField].(int64)
			}
			delete(obj.Object, indexField)
			if original := (&unstructured.Unstructured{Object: objects[index]}); original.GetName() == "" && obj.GetName() == standInName(original) {
				obj.SetName("")
			}
			results[index] = obj.Object
		}
	}
	return results, nil
}

// standInName is for a hook that has only a generateName, since Kustomize needs a name.
func standInName(obj *unstructured.Unstructured) string { return obj.GetGenerateName() + "generated" }

func idOf(obj *unstructured.Unstructured) resid.ResId {
	kind := obj.GroupVersionKind()
	id := resid.NewResIdWithNamespace(resid.NewGvk(kind.Group, kind.Version, kind.Kind), obj.GetName(), obj.GetNamespace())
	id.Namespace = id.EffectiveNamespace()
	return id
}

// build runs Kustomize in memory. A patch is always inline, so it can name no file or URL.
func build(objects []*unstructured.Unstructured, changes *api.PostRender) ([]*unstructured.Unstructured, error) {
	var manifest bytes.Buffer
	for _, obj := range objects {
		// Not JSON: a patched field keeps its quotes, so a number would become a string.
		text, err := yaml.Marshal(obj.Object)
		if err != nil {
			return nil, err
		}
		manifest.WriteString("---\n" + string(text))
	}
	config, err := json.Marshal(kustomization(changes))
	if err != nil {
		return nil, err
	}
	return builder.Build(builder.Files{"/" + builder.FileName: config, "/manifest.yaml": manifest.Bytes()}, "/")
}

func kustomization(changes *api.PostRender) types.Kustomization {
	k := types.Kustomization{Resources: []string{"manifest.yaml"}}
	for _, p := range changes.Patches {
		patch := types.Patch{Patch: strings.TrimPrefix(p.Patch, "\ufeff")}
		// Kustomize reads a list in flow style as JSON, where people leave the quotes out.
		if strings.HasPrefix(strings.TrimSpace(patch.Patch), "[") {
			if strict, err := yaml.YAMLToJSON([]byte(patch.Patch)); err == nil {
				patch.Patch = string(strict)
			}
		}
		if t := p.Target; t != nil {
			patch.Target = &types.Selector{
				ResId:         resid.ResId{Gvk: resid.Gvk{Group: t.Group, Version: t.Version, Kind: t.Kind}, Name: t.Name, Namespace: t.Namespace},
				LabelSelector: t.LabelSelector, AnnotationSelector: t.AnnotationSelector,
			}
		}
		k.Patches = append(k.Patches, patch)
	}
	for _, image := range changes.Images {
		k.Images = append(k.Images, types.Image{Name: image.Name, NewName: image.NewName, NewTag: image.NewTag, Digest: image.Digest})
	}
	return k
}
