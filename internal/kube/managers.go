package kube

import (
	"encoding/json"
	"slices"
	"strconv"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// ExecutorManager is the field manager of all writes to releases.
const ExecutorManager = "wheelhouse-helm-executor"

// HelmManager is the field manager of the Helm CLI, and FluxManager that of Flux's releases.
const (
	HelmManager = "helm"
	FluxManager = "helm-controller"
)

// IsHelm reports whether a field manager is one that writes Helm releases, other than the executor.
func IsHelm(manager string) bool { return manager == HelmManager || manager == FluxManager }

// handedOver reports whether an entry's last write was the executor's, which
// gives its fields to Helm's manager and dates both entries alike.
func handedOver(entry metav1.ManagedFieldsEntry, all []metav1.ManagedFieldsEntry) bool {
	return IsHelm(entry.Manager) && entry.Time != nil && slices.ContainsFunc(all, func(e metav1.ManagedFieldsEntry) bool {
		return e.Manager == ExecutorManager && entry.Time.Equal(e.Time)
	})
}

// LastWrite returns the newest entry of an object's managed fields that holds a
// field, or anything below it, and that skip does not reject. It may be nil. A
// step of the path that is a number stands for any item of a list. What the
// executor has handed over to Helm's manager still counts as its own write.
func LastWrite(obj metav1.Object, skip func(manager string) bool, path ...string) (newest *metav1.ManagedFieldsEntry) {
	entries := obj.GetManagedFields()
	for _, entry := range entries {
		if handedOver(entry, entries) {
			entry.Manager = ExecutorManager
		}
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
