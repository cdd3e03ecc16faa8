package devbus

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/nats-io/nats.go"

	"github.com/wheelhouse-operator/wheelhouse/internal/bus"
	"github.com/wheelhouse-operator/wheelhouse/internal/telemetry"
	"github.com/wheelhouse-operator/wheelhouse/tests/cluster"
)

// TestBus holds internal/bus to its promises on a real server, started in both ways.
func TestBus(t *testing.T) {
	for name, start := range map[string]func(context.Context) (*Bus, error){"process": InProcess, "container": InContainer} {
		t.Run(name, func(t *testing.T) {
			server, err := start(t.Context())
			if errors.Is(err, ErrNoEngine) {
				t.Skip(err)
			} else if err != nil {
				t.Fatal(err)
			}
			defer server.Stop()
			for name, test := range map[string]func(*trial){
				"a burst folds, and a wake-up during a handler is kept": folding, "two connections never handle one key at once": exclusion,
				"a failure, a panic and garbage hold nothing up": resilience, "the trace crosses the bus": tracing,
				"repository entries lose no concurrent change": entries, "the self-update lock keeps readers and the writer apart": selfUpdateLock,
			} {
				t.Run(name, func(t *testing.T) { test(&trial{t, server.URL, bus.Queue(fmt.Sprint("q", queues.Add(1)))}) })
			}
		})
	}
}

var queues atomic.Int32

type trial struct {
	*testing.T
	url   string
	queue bus.Queue
}

func (t *trial) must(err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func (t *trial) connect() *bus.Bus {
	provider := telemetry.NewProvider(t.Context(), "test", slog.New(slog.DiscardHandler))
	b, err := bus.Connect(bus.Options{Service: "test", URL: t.url, AckWait: 10 * time.Second, Log: slog.New(slog.DiscardHandler), Tracer: provider.Tracer("test")})
	t.must(err)
	t.Cleanup(b.Close)
	t.must(cluster.Eventually(t.Context(), time.Minute, b.Ready))
	return b
}

func (t *trial) consume(b *bus.Bus, workers int, handle func(context.Context, bus.Key) error) {
	var running sync.WaitGroup
	t.Cleanup(running.Wait)
	running.Go(func() {
		b.Consume(t.Context(), func() {}, bus.Worker{Queue: t.queue, Concurrency: workers, Handle: handle})
	})
}

func (t *trial) send(b *bus.Bus, names ...string) {
	for _, name := range names {
		t.must(b.Publish(t.Context(), t.queue, bus.Event{Key: bus.Key{Kind: "Thing", Name: name}}))
	}
}

func (t *trial) expect(got <-chan string, want ...string) {
	t.Helper()
	for _, name := range want {
		select {
		case next := <-got:
			if next != name {
				t.Fatalf("got %s, want %s", next, name)
			}
		case <-time.After(time.Minute):
			t.Fatalf("%s never came", name)
		}
	}
}

func folding(t *trial) {
	b, handled, proceed := t.connect(), make(chan string, 10), make(chan struct{})
	t.send(b, "a.b", "a.b", "a.b", "c")
	t.consume(b, 1, func(_ context.Context, key bus.Key) error {
		handled <- key.Name
		<-proceed
		return nil
	})
	t.expect(handled, "a.b")
	t.send(b, "a.b", "a.b", "end")
	close(proceed)
	t.expect(handled, "c", "a.b", "end")
}

func exclusion(t *trial) {
	var inside, runs atomic.Int32
	sender := t.connect()
	for range 2 {
		t.consume(t.connect(), 3, func(ctx context.Context, key bus.Key) error {
			if inside.Add(1) > 1 {
				t.Error("two handlers ran at once")
			}
			defer inside.Add(-1)
			// Each of these reaches a free worker while this one runs.
			for i := 0; i < 5 && runs.Load() < 20; i++ {
				_ = sender.Publish(ctx, t.queue, bus.Event{Key: key})
			}
			runs.Add(1)
			return nil
		})
	}
	t.send(sender, "one")
	t.must(cluster.Eventually(t.Context(), time.Minute, func() error {
		if runs.Load() <= 20 {
			return errors.New("a wake-up was lost")
		}
		return nil
	}))
}

func resilience(t *trial) {
	b, handled, attempts := t.connect(), make(chan string, 10), 0
	raw, err := nats.Connect(t.url)
	t.must(err)
	defer raw.Close()
	_, err = raw.Request("wheelhouse.v1."+string(t.queue)+".garbage", []byte{0xff}, time.Minute)
	t.must(err)
	t.send(b, "flaky", "sound")
	t.consume(b, 1, func(_ context.Context, key bus.Key) error {
		if key.Name == "flaky" {
			if attempts++; attempts == 1 {
				panic("a bug")
			} else if attempts == 2 {
				return errors.New("a failure")
			}
		}
		handled <- key.Name
		return nil
	})
	t.expect(handled, "sound", "flaky")
}

func tracing(t *trial) {
	const traceID = "0af7651916cd43dd8448eb211c80319c"
	b, traces := t.connect(), make(chan string, 1)
	t.must(b.Publish(telemetry.WithTraceparent(t.Context(), "00-"+traceID+"-b7ad6b7169203331-01"), t.queue, bus.Event{Key: bus.Key{Kind: "Thing", Name: "a"}}))
	t.consume(b, 1, func(ctx context.Context, _ bus.Key) error {
		traces <- telemetry.Traceparent(ctx)[3:35]
		return nil
	})
	t.expect(traces, traceID)
}

func entries(t *trial) {
	seed := func(context.Context) (bus.Repositories, error) { return bus.Repositories{"seeded": {}}, nil }
	buses := []*bus.Bus{t.connect(), t.connect()}
	var writing sync.WaitGroup
	for i := range 20 {
		writing.Go(func() {
			if err := buses[i%2].UpdateRepositories(t.Context(), seed, func(r bus.Repositories) { r[fmt.Sprint(i)] = bus.Repository{} }); err != nil {
				t.Error(err)
			}
		})
	}
	writing.Wait()
	count := 0
	t.must(buses[0].UpdateRepositories(t.Context(), seed, func(r bus.Repositories) { count = len(r) }))
	if count != 21 {
		t.Errorf("%d entries, want 21", count)
	}
}

func selfUpdateLock(t *trial) {
	open := func() *bus.SelfUpdateLock {
		return &bus.SelfUpdateLock{
			Bus: t.connect(), Cooldown: time.Hour, WriterLease: time.Hour, MaxWait: time.Hour,
			Seed: func(context.Context) (time.Time, error) { return time.Time{}, nil },
		}
	}
	refused := func(who string, err error) {
		t.Helper()
		if held := new(*bus.LockHeldError); !errors.As(err, held) {
			t.Fatalf("%s got %v, want a held lock", who, err)
		}
	}
	readers, writer := open(), open()
	rUnlock, err := readers.TryRLock(t.Context())
	t.must(err)
	_, err = writer.TryLock(t.Context())
	refused("the writer, beside a reader,", err)
	refused("a reader, behind a waiting writer,", readers.Peek(t.Context()))
	rUnlock()
	unlock, err := writer.TryLock(t.Context())
	t.must(err)
	unlock()
	_, err = readers.TryRLock(t.Context())
	refused("a reader, in the cool-down,", err)
}
