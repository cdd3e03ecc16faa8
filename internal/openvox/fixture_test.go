package openvox

import (
	"context"
	"fmt"
	"maps"
	"strings"
	"testing"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/wheelhouse-operator/wheelhouse/internal/manifestfile"
)

// object returns a manifest whose spec holds fields, in YAML's flow style.
func object(kind, name, fields string) string {
	return fmt.Sprintf("---\napiVersion: openvox.voxpupuli.org/v1alpha1\nkind: %s\nmetadata: {name: %s, namespace: ns, generation: 3}\nspec: {%s}\n", kind, name, fields)
}

func config(fields string) string {
	return object("Config", "site", "image: {repository: example.com/openvox, tag: '9'}, "+fields)
}

func core(kind, name, body string) string {
	return fmt.Sprintf("---\napiVersion: v1\nkind: %s\nmetadata: {name: %s}\n%s\n", kind, name, body)
}

// manifests is a Reader of objects that are all in one namespace.
type manifests []*unstructured.Unstructured

func parse(t testing.TB, text string) manifests {
	t.Helper()
	objects, err := manifestfile.Parse("test", []byte(text))
	if err != nil {
		t.Fatal(err)
	}
	var all manifests
	for _, obj := range objects {
		all = append(all, obj.Unstructured)
	}
	return all
}

func (m manifests) Get(_ context.Context, _ string, ref Ref) (*unstructured.Unstructured, error) {
	for _, obj := range m {
		if refTo(obj) == ref {
			return obj, nil
		}
	}
	return nil, nil
}

func (m manifests) List(_ context.Context, _, kind, _, _ string) (found []*unstructured.Unstructured, _ error) {
	for _, obj := range m {
		if obj.GetKind() == kind {
			found = append(found, obj)
		}
	}
	return found, nil
}

// try renders the first object of text.
func try(t testing.TB, text string, opts Options) (*Rendered, error) {
	t.Helper()
	all := parse(t, text)
	in, err := Gather(t.Context(), all, all[0])
	if err != nil {
		t.Fatal(err)
	}
	return Render(in, opts)
}

func mustRender(t testing.TB, text string) *Rendered {
	t.Helper()
	rendered, err := try(t, text, Options{RefuseUnknownFields: true})
	if err != nil {
		t.Fatal(err)
	}
	return rendered
}

func filesOf(rendered *Rendered) map[string]string {
	files := map[string]string{}
	for _, out := range rendered.Outputs {
		maps.Copy(files, out.Files)
	}
	return files
}

// squeeze joins lines and drops indentation.
func squeeze(text string) string { return strings.Join(strings.Fields(text), " ") }
