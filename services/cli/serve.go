package cli

import (
	"context"
	"fmt"
	"os"
	"os/signal"
	"path/filepath"
	"slices"
	"strings"
	"syscall"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/wheelhouse-operator/wheelhouse/internal/host"
	"github.com/wheelhouse-operator/wheelhouse/services/admission"
	"github.com/wheelhouse-operator/wheelhouse/services/busserver"
	"github.com/wheelhouse-operator/wheelhouse/services/configrenderer"
	"github.com/wheelhouse-operator/wheelhouse/services/healthprober"
	"github.com/wheelhouse-operator/wheelhouse/services/helmexecutor"
	"github.com/wheelhouse-operator/wheelhouse/services/notifier"
	"github.com/wheelhouse-operator/wheelhouse/services/patchmerger"
	"github.com/wheelhouse-operator/wheelhouse/services/primaryselector"
	"github.com/wheelhouse-operator/wheelhouse/services/secretsgenerator"
	"github.com/wheelhouse-operator/wheelhouse/services/sourcesyncer"
	"github.com/wheelhouse-operator/wheelhouse/services/stekrotator"
	"github.com/wheelhouse-operator/wheelhouse/services/watcher"
	"github.com/wheelhouse-operator/wheelhouse/services/web"
)

func serveCommand() *cobra.Command {
	services := []host.Service{
		watcher.Service(),
		patchmerger.Service(),
		helmexecutor.Service(),
		secretsgenerator.Service(),
		stekrotator.Service(),
		primaryselector.Service(),
		healthprober.Service(),
		configrenderer.Service(),
		sourcesyncer.Service(),
		notifier.Service(),
		admission.Service(),
		busserver.Service(),
		web.Service(),
	}
	var settings host.Settings
	var without []string
	cmd := &cobra.Command{
		Use:   "serve all | NAME[,NAME]",
		Short: "Run services against a cluster",
		Long:  "Run services against a cluster, until SIGTERM.\n\nThe services are " + serviceNames(services) + ".\n\"all\" is all but the bus.",
		Example: `  # Everything in one process, on an embedded NATS
  wheelhouse install --crds-only
  wheelhouse serve all

  # One service, on a NATS that it shares with the others
  wheelhouse serve patch-merger --nats-url nats://127.0.0.1:4222`,
		RunE: func(cmd *cobra.Command, args []string) error {
			chosen, err := chooseServices(services, strings.Join(args, ","), without, settings.NATSURL == "")
			if err != nil {
				return err
			}
			useOwnFolders(cmd.Flags())
			ctx, stop := signal.NotifyContext(cmd.Context(), syscall.SIGTERM, os.Interrupt)
			defer stop()
			// The first signal lets running writes finish. A second one ends the process.
			context.AfterFunc(ctx, stop)
			return host.Run(ctx, &settings, chosen)
		},
	}
	settings.Bind(cmd.Flags())
	cmd.Flags().StringSliceVar(&without, "without", nil, "services to leave out of \"all\"")
	for _, service := range services {
		if service.Flags != nil {
			service.Flags(cmd.Flags())
		}
	}
	return cmd
}

// useOwnFolders moves the folders that no flag names into the user's cache, unless their default can be written, as in the chart's Pods.
func useOwnFolders(flags *pflag.FlagSet) {
	for _, name := range []string{"repo-config", "repo-cache"} {
		flag := flags.Lookup(name)
		if cache, err := os.UserCacheDir(); err == nil && !flag.Changed && !writable(flag.DefValue) {
			_ = flag.Value.Set(filepath.Join(cache, "wheelhouse")) // any text is a string
		}
	}
}

func writable(folder string) bool {
	if os.MkdirAll(folder, 0o700) != nil {
		return false
	}
	probe, err := os.MkdirTemp(folder, "probe-")
	return err == nil && os.Remove(probe) == nil
}

// chooseServices picks the services to run. embedded is true if they have no NATS to share with others.
func chooseServices(services []host.Service, list string, without []string, embedded bool) ([]host.Service, error) {
	names := strings.FieldsFunc(list, func(r rune) bool { return r == ',' || r == ' ' })
	if len(names) == 0 {
		return nil, fmt.Errorf("name what to serve: all, or any of %s", serviceNames(services))
	}
	for _, name := range slices.Concat(names, without) {
		if name != "all" && !slices.ContainsFunc(services, func(s host.Service) bool { return s.Name == name }) {
			return nil, fmt.Errorf("there is no service %q; use all, or any of %s", name, serviceNames(services))
		}
	}
	var chosen []host.Service
	var onBus, elsewhere bool
	for _, s := range services {
		switch {
		case slices.Contains(without, s.Name):
		case slices.Contains(names, s.Name) || slices.Contains(names, "all") && !s.ByNameOnly:
			chosen, onBus = append(chosen, s), onBus || !s.Standalone
		default:
			elsewhere = elsewhere || !s.Standalone
		}
	}
	if len(chosen) == 0 {
		return nil, fmt.Errorf("--without leaves nothing to serve")
	}
	if embedded && onBus && elsewhere {
		return nil, fmt.Errorf("services in separate processes need a NATS to share; pass --nats-url, or run \"serve all\"")
	}
	return chosen, nil
}

func serviceNames(services []host.Service) string {
	names := make([]string, len(services))
	for i, service := range services {
		names[i] = service.Name
	}
	return strings.Join(names, ", ")
}
