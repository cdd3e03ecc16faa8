package cli

import (
	"cmp"
	"fmt"

	"github.com/spf13/cobra"
	"k8s.io/apimachinery/pkg/runtime"

	"github.com/wheelhouse-operator/wheelhouse/internal/serviceconfig/overview"
	api "github.com/wheelhouse-operator/wheelhouse/libs/api/v1beta2"
)

func graphCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "graph [NAME...] | -f FILE...",
		Short: "Draw the dependencies between releases",
		Example: `  wheelhouse graph shop
  wheelhouse graph -f platform/ -o mermaid      # with no cluster
  wheelhouse graph -o dot | dot -Tsvg > platform.svg`,
	}
	t, out, files := bindReleases(cmd), bindOutput(cmd, "tree", "mermaid", "dot"), bindFiles(cmd)
	cmd.RunE = func(cmd *cobra.Command, args []string) (err error) {
		var s *overview.Snapshot
		if len(*files) > 0 {
			s, err = configsInFiles(cmd, *files, args)
			args = nil
		} else {
			_, s, err = t.read(cmd.Context(), args...)
		}
		if err != nil {
			return err
		}
		graph := s.Graph(args, len(*files) == 0)
		return out.show(items(graph), func() {
			for _, line := range map[string]func() []string{"tree": graph.Tree, "mermaid": graph.Mermaid, "dot": graph.DOT}[*out.format]() {
				out.Say("%s", line)
			}
		})
	}
	return cmd
}

func configsInFiles(cmd *cobra.Command, files, args []string) (*overview.Snapshot, error) {
	objects, err := readFiles(cmd, files, args)
	var configs []api.ShturvalServiceConfig
	for _, obj := range objects {
		if obj.GetKind() == api.KindServiceConfig {
			var ssc api.ShturvalServiceConfig
			if runtime.DefaultUnstructuredConverter.FromUnstructured(obj.Object, &ssc) != nil {
				return nil, fmt.Errorf("%s: a field of %s has the wrong type; `wheelhouse lint` names it", obj.Source, obj.GetName())
			}
			configs = append(configs, ssc)
		}
	}
	return overview.New(configs, nil), err
}

func connectionsCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "connections",
		Short: "List the OKDP instances and what they provide",
		Example: `  wheelhouse connections
  wheelhouse connections -n data -o yaml      # with each connection's fields`,
		Args: cobra.NoArgs,
	}
	t, out := bindTarget(cmd), bindOutput(cmd, "text")
	namespace := cmd.Flags().StringP("namespace", "n", "", "only the instances in this namespace")
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		c, err := t.connect()
		if err != nil {
			return err
		}
		instances, err := overview.Instances(cmd.Context(), c, *namespace)
		if err != nil {
			return err
		}
		rows := [][]string{{"NAMESPACE", "INSTANCE", "SERVICE", "VERSION", "CONTRACT", "CONNECTION", "SECRET", "URL"}}
		for _, i := range instances {
			provides := i.Provides
			if len(provides) == 0 {
				provides = []overview.Output{{Name: "-", Contract: "-"}}
			}
			for _, o := range provides {
				secret := "-"
				if o.SecretRef != nil {
					secret = o.SecretRef.Name
				}
				rows = append(rows, []string{i.Namespace, i.Name, i.Service, i.Version, o.Contract, o.Name, secret, cmp.Or(i.Problem, i.URL)})
			}
		}
		return out.show(items(instances), func() { out.Table("", rows) })
	}
	return cmd
}
