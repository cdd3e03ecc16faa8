package rpc

import (
	"fmt"
	"io"
	"net"
	"net/http"

	corev1 "k8s.io/api/core/v1"
	typedcorev1 "k8s.io/client-go/kubernetes/typed/core/v1"
	"k8s.io/client-go/tools/portforward"
	"k8s.io/client-go/transport/spdy"
	"k8s.io/streaming/pkg/httpstream"

	"github.com/wheelhouse-operator/wheelhouse/internal/kube"
)

// forward connects to a Pod's port as kubectl port-forward does, but opens no local port.
func forward(c *kube.Client, pod *corev1.Pod, port int32) (net.Conn, error) {
	core, err := typedcorev1.NewForConfigAndClient(c.Config, c.HTTP)
	if err != nil {
		return nil, err
	}
	url := core.RESTClient().Post().Namespace(pod.Namespace).Resource("pods").Name(pod.Name).SubResource("portforward").URL()
	transport, upgrader, err := spdy.RoundTripperFor(c.Config)
	if err != nil {
		return nil, err
	}
	websocket, err := portforward.NewSPDYOverWebsocketDialerForStreaming(url, c.Config)
	if err != nil {
		return nil, err
	}
	tunnel, _, err := portforward.NewFallbackDialerForStreaming(
		websocket, spdy.NewDialerForStreaming(upgrader, &http.Client{Transport: transport}, http.MethodPost, url),
		func(err error) bool { return httpstream.IsUpgradeFailure(err) || httpstream.IsHTTPSProxyError(err) },
	).Dial(portforward.PortForwardProtocolV1Name)
	if err != nil {
		return nil, err
	}

	var stream httpstream.Stream
	for _, kind := range []string{corev1.StreamTypeError, corev1.StreamTypeData} {
		header := http.Header{}
		header.Set(corev1.StreamType, kind)
		header.Set(corev1.PortHeader, fmt.Sprint(port))
		header.Set(corev1.PortForwardRequestIDHeader, "0")
		if stream, err = tunnel.CreateStream(header); err != nil {
			_ = tunnel.Close()
			return nil, err
		}
		if kind == corev1.StreamTypeError {
			// The kubelet writes here when the port does not answer. An unread frame would block the tunnel.
			go func(trouble io.Reader) {
				if n, _ := io.Copy(io.Discard, trouble); n > 0 {
					_ = tunnel.Close()
				}
			}(stream)
		}
	}
	// A pipe adds the deadlines that a stream lacks.
	near, far := net.Pipe()
	relay := func(to io.Writer, from io.Reader) {
		_, _ = io.Copy(to, from) // either end sees the close
		_, _ = far.Close(), tunnel.Close()
	}
	go relay(far, stream)
	go relay(stream, far)
	return near, nil
}
