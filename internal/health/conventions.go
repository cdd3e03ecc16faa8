package health

import (
	"cmp"
	"encoding/json"
	"fmt"
	"slices"
	"strconv"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	kstatus "sigs.k8s.io/cli-utils/pkg/kstatus/status"
)

var outdated = Verdict{Problem: "has a status that is older than its spec"}

// assessByConvention follows kstatus, for a CRD or a custom resource. kstatus refuses
// a status whose fields have other types than usual, so it gets a plain copy.
func assessByConvention(obj *unstructured.Unstructured) Verdict {
	if statusLags(obj) {
		return outdated
	}
	var conditions []any
	for _, kind := range []string{"Reconciling", "Stalled", "Ready", "NamesAccepted", "Established"} {
		if c := conditionOf(obj, kind); c.status != "" {
			conditions = append(conditions, map[string]any{"type": kind, "status": c.status, "reason": c.reason, "message": cmp.Or(c.message, c.reason)})
		}
	}
	plain := &unstructured.Unstructured{Object: map[string]any{"status": map[string]any{"conditions": conditions}}}
	plain.SetGroupVersionKind(obj.GroupVersionKind())
	switch result, err := kstatus.Compute(plain); {
	case err != nil:
		return Verdict{Problem: "has a status that cannot be read, so its kind needs spec.healthChecks"}
	case result.Status != kstatus.CurrentStatus:
		return Verdict{Problem: "is not ready: " + cmp.Or(result.Message, "its status says so")}
	}
	// Kinds that are modelled on a Deployment have this condition in place of Ready.
	if available := conditionOf(obj, "Available"); available.status == "False" && conditionOf(obj, "Ready").status == "" {
		return Verdict{Problem: join("is not available", available.why())}
	}
	return Verdict{}
}

// statusLags reports whether an observedGeneration shows that the controller has yet to see the spec.
func statusLags(obj *unstructured.Unstructured) bool {
	lags := false
	switch observed := field(obj, "status", "observedGeneration").(type) {
	case int64:
		// A controller that says Ready at generation 0 never fills the field in.
		lags = observed != obj.GetGeneration() && (observed != 0 || !conditionOf(obj, "Ready").holds())
	case string:
		// Some controllers keep a hash here, which may be all digits.
		n, err := strconv.ParseInt(observed, 10, 64)
		lags = err == nil && n < obj.GetGeneration()
	case nil:
		seen := newestInConditions(obj)
		lags = seen > 0 && seen < obj.GetGeneration()
	}
	return lags && !slices.ContainsFunc(obj.GetManagedFields(), writesStatusInline)
}

// newestInConditions is the highest observedGeneration of any condition, since a controller may leave it alone on one that has not changed.
func newestInConditions(obj *unstructured.Unstructured) (newest int64) {
	conditions, _ := field(obj, "status", "conditions").([]any)
	for _, item := range conditions {
		entry, _ := item.(map[string]any)
		seen, _ := entry["observedGeneration"].(int64)
		newest = max(newest, seen)
	}
	return newest
}

// writesStatusInline is true only for a kind without a status subresource. There each
// write of the status raises the generation, so observedGeneration never catches up.
func writesStatusInline(entry metav1.ManagedFieldsEntry) bool {
	var fields struct {
		Status map[string]any `json:"f:status"`
	}
	return entry.Subresource == "" && entry.FieldsV1 != nil &&
		json.Unmarshal(entry.FieldsV1.GetRawBytes(), &fields) == nil && (fields.Status["f:observedGeneration"] != nil || fields.Status["f:conditions"] != nil)
}

// condition has the status True, False or Unknown, or none if it is not there.
type condition struct{ status, reason, message, since string }

func (c condition) holds() bool { return c.status == "True" }
func (c condition) why() string { return join(c.reason, c.message) }

// conditionOf finds a condition in a list, or in a map by type. Of several in a list, which is then a log, the latest counts.
func conditionOf(obj *unstructured.Unstructured, kind string) (found condition) {
	switch all := field(obj, "status", "conditions").(type) {
	case map[string]any:
		return readCondition(all[kind])
	case []any:
		for _, item := range all {
			if entry, _ := item.(map[string]any); entry["type"] == kind {
				if c := readCondition(entry); found.status == "" || c.since > found.since {
					found = c
				}
			}
		}
	}
	return found
}

// readCondition takes a condition or its bare status, which may be a boolean or in any case.
func readCondition(value any) (c condition) {
	if entry, ok := value.(map[string]any); ok {
		c.reason, _ = entry["reason"].(string)
		c.message, _ = entry["message"].(string)
		c.since, _ = entry["lastTransitionTime"].(string)
		value = entry["status"]
	}
	for _, status := range []string{"True", "False", "Unknown"} {
		if strings.EqualFold(fmt.Sprint(value), status) {
			c.status = status
		}
	}
	return c
}
