package configrenderer

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"reflect"
	"slices"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/wheelhouse-operator/wheelhouse/internal/kube"
	"github.com/wheelhouse-operator/wheelhouse/internal/openvox"
	"github.com/wheelhouse-operator/wheelhouse/libs/api/openvox/v1alpha1"
)

// mayShare returns nil if config may write out over live, which other Configs own too.
func (o openVox) mayShare(ctx context.Context, config, live *unstructured.Unstructured, out openvox.Output) error {
	if name := otherController(config, live); name != "" {
		other, err := o.Get(ctx, config.GetNamespace(), openvox.Ref{Kind: v1alpha1.KindConfig, Name: name})
		ours := true
		if other != nil {
			ours, err = o.handedOver(ctx, other)
		}
		if err != nil {
			return fmt.Errorf("find out who renders Config %s: %w", name, err)
		}
		if !ours {
			return &writeFailure{ref: out.Ref, detail: fmt.Sprintf(
				`is controlled by Config %q, which wheelhouse does not render; annotate that Config with %s: "true" too, or give this one a CA of its own`,
				name, v1alpha1.RenderAnnotation)}
		}
	}
	if reflect.DeepEqual(wanted(config, live, out).Object["data"], live.Object["data"]) {
		return nil
	}
	// Each Config has a lock of its own, so live may come from newer inputs than out does.
	// Writing over it would put a deleted policy back in force for a moment.
	inputs, err := openvox.Gather(ctx, o, config)
	if err != nil {
		return err
	}
	again, err := openvox.Render(inputs, openvox.Options{})
	if err != nil || !slices.ContainsFunc(again.Outputs, func(now openvox.Output) bool { return now.Ref == out.Ref && maps.Equal(now.Files, out.Files) }) {
		return apierrors.NewConflict(kube.Secrets.GroupResource(), out.Name, errors.New("its inputs have changed"))
	}
	return nil
}

// leave takes config off the owners of a shared Secret, as it was read. The write wakes
// the Configs that remain, and one of them becomes the controller.
func (o openVox) leave(ctx context.Context, config *unstructured.Unstructured, asRead metav1.Object) error {
	secrets := o.Kube.Dynamic.Resource(kube.Secrets).Namespace(asRead.GetNamespace())
	secret, err := secrets.Get(ctx, asRead.GetName(), metav1.GetOptions{})
	if err != nil {
		return err
	}
	secret.SetResourceVersion(asRead.GetResourceVersion())
	secret.SetOwnerReferences(otherOwners(config, asRead))
	_, err = secrets.Update(ctx, secret, metav1.UpdateOptions{})
	return err
}
