package kube

import "testing"

func TestDecodeGivesItemsTheKindOfTheirList(t *testing.T) {
	objects, err := Decode("{apiVersion: v1, kind: ConfigMapList, items: [{metadata: {name: a}}]}")
	if err != nil || len(objects) != 1 || RefOf(objects[0]) != CoreRef("ConfigMap", "", "a") {
		t.Errorf("got %v, %v", objects, err)
	}
	if _, err := Decode("{apiVersion: v1, kind: List, items: [{metadata: {name: a}}]}"); err == nil {
		t.Error("an item of a plain List needs no kind")
	}
}
