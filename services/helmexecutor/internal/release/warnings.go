package release

import (
	"context"
	"fmt"
	"reflect"
	"slices"
	"strings"

	"github.com/wheelhouse-operator/wheelhouse/internal/helm"
	"github.com/wheelhouse-operator/wheelhouse/internal/kube"
	"github.com/wheelhouse-operator/wheelhouse/internal/redact"
	api "github.com/wheelhouse-operator/wheelhouse/libs/api/v1beta2"
	"github.com/wheelhouse-operator/wheelhouse/services/helmexecutor/internal/apply"
)

const (
	// MostWarnings is how many warnings of a release are shown. One more entry counts the rest.
	MostWarnings = 30
	// unknownField begins the server's warning about a field that it drops.
	unknownField = "unknown field "
	// FormatMark begins wheelhouse's own warning about what printf has left in a field.
	FormatMark = "a printf of the chart does not fit its value, and has left a %! mark in "
)

// hearing gathers the server's warnings about the objects, the hooks and the CRDs of one revision.
type hearing struct {
	kube.Warnings
	objects []apply.Object
	// refs name the objects as they were before the server named any.
	refs []kube.Ref
	past apply.Past
	// foreseen is as from apply.Plan.UnknownFields.
	foreseen map[kube.Ref][]string
}

// cover says which objects are the revision's.
func (h *hearing) cover(past apply.Past, objects ...[]apply.Object) {
	h.past = past
	seen := map[kube.Ref]bool{}
	for _, obj := range slices.Concat(objects...) {
		if ref := kube.RefOrPattern(obj); !seen[ref] { // a hook may run in both phases
			seen[ref], h.objects, h.refs = true, append(h.objects, obj), append(h.refs, ref)
		}
	}
}

func (h *hearing) about(ref kube.Ref) (texts []string, judged bool) {
	texts, judged = h.About(ref)
	if paths, ok := h.foreseen[ref]; ok {
		texts = slices.DeleteFunc(texts, func(text string) bool {
			return strings.HasPrefix(text, unknownField) && !strings.HasPrefix(text, unknownField+`"metadata.`)
		})
		for _, path := range paths {
			texts = append(texts, fmt.Sprintf("%s%q", unknownField, path))
		}
	}
	return texts, judged
}

// unchanged reports whether every revision that may have written an object had it just so.
func (h *hearing) unchanged(obj apply.Object) bool {
	id := kube.RefOf(obj).ID()
	before := slices.DeleteFunc(slices.Concat(h.past.Deployed, h.past.Attempted), func(o apply.Object) bool { return kube.RefOf(o).ID() != id })
	return len(before) > 0 && !slices.ContainsFunc(before, func(o apply.Object) bool { return !reflect.DeepEqual(o, obj) })
}

// Warnings returns the format marks and what the server has said so far, masked and bounded.
//
// The server says nothing of an object that needs no write, so that keeps its earlier
// warnings. An unknown field is the exception: to take it out of a manifest needs no write.
func (op *Operation) Warnings(ctx context.Context, earlier []api.ServerWarning) []api.ServerWarning {
	h := op.hearing
	var all []api.ServerWarning
	for i, ref := range h.refs {
		texts, judged := h.about(ref)
		entry := ref.Entry()
		if marked := helm.MarkedFields(h.objects[i].Object); marked != nil {
			texts = append(texts, FormatMark+kube.JoinFirstFew(marked, ", "))
		}
		for _, text := range texts {
			all = append(all, api.ServerWarning{Object: entry, Message: text})
		}
		for _, w := range earlier {
			if !judged && w.Object == entry && !strings.HasPrefix(w.Message, FormatMark) && (!strings.HasPrefix(w.Message, unknownField) || h.unchanged(h.objects[i])) {
				all = append(all, w)
			}
		}
	}
	return FitToShow(ctx, all, h.objects)
}

// FitToShow masks, sorts and bounds the warnings about some objects. It also masks the values of the Secrets among those.
func FitToShow(ctx context.Context, all []api.ServerWarning, objects []apply.Object) []api.ServerWarning {
	if len(all) == 0 {
		return nil
	}
	apply.NoteSecrets(ctx, objects...)
	all = slices.Clone(all)
	for i := range all {
		all[i].Message = kube.Printable(redact.Text(ctx, all[i].Message))
	}
	slices.SortFunc(all, func(a, b api.ServerWarning) int {
		return strings.Compare(a.Object+" "+a.Message, b.Object+" "+b.Message)
	})
	if all = slices.Compact(all); len(all) > MostWarnings {
		all = append(all[:MostWarnings], api.ServerWarning{Message: fmt.Sprintf("and %d more", len(all)-MostWarnings)})
	}
	return all
}

// refuseUnknownFields is the verdict of a strict preflight, on what has been dry-run.
func (op *Operation) refuseUnknownFields(ctx context.Context) error {
	h := op.hearing
	if !h.Strict {
		return nil
	}
	h.foreseen = op.plan.UnknownFields(objectsOf(slices.Concat(op.pre, op.post)))
	var found []string
	for _, ref := range h.refs {
		texts, _ := h.about(ref)
		if texts = slices.DeleteFunc(texts, func(text string) bool { return !strings.HasPrefix(text, unknownField) }); len(texts) > 0 {
			found = append(found, ref.String()+": "+kube.JoinFirstFew(texts, ", "))
		}
	}
	if len(found) == 0 {
		return nil
	}
	apply.NoteSecrets(ctx, h.objects...)
	return fmt.Errorf("the strict preflight refused %s (correct the field, or set spec.preflight to check)", kube.JoinFirstFew(found, "; "))
}
