package cli

import (
	"fmt"
	"io"
	"path/filepath"
	"strings"
	"unicode"

	"github.com/spf13/cobra"

	"github.com/wheelhouse-operator/wheelhouse/internal/helm/vendoring"
)

func vendorCommand() *cobra.Command {
	var check bool
	var opts vendoring.Options
	cmd := &cobra.Command{
		Use:   "vendor [--check] CHART_DIR",
		Short: "Unpack the charts of vendor.yaml under vendor/",
		Long: `Unpack the charts that CHART_DIR/vendor.yaml lists under CHART_DIR/vendor, for
okdp.vendor.render, and warn of lookup, random functions and forbidden hooks in
them. Logins made with helm repo add and helm registry login apply.`,
		Args: cobra.ExactArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			charts, err := vendoring.Fetch(args[0], opts)
			if err != nil {
				return err
			}
			for _, chart := range charts {
				for _, warning := range chart.Warnings() {
					fmt.Fprintln(cmd.ErrOrStderr(), "warning:", oneLine(warning))
				}
			}
			if check {
				return checkVendored(cmd.OutOrStdout(), args[0], charts)
			}
			return installVendored(cmd.OutOrStdout(), args[0], charts)
		},
	}
	cmd.Flags().BoolVar(&check, "check", false, "write nothing, and fail if vendor/ differs from what would be written")
	cmd.Flags().StringVar(&opts.CAFile, "ca-file", "", "trust the certificate authorities in this PEM file")
	cmd.Flags().BoolVar(&opts.PlainHTTP, "plain-http", false, "reach OCI registries without TLS")
	return cmd
}

func installVendored(out io.Writer, chartDir string, charts []vendoring.Chart) error {
	removed, err := vendoring.Install(chartDir, charts)
	if err != nil {
		return err
	}
	for _, chart := range charts {
		fmt.Fprintf(out, "vendor/%s: %s\n", chart.Name, chart.Version)
	}
	for _, name := range removed {
		fmt.Fprintf(out, "vendor/%s: removed, as vendor.yaml does not list it\n", oneLine(name))
	}
	return nil
}

func checkVendored(out io.Writer, chartDir string, charts []vendoring.Chart) error {
	differences, err := vendoring.Check(chartDir, charts)
	if err != nil {
		return err
	}
	for _, difference := range differences {
		fmt.Fprintln(out, oneLine(difference))
	}
	dir := filepath.Join(chartDir, "vendor")
	if len(differences) > 0 {
		return fmt.Errorf("%s does not match vendor.yaml; run wheelhouse vendor %s", dir, chartDir)
	}
	fmt.Fprintln(out, dir, "matches vendor.yaml")
	return nil
}

// oneLine keeps text from a chart, such as a file's name, from steering the terminal.
func oneLine(text string) string {
	return strings.Map(func(r rune) rune {
		if unicode.IsPrint(r) {
			return r
		}
		return unicode.ReplacementChar
	}, text)
}
