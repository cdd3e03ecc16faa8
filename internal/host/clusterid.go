package host

import (
	"context"
	"fmt"
	"time"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// roleGrace is how long a role that has just been applied may take to count.
const roleGrace = 5 * time.Second

// clusterID learns what tells a cluster from the others on its NATS account.
type clusterID struct {
	env            *Env
	id             string
	forbiddenSince time.Time
	warned         bool
}

// get gives "" to a service whose role does not let it know, as the role from an older chart.
func (c *clusterID) get(ctx context.Context) (string, error) {
	if c.id != "" {
		return c.id, nil
	}
	var system corev1.Namespace
	err := c.env.Kube.Get(ctx, client.ObjectKey{Name: metav1.NamespaceSystem}, &system)
	if apierrors.IsForbidden(err) && c.forbiddenSince.IsZero() {
		c.forbiddenSince = time.Now()
	}
	switch {
	case err == nil:
		c.id = string(system.UID)
	case c.warned: // an outage of the API server changes nothing for it
	case !apierrors.IsForbidden(err) || time.Since(c.forbiddenSince) < roleGrace:
		return "", fmt.Errorf("read the cluster's ID from the namespace %s: %w", metav1.NamespaceSystem, err)
	default:
		c.warned = true
		c.env.Log.Warn("no other cluster may use this NATS account until this service may get the namespace kube-system; upgrade the chart, or pass --cluster-id")
	}
	return c.id, nil
}
