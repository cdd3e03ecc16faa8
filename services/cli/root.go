// Package cli is the wheelhouse command line.
package cli

import (
	"os"

	"github.com/spf13/cobra"
)

// Run executes the command that args name, and returns the exit code.
func Run(args []string) int {
	root := &cobra.Command{
		Use:           "wheelhouse",
		Short:         "Keep a Kubernetes cluster's platform services running",
		SilenceUsage:  true,
		SilenceErrors: true,
	}
	root.AddCommand(serveCommand())
	root.AddCommand(renderCommand())
	root.AddCommand(vendorCommand(), valuesCommand())
	root.AddCommand(operatorCommands()...)
	root.SetArgs(asPlugin(root, os.Args[0], args))
	if err := root.Execute(); err != nil {
		return exitCode(os.Stderr, err)
	}
	return 0
}
