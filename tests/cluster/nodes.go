package cluster

import (
	"context"
	"io"
	"net"
	"net/http"
	"net/http/httptest"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// addNode makes a node whose kubelet is a handler. stop is set also with an error.
func (c *Cluster) addNode(ctx context.Context, name string, handler http.Handler) (stop func(), err error) {
	kubelet := httptest.NewTLSServer(handler)
	node := &corev1.Node{ObjectMeta: metav1.ObjectMeta{Name: name}}
	node.Spec.Taints = []corev1.Taint{{Key: "wheelhouse.dev/simulated", Effect: corev1.TaintEffectNoSchedule}}
	node.Status.Addresses = []corev1.NodeAddress{{Type: corev1.NodeInternalIP, Address: "127.0.0.1"}}
	node.Status.DaemonEndpoints.KubeletEndpoint.Port = int32(kubelet.Listener.Addr().(*net.TCPAddr).Port)
	return func() {
		_ = c.Client.Delete(context.WithoutCancel(ctx), node) // the cluster is thrown away in any case
		kubelet.Close()
	}, c.Client.Create(ctx, node)
}

// ServeLogs makes a node that gives the logs of the Pods that name it in spec.nodeName.
// Nothing there ends a Pod, so they need a grace period of 0.
func (c *Cluster) ServeLogs(ctx context.Context, node string, log func(pod string, previous bool) string) (stop func(), err error) {
	kubelet := http.NewServeMux()
	kubelet.HandleFunc("GET /containerLogs/{namespace}/{pod}/{container}", func(w http.ResponseWriter, r *http.Request) {
		_, _ = io.WriteString(w, log(r.PathValue("pod"), r.URL.Query().Get("previous") == "true")) // the caller has gone
	})
	return c.addNode(ctx, node, kubelet)
}
