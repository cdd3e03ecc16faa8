package kube

import (
	"context"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// Target is the identity under which one release is read and written: its Helm
// records, its objects, its namespace and what its templates look up.
//
// It is a type of its own so that code which works on a release cannot be
// handed the service's client by mistake.
type Target struct{ *Client }

// AsTarget works on releases under the client's own identity.
func (c *Client) AsTarget() Target { return Target{c} }

// Terminating reports whether a namespace is being deleted.
func (t Target) Terminating(ctx context.Context, namespace string) (bool, error) {
	ns, err := t.Metadata.Resource(Namespaces).Get(ctx, namespace, metav1.GetOptions{})
	return err == nil && ns.DeletionTimestamp != nil, client.IgnoreNotFound(err)
}
