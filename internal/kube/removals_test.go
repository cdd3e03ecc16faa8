package kube

import (
	"slices"
	"testing"

	"k8s.io/apimachinery/pkg/runtime/schema"
)

func TestRemovedBy(t *testing.T) {
	for _, tt := range []struct {
		apiVersion, kind, target string
		want                     bool
	}{
		{"batch/v1beta1", "CronJob", "1.24", false},
		{"batch/v1beta1", "CronJob", "v1.25.3-eks-1", true},
		{"policy/v1beta1", "PodSecurityPolicy", "1.25.x", true},
		{"networking.k8s.io/v1beta1", "ServiceCIDR", "1.36", false},
		{"networking.k8s.io/v1beta1", "ServiceCIDR", " 1.37 ", true},
		{"apps/v1", "Deployment", "1.99", false},
		{"example.test/v1beta1", "CronJob", "1.99", false},
	} {
		target, err := ParseVersion(tt.target)
		if _, got := RemovedBy(schema.FromAPIVersionAndKind(tt.apiVersion, tt.kind), target); got != tt.want || err != nil {
			t.Errorf("%+v: got %v, %v", tt, got, err)
		}
	}
	for _, text := range []string{"", "38", "2.0", "latest"} {
		if _, err := ParseVersion(text); err == nil {
			t.Errorf("%q was taken as a version", text)
		}
	}
}

func TestTheAPIsAfterAnUpgrade(t *testing.T) {
	target, _ := ParseVersion("1.25")
	now := Served{Names: []string{
		"batch/v1beta1", "batch/v1beta1/CronJob", "storage.k8s.io/v1beta1", "storage.k8s.io/v1beta1/CSIDriver", "storage.k8s.io/v1beta1/CSIStorageCapacity", "v1", "v1/Pod",
	}}
	want := []string{
		"batch/v1", "batch/v1/CronJob", "storage.k8s.io/v1", "storage.k8s.io/v1/CSIDriver", "storage.k8s.io/v1beta1", "storage.k8s.io/v1beta1/CSIStorageCapacity", "v1", "v1/Pod",
	}
	if got := now.After(target); !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}
