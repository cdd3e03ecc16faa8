package helmexecutor

import (
	"context"

	"github.com/wheelhouse-operator/wheelhouse/internal/kube"
	"github.com/wheelhouse-operator/wheelhouse/services/helmexecutor/internal/bootstrap"
)

// Installation says how to install wheelhouse itself.
type Installation = bootstrap.Request

// Install installs or upgrades wheelhouse's own charts from outside the cluster, with the executor's own steps.
func Install(ctx context.Context, c *kube.Client, how Installation) error {
	return bootstrap.Install(ctx, c, how)
}
