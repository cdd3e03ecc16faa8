// Package cli is the wheelhouse command line.
package cli

import (
	"fmt"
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
	root.SetArgs(args)
	if err := root.Execute(); err != nil {
		fmt.Fprintln(os.Stderr, "wheelhouse:", err)
		return 1
	}
	return 0
}
