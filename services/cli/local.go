package cli

import (
	"github.com/wheelhouse-operator/wheelhouse/internal/kube"
	"github.com/wheelhouse-operator/wheelhouse/internal/rpc"
	"github.com/wheelhouse-operator/wheelhouse/services/helmexecutor"
)

// planLocally runs the executor's planning in this process, for --local.
func planLocally(c *kube.Client, system string) (*rpc.Client, error) {
	return helmexecutor.Local(c, system)
}
