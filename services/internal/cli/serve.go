package cli

import (
	"context"
	"fmt"
	"os"
	"os/signal"
	"slices"
	"strings"
	"syscall"

	"github.com/spf13/cobra"

	"github.com/wheelhouse-operator/wheelhouse/internal/host"
	"github.com/wheelhouse-operator/wheelhouse/services/internal/configrenderer"
	"github.com/wheelhouse-operator/wheelhouse/services/internal/healthprober"
	"github.com/wheelhouse-operator/wheelhouse/services/internal/helmexecutor"
	"github.com/wheelhouse-operator/wheelhouse/services/internal/patchmerger"
	"github.com/wheelhouse-operator/wheelhouse/services/internal/watcher"
)

func serveCommand() *cobra.Command {
	services := []host.Service{
		watcher.Service(),
		patchmerger.Service(),
		helmexecutor.Service(),
		healthprober.Service(),
		configrenderer.Service(),
	}
	var settings host.Settings
	cmd := &cobra.Command{
		Use:   "serve all | NAME[,NAME]",
		Short: "Run services against a cluster",
		Long:  "Run services against a cluster, until SIGTERM.\n\nThe services are " + serviceNames(services) + ".",
		Example: `  # Everything in one process, on an embedded NATS
  wheelhouse serve all --repo-config /tmp/helm --repo-cache /tmp/helm

  # One service, on a NATS that it shares with the others
  wheelhouse serve patch-merger --nats-url nats://127.0.0.1:4222`,
		RunE: func(cmd *cobra.Command, args []string) error {
			chosen, err := chooseServices(services, strings.Join(args, ","))
			if err != nil {
				return err
			}
			if settings.NATSURL == "" && len(chosen) < len(services) {
				return fmt.Errorf("services in separate processes need a NATS to share; pass --nats-url, or run \"serve all\"")
			}
			ctx, stop := signal.NotifyContext(cmd.Context(), syscall.SIGTERM, os.Interrupt)
			defer stop()
			// The first signal lets running writes finish. A second one ends the process.
			context.AfterFunc(ctx, stop)
			return host.Run(ctx, &settings, chosen)
		},
	}
	settings.Bind(cmd.Flags())
	for _, service := range services {
		if service.Flags != nil {
			service.Flags(cmd.Flags())
		}
	}
	return cmd
}

func chooseServices(services []host.Service, list string) ([]host.Service, error) {
	names := strings.FieldsFunc(list, func(r rune) bool { return r == ',' || r == ' ' })
	if len(names) == 0 {
		return nil, fmt.Errorf("name what to serve: all, or any of %s", serviceNames(services))
	}
	for _, name := range names {
		if name != "all" && !slices.ContainsFunc(services, func(s host.Service) bool { return s.Name == name }) {
			return nil, fmt.Errorf("there is no service %q; use all, or any of %s", name, serviceNames(services))
		}
	}
	return slices.DeleteFunc(slices.Clone(services), func(s host.Service) bool {
		return !slices.Contains(names, "all") && !slices.Contains(names, s.Name)
	}), nil
}

func serviceNames(services []host.Service) string {
	names := make([]string, len(services))
	for i, service := range services {
		names[i] = service.Name
	}
	return strings.Join(names, ", ")
}
