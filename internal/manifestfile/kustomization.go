package manifestfile

import (
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"path"
	"slices"
	"strings"

	"sigs.k8s.io/kustomize/api/konfig"
	"sigs.k8s.io/kustomize/api/types"

	"github.com/wheelhouse-operator/wheelhouse/internal/kustomize"
)

// kustomization is one file of a build.
type kustomization struct {
	types.Kustomization
	build *build
	dir   string
	place place
	// above are the absolute folders of the Kustomizations that led here, and its own.
	above []string
}

// gather puts all that the build reads in memory.
func (b *build) gather() error {
	b.files, b.used = kustomize.Files{}, map[string]bool{}
	k, err := b.include(b.dir, nil)
	if err == nil {
		b.root, b.isComponent = k.place, k.Kind == types.ComponentKind
	}
	return err
}

func (b *build) include(dir string, above []string) (*kustomization, error) {
	if slices.Contains(above, b.absolute(dir)) || len(above) > maxFolderDepth {
		return nil, fmt.Errorf("%s: includes itself; remove one reference of the cycle", printable(dir))
	}
	k := &kustomization{build: b, dir: dir, above: append(slices.Clone(above), b.absolute(dir))}
	if err := errors.Join(b.count(1), k.read()); err != nil {
		return nil, err
	}
	if len(k.HelmCharts) > 0 || k.HelmGlobals != nil {
		return nil, k.fault(errHelmCharts, "helmCharts")
	}
	for _, step := range []func() error{k.gatherResources, k.gatherGenerators, k.gatherComponents, k.gatherPatches, k.gatherSettings, k.gatherPlugins} {
		if err := step(); err != nil {
			return nil, err
		}
	}
	// JSON leaves an empty list out, and Kustomize refuses a file with no field.
	k.MetaData = &types.ObjectMeta{}
	text, err := json.Marshal(k.Kustomization)
	b.files[path.Join(b.absolute(dir), kustomize.FileName)] = text
	return k, err
}

var errHelmCharts = errors.New("a Kustomization may not render charts here; declare a service config for each chart")

func (k *kustomization) read() error {
	var found []string
	for _, name := range konfig.RecognizedKustomizationFileNames() {
		file := path.Join(k.dir, name)
		if _, err := fs.Stat(k.build.fsys, file); err == nil {
			found = append(found, file)
		} else if !errors.Is(err, fs.ErrNotExist) {
			return fileError{file, err}
		}
	}
	if len(found) != 1 {
		return fmt.Errorf("%s: the folder has %d Kustomization files; give it one kustomization.yaml", printable(k.dir), len(found))
	}
	name, data, err := k.build.load(found[0])
	if err != nil {
		return err
	}
	text, err := decodeText(data)
	if err == nil {
		k.place.file = name
		err = k.decode(split(text))
	}
	if err != nil {
		return fmt.Errorf("%s: %w", name, err)
	}
	return nil
}

func (k *kustomization) decode(docs []document) error {
	if len(docs) > 1 {
		return docs[1].errorAt(1, "a Kustomization is one document; move this one to a file under resources")
	}
	if len(docs) == 1 {
		k.place.doc = docs[0]
		value, err := docs[0].parse()
		if err != nil {
			return err
		}
		text, _ := json.Marshal(value) // it came from JSON
		if err := k.Unmarshal(text); err != nil {
			return docs[0].errorAt(1, "%s; correct it", printable(strings.Replace(err.Error(), "json: ", "", 1)))
		}
	}
	if k.FixKustomization(); k.CheckEmpty() != nil {
		return errors.New("is empty; write `resources: []` if it is meant to build nothing")
	}
	return nil
}

// fault puts the file and the line of a field before an error.
func (k *kustomization) fault(err error, field ...any) error {
	if err == nil {
		return nil
	}
	file, line := Object{place: k.place}.Locate(field...)
	return fmt.Errorf("%s:%d: %s: %w", file, line, field[0], err)
}

func (k *kustomization) gatherResources() error  { return k.gatherList("resources", k.Resources) }
func (k *kustomization) gatherComponents() error { return k.gatherList("components", k.Components) }

func (k *kustomization) gatherList(field string, refs []string) error {
	for i, ref := range refs {
		name, isDir, err := k.resolve(ref)
		// With this prefix, Kustomize takes no name for that of a Git repository.
		refs[i] = "./" + path.Clean(ref)
		switch {
		case err != nil:
		case isDir:
			_, err = k.build.include(name, k.above)
		default:
			refs[i] += preparedSuffix
			var objects []Object
			if objects, err = k.build.objectsOf(name); err == nil {
				k.build.files[k.build.absolute(name)+preparedSuffix], err = k.build.annotated(objects, false)
			}
		}
		if err != nil {
			return k.fault(err, field, i)
		}
	}
	return nil
}

func (k *kustomization) gatherGenerators() error {
	for i := range k.ConfigMapGenerator {
		if err := k.gatherGenerator(&k.ConfigMapGenerator[i].GeneratorArgs, "configMapGenerator", i); err != nil {
			return err
		}
	}
	for i := range k.SecretGenerator {
		if err := k.gatherGenerator(&k.SecretGenerator[i].GeneratorArgs, "secretGenerator", i); err != nil {
			return err
		}
	}
	return nil
}

func (k *kustomization) gatherGenerator(args *types.GeneratorArgs, field ...any) error {
	encrypted, err := k.gatherSources(args.KvPairSources)
	if err = errors.Join(err, k.build.count(1)); err != nil {
		return k.fault(err, field...)
	}
	at := k.place
	at.generator = field
	args.Options = types.MergeGlobalOptionsIntoLocal(args.Options, &types.GeneratorOptions{
		Annotations: map[string]string{k.build.note(origin{place: at, encrypted: encrypted}): "x"},
	})
	return nil
}

func (k *kustomization) gatherSources(sources types.KvPairSources) (encrypted bool, _ error) {
	for i, literal := range sources.LiteralSources {
		if strings.Index(literal, "=") < 1 { // Kustomize's own error would quote them all
			return false, fmt.Errorf("literal %d has no key; write it as key=value", i+1)
		}
	}
	refs := slices.Clone(sources.EnvSources)
	for _, source := range sources.FileSources {
		refs = append(refs, source[strings.Index(source, "=")+1:]) // it is key=file, or a file
	}
	return k.copyFiles(append(refs, sources.EnvSource)...)
}

//nolint:staticcheck // users' files still have the two deprecated fields, and Kustomize still reads them
func (k *kustomization) gatherPatches() error {
	for i, patch := range k.PatchesStrategicMerge {
		if ref := string(patch); !isInline(ref) {
			if err := k.preparePatch(&ref); err != nil {
				return k.fault(err, "patchesStrategicMerge", i)
			}
			k.PatchesStrategicMerge[i] = types.PatchStrategicMerge(ref)
		}
	}
	for i := range k.Patches {
		if err := k.preparePatch(&k.Patches[i].Path); err != nil {
			return k.fault(err, "patches", i)
		}
	}
	for i := range k.PatchesJson6902 {
		if err := k.preparePatch(&k.PatchesJson6902[i].Path); err != nil {
			return k.fault(err, "patchesJson6902", i)
		}
	}
	return nil
}

func (k *kustomization) gatherSettings() error {
	for i, replacement := range k.Replacements {
		if _, err := k.copyFiles(replacement.Path); err != nil {
			return k.fault(err, "replacements", i)
		}
	}
	for i, refs := range [][]string{k.Configurations, k.Crds, {k.OpenAPI["path"]}} {
		if _, err := k.copyFiles(refs...); err != nil {
			return k.fault(err, []string{"configurations", "crds", "openapi"}[i])
		}
	}
	return nil
}
