// Command dev runs one service from source, as a process of its own on a throwaway
// NATS. The other services and a control plane run beside it, so that it has work to do.
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"io"
	"os"
	"os/signal"
	"slices"
	"strings"
	"syscall"
	"time"

	"github.com/wheelhouse-operator/wheelhouse/tests/chartserver"
	"github.com/wheelhouse-operator/wheelhouse/tests/cluster"
	"github.com/wheelhouse-operator/wheelhouse/tests/devbus"
)

func main() {
	service := flag.String("service", "", "the service to run")
	flag.Parse()
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	err := run(ctx, *service)
	stop()
	if err != nil {
		fmt.Fprintln(os.Stderr, "dev:", err)
		os.Exit(1)
	}
}

func run(ctx context.Context, service string) error {
	if service != "web" && !slices.Contains(cluster.Services, service) {
		return fmt.Errorf("set SERVICE to one of %s, web", strings.Join(cluster.Services, ", "))
	}
	where := "in a container"
	bus, err := devbus.InContainer(ctx)
	if errors.Is(err, devbus.ErrNoEngine) {
		where = "as a process, since " + err.Error()
		bus, err = devbus.InProcess(ctx)
	}
	if err != nil {
		return err
	}
	defer bus.Stop()
	fmt.Printf("NATS runs at %s, %s.\n", bus.URL, where)

	plane, err := cluster.Start(ctx)
	if err != nil {
		return err
	}
	defer plane.Stop()
	repo := chartserver.New()
	repo.Publish(chartserver.App)
	repo.Start()
	defer repo.Close()
	wheelhouse, err := plane.StartWheelhouse(ctx, cluster.Layout{Serve: cluster.Services, NATSURL: bus.URL, Flags: []string{"--log-level", "debug"}})
	if err != nil {
		return err
	}
	err = plane.Apply(ctx, fmt.Sprintf(`
{apiVersion: ops.shturval.tech/v1beta2, kind: ShturvalRepoConfig, metadata: {name: dev}, spec: {url: %q}}
---
{apiVersion: ops.shturval.tech/v1beta2, kind: ShturvalServiceConfig, metadata: {name: app}, spec: {chart: app, reponame: dev, namespace: dev}}`, repo.URL))
	if err != nil {
		return err
	}
	fmt.Printf("A throwaway cluster has the service config \"app\": export KUBECONFIG=%s\nThe log of %s follows. Ctrl-C ends it all.\n", plane.Kubeconfig, service)
	if service == "web" {
		return followWeb(ctx, plane, wheelhouse.Serving("helm-executor")[0])
	}
	return follow(ctx, wheelhouse.Serving(service)[0])
}

func follow(ctx context.Context, replica *cluster.Replica) error {
	log, err := os.Open(replica.Log)
	if err != nil {
		return err
	}
	defer log.Close()
	for {
		running := replica.Running()
		if _, err := io.Copy(os.Stdout, log); err != nil {
			return err
		}
		if !running {
			return replica.Wait()
		}
		select {
		case <-ctx.Done():
			return nil
		case <-time.After(100 * time.Millisecond):
		}
	}
}
