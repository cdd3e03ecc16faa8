package configrenderer

import (
	"context"
	"errors"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/wheelhouse-operator/wheelhouse/internal/host"
	"github.com/wheelhouse-operator/wheelhouse/internal/openvox"
	"github.com/wheelhouse-operator/wheelhouse/internal/openvox/scope"
	"github.com/wheelhouse-operator/wheelhouse/internal/telemetry"
	"github.com/wheelhouse-operator/wheelhouse/libs/api/openvox/v1alpha1"
)

// openVox handles OpenVox Configs.
type openVox struct {
	*host.Env
	lists *sharedLists
}

// handle takes the name of a Config, which need not exist. Its outputs go with
// it, by garbage collection.
func (o openVox) handle(ctx context.Context, namespace, name string) error {
	config, err := o.Get(ctx, namespace, openvox.Ref{Kind: v1alpha1.KindConfig, Name: name})
	if err != nil || config == nil || config.GetDeletionTimestamp() != nil {
		return err
	}
	if ours, err := o.handedOver(ctx, config); err != nil || !ours {
		return err
	}
	result := outcome{paused: true}
	if config.GetAnnotations()[v1alpha1.PausedAnnotation] != "true" {
		if result, err = o.render(ctx, config); err != nil {
			return err
		}
	}
	after, news, err := withOutcome(config, result)
	if err != nil {
		return err
	}
	if err := o.Kube.WriteStatus(ctx, config, after); err != nil {
		return client.IgnoreNotFound(err)
	}
	if news {
		for _, w := range result.warnings {
			o.Events.Warning(ctx, config, w.reason, w.message)
		}
	}
	return result.retry
}

// handedOver says whether the user or the CRD gives this Config to wheelhouse.
// Otherwise it is the OpenVox operator's, and not even its status is touched.
func (o openVox) handedOver(ctx context.Context, config *unstructured.Unstructured) (bool, error) {
	if scope.Annotated(config) {
		return true, nil
	}
	cluster, err := scope.Read(ctx, o.Kube)
	return cluster.Covers(config), err
}

// render brings the outputs up to date. An error means that nothing is known
// yet, so the status must stay as it is.
func (o openVox) render(ctx context.Context, config *unstructured.Unstructured) (outcome, error) {
	var inputs *openvox.Inputs
	err := telemetry.Step(ctx, "read inputs", func(ctx context.Context) (err error) {
		inputs, err = openvox.Gather(ctx, o, config)
		return err
	})
	if err != nil {
		return outcome{}, err
	}

	_, span := telemetry.Start(ctx, "render files")
	rendered, err := openvox.Render(inputs, openvox.Options{})
	telemetry.End(span, err)
	if refusal := (*openvox.Refusal)(nil); errors.As(err, &refusal) {
		return refused(refusal), nil
	}

	err = telemetry.Step(ctx, "write outputs", func(ctx context.Context) error {
		return o.write(ctx, config, rendered.Outputs)
	})
	if failure := (*writeFailure)(nil); errors.As(err, &failure) {
		return notWritten(failure), nil
	}
	return outcome{reason: v1alpha1.ReasonConfigMapsCreated, message: "every output is up to date"}, err
}

// Get implements openvox.Reader.
func (o openVox) Get(ctx context.Context, namespace string, ref openvox.Ref) (*unstructured.Unstructured, error) {
	obj, err := o.Kube.Dynamic.Resource(openvox.Resource(ref.Kind)).Namespace(namespace).Get(ctx, ref.Name, metav1.GetOptions{})
	if apierrors.IsNotFound(err) {
		return nil, nil
	}
	return obj, err
}

// List implements openvox.Reader. A kind whose CRD is absent has no objects.
func (o openVox) List(ctx context.Context, namespace, kind, field, value string) ([]*unstructured.Unstructured, error) {
	return o.lists.list(ctx, collection{namespace, kind}, field+"="+value, func(selector string) ([]*unstructured.Unstructured, error) {
		return o.fetchList(ctx, namespace, kind, selector)
	})
}

func (o openVox) fetchList(ctx context.Context, namespace, kind, selector string) ([]*unstructured.Unstructured, error) {
	resource := o.Kube.Dynamic.Resource(openvox.Resource(kind)).Namespace(namespace)
	list, err := resource.List(ctx, metav1.ListOptions{FieldSelector: selector})
	if apierrors.IsBadRequest(err) {
		// The OpenVox operator's CRDs, and Kubernetes before 1.31, cannot select by this field.
		list, err = resource.List(ctx, metav1.ListOptions{})
	}
	if err != nil {
		return nil, client.IgnoreNotFound(err)
	}
	objects := make([]*unstructured.Unstructured, len(list.Items))
	for i := range list.Items {
		objects[i] = &list.Items[i]
	}
	return objects, nil
}
