package kube

import (
	"context"
	"fmt"
	"reflect"
	"slices"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// Lookup returns an object of a Go type, or nil if it does not exist.
func Lookup[T any, P interface {
	*T
	client.Object
}](ctx context.Context, c *Client, namespace, name string) (P, error) {
	obj := P(new(T))
	err := c.Get(ctx, client.ObjectKey{Namespace: namespace, Name: name}, obj)
	if err != nil {
		return nil, client.IgnoreNotFound(fmt.Errorf("read %s: %w", CoreRef(reflect.TypeFor[T]().Name(), namespace, name), err))
	}
	return obj, nil
}

// Save creates an object that has no resource version, and otherwise updates it
// if it still has that version. Losing a race to any other writer is a conflict.
func (c *Client) Save(ctx context.Context, obj client.Object, dryRun ...string) (err error) {
	creating := obj.GetResourceVersion() == ""
	if creating {
		err = c.Create(ctx, obj, &client.CreateOptions{DryRun: dryRun})
	} else {
		err = c.Update(ctx, obj, &client.UpdateOptions{DryRun: dryRun})
	}
	if apierrors.IsAlreadyExists(err) || !creating && apierrors.IsNotFound(err) {
		return &apierrors.StatusError{ErrStatus: metav1.Status{Reason: metav1.StatusReasonConflict, Message: err.Error()}}
	}
	return err
}

// DeleteAsRead deletes an object unless it has changed since it was read.
func (c *Client) DeleteAsRead(ctx context.Context, obj client.Object) error {
	return client.IgnoreNotFound(c.Delete(ctx, obj, client.Preconditions{UID: new(obj.GetUID()), ResourceVersion: new(obj.GetResourceVersion())}))
}

// Refused reports whether the API server turned a request down, as opposed to a race or an outage.
func Refused(err error) bool {
	return apierrors.IsInvalid(err) || apierrors.IsForbidden(err) || apierrors.IsBadRequest(err) || apierrors.IsRequestEntityTooLargeError(err)
}

// WrittenBy reports whether a service holds some field of an object.
func WrittenBy(obj metav1.Object, service string) bool {
	return slices.ContainsFunc(obj.GetManagedFields(), func(e metav1.ManagedFieldsEntry) bool { return e.Manager == "wheelhouse-"+service })
}
