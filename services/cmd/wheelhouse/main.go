// Command wheelhouse keeps a cluster's platform services running. It holds
// every service and the command line in one binary.
package main

import (
	"os"

	"github.com/wheelhouse-operator/wheelhouse/internal/helm/renderer"
	"github.com/wheelhouse-operator/wheelhouse/services/cli"
)

func main() {
	renderer.ServeIfChild()
	os.Exit(cli.Run(os.Args[1:]))
}
