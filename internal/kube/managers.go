package kube

import (
	"encoding/json"
	"strconv"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// ExecutorManager is the field manager of all writes to releases.
const ExecutorManager = "wheelhouse-helm-executor"

// LastWrite returns the newest entry of an object's managed fields that holds a
// field, or anything below it, and that skip does not reject. It may be nil. A
// step of the path that is a number stands for any item of a list.
func LastWrite(obj metav1.Object, skip func(manager string) bool, path ...string) (newest *metav1.ManagedFieldsEntry) {
	for _, entry := range obj.GetManagedFields() {
		var fields map[string]any
		if entry.Subresource == "status" || entry.FieldsV1 == nil || skip != nil && skip(entry.Manager) ||
			json.Unmarshal(entry.FieldsV1.GetRawBytes(), &fields) != nil || !holds(fields, path) {
			continue
		}
		// A write through the scale subresource has no time.
		if newest == nil || entry.Time == nil || newest.Time != nil && !entry.Time.Before(newest.Time) {
			newest = &entry
		}
	}
	return newest
}

// ManagerOf is the field manager that last wrote a field, or "".
func ManagerOf(obj metav1.Object, path ...string) string {
	if entry := LastWrite(obj, nil, path...); entry != nil {
		return entry.Manager
	}
	return ""
}

func holds(fields map[string]any, path []string) bool {
	// A field with nothing below it is held whole.
	if len(path) == 0 || len(fields) == 0 {
		return true
	}
	_, notNumber := strconv.Atoi(path[0])
	for key, value := range fields {
		below, _ := value.(map[string]any)
		isItem := key != "." && !strings.HasPrefix(key, "f:")
		if (key == "f:"+path[0] || isItem && notNumber == nil) && holds(below, path[1:]) {
			return true
		}
	}
	return false
}
