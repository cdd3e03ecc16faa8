package manifestfile

import (
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"path"
	"regexp"
	"slices"
	"strings"

	"sigs.k8s.io/kustomize/api/types"
	kubeyaml "sigs.k8s.io/yaml"

	"github.com/wheelhouse-operator/wheelhouse/internal/sops"
)

// preparedSuffix names a file as it was rewritten for Kustomize, since a generator may also want it as it is.
const preparedSuffix = "#prepared"

var (
	urlForm = regexp.MustCompile(`(?i)^(https?:|git::|[a-z0-9+]+://)`)
	// gitForm matches the names without a scheme that Kustomize would clone.
	gitForm = regexp.MustCompile(`(?i)^([a-z][a-z0-9-]*@|github\.com[/:])`)
)

func isInline(entry string) bool {
	return !urlForm.MatchString(entry) && (strings.Contains(entry, "\n") || strings.HasPrefix(entry, "{"))
}

// resolve returns the name of the file or folder that a Kustomization refers to.
func (k *kustomization) resolve(ref string) (name string, isDir bool, _ error) {
	// The address is not quoted, since it may hold a token.
	errRemote := errors.New("a remote file or base is not fetched; copy it beside these files, as `kustomize localize` does")
	name = path.Join(k.dir, ref)
	switch {
	case urlForm.MatchString(ref):
		return "", false, errRemote
	case path.IsAbs(ref) || !k.build.onDisk && !fs.ValidPath(name):
		return "", false, fmt.Errorf("%s leaves the root; copy it beside these files, and name it by a relative path", printable(ref))
	}
	info, err := fs.Stat(k.build.fsys, name)
	switch {
	case errors.Is(err, fs.ErrNotExist) && gitForm.MatchString(ref):
		return "", false, errRemote
	case err != nil:
		return "", false, fileError{name, err}
	}
	k.build.used[k.build.absolute(name)] = true
	return name, info.IsDir(), nil
}

// loadFile reads a file that a Kustomization refers to.
func (k *kustomization) loadFile(ref string) (name string, data []byte, err error) {
	name, isDir, err := k.resolve(ref)
	if err != nil {
		return "", nil, err
	}
	if isDir {
		return "", nil, fmt.Errorf("%s is a folder; name a file", printable(name))
	}
	_, data, err = k.build.load(name)
	return name, data, err
}

// copyFiles gives the build files as they are, or decrypted. An empty reference is a field that is not set.
func (k *kustomization) copyFiles(refs ...string) (anyEncrypted bool, _ error) {
	for _, ref := range refs {
		if ref == "" {
			continue
		}
		name, data, err := k.loadFile(ref)
		if err != nil {
			return false, err
		}
		data, encrypted, err := k.build.content(name, data)
		if err != nil {
			return false, fmt.Errorf("%s: %w", printable(name), err)
		}
		k.build.files[k.build.absolute(name)], anyEncrypted = data, anyEncrypted || encrypted
	}
	k.build.encrypted = k.build.encrypted || anyEncrypted
	return anyEncrypted, nil
}

// preparePatch gives the build the file of a patch, and points ref at it.
func (k *kustomization) preparePatch(ref *string) error {
	if *ref == "" {
		return nil
	}
	name, data, err := k.loadFile(*ref)
	if err != nil {
		return err
	}
	*ref += preparedSuffix
	prepared := k.build.absolute(name) + preparedSuffix
	objects, err := k.build.parse(printable(name), data)
	if err == nil {
		k.build.files[prepared], err = k.build.annotated(objects, true)
		return err
	}
	text, _ := decodeText(data) // Trees reports that
	if _, notYAML := Trees(data); notYAML != nil || sops.Mentioned(text) {
		return err
	}
	// A JSON patch is no object, and a patch with a target needs no apiVersion.
	k.build.files[prepared] = []byte(text)
	return nil
}

// pluginFiles are the fields in which Kustomize's built-in generators and transformers name files.
type pluginFiles struct {
	types.KvPairSources
	Path           string   `json:"path"`
	Paths          []string `json:"paths"`
	TargetFilePath string   `json:"targetFilePath"`
	Replacements   []struct {
		Path string `json:"path"`
	} `json:"replacements"`
}

// gatherPlugins admits the built-in generators and transformers, and writes each inline.
func (k *kustomization) gatherPlugins() error {
	for n, entries := range [][]string{k.Generators, k.Transformers, k.Validators} {
		for i := range entries {
			if err := k.gatherPlugin(&entries[i]); err != nil {
				return k.fault(err, []string{"generators", "transformers", "validators"}[n], i)
			}
		}
	}
	return nil
}

func (k *kustomization) gatherPlugin(entry *string) (err error) {
	name, data := "the entry", []byte(*entry)
	if !isInline(*entry) {
		if name, data, err = k.loadFile(*entry); err != nil {
			return err
		}
	}
	configs, err := k.build.parse(printable(name), data)
	if err != nil {
		return err
	}
	*entry = "---\n"
	for _, config := range configs {
		k.build.encrypted = k.build.encrypted || config.Encrypted
		switch {
		case config.GetAPIVersion() != "builtin":
			return fmt.Errorf("%s is a plugin, and none is run; commit what it generates, or for SOPS list the encrypted file under resources", printable(config.GetKind()))
		case config.GetKind() == "HelmChartInflationGenerator":
			return errHelmCharts
		case config.GetName() == "":
			return fmt.Errorf("the %s has no metadata.name; add one", printable(config.GetKind()))
		}
		var named pluginFiles
		text, _ := json.Marshal(config.Object) // it came from JSON
		if json.Unmarshal(text, &named) != nil {
			return fmt.Errorf("a field of the %s that names files has the wrong type; correct it", printable(config.GetKind()))
		}
		refs := append(slices.DeleteFunc(named.Paths, isInline), named.Path, named.TargetFilePath)
		for _, replacement := range named.Replacements {
			refs = append(refs, replacement.Path)
		}
		if _, err := k.copyFiles(refs...); err != nil {
			return err
		}
		if _, err := k.gatherSources(named.KvPairSources); err != nil {
			return err
		}
		if text, err = kubeyaml.JSONToYAML(text); err != nil {
			return err
		}
		*entry += string(text) + "---\n"
	}
	return nil
}
