package web

import (
	"context"
	"errors"
	"fmt"
	"net"
	"net/http"
	"time"

	"go.opentelemetry.io/otel/trace/noop"

	"github.com/wheelhouse-operator/wheelhouse/internal/kube"
	"github.com/wheelhouse-operator/wheelhouse/internal/rpc"
	"github.com/wheelhouse-operator/wheelhouse/services/web/internal/answer"
	"github.com/wheelhouse-operator/wheelhouse/services/web/internal/live"
	"github.com/wheelhouse-operator/wheelhouse/services/web/internal/login"
)

// Local is the page for one person, on loopback, with the rights of their own kubeconfig.
type Local struct {
	Kube *kube.Client
	// Address is where it listens.
	Address string
	// Cluster is what the page calls the cluster.
	Cluster string
	// Namespace is wheelhouse's own, and APIAddress is as for the command line.
	Namespace, APIAddress string
	// Planner, if set, stands in for the executor.
	Planner func() (*rpc.Client, error)
	// TraceURL has "{id}" where a trace's goes. It may be empty.
	TraceURL string
}

// Serve calls listening with the page's URL, which holds its login, and answers until ctx ends.
func (l Local) Serve(ctx context.Context, listening func(url string)) error {
	if host, _, _ := net.SplitHostPort(l.Address); !isLoopback(host) {
		return errors.New("--address must be a loopback address and a port, such as 127.0.0.1:8080; to serve others, switch on the service web")
	}
	if err := checkTraceURL("--trace-url", l.TraceURL); err != nil {
		return err
	}
	socket, err := net.Listen("tcp", l.Address)
	if err != nil {
		return fmt.Errorf("listen on --address (choose another): %w", err)
	}
	_, port, _ := net.SplitHostPort(socket.Addr().String())
	link, mirror := login.NewLink(l.Kube), live.NewMirror()
	s := site{
		hosts: []string{socket.Addr().String(), "localhost:" + port}, identify: link.Identify, logins: link, tracer: noop.Tracer{},
		answers: &answer.Server{Mirror: mirror, Cluster: l.Cluster, Namespace: l.Namespace, APIAddress: l.APIAddress, Planner: l.Planner, TraceURL: l.TraceURL},
	}
	server := &http.Server{Handler: s.guard(s.routes()), ReadHeaderTimeout: 10 * time.Second}
	defer server.Close()
	go func() { _ = server.Serve(socket) }() // it returns when the server is closed
	// A fragment is sent to no server, so the token is in no log.
	listening("http://" + s.hosts[0] + "/#token=" + link.Token)
	mirror.Run(ctx, l.Kube)
	return nil
}

func isLoopback(host string) bool { return host == "localhost" || net.ParseIP(host).IsLoopback() }
