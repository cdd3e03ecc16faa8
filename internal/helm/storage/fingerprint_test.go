package storage

import (
	"testing"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
)

func TestWhatChangesAStamp(t *testing.T) {
	deployment := schema.GroupKind{Group: "apps", Kind: "Deployment"}
	for name, c := range map[string]struct {
		generation int64
		edit       func(*metav1.ObjectMeta)
		changes    bool
	}{
		"a new status":                  {1, func(m *metav1.ObjectMeta) { m.ResourceVersion = "8" }, false},
		"a rollout is counted":          {1, func(m *metav1.ObjectMeta) { m.Annotations = map[string]string{annotationRollout: "2"} }, false},
		"no labels are an empty table":  {1, func(m *metav1.ObjectMeta) { m.Labels = map[string]string{} }, false},
		"any write, with no generation": {0, func(m *metav1.ObjectMeta) { m.ResourceVersion = "8" }, true},
		"a new spec":                    {1, func(m *metav1.ObjectMeta) { m.Generation = 2 }, true},
		"it is made anew":               {1, func(m *metav1.ObjectMeta) { m.UID = "b" }, true},
		"a label":                       {1, func(m *metav1.ObjectMeta) { m.Labels = map[string]string{"a": ""} }, true},
		"an annotation":                 {1, func(m *metav1.ObjectMeta) { m.Annotations = map[string]string{"a": ""} }, true},
		"a finalizer":                   {1, func(m *metav1.ObjectMeta) { m.Finalizers = []string{"a"} }, true},
		"an owner":                      {1, func(m *metav1.ObjectMeta) { m.OwnerReferences = []metav1.OwnerReference{{UID: "c"}} }, true},
	} {
		obj := &metav1.ObjectMeta{UID: "a", ResourceVersion: "7", Generation: c.generation}
		before := StampOf(deployment, obj)
		c.edit(obj)
		if changed := StampOf(deployment, obj) != before; changed != c.changes {
			t.Errorf("%s: the stamp changed: %t, want %t", name, changed, c.changes)
		}
	}
}

func TestWhoseGenerationAStampGoesBy(t *testing.T) {
	was, is := &metav1.ObjectMeta{Generation: 1, ResourceVersion: "7"}, &metav1.ObjectMeta{Generation: 1, ResourceVersion: "8"}
	for name, want := range map[string]bool{
		"Deployment.apps": true, "Widget.example.com": true, "ConfigMap": false, "PriorityClass.scheduling.k8s.io": false, "ControllerRevision.apps": false,
	} {
		kind := schema.ParseGroupKind(name)
		if got := StampOf(kind, was) == StampOf(kind, is); got != want {
			t.Errorf("%s: a write that left the generation left the stamp: %t, want %t", name, got, want)
		}
	}
}
