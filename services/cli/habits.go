package cli

import (
	"context"
	"errors"
	"fmt"
	"io"
	stdlog "log"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/go-logr/logr"
	"github.com/spf13/cobra"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/cli-runtime/pkg/genericclioptions"
	"k8s.io/client-go/tools/clientcmd"
	"k8s.io/klog/v2"
	ctrllog "sigs.k8s.io/controller-runtime/pkg/log"

	"github.com/wheelhouse-operator/wheelhouse/internal/kube"
	"github.com/wheelhouse-operator/wheelhouse/internal/manifestfile"
	"github.com/wheelhouse-operator/wheelhouse/internal/serviceconfig"
	"github.com/wheelhouse-operator/wheelhouse/internal/serviceconfig/overview"
	"github.com/wheelhouse-operator/wheelhouse/services/cli/internal/terminal"
)

func operatorCommands() []*cobra.Command {
	return []*cobra.Command{
		statusCommand(), whyCommand(), graphCommand(), connectionsCommand(), lintCommand(),
		reconcileCommand(), waitCommand(), doctorCommand(), importCommand(), versionCommand(),
		planCommand(), explainCommand(), approveCommand(),
	}
}

// asPlugin adapts to the names under which kubectl runs a plugin and its completion.
func asPlugin(root *cobra.Command, program string, args []string) []string {
	switch strings.TrimSuffix(filepath.Base(program), ".exe") {
	case "kubectl-wheelhouse":
		root.Annotations = map[string]string{cobra.CommandDisplayNameAnnotation: "kubectl wheelhouse"}
	case "kubectl_complete-wheelhouse":
		return append([]string{cobra.ShellCompRequestCmd}, args...)
	}
	return args
}

// exit ends a command that has said everything already.
type exit int

func (e exit) Error() string { return fmt.Sprintf("exit code %d", int(e)) }

func exitCode(stderr io.Writer, err error) int {
	var code exit
	if errors.As(err, &code) {
		return int(code)
	}
	fmt.Fprintln(stderr, "wheelhouse:", terminal.Lines(err.Error()))
	return 1
}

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

// output is a command's standard output, with the flags that shape it.
type output struct {
	*terminal.Printer
	format *string
}

// bindOutput declares -o, with json and yaml after the given formats, and --color.
func bindOutput(cmd *cobra.Command, formats ...string) *output {
	o := &output{format: choose(cmd, "output", "o", "the format", append(formats, "json", "yaml")...)}
	colour := choose(cmd, "color", "", "auto colours a terminal, unless NO_COLOR is set", "auto", "always", "never")
	cmd.PreRun = func(cmd *cobra.Command, _ []string) {
		if o.Printer = terminal.New(cmd.OutOrStdout()); *colour != "auto" {
			o.SetColour(*colour == "always")
		}
	}
	return o
}

func (o *output) isData() bool { return *o.format == "json" || *o.format == "yaml" }

// show prints a value as data, or else calls text.
func (o *output) show(value any, text func()) error {
	if o.isData() {
		return o.Data(*o.format, value)
	}
	text()
	return o.Err()
}

func items(list any) map[string]any { return map[string]any{"items": list} }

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

// target is the cluster that kubectl's flags name.
type target struct {
	flags *genericclioptions.ConfigFlags
	// system is wheelhouse's own namespace.
	system string
	// apiAddress, if set, is used in place of a forwarded port.
	apiAddress string
}

func bindTarget(cmd *cobra.Command) *target {
	t := &target{flags: genericclioptions.NewConfigFlags(false)}
	t.flags.CacheDir, t.flags.Namespace, t.flags.DisableCompression = nil, nil, nil
	t.flags.AddFlags(cmd.Flags())
	cmd.Flags().StringVar(&t.system, "system-namespace", "shturval-services-system", "the namespace in which wheelhouse runs")
	return t
}

func (t *target) connect() (*kube.Client, error) {
	// These libraries would print the cluster's text as it is.
	klog.SetLogger(logr.Discard())
	ctrllog.SetLogger(logr.Discard())
	stdlog.SetOutput(io.Discard)
	loader := t.flags.ToRawKubeConfigLoader()
	config, err := loader.ClientConfig()
	if err != nil && !clientcmd.IsEmptyConfig(err) {
		return nil, fmt.Errorf("load the kubeconfig: %w", err)
	}
	if raw, _ := loader.RawConfig(); err != nil || raw.CurrentContext+*t.flags.Context+*t.flags.APIServer == "" && config.Host == clientcmd.ClusterDefaults.Server {
		return nil, errors.New("no cluster is configured; pass --kubeconfig or --context, or set KUBECONFIG")
	}
	return kube.NewClient(config, "cli")
}

// read returns the cluster's service configs, or an error if one of the named is not among them.
func (t *target) read(ctx context.Context, names ...string) (*kube.Client, *overview.Snapshot, error) {
	c, err := t.connect()
	if err != nil {
		return nil, nil, err
	}
	s, err := overview.Read(ctx, c)
	for i := 0; err == nil && i < len(names); i++ {
		err = s.Check(names[i])
	}
	return c, s, err
}

// bindReleases is bindTarget for a command whose arguments name service configs.
func bindReleases(cmd *cobra.Command) *target {
	t := bindTarget(cmd)
	cmd.ValidArgsFunction = func(cmd *cobra.Command, given []string, prefix string) (names []string, _ cobra.ShellCompDirective) {
		ctx, cancel := context.WithTimeout(cmd.Context(), 3*time.Second)
		defer cancel()
		if c, err := t.connect(); err == nil {
			list, err := c.Metadata.Resource(serviceconfig.Resource).List(ctx, metav1.ListOptions{})
			for i := 0; err == nil && i < len(list.Items); i++ {
				if name := list.Items[i].Name; strings.HasPrefix(name, prefix) && !slices.Contains(given, name) {
					names = append(names, name)
				}
			}
		}
		return names, cobra.ShellCompDirectiveNoFileComp
	}
	return t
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
