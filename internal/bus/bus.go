// Package bus is wheelhouse's one door to NATS: wake-up events, locks and the
// repository entries.
//
// Everything on the bus is kept in memory and can be rebuilt from Kubernetes.
// A Bus reconnects for ever, and creates the stream and the buckets again
// whenever they are missing.
package bus

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"sync"
	"sync/atomic"
	"time"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"
	"go.opentelemetry.io/otel/trace"
)

const (
	// requestTimeout bounds one exchange with the server.
	requestTimeout = 3 * time.Second
	// inspectEvery is how often the stream's identity is checked while nothing fails.
	inspectEvery = 5 * time.Second
	// retryEvery paces attempts while the server is away.
	retryEvery = 250 * time.Millisecond
)

// errAway reports that the stream and the buckets cannot be used right now.
var errAway = errors.New("the bus is not reachable")

// Options configure a connection.
type Options struct {
	// Service names the connection on the server.
	Service string
	// URL lists the servers, separated by commas. It is not used with Server.
	URL   string
	Login Login
	// Server is a NATS in this process.
	Server *Server
	// ClusterID tells this cluster from others on the same account. It is called by one
	// goroutine, at each inspection. If it is nil or gives "", the account is this cluster's alone.
	ClusterID func(context.Context) (string, error)
	// AckWait is how long a silent worker keeps an event. It keeps a lock half as long.
	AckWait time.Duration
	Log     *slog.Logger
	Tracer  trace.Tracer
}

// Bus is one service's connection.
type Bus struct {
	opts Options
	conn *nats.Conn
	js   jetstream.JetStream

	buckets        atomic.Pointer[buckets] // nil until they were first found; see current
	healthy        atomic.Bool
	checkRequested chan struct{} // asks for an inspection now
	needsResync    chan struct{}
	stop           context.CancelFunc
	stopped        chan struct{}

	stalled atomic.Int32 // consumers that cannot pull
	local   localLocks
	// selfUpdateMu spares this process's own workers the retries of compare-and-swap.
	selfUpdateMu sync.Mutex
}

// Connect starts a connection. It returns before the server has answered, and
// fails only on options that can never work.
func Connect(opts Options) (*Bus, error) {
	b := &Bus{
		opts:           opts,
		checkRequested: make(chan struct{}, 1),
		needsResync:    make(chan struct{}, 1),
		stopped:        make(chan struct{}),
	}
	natsOpts := []nats.Option{
		nats.Name("wheelhouse-" + opts.Service),
		opts.Login.options(opts.Log),
		nats.RetryOnFailedConnect(true),
		nats.MaxReconnects(-1),
		nats.ReconnectWait(retryEvery),
		nats.IgnoreAuthErrorAbort(),
		// A lock request that is sent late must not be granted to a worker that gave up.
		nats.ReconnectBufSize(-1),
		nats.PingInterval(inspectEvery),
		nats.ConnectHandler(func(*nats.Conn) { b.requestCheck() }),
		nats.ReconnectHandler(func(*nats.Conn) { b.requestCheck() }),
		nats.DisconnectErrHandler(func(*nats.Conn, error) { b.requestCheck() }),
		nats.ErrorHandler(func(_ *nats.Conn, _ *nats.Subscription, err error) {
			opts.Log.Warn("bus error", "error", err)
		}),
	}
	if opts.Server != nil {
		natsOpts = append(natsOpts, nats.InProcessServer(opts.Server.server))
	}
	var err error
	if b.conn, err = nats.Connect(opts.URL, natsOpts...); err != nil {
		// The client's error quotes the URL, which may hold a password.
		return nil, errors.New("--nats-url is not a list of URLs such as nats://host:4222")
	}
	if b.js, err = jetstream.New(b.conn, jetstream.WithDefaultTimeout(requestTimeout)); err != nil {
		b.conn.Close()
		return nil, fmt.Errorf("open JetStream: %w", err)
	}
	ctx, stop := context.WithCancel(context.Background())
	b.stop = stop
	go b.maintain(ctx)
	return b, nil
}

// Close sends what is buffered and ends the connection.
func (b *Bus) Close() {
	b.stop()
	<-b.stopped
	if b.conn.IsConnected() {
		_ = b.conn.FlushTimeout(time.Second) // an ack that is lost is a repeated event
	}
	b.conn.Close()
}

// Ready returns nil when the bus answers and every consumer of this connection pulls.
func (b *Bus) Ready() error {
	switch _, err := b.current(); {
	case err != nil || !b.healthy.Load():
		return errAway
	case b.stalled.Load() > 0:
		return errors.New("a consumer cannot pull events")
	}
	return nil
}

// NeedsResync delivers a value when the bus first answers, and again whenever events
// may have been lost. It has room for one receiver.
func (b *Bus) NeedsResync() <-chan struct{} { return b.needsResync }

// requestCheck asks for an inspection of the stream and the buckets.
func (b *Bus) requestCheck() { signal(b.checkRequested) }

func signal(c chan struct{}) {
	select {
	case c <- struct{}{}:
	default:
	}
}

// pause waits for d, and reports false if ctx ended first.
func pause(ctx context.Context, d time.Duration) bool {
	select {
	case <-ctx.Done():
		return false
	case <-time.After(d):
		return true
	}
}
