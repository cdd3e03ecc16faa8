package cluster

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/wheelhouse-operator/wheelhouse/tests/parts"
)

// Services are those that a split installation runs, each as a process of its own.
var Services = []string{"watcher", "patch-merger", "helm-executor", "health-prober", "source-syncer", "config-renderer", "secrets-generator", "stek-rotator", "primary-selector", "notifier"}

// Layout says how wheelhouse runs. The zero value is `serve all` on its embedded NATS.
type Layout struct {
	// Serve has the argument of `wheelhouse serve` for each process. A name may repeat.
	Serve []string
	// NATSNodes is the size of the outside NATS. With Serve, the default is 1.
	NATSNodes int
	// NATSURL names a NATS that the caller runs, in place of NATSNodes.
	NATSURL string
	// Values are settings of the chart, as for `helm --set`. They decide the services' rights, and nothing else.
	Values []string
	Flags  []string
	Env    []string
}

// Wheelhouse is a running installation.
type Wheelhouse struct {
	// NATS is nil unless the installation started one outside.
	NATS     *NATS
	Replicas []*Replica
}

// Replica is one process of wheelhouse.
type Replica struct {
	*Process
	// Dir is its --repo-config and --repo-cache.
	Dir string
	// API is where the executor's gRPC API listens, if the replica runs that service.
	API    string
	probes string
}

// StartWheelhouse builds wheelhouse, starts it, and waits until it is ready.
// Each service has the rights that the chart gives it, and "all" an administrator's.
func (c *Cluster) StartWheelhouse(ctx context.Context, layout Layout) (w *Wheelhouse, err error) {
	binary, err := parts.Wheelhouse(ctx)
	if err != nil {
		return nil, err
	}
	w = &Wheelhouse{}
	if layout.NATSURL == "" && (layout.NATSNodes > 0 || layout.Serve != nil) {
		if w.NATS, err = StartNATS(ctx, c.Dir, max(layout.NATSNodes, 1)); err != nil {
			return nil, err
		}
		layout.NATSURL, c.processes = w.NATS.URL, append(c.processes, w.NATS.Nodes...)
	}
	if layout.Serve == nil {
		layout.Serve = []string{"all"}
	}
	for _, name := range layout.Serve {
		r := &Replica{probes: FreeAddress(), API: FreeAddress()}
		if r.Dir, err = os.MkdirTemp(c.Dir, "replica-"); err != nil {
			return nil, err
		}
		kubeconfig, err := c.kubeconfigFor(ctx, name, layout.Values)
		if err != nil {
			return nil, err
		}
		r.Process = c.NewProcess(name, slices.Concat([]string{
			cmp.Or(c.Binary, binary), "serve", name, "--kubeconfig", kubeconfig, "--nats-url", layout.NATSURL,
			"--health-probe-bind-address", r.probes, "--repo-config", r.Dir, "--repo-cache", r.Dir, "--grpc-bind-address", r.API,
		}, layout.Flags)...)
		r.Env = append([]string{"TMPDIR=" + r.Dir, "ENABLE_WEBHOOKS=false"}, layout.Env...)
		w.Replicas = append(w.Replicas, r)
	}
	return w, w.Start(ctx)
}

// Start starts the replicas that do not run, and waits until all are ready.
func (w *Wheelhouse) Start(ctx context.Context) error {
	for _, r := range w.Replicas {
		if err := r.Start(); err != nil {
			return err
		}
	}
	for _, r := range w.Replicas {
		if err := r.await(ctx, func() error { return r.Probe("/readyz") }); err != nil {
			return err
		}
	}
	return nil
}

// Stop sends each replica SIGTERM, and returns an error unless all end cleanly. NATS goes on.
func (w *Wheelhouse) Stop() (err error) {
	for _, r := range w.Replicas {
		err = errors.Join(err, r.Stop())
	}
	return err
}

// Kill ends the replicas and NATS at once.
func (w *Wheelhouse) Kill() {
	for _, r := range w.Replicas {
		r.Kill()
	}
	if w.NATS != nil {
		w.NATS.Kill()
	}
}

// Serving returns the replicas that run a service.
func (w *Wheelhouse) Serving(service string) []*Replica {
	return slices.DeleteFunc(slices.Clone(w.Replicas), func(r *Replica) bool {
		return r.Name != "all" && !slices.Contains(strings.Split(r.Name, ","), service)
	})
}

// Logs is all that the replicas have logged.
func (w *Wheelhouse) Logs() string {
	var all strings.Builder
	for _, r := range w.Replicas {
		all.WriteString(r.Output())
	}
	return all.String()
}

// Output is all that the replica has logged.
func (r *Replica) Output() string {
	data, _ := os.ReadFile(r.Log) // there is none before the first start
	return string(data)
}

// RepositoryFile is the path of the replica's repositories.yaml.
func (r *Replica) RepositoryFile() string { return filepath.Join(r.Dir, "repositories.yaml") }

// Probe returns nil if a path of the probe server answers 200.
func (r *Replica) Probe(path string) error {
	resp, err := (&http.Client{Timeout: 5 * time.Second}).Get("http://" + r.probes + path)
	if err != nil {
		return err
	}
	defer resp.Body.Close()
	if body, _ := io.ReadAll(resp.Body); resp.StatusCode != http.StatusOK {
		return fmt.Errorf("%s: %s", resp.Status, body)
	}
	return nil
}
