package cli

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/wheelhouse-operator/wheelhouse/internal/manifestfile"
)

// choice is a flag that takes one of a few words.
type choice struct {
	value   string
	allowed []string
}

func (c *choice) String() string { return c.value }
func (c *choice) Type() string   { return strings.Join(c.allowed, "|") }
func (c *choice) Set(value string) error {
	if !slices.Contains(c.allowed, value) {
		return fmt.Errorf("use one of %s", strings.Join(c.allowed, ", "))
	}
	c.value = value
	return nil
}

// choose declares such a flag. The first word is the default.
func choose(cmd *cobra.Command, name, short, usage string, allowed ...string) *string {
	c := &choice{allowed[0], allowed}
	cmd.Flags().VarP(c, name, short, usage)
	_ = cmd.RegisterFlagCompletionFunc(name, cobra.FixedCompletions(allowed, cobra.ShellCompDirectiveNoFileComp)) // the flag exists
	return &c.value
}

func bindFiles(cmd *cobra.Command) *[]string {
	return cmd.Flags().StringArrayP("filename", "f", nil, "a manifest `FILE`, a directory of them, or - for standard input")
}

// readFiles also takes the arguments as files, which is how a shell expands -f *.yaml.
func readFiles(cmd *cobra.Command, files, args []string) ([]manifestfile.Object, error) {
	objects, err := manifestfile.Read(slices.Concat(files, args), cmd.InOrStdin())
	if err == nil && len(objects) == 0 {
		err = errors.New("no object was read; name manifests with -f FILE")
	}
	return objects, err
}

// named wants from least to most arguments; a most of 0 is no limit.
func named(least, most int) cobra.PositionalArgs {
	return func(cmd *cobra.Command, args []string) error {
		if len(args) < least || most > 0 && len(args) > most {
			return fmt.Errorf("usage: %s", cmd.UseLine())
		}
		return nil
	}
}
