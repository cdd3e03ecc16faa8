package main

import (
	"context"
	"fmt"

	"github.com/wheelhouse-operator/wheelhouse/tests/cluster"
	"github.com/wheelhouse-operator/wheelhouse/tests/teampage"
)

// followWeb adds the service web, which the others run without, and says how to log in.
func followWeb(ctx context.Context, plane *cluster.Cluster, executor *cluster.Replica) error {
	stop, err := plane.ExposeAPI(ctx, cluster.Namespace, executor)
	if err != nil {
		return err
	}
	defer stop()
	page, err := teampage.Start(ctx, plane, "--log-level", "debug")
	if err != nil {
		return err
	}
	defer page.Close()
	fmt.Printf("Open %s/ with a token from: kubectl -n %s create token %s\n", page.URL, cluster.Namespace, teampage.Operators)
	return follow(ctx, page.Replicas[0])
}
