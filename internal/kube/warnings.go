package kube

import (
	"context"
	"slices"
	"sync"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/dynamic"
)

// Warnings collects what the API server says beside its answers, object by object.
// A warning may quote an object's values, so it must be masked before it is shown.
type Warnings struct {
	// Strict has the server refuse a write with an unknown field. A dry run only warns, and so shows all of them.
	Strict bool

	mu      sync.Mutex
	texts   map[Ref][]string
	written map[Ref]bool
}

type (
	warningsKey struct{}
	listenerKey struct{}
)

// Listen returns a context in which w gets the warnings about what passes Read and For.
func (w *Warnings) Listen(ctx context.Context) context.Context {
	return context.WithValue(ctx, warningsKey{}, w)
}

// About returns an object's warnings, and whether the server has judged its content, in a write or a dry run.
func (w *Warnings) About(ref Ref) (texts []string, judged bool) {
	w.mu.Lock()
	defer w.mu.Unlock()
	return slices.Clone(w.texts[ref]), w.written[ref]
}

func (w *Warnings) note(ref Ref, write bool, texts ...string) {
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.texts == nil {
		w.texts, w.written = map[Ref][]string{}, map[Ref]bool{}
	}
	w.written[ref] = w.written[ref] || write
	for _, text := range texts {
		if !slices.Contains(w.texts[ref], text) {
			w.texts[ref] = append(w.texts[ref], text)
		}
	}
}

// Warn adds a warning about an object to those of the context, if it has any.
func Warn(ctx context.Context, ref Ref, text string) {
	if w, ok := ctx.Value(warningsKey{}).(*Warnings); ok {
		w.note(ref, true, text)
	}
}

// RefOrPattern is RefOf, with a name such as "migrate-*" for an object that the server is to name.
func RefOrPattern(obj *unstructured.Unstructured) Ref {
	ref := RefOf(obj)
	if ref.Name == "" {
		ref.Name = obj.GetGenerateName() + "*"
	}
	return ref
}

// warningHandler drops a warning that nobody listens for. client-go would log it unmasked.
type warningHandler struct{}

func (warningHandler) HandleWarningHeaderWithContext(ctx context.Context, _ int, _, text string) {
	if listener, ok := ctx.Value(listenerKey{}).(func(string)); ok && text != "" {
		listener(text)
	}
}

// listening gives the warnings of the requests about one object to the Warnings of their context.
type listening struct {
	dynamic.ResourceInterface
	ref Ref
}

func listen(ctx context.Context, ref Ref, write bool) (_ context.Context, strict bool) {
	w, ok := ctx.Value(warningsKey{}).(*Warnings)
	if !ok {
		return ctx, false
	}
	w.note(ref, write)
	return context.WithValue(ctx, listenerKey{}, func(text string) { w.note(ref, write, text) }), w.Strict
}

func listenToWrite(ctx context.Context, ref Ref, dryRun []string, validation *string) context.Context {
	ctx, strict := listen(ctx, ref, true)
	if strict && len(dryRun) == 0 {
		*validation = metav1.FieldValidationStrict
	}
	return ctx
}

func (l listening) Get(ctx context.Context, name string, o metav1.GetOptions, sub ...string) (*unstructured.Unstructured, error) {
	ctx, _ = listen(ctx, l.ref, false)
	return l.ResourceInterface.Get(ctx, name, o, sub...)
}

func (l listening) Create(ctx context.Context, obj *unstructured.Unstructured, o metav1.CreateOptions, sub ...string) (*unstructured.Unstructured, error) {
	ctx = listenToWrite(ctx, RefOrPattern(obj), o.DryRun, &o.FieldValidation)
	return l.ResourceInterface.Create(ctx, obj, o, sub...)
}

func (l listening) Update(ctx context.Context, obj *unstructured.Unstructured, o metav1.UpdateOptions, sub ...string) (*unstructured.Unstructured, error) {
	ctx = listenToWrite(ctx, l.ref, o.DryRun, &o.FieldValidation)
	return l.ResourceInterface.Update(ctx, obj, o, sub...)
}

// Patch sends only a part of the object, so its warnings replace no earlier ones.
func (l listening) Patch(ctx context.Context, name string, kind types.PatchType, data []byte, o metav1.PatchOptions, sub ...string) (*unstructured.Unstructured, error) {
	ctx, _ = listen(ctx, l.ref, false)
	return l.ResourceInterface.Patch(ctx, name, kind, data, o, sub...)
}
