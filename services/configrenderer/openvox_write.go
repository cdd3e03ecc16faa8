package configrenderer

import (
	"context"
	"errors"
	"fmt"
	"reflect"
	"strings"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/wheelhouse-operator/wheelhouse/internal/kube"
	"github.com/wheelhouse-operator/wheelhouse/internal/openvox"
	"github.com/wheelhouse-operator/wheelhouse/libs/api/openvox/v1alpha1"
)

// writeFailure says why an output is not as it should be.
type writeFailure struct {
	ref    openvox.Ref
	detail string
	// taken means that the object is someone else's. Its next change is an event.
	taken bool
}

func (f *writeFailure) Error() string { return f.ref.String() + " " + f.detail }

// write creates or updates what differs, and then deletes the Secrets that are
// no longer needed. If one output is someone else's, it writes none.
func (o openVox) write(ctx context.Context, config *unstructured.Unstructured, outputs []openvox.Output) error {
	namespace := config.GetNamespace()
	live := make([]*unstructured.Unstructured, len(outputs))
	for i, out := range outputs {
		var err error
		if live[i], err = o.Get(ctx, namespace, out.Ref); err != nil {
			return fmt.Errorf("read %s: %w", out.Ref, err)
		}
		if live[i] == nil {
			continue
		}
		if why := whyNotOurs(config, live[i], out); why != "" {
			return &writeFailure{ref: out.Ref, detail: why, taken: true}
		}
		if inUseByOthers(config, live[i]) {
			if err := o.mayShare(ctx, config, live[i], out); err != nil {
				return err
			}
		}
	}

	var done []string
	defer func() {
		if len(done) > 0 {
			o.Events.Normal(ctx, config, "Rendered", strings.Join(done, ", "))
		}
	}()
	for i, out := range outputs {
		var err error
		resource := o.Kube.Dynamic.Resource(openvox.Resource(out.Kind)).Namespace(namespace)
		switch obj := wanted(config, live[i], out); {
		case live[i] == nil:
			_, err = resource.Create(ctx, obj, metav1.CreateOptions{})
		case reflect.DeepEqual(obj, live[i]):
			continue
		default:
			_, err = resource.Update(ctx, obj, metav1.UpdateOptions{})
		}
		if err != nil {
			return explainWrite(out.Ref, err)
		}
		done = append(done, "wrote "+out.String())
	}

	secrets := o.Kube.Metadata.Resource(kube.Secrets).Namespace(namespace)
	selector := v1alpha1.ConfigLabel + "=" + config.GetName()
	if config.GetGeneration() > 1 {
		// An edit may have left a CA whose policy Secret bears another Config's name.
		selector = v1alpha1.ConfigLabel
	}
	labelled, err := secrets.List(ctx, metav1.ListOptions{LabelSelector: selector})
	if err != nil {
		return fmt.Errorf("list the Secrets of Config %s: %w", config.GetName(), err)
	}
	for _, secret := range labelled.Items {
		if !unneeded(config, &secret, outputs) || secret.DeletionTimestamp != nil {
			continue
		}
		ref := openvox.Ref{Kind: openvox.KindSecret, Name: secret.Name}
		if ref.Shared() && inUseByOthers(config, &secret) {
			if err := o.leave(ctx, config, &secret); err != nil {
				return explainWrite(ref, err)
			}
			done = append(done, "left "+ref.String()+" to the Configs that share it")
			continue
		}
		asRead := metav1.Preconditions{UID: &secret.UID, ResourceVersion: &secret.ResourceVersion}
		if err := secrets.Delete(ctx, secret.Name, metav1.DeleteOptions{Preconditions: &asRead}); err != nil {
			return explainWrite(ref, err)
		}
		done = append(done, "deleted "+ref.String())
	}
	return nil
}

// explainWrite tells a refusal, which belongs in the status, from a race or an
// outage, which another attempt settles.
func explainWrite(ref openvox.Ref, err error) error {
	var answer apierrors.APIStatus
	if !errors.As(err, &answer) || apierrors.IsConflict(err) || apierrors.IsAlreadyExists(err) || apierrors.IsNotFound(err) {
		return fmt.Errorf("write %s: %w", ref, err)
	}
	// Of a Secret only the code is passed on: an admission policy's message may quote the data.
	switch secret, refused := ref.Kind == openvox.KindSecret, kube.Refused(err); {
	case refused && secret:
		return &writeFailure{ref: ref, detail: fmt.Sprintf(
			"was refused by the API server with code %d; check the namespace's quota and admission policies and config-renderer's RBAC, and delete the Secret if it is immutable",
			answer.Status().Code)}
	case refused:
		return &writeFailure{ref: ref, detail: "was refused by the API server: " + answer.Status().Message}
	case secret:
		return fmt.Errorf("write %s: the API server answered with code %d", ref, answer.Status().Code)
	default:
		return fmt.Errorf("write %s: %w", ref, err)
	}
}
