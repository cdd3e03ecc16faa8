package cli

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/wheelhouse-operator/wheelhouse/internal/helm/vendorvalues"
)

func valuesCommand() *cobra.Command {
	var instance vendorvalues.Instance
	var only string
	cmd := &cobra.Command{
		Use:   "values CHART_DIR -f FILE",
		Short: "Print the values that each vendored chart receives",
		Long: `Render CHART_DIR without a cluster, and print the values that each call of
okdp.vendor.render gives its chart, as one YAML document a call.`,
		Args: cobra.ExactArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			instance.ChartDir = args[0]
			received, err := vendorvalues.Render(cmd.Context(), instance)
			if err != nil {
				return err
			}
			if received, err = selectReceived(received, only); err != nil {
				return fmt.Errorf("%s: %w", args[0], err)
			}
			for _, r := range received {
				heading := fmt.Sprintf("vendor/%s (%s), ConfigMap %s", r.Chart, r.Upstream, r.ConfigMap)
				fmt.Fprintf(cmd.OutOrStdout(), "---\n# %s\n%s", oneLine(heading), r.Values)
			}
			return nil
		},
	}
	flags := cmd.Flags()
	flags.StringSliceVarP(&instance.Files, "values", "f", nil, "a values file; later ones win")
	flags.StringArrayVar(&instance.Set, "set", nil, "values as key=value, over the files")
	flags.StringVar(&instance.Release, "release", "release-name", "the release's name")
	flags.StringVarP(&instance.Namespace, "namespace", "n", "default", "the release's namespace")
	flags.StringVar(&instance.KubeVersion, "kube-version", "1.34.0", "the Kubernetes version that templates see")
	flags.StringSliceVarP(&instance.APIVersions, "api-versions", "a", nil, "further API versions that templates see")
	flags.StringVar(&only, "chart", "", "print only the chart in this directory under vendor/")
	return cmd
}

func selectReceived(received []vendorvalues.Received, only string) ([]vendorvalues.Received, error) {
	var charts []string
	for _, r := range received {
		charts = append(charts, r.Chart)
	}
	switch {
	case len(charts) == 0:
		return nil, errors.New("these values render no vendored chart; check its calls of okdp.vendor.render")
	case only == "":
		return received, nil
	case !slices.Contains(charts, only):
		return nil, fmt.Errorf("these values do not render --chart %q; use one of %s", only, oneLine(strings.Join(slices.Compact(charts), ", ")))
	}
	return slices.DeleteFunc(received, func(r vendorvalues.Received) bool { return r.Chart != only }), nil
}
