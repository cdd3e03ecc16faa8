package cluster

import (
	"cmp"
	"context"
	"fmt"
	"os"

	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/wheelhouse-operator/wheelhouse/internal/kube"
	"github.com/wheelhouse-operator/wheelhouse/internal/serviceconfig"
	api "github.com/wheelhouse-operator/wheelhouse/libs/api/v1beta2"
)

// Apply applies the objects of a manifest on the server side, and refuses unknown fields.
func (c *Cluster) Apply(ctx context.Context, manifest string) error {
	objects, err := kube.Decode(manifest)
	if err != nil {
		return err
	}
	for _, obj := range objects {
		ref := kube.RefOf(obj)
		resource, err := c.Client.For(ctx, ref)
		if err == nil {
			_, err = resource.Apply(ctx, ref.Name, obj, metav1.ApplyOptions{FieldManager: "test", Force: true})
		}
		if err != nil {
			return fmt.Errorf("apply %s: %w", ref, err)
		}
	}
	return nil
}

// Done returns a service config, and an error unless it is ready for its current spec and patches.
func (c *Cluster) Done(ctx context.Context, name string) (*api.ShturvalServiceConfig, error) {
	patches, err := serviceconfig.Patches(ctx, c.Client, name)
	if err != nil {
		return nil, err
	}
	ssc, err := serviceconfig.Get(ctx, c.Client, name)
	if err != nil || ssc == nil {
		return nil, fmt.Errorf("%s cannot be read: %w", name, cmp.Or(err, os.ErrNotExist))
	}
	s := &ssc.Status
	if s.Ready && s.ObservedGeneration == ssc.Generation && s.Commit == serviceconfig.CommitOf(ssc) && s.AppliedPatchesDigest == serviceconfig.PatchesDigest(patches) {
		return ssc, nil
	}
	if ready := meta.FindStatusCondition(s.Conditions, api.ConditionReady); ready != nil {
		return ssc, fmt.Errorf("%s is not done: %s: %s", name, ready.Reason, ready.Message)
	}
	return ssc, fmt.Errorf("%s has no status", name)
}
