package manifestfile

import (
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	kubeyaml "sigs.k8s.io/yaml"

	"github.com/wheelhouse-operator/wheelhouse/internal/kustomize"
)

// originPrefix starts the annotations that carry an object's origins through Kustomize.
// It keeps annotations of this domain also when a JSON patch replaces them all.
const originPrefix = "internal.config.kubernetes.io/wheelhouse-origin-"

// build is one run of Kustomize. It reads nothing itself: gather checks every
// reference, decrypts every file, and puts them in memory.
type build struct {
	*reader
	dir string

	isComponent bool
	files       kustomize.Files
	// used holds the absolute names of the files and folders that the build reads, beside its own folder.
	used map[string]bool
	// origins are the objects, generators and patches that go in, in order.
	origins []origin
	// inputs counts those, and the folders. A base that is used twice counts twice.
	inputs int
	// root is where the Kustomization itself was read.
	root      place
	encrypted bool
}

type origin struct {
	place              place
	encrypted, isPatch bool
}

// note records an origin, and returns the annotation that stands for it.
func (b *build) note(o origin) string {
	b.origins, b.encrypted = append(b.origins, o), b.encrypted || o.encrypted
	return originPrefix + strconv.Itoa(len(b.origins)-1)
}

func (b *build) count(n int) error {
	if b.inputs += n; b.inputs > MaxBuildObjects {
		return fmt.Errorf("more than %d objects and folders go into one Kustomization; split it", MaxBuildObjects)
	}
	return nil
}

// annotated writes objects as Kustomize's input, each with the annotation of its origin.
func (b *build) annotated(objects []Object, isPatch bool) ([]byte, error) {
	var text []byte
	for _, obj := range objects {
		key := b.note(origin{obj.place, obj.Encrypted, isPatch})
		if metadata, ok := obj.Object["metadata"].(map[string]any); ok {
			// In a patch, null removes the annotations.
			if value, isSet := metadata["annotations"]; value == nil && (!isSet || !isPatch) {
				metadata["annotations"] = map[string]any{}
			}
			if annotations, ok := metadata["annotations"].(map[string]any); ok {
				annotations[key] = "x"
			}
		}
		if !isPatch && obj.GetName() == "" {
			return nil, fmt.Errorf("%s: the %s has no metadata.name; add one", obj.Source, obj.GetKind())
		}
		// Not JSON: a patched field keeps its quotes, so a number would become a string.
		doc, err := kubeyaml.Marshal(obj.Object)
		if err != nil {
			return nil, fmt.Errorf("%s: cannot be written as YAML", obj.Source)
		}
		text = append(append(text, "---\n"...), doc...)
	}
	return text, b.count(len(objects))
}

func (b *build) run() ([]Object, error) {
	built, err := kustomize.Build(b.files, b.absolute(b.dir))
	if err != nil {
		return nil, b.explain(err)
	}
	objects := make([]Object, len(built))
	for i, obj := range built {
		objects[i] = b.trace(obj)
	}
	return objects, nil
}

// trace takes the origins off a built object.
func (b *build) trace(built *unstructured.Unstructured) Object {
	field, _, _ := unstructured.NestedFieldNoCopy(built.Object, "metadata", "annotations")
	annotations, _ := field.(map[string]any)
	var indexes []int
	for key := range annotations {
		if number, ok := strings.CutPrefix(key, originPrefix); ok {
			if i, err := strconv.Atoi(number); err == nil && i >= 0 && i < len(b.origins) {
				indexes = append(indexes, i)
			}
			delete(annotations, key)
		}
	}
	if len(annotations) == 0 {
		unstructured.RemoveNestedField(built.Object, "metadata", "annotations")
	}
	slices.Sort(indexes)

	obj, placed := Object{Unstructured: built, Kustomization: printable(b.dir), place: b.root}, false
	for _, i := range indexes {
		o := b.origins[i]
		if obj.Encrypted = obj.Encrypted || o.encrypted; o.isPatch || placed {
			obj.patches = append(obj.patches, o.place)
		} else {
			obj.place, placed = o.place, true
		}
	}
	// An object of unknown origin may be from any file, and a replacement may have copied a value.
	keyless := b.ageKeys == nil
	obj.Encrypted = obj.Encrypted || b.encrypted && (!placed || keyless && holdsPlaceholder(built.Object))
	obj.Sealed = obj.Encrypted && keyless
	if obj.Source = obj.place.String(); obj.place.generator != nil {
		file, line := obj.Locate()
		obj.Source = fmt.Sprintf("%s:%d", file, line)
	}
	return obj
}

// quotedInput matches where Kustomize's errors repeat a generator or a patch, and the steps by which it got there.
var quotedInput = regexp.MustCompile("(?s) with config: `.*`|\\[patch: \".*\"\\]|accumulating resources: |accumulation err='accumulating resources from '[^']*': file does not exist': |: must build at directory.*")

// explain words an error of Kustomize, which may quote its input.
func (b *build) explain(err error) error {
	if b.encrypted && b.ageKeys != nil {
		// The same build without the key has nothing secret to quote.
		keyless := &build{reader: &reader{fsys: b.fsys}, dir: b.dir}
		if keyless.gather() == nil {
			if _, err := keyless.run(); err != nil {
				return err
			}
		}
		return fmt.Errorf("%s: the build fails, and the cause may quote a decrypted value; to see it, run `kustomize build` on a decrypted copy", b.root.file)
	}
	text := strings.ReplaceAll(quotedInput.ReplaceAllString(err.Error(), ""), preparedSuffix, "")
	return fmt.Errorf("%s: %s", b.root.file, printable(strings.Join(strings.Fields(text), " ")))
}
