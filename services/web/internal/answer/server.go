// Package answer is the page's API. It reads and writes with the client of the person who
// asks, through the code that the command line uses. What it takes from the shared view,
// it passes on only while Kubernetes would let that person list it.
package answer

import (
	"context"
	"errors"
	"fmt"

	"connectrpc.com/connect"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/wheelhouse-operator/wheelhouse/internal/rpc"
	"github.com/wheelhouse-operator/wheelhouse/internal/serviceconfig"
	"github.com/wheelhouse-operator/wheelhouse/internal/serviceconfig/actions"
	"github.com/wheelhouse-operator/wheelhouse/internal/serviceconfig/overview"
	"github.com/wheelhouse-operator/wheelhouse/services/web/internal/live"
	"github.com/wheelhouse-operator/wheelhouse/services/web/internal/login"
)

// Server implements PageService.
type Server struct {
	Mirror *live.Mirror
	// Cluster is what the page calls the cluster.
	Cluster string
	// Namespace is wheelhouse's own. APIAddress, if set, is used in place of a port that is forwarded to the executor there.
	Namespace, APIAddress string
	// Planner, if set, stands in for the executor.
	Planner func() (*rpc.Client, error)
	// TraceURL has "{id}" where a trace's goes. It may be empty.
	TraceURL string
	// Record notes an action that has been taken. It may be nil.
	Record func(ctx context.Context, obj client.Object, reason, message string)

	streams streams
}

func notFound(what, name string) error {
	return connect.NewError(connect.CodeNotFound, fmt.Errorf("there is no %s %q", what, name))
}

func refused(why string) error {
	return connect.NewError(connect.CodePermissionDenied, errors.New(why))
}

// subject reads a service config live.
func subject(ctx context.Context, name string) (actions.Subject, error) {
	c := login.Of(ctx).Kube
	ssc, err := serviceconfig.Get(ctx, c, name)
	if err != nil {
		return actions.Subject{}, overview.ExplainMissingCRDs(err)
	}
	if ssc == nil {
		return actions.Subject{}, notFound("release", name)
	}
	return actions.About(ctx, c, ssc), nil
}

// executor is reached as by the command line, so the person needs the same Role.
func (s *Server) executor(ctx context.Context, account rpc.Account) (*rpc.Client, error) {
	if s.Planner != nil {
		return s.Planner()
	}
	return rpc.Dial(ctx, login.Of(ctx).Kube, s.Namespace, s.APIAddress, account)
}
