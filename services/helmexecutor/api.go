package helmexecutor

import (
	"context"
	"errors"
	"time"

	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"

	"github.com/wheelhouse-operator/wheelhouse/internal/helm/chartrepo"
	"github.com/wheelhouse-operator/wheelhouse/internal/kube"
	"github.com/wheelhouse-operator/wheelhouse/internal/redact"
	"github.com/wheelhouse-operator/wheelhouse/internal/rpc"
	"github.com/wheelhouse-operator/wheelhouse/internal/serviceconfig/overview"
	apiv1 "github.com/wheelhouse-operator/wheelhouse/proto/wheelhouse/api/v1"
)

const (
	// rendersAtOnce bounds the memory that callers can take from the releases' own work.
	rendersAtOnce = 2
	// answerWithin bounds the work on one release.
	answerWithin = 3 * time.Minute
)

// apiServer answers the gRPC API. It takes no lock, and writes nothing.
type apiServer struct {
	apiv1.UnimplementedReleaseServiceServer
	executor *executor
	slots    chan struct{}
}

func (e *executor) serveAPI() (stop func(), err error) {
	if address := e.Settings.GRPCAddress; address != "" && address != "0" {
		return rpc.Serve(address, e.Kube, e.Log, &apiServer{executor: e, slots: make(chan struct{}, rendersAtOnce)})
	}
	return func() {}, nil
}

// inSlot runs work on one release, again while a repository is slow, and masks its error.
func (a *apiServer) inSlot(ctx context.Context, work func(context.Context) error) error {
	select {
	case a.slots <- struct{}{}:
		defer func() { <-a.slots }()
	case <-ctx.Done():
		return ctx.Err()
	}
	ctx, cancel := context.WithTimeout(redact.With(ctx), answerWithin)
	defer cancel()
	for {
		if err := work(ctx); !errors.Is(err, chartrepo.ErrSlow) || ctx.Err() != nil {
			return redact.Error(ctx, err)
		}
		time.Sleep(250 * time.Millisecond)
	}
}

func (a *apiServer) Plan(request *apiv1.PlanRequest, stream grpc.ServerStreamingServer[apiv1.PlanResponse]) error {
	ctx := stream.Context()
	proposed, err := a.executor.propose(ctx, request.GetNames(), request.GetManifests())
	if err != nil {
		return err
	}
	for _, name := range proposed.touched {
		var plan *apiv1.PlanResponse
		err := a.inSlot(ctx, func(ctx context.Context) error {
			plan = &apiv1.PlanResponse{}
			return proposed.plan(ctx, name, plan)
		})
		if plan == nil {
			return status.FromContextError(err).Err()
		}
		if err != nil {
			plan.Refusal = kube.Printable(err.Error())
		}
		if err := stream.Send(plan); err != nil {
			return err
		}
	}
	return nil
}

func (a *apiServer) Explain(ctx context.Context, request *apiv1.ExplainRequest) (*apiv1.ExplainResponse, error) {
	proposed, err := a.executor.propose(ctx, []string{request.GetName()}, nil)
	if err != nil {
		return nil, err
	}
	response := &apiv1.ExplainResponse{}
	err = a.inSlot(ctx, func(ctx context.Context) (err error) {
		response.Values, err = proposed.explain(ctx, request.GetName(), request.GetPath())
		return err
	})
	if err != nil {
		return nil, status.Error(codes.FailedPrecondition, kube.Printable(err.Error()))
	}
	return response, nil
}

func (a *apiServer) Watch(_ *apiv1.WatchRequest, stream grpc.ServerStreamingServer[apiv1.WatchResponse]) error {
	return overview.Follow(stream.Context(), a.executor.Kube, nil, func(releases []overview.Release) bool {
		news := &apiv1.WatchResponse{}
		for _, r := range releases {
			news.Releases = append(news.Releases, &apiv1.Release{
				Name: r.Name, Namespace: r.Namespace, Chart: r.Chart, Version: r.Version, Mode: r.Mode, Ready: r.Ready, State: r.State, Message: r.Message,
			})
		}
		return stream.Send(news) == nil
	})
}
