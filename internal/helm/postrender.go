package helm

import (
	"encoding/json"
	"errors"
	"strings"
	"sync"

	"sigs.k8s.io/kustomize/api/krusty"
	"sigs.k8s.io/kustomize/api/types"
	"sigs.k8s.io/kustomize/kyaml/filesys"
	"sigs.k8s.io/kustomize/kyaml/resid"
	"sigs.k8s.io/yaml"

	api "github.com/wheelhouse-operator/wheelhouse/libs/api/v1beta2"
)

// kustomizing serializes builds, which share a global schema.
var kustomizing sync.Mutex

// postRender runs Kustomize in memory. A patch is always inline, so it can name no file or URL.
func postRender(manifest string, changes *api.PostRender) (string, error) {
	if changes == nil || len(changes.Patches)+len(changes.Images) == 0 || strings.TrimSpace(manifest) == "" {
		return manifest, nil
	}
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
	config, err := json.Marshal(k)
	if err != nil {
		return "", err
	}
	files := filesys.MakeFsInMemory()
	if err := errors.Join(files.WriteFile("/kustomization.yaml", config), files.WriteFile("/manifest.yaml", []byte(manifest))); err != nil {
		return "", err
	}

	kustomizing.Lock()
	defer kustomizing.Unlock()
	result, err := krusty.MakeKustomizer(krusty.MakeDefaultOptions()).Run(files, "/")
	if err != nil {
		return "", err
	}
	out, err := result.AsYaml()
	return string(out), err
}
