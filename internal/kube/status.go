package kube

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"
	"unicode"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// maxMessage is the length to which a condition's or an event's text is cut.
const maxMessage = 1000

// PatchOp is one operation of a JSON patch.
type PatchOp struct {
	Op    string `json:"op"`
	Path  string `json:"path"`
	Value any    `json:"value,omitempty"`
}

// WriteStatus writes the fields of after's status that differ from before's, if
// the object still has before's resource version. It writes nothing when
// nothing differs. Fields that this build does not know are kept, and so are
// nulls inside a field.
func (c *Client) WriteStatus(ctx context.Context, before, after client.Object) error {
	old, err := statusFields(before)
	if err != nil {
		return err
	}
	fields, err := statusFields(after)
	if err != nil {
		return err
	}
	var ops []PatchOp
	for _, name := range slices.Sorted(maps.Keys(fields)) {
		if !bytes.Equal(old[name], fields[name]) {
			ops = append(ops, PatchOp{"add", "/status/" + name, fields[name]})
		}
	}
	for name := range old {
		if _, kept := fields[name]; !kept {
			ops = append(ops, PatchOp{Op: "remove", Path: "/status/" + name})
		}
	}
	if len(ops) == 0 {
		return nil
	}
	if old == nil {
		ops = []PatchOp{{"add", "/status", fields}}
	}
	patch, err := json.Marshal(append(ops, PatchOp{"replace", "/metadata/resourceVersion", before.GetResourceVersion()}))
	if err != nil {
		return err
	}
	err = c.Status().Patch(ctx, after, client.RawPatch(types.JSONPatchType, patch))
	if apierrors.IsInvalid(err) {
		// The server applies the patch before it compares versions, so removing
		// a field that another writer has just removed is also a conflict.
		if now := before.DeepCopyObject().(client.Object); c.Get(ctx, client.ObjectKeyFromObject(before), now) == nil &&
			now.GetResourceVersion() != before.GetResourceVersion() {
			return &apierrors.StatusError{ErrStatus: metav1.Status{Reason: metav1.StatusReasonConflict, Message: "the object has changed"}}
		}
	}
	if err != nil {
		return fmt.Errorf("write the status of %s: %w", before.GetName(), err)
	}
	return nil
}

func statusFields(obj client.Object) (map[string]json.RawMessage, error) {
	data, err := json.Marshal(obj)
	if err != nil {
		return nil, err
	}
	var doc struct {
		Status map[string]json.RawMessage `json:"status"`
	}
	return doc.Status, json.Unmarshal(data, &doc)
}

// PatchMeta writes the difference between two versions of an object, if it
// still has before's resource version.
func (c *Client) PatchMeta(ctx context.Context, before, after client.Object) error {
	return c.Patch(ctx, after, client.MergeFromWithOptions(before, client.MergeFromWithOptimisticLock{}))
}

// RetryOnConflict runs a step that reads and then writes, again while its write meets another.
func RetryOnConflict(step func() error) error {
	const attempts = 8
	err := step()
	for i := 1; i < attempts && apierrors.IsConflict(err); i++ {
		err = step()
	}
	return err
}

// SetCondition sets a condition, with its message made fit to show.
func SetCondition(conditions *[]metav1.Condition, generation int64, kind string, status metav1.ConditionStatus, reason, message string) {
	meta.SetStatusCondition(conditions, metav1.Condition{
		Type: kind, Status: status, Reason: reason, Message: Printable(message), ObservedGeneration: generation,
		LastTransitionTime: metav1.NewTime(Now()),
	})
}

// Printable makes text one line of bounded length, without control characters.
func Printable(text string) string {
	text = strings.Join(strings.FieldsFunc(text, func(r rune) bool { return unicode.IsSpace(r) || unicode.IsControl(r) }), " ")
	if len(text) > maxMessage {
		// A chain of errors names the place first and the cause last.
		text = text[:maxMessage/2] + " ... " + text[len(text)-maxMessage/2+len(" ... "):]
	}
	return strings.ToValidUTF8(text, "")
}

// JoinFirstFew joins the first few items of a list, and counts the rest.
func JoinFirstFew(items []string, separator string) string {
	const few = 3
	if len(items) <= few {
		return strings.Join(items, separator)
	}
	return fmt.Sprintf("%s%sand %d more", strings.Join(items[:few], separator), separator, len(items)-few)
}

// StatusOf is the status of a condition that holds, or does not.
func StatusOf(holds bool) metav1.ConditionStatus {
	if holds {
		return metav1.ConditionTrue
	}
	return metav1.ConditionFalse
}
