// Command parts installs the programs that the tests and the demo need into .tools/bin.
package main

import (
	"context"
	"fmt"
	"os"

	"github.com/wheelhouse-operator/wheelhouse/tests/parts"
)

func main() {
	if err := parts.Ensure(context.Background(), os.Stderr); err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
}
