// Package kustomize runs Kustomize on files in memory.
//
// Kustomize fetches what a Kustomization names by URL, and has no switch
// against that. So the caller must pass no such name.
package kustomize

import (
	"errors"
	"fmt"
	"io/fs"
	"path"
	"sync"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	utiljson "k8s.io/apimachinery/pkg/util/json"
	"sigs.k8s.io/kustomize/api/krusty"
	"sigs.k8s.io/kustomize/api/types"
	"sigs.k8s.io/kustomize/kyaml/filesys"
	"sigs.k8s.io/kustomize/kyaml/openapi"
)

// FileName is the name under which Files holds a folder's Kustomization.
const FileName = "kustomization.yaml"

// Files is all that a build can read, by absolute path.
type Files map[string][]byte

// building serializes builds, which share a global schema.
var building sync.Mutex

// Build returns the objects of the Kustomization in the folder dir.
func Build(files Files, dir string) (built []*unstructured.Unstructured, err error) {
	building.Lock()
	defer building.Unlock()
	builtIn := openapi.GetSchemaVersion()
	defer func() {
		// Kustomize panics on some input, such as a schema that it cannot parse.
		if recover() != nil {
			built, err = nil, errors.New("the Kustomize library fails on this input; try it with `kustomize build`")
		}
		// The openapi field of one Kustomization must not change how the next is built.
		if openapi.GetSchemaVersion() != builtIn {
			openapi.ResetOpenAPI()
		}
	}()
	options := krusty.MakeDefaultOptions()
	options.LoadRestrictions = types.LoadRestrictionsNone // files is the restriction
	result, err := krusty.MakeKustomizer(options).Run(memory{filesys.MakeFsInMemory(), files}, dir)
	if err != nil {
		return nil, err
	}
	for _, resource := range result.Resources() {
		obj := &unstructured.Unstructured{}
		data, err := resource.MarshalJSON()
		if err == nil {
			err = utiljson.Unmarshal(data, &obj.Object)
		}
		if err != nil {
			return nil, fmt.Errorf("%s: %w", resource.CurId(), err)
		}
		built = append(built, obj)
	}
	return built, nil
}

// memory answers the two calls that a build makes. Kustomize's own file system
// in memory refuses names with spaces or letters beyond ASCII.
type memory struct {
	filesys.FileSystem
	files Files
}

func (m memory) ReadFile(name string) ([]byte, error) {
	if data, found := m.files[name]; found {
		return data, nil
	}
	return nil, fs.ErrNotExist
}

func (m memory) CleanedAbs(name string) (filesys.ConfirmedDir, string, error) {
	if _, found := m.files[path.Join(name, FileName)]; found {
		return filesys.ConfirmedDir(name), "", nil
	}
	return "", "", fs.ErrNotExist
}
