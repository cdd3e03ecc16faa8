// Package manifestfile reads Kubernetes objects from users' YAML and JSON files.
//
// Values mean what they mean to kubectl. The way a file was saved does not
// matter: line endings, a byte order mark, UTF-16, blank documents and List
// wrappers all give the same objects. An error names the file and the line,
// and quotes no value, since a file may hold Secrets.
package manifestfile

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
)

const (
	// MaxBytes limits a file, and each of its documents with aliases expanded.
	MaxBytes = 32 << 20
	// MaxDepth limits how deep mappings and lists nest.
	MaxDepth = 100
)

// Object is one object of a file. It has an apiVersion and a kind.
type Object struct {
	*unstructured.Unstructured
	// Source is the file and the line at which its document starts.
	Source string

	place place
}

// Read returns the objects of paths, in order. "-" stands for stdin, and a
// directory for the .yaml, .yml and .json files below it that are not hidden.
// A file that is named twice is read once.
func Read(paths []string, stdin io.Reader) ([]Object, error) {
	var objects []Object
	seen := map[string]bool{}
	for _, path := range paths {
		files, err := expand(path)
		if err != nil {
			return nil, err
		}
		for _, file := range files {
			if seen[filepath.Clean(file)] {
				continue
			}
			seen[filepath.Clean(file)] = true
			found, err := readFile(file, stdin)
			if err != nil {
				return nil, err
			}
			objects = append(objects, found...)
		}
	}
	return objects, nil
}

func expand(path string) ([]string, error) {
	if info, err := os.Stat(path); path == "-" || err != nil || !info.IsDir() {
		return []string{path}, nil
	}
	var files []string
	err := fs.WalkDir(os.DirFS(path), ".", func(name string, entry fs.DirEntry, err error) error {
		switch {
		case err != nil:
			return err
		case name != "." && strings.HasPrefix(entry.Name(), "."):
			if entry.IsDir() {
				return fs.SkipDir
			}
		case !entry.IsDir() && slices.Contains([]string{".yaml", ".yml", ".json"}, strings.ToLower(filepath.Ext(name))):
			files = append(files, filepath.Join(path, name))
		}
		return nil
	})
	if err == nil && len(files) == 0 {
		err = errors.New("holds no .yaml, .yml or .json file")
	}
	if err != nil {
		return nil, fmt.Errorf("%s: %w", printable(path), err)
	}
	return files, nil
}

func readFile(path string, stdin io.Reader) ([]Object, error) {
	name, from := "standard input", stdin
	if path != "-" {
		file, err := os.Open(path)
		if err != nil {
			return nil, fmt.Errorf("%s: %w", printable(path), errors.Unwrap(err))
		}
		defer file.Close()
		name, from = path, file
	}
	data, err := io.ReadAll(io.LimitReader(from, MaxBytes+1))
	if err != nil {
		return nil, fmt.Errorf("%s: %w", printable(name), err)
	}
	return Parse(name, data)
}

// Parse returns the objects in the content of the file called name.
func Parse(name string, data []byte) ([]Object, error) {
	name = printable(name)
	text, err := decodeText(data)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", name, err)
	}
	var objects []Object
	for _, doc := range split(text) {
		value, err := doc.parse()
		if err != nil {
			return nil, fmt.Errorf("%s: %w", name, err)
		}
		if objects, err = collect(objects, value, place{file: name, doc: doc}); err != nil {
			return nil, err
		}
	}
	return objects, nil
}

// collect appends the object that value is, or those that it lists.
func collect(objects []Object, value any, source place) ([]Object, error) {
	items, isList := value.([]any)
	if fields, ok := value.(map[string]any); ok {
		obj := &unstructured.Unstructured{Object: fields}
		listed, hasItems := fields["items"]
		if !hasItems || !strings.HasSuffix(obj.GetKind(), "List") {
			if obj.GetAPIVersion() == "" || obj.GetKind() == "" {
				return nil, fmt.Errorf("%s: a Kubernetes object needs both apiVersion and kind; add them, or leave this document out", source)
			}
			return append(objects, Object{obj, source.String(), source}), nil
		}
		value = listed
		items, isList = listed.([]any)
	}
	if value != nil && !isList {
		return nil, fmt.Errorf("%s: is neither a Kubernetes object nor a list of them; leave it out", source)
	}
	for i, item := range items {
		var err error
		if objects, err = collect(objects, item, source.item(i)); err != nil {
			return nil, err
		}
	}
	return objects, nil
}
