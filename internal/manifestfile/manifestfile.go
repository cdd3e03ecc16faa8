// Package manifestfile reads Kubernetes objects from users' YAML and JSON files,
// Kustomizations and SOPS files.
//
// Values mean what they mean to kubectl. The way a file was saved does not
// matter: line endings, a byte order mark, UTF-16, blank documents and List
// wrappers all give the same objects. An error names the file and the line,
// and quotes no value, since a file may hold Secrets.
package manifestfile

import (
	"fmt"
	"io"
	"io/fs"
	"os"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/wheelhouse-operator/wheelhouse/internal/sops"
)

const (
	// MaxBytes limits a file, and each of its documents with aliases expanded.
	MaxBytes = 32 << 20
	// MaxDepth limits how deep mappings and lists nest.
	MaxDepth = 100
	// MaxTotalBytes limits all the files of one read, with aliases expanded.
	MaxTotalBytes = 64 << 20
	// MaxObjects limits the objects of one read.
	MaxObjects = 20000
	// MaxBuildObjects limits the objects that go into one Kustomization, whose time grows with the square of their number.
	MaxBuildObjects = 3000
)

// Object is one object of a file. It has an apiVersion and a kind.
type Object struct {
	*unstructured.Unstructured
	// Source is the file and the line at which its document starts.
	Source string
	// Kustomization is the folder whose build gave the object, if any.
	Kustomization string
	// Encrypted is true if some of the object came from a SOPS file, decrypted or not.
	Encrypted bool
	// Sealed is true if that file was not decrypted. Each encrypted value is then a placeholder of its type.
	Sealed bool

	place place
	// patches are where the patches that changed the object were read, in order.
	patches []place
}

// Options say how ReadFS reads.
type Options struct {
	// AgeKeys is the data of a Secret whose values hold age identities.
	// If it is nil, SOPS files are read without their key.
	AgeKeys map[string][]byte
}

// ErrDecryption is wrapped by the errors for a wrong or missing key, and for a MAC that does not match.
var ErrDecryption = sops.ErrDecryption

// ReadFS returns the objects of paths, which are relative to the root of fsys.
// No path means the root. Nothing outside the root is read, and an error of
// fsys stays reachable with errors.As.
//
// A folder with a Kustomization is built. Any other folder stands for the .yaml,
// .yml and .json files and the Kustomizations below it, without hidden ones,
// Helm charts, Components, and whatever a Kustomization in this read uses.
// What is named twice is read once.
func ReadFS(fsys fs.FS, paths []string, opts Options) ([]Object, error) {
	if len(paths) == 0 {
		paths = []string{"."}
	}
	return (&reader{fsys: fsys, ageKeys: opts.AgeKeys}).read(paths)
}

// Read is ReadFS for the local disk, without keys. A path may lead anywhere, and "-" stands for stdin.
// A folder that holds nothing to read is an error.
func Read(paths []string, stdin io.Reader) ([]Object, error) {
	return (&reader{fsys: disk{}, onDisk: true, stdin: stdin}).read(paths)
}

// disk opens any path of the operating system.
type disk struct{}

func (disk) Open(name string) (fs.File, error)     { return os.Open(name) }
func (disk) Stat(name string) (fs.FileInfo, error) { return os.Stat(name) }

// Load returns the content of a local file, or of stdin for "-". An error names the file.
func Load(path string, stdin io.Reader) ([]byte, error) {
	_, data, err := (&reader{fsys: disk{}, onDisk: true, stdin: stdin}).load(path)
	return data, err
}

// Parse returns the objects in the content of the file called name. It knows nothing of SOPS.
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
				return nil, fmt.Errorf("%s: a Kubernetes object needs both apiVersion and kind; add them, or name paths that leave this document out", source)
			}
			return append(objects, Object{Unstructured: obj, Source: source.String(), place: source}), nil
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
