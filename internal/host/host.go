// Package host runs services in a process. It gives each its own connection to
// Kubernetes and to the bus, its log and its tracer, holds its Lease, and
// serves the probes and the metrics.
package host

import (
	"context"
	"errors"
	"fmt"
	"io"
	stdlog "log"
	"log/slog"
	"os"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/go-logr/logr"
	"github.com/go-logr/logr/funcr"
	"github.com/spf13/pflag"
	"go.opentelemetry.io/otel"
	"go.opentelemetry.io/otel/trace"
	"golang.org/x/sync/errgroup"
	"k8s.io/client-go/rest"
	"k8s.io/klog/v2"
	ctrllog "sigs.k8s.io/controller-runtime/pkg/log"

	"github.com/wheelhouse-operator/wheelhouse/internal/bus"
	"github.com/wheelhouse-operator/wheelhouse/internal/kube"
	"github.com/wheelhouse-operator/wheelhouse/internal/telemetry"
)

// Service is one job that a process can do.
type Service struct {
	Name string
	// Standalone is true for a service that has no use for the bus. Its Env has
	// none, and all its replicas work at once, whatever --leader-elect says.
	Standalone bool
	// ByNameOnly leaves the service out of "all".
	ByNameOnly bool
	// Flags declares the service's own flags. It may be nil.
	Flags func(*pflag.FlagSet)
	// Run works until ctx ends. An error ends the process.
	Run func(ctx context.Context, env *Env) error
}

// Env is what a running service works with.
type Env struct {
	Settings *Settings
	Kube     *kube.Client
	Bus      *bus.Bus
	Events   *Events
	Log      *slog.Logger
	Tracer   trace.Tracer

	name   string
	active atomic.Bool // it is past any election
	mu     sync.Mutex
	ready  func() error
}

// ReadyWhen says when the service is at work. Until it is called, the service is not ready.
func (e *Env) ReadyWhen(check func() error) {
	e.mu.Lock()
	defer e.mu.Unlock()
	e.ready = check
}

// Consume runs the workers until ctx ends. The service is ready while they pull.
func (e *Env) Consume(ctx context.Context, workers ...bus.Worker) {
	for i := range workers {
		workers[i].Concurrency = e.Settings.Concurrency
	}
	e.Bus.Consume(ctx, func() { e.ReadyWhen(e.Bus.Ready) }, workers...)
}

func (e *Env) readiness() error {
	e.mu.Lock()
	check := e.ready
	e.mu.Unlock()
	if check == nil {
		return fmt.Errorf("%s: starting", e.name)
	}
	if err := check(); err != nil {
		return fmt.Errorf("%s: %w", e.name, err)
	}
	return nil
}

// Run runs the services until ctx ends or one fails, and returns when all have
// stopped. Without a NATS URL, it embeds a server.
func Run(ctx context.Context, settings *Settings, services []Service) error {
	level, err := settings.check()
	if err != nil {
		return err
	}
	log := telemetry.NewLogger(os.Stderr, level)
	routeLibraryLogs(log, level)
	telemetry.DropBadVariables(log)
	config, err := kube.LoadConfig(settings.Kubeconfig)
	if err != nil {
		return err
	}
	var embedded *bus.Server
	onBus := slices.IndexFunc(services, func(s Service) bool { return !s.Standalone })
	if settings.NATSURL == "" && onBus >= 0 {
		if embedded, err = bus.StartServer(); err != nil {
			return err
		}
		defer embedded.Stop()
	}

	envs := make([]*Env, len(services))
	var closers []func()
	defer func() {
		var closing sync.WaitGroup
		for _, closeEnv := range closers {
			closing.Go(closeEnv)
		}
		closing.Wait()
	}()
	for i, service := range services {
		env, closeEnv, err := newEnv(ctx, service, settings, config, embedded, log)
		if err != nil {
			return fmt.Errorf("start %s: %w", service.Name, err)
		}
		envs[i], closers = env, append(closers, closeEnv)
	}
	for _, listener := range []Listener{
		{Flag: "health-probe-bind-address", Address: settings.HealthProbeAddress, Handler: probes(envs)},
		{Flag: "pprof-bind-address", Address: settings.PprofAddress, Handler: profiles()},
	} {
		if off(listener.Address) {
			continue
		}
		server, err := settings.Listen(listener, log)
		if err != nil {
			return err
		}
		defer server.Close()
	}
	if !off(settings.MetricsAddress) {
		server, err := serveMetrics(settings, envs)
		if err != nil {
			return err
		}
		defer server.Close()
	}
	leases := &election{firstWon: make(chan struct{})}
	if embedded != nil {
		leases.first = envs[onBus]
	}
	return runAll(ctx, services, envs, leases)
}

func runAll(ctx context.Context, services []Service, envs []*Env, leases *election) error {
	group, ctx := errgroup.WithContext(ctx)
	go trimMemory(ctx)
	for i, service := range services {
		env := envs[i]
		work := func(ctx context.Context) error {
			env.active.Store(true)
			env.Log.Info("starting")
			defer env.Log.Info("stopped")
			return service.Run(ctx, env)
		}
		group.Go(func() (err error) {
			if env.Settings.LeaderElect && !service.Standalone {
				err = leases.run(ctx, env, work)
			} else {
				err = work(ctx)
			}
			if err != nil && !errors.Is(err, context.Canceled) {
				return fmt.Errorf("%s: %w", service.Name, err)
			}
			return nil
		})
	}
	return group.Wait()
}

func newEnv(ctx context.Context, service Service, settings *Settings, config *rest.Config, embedded *bus.Server, log *slog.Logger) (*Env, func(), error) {
	name := service.Name
	env := &Env{name: name, Settings: settings, Log: log.With("service", name)}
	var err error
	if env.Kube, err = kube.NewClient(config, name); err != nil {
		return nil, nil, err
	}
	provider := telemetry.NewProvider(ctx, name, env.Log)
	env.Tracer = provider.Tracer(telemetry.Scope)
	if env.Events, err = newEvents(env.Kube, name, env.Log); err != nil {
		return nil, nil, err
	}
	if !service.Standalone {
		opts := bus.Options{
			Service: name, URL: settings.NATSURL, Login: settings.NATSLogin, Server: embedded,
			AckWait: settings.AckWait, Log: env.Log, Tracer: env.Tracer,
		}
		if embedded == nil {
			opts.ClusterID = (&clusterID{env: env, id: settings.ClusterID}).get
		}
		if env.Bus, err = bus.Connect(opts); err != nil {
			env.Events.stop()
			return nil, nil, err
		}
	}
	return env, func() {
		env.Events.stop()
		if env.Bus != nil {
			env.Bus.Close()
		}
		flush, cancel := context.WithTimeout(context.WithoutCancel(ctx), time.Second)
		defer cancel()
		_ = provider.Shutdown(flush) // a collector that is away must not delay the exit
	}, nil
}

// routeLibraryLogs sends what libraries log to the process's log.
func routeLibraryLogs(log *slog.Logger, level slog.Level) {
	// client-go logs whole requests at its high verbosities, Secrets included.
	quiet := telemetry.NewLogger(os.Stderr, max(level, slog.LevelInfo))
	// Helm's warnings about values go to the standard logger, and quote them.
	stdlog.SetOutput(io.Discard)
	klog.SetSlogLogger(quiet)
	ctrllog.SetLogger(logr.FromSlogHandler(quiet.Handler()))
	// Verbosity 1 has the SDK's errors and warnings, such as those about a certificate that it cannot read.
	otel.SetLogger(funcr.New(func(_, text string) { log.Warn("OpenTelemetry warns", "warning", text) }, funcr.Options{Verbosity: 1}))
	otel.SetErrorHandler(otel.ErrorHandlerFunc(func(err error) { log.Warn("cannot export traces", "error", err) }))
}
