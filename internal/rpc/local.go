package rpc

import (
	"context"
	"net"

	"google.golang.org/grpc"
	"google.golang.org/grpc/credentials/insecure"
	"google.golang.org/grpc/test/bufconn"

	apiv1 "github.com/wheelhouse-operator/wheelhouse/proto/wheelhouse/api/v1"
)

// InProcess returns a client of services in this very process. It opens no port, and so checks no caller. Closing it calls end.
func InProcess(service apiv1.ReleaseServiceServer, upgrades apiv1.UpgradeServiceServer, end func()) (*Client, error) {
	pipe, server := bufconn.Listen(1<<16), grpc.NewServer(grpc.MaxRecvMsgSize(maxMessage))
	conn, err := grpc.NewClient("passthrough:///local", grpc.WithTransportCredentials(insecure.NewCredentials()),
		grpc.WithContextDialer(func(ctx context.Context, _ string) (net.Conn, error) { return pipe.DialContext(ctx) }),
		grpc.WithDefaultCallOptions(grpc.MaxCallRecvMsgSize(maxMessage)))
	if err != nil {
		end()
		return nil, err
	}
	apiv1.RegisterReleaseServiceServer(server, service)
	apiv1.RegisterUpgradeServiceServer(server, upgrades)
	go func() { _ = server.Serve(pipe) }() // it returns when it is stopped
	return &Client{apiv1.NewReleaseServiceClient(conn), conn, func() { server.Stop(); end() }}, nil
}
