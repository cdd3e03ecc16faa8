package stories

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"net"
	"os"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"
	"google.golang.org/protobuf/proto"

	eventsv1 "github.com/wheelhouse-operator/wheelhouse/proto/wheelhouse/events/v1"
	"github.com/wheelhouse-operator/wheelhouse/tests/cluster"
)

const stream = "WHEELHOUSE"

// followsAnEdit checks that wheelhouse is at work, with the processes that it had.
func (s *story) followsAnEdit(greeting string) {
	s.Helper()
	s.running("@-web", "customvalues: {greeting: "+greeting+"}")
	s.has("ConfigMap @-web", "data.greeting", greeting)
	for _, replica := range s.wheelhouse.Replicas {
		if !replica.Running() {
			s.Fatalf("%s has ended:\n%s", replica.Name, replica.Tail(10))
		}
	}
}

func TestCaseConsumerStall(t *testing.T) {
	s := alone(t, cluster.Layout{NATSNodes: 3}, app)
	bus := s.wheelhouse.NATS
	s.followsAnEdit("start")

	s.eventually(func() error {
		return bus.With(func(js jetstream.JetStream) error {
			reply, err := js.Conn().Request("$JS.API.CONSUMER.LEADER.STEPDOWN."+stream+".helm-executor", nil, 2*time.Second)
			if err != nil {
				return err
			}
			return s.holds(string(reply.Data), `"success":true`)
		})
	})
	s.followsAnEdit("new-leader")

	s.must(bus.With(func(js jetstream.JetStream) error { return js.DeleteConsumer(t.Context(), stream, "helm-executor") }))
	s.followsAnEdit("new-consumer")

	bus.Kill()
	s.eventually(func() error { return s.holds(fmt.Sprint(s.wheelhouse.Replicas[0].Probe("/readyz")), "503") })
	s.must(s.wheelhouse.Replicas[0].Probe("/healthz"))
	s.ssc("@-web", `customvalues: {greeting: meanwhile}`)
	<-time.After(atFullLength(5*time.Minute, time.Second)) // the time that passes is what is tested
	s.must(bus.Start(t.Context()))
	back := time.Now()
	s.followsAnEdit("meanwhile")
	t.Logf("the edit was ready %s after the bus was back", time.Since(back))
	s.revive()
}

func TestCaseLostAck(t *testing.T) {
	s := alone(t, cluster.Layout{Serve: cluster.Services}, app)
	bus, earlier := s.wheelhouse.NATS, t.TempDir()
	s.running("@-settled", `namespace: "@-settled"`)
	s.must(os.CopyFS(earlier, os.DirFS(bus.Stores[0])))
	untouched := s.keeps("Deployment @-settled/@-settled")

	for greeting, restore := range map[string]func() error{
		"restored": func() error { return os.CopyFS(bus.Stores[0], os.DirFS(earlier)) },
		"emptied":  func() error { return nil },
	} {
		// With no executor, its job stays on the bus.
		executor := s.wheelhouse.Serving("helm-executor")[0]
		s.must(executor.Stop())
		s.ssc("@-web", "customvalues: {greeting: "+greeting+"}")
		s.eventually(func() error {
			return bus.With(func(js jetstream.JetStream) error {
				queue, err := js.Stream(t.Context(), stream)
				if err == nil {
					_, err = queue.GetLastMsgForSubject(t.Context(), s.fill("wheelhouse.v1.helm-executor.ShturvalServiceConfig._.@-web"))
				}
				return err
			})
		})
		s.must(errors.Join(bus.Wipe(), restore(), bus.Start(t.Context())))
		s.revive()
		s.followsAnEdit(greeting)
	}
	s.historyIs("@-settled/@-settled", "1:deployed")
	untouched()
}

func TestCaseBucketRecreated(t *testing.T) {
	s := alone(t, cluster.Layout{Serve: twoExecutors}, app)
	s.followsAnEdit("start")
	s.must(s.wheelhouse.NATS.With(func(js jetstream.JetStream) error {
		for _, name := range []string{"wheelhouse-repositories", "wheelhouse-locks", "wheelhouse-self-update"} {
			if err := js.DeleteKeyValue(t.Context(), name); err != nil {
				return err
			}
		}
		// The other two are left for wheelhouse to make.
		_, err := js.CreateOrUpdateKeyValue(t.Context(), jetstream.KeyValueConfig{Bucket: "wheelhouse-repositories", Storage: jetstream.MemoryStorage})
		return err
	}))
	s.followsAnEdit("after")
	s.repoConfig("@-more", "url: "+s.repo.URL)
	s.sameRepositoryFiles(2)
}

// staleReads returns the address of a proxy to a NATS, through which every third
// read of a key gives an earlier answer, as a lagging replica would.
func staleReads(t *testing.T, url string, served *atomic.Int32) string {
	const direct, diverted = "$JS.API.DIRECT.GET.", "$XS.API.DIRECT.GET."
	conn, err := nats.Connect(url)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(conn.Close)
	earlier, reads := map[string]*nats.Msg{}, 0
	_, err = conn.Subscribe(diverted+">", func(request *nats.Msg) {
		answer, err := conn.Request(strings.Replace(request.Subject, diverted, direct, 1), request.Data, time.Second)
		if err != nil {
			return
		}
		old := earlier[request.Subject]
		if reads++; reads%3 == 0 && old != nil && old.Header.Get("Nats-Sequence") != answer.Header.Get("Nats-Sequence") {
			served.Add(1)
			answer = old
		} else if answer.Header.Get("Nats-Sequence") != "" {
			earlier[request.Subject] = answer
		}
		_ = request.RespondMsg(&nats.Msg{Header: answer.Header, Data: answer.Data})
	})
	listener, listenErr := net.Listen("tcp", "127.0.0.1:0")
	if err := errors.Join(err, listenErr, conn.Flush()); err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = listener.Close() })
	go func() {
		for client, err := listener.Accept(); err == nil; client, err = listener.Accept() {
			server, err := net.Dial("tcp", strings.TrimPrefix(url, "nats://"))
			if err != nil {
				return
			}
			go func() { _, _ = io.Copy(client, server); _ = client.Close() }()
			go func() {
				defer server.Close()
				buffer := make([]byte, 64<<10)
				for n, err := client.Read(buffer); err == nil; n, err = client.Read(buffer) {
					_, _ = server.Write(bytes.ReplaceAll(buffer[:n], []byte(direct), []byte(diverted)))
				}
			}()
		}
	}()
	return "nats://" + listener.Addr().String()
}

func TestCaseStaleRead(t *testing.T) {
	bus, err := cluster.StartNATS(t.Context(), t.TempDir(), 1)
	if err != nil {
		t.Fatal(err)
	}
	defer bus.Kill()
	var stale atomic.Int32
	s := alone(t, cluster.Layout{Serve: twoExecutors, NATSURL: staleReads(t, bus.URL, &stale), Flags: []string{"--ack-wait", "1s"}}, app)

	const edits = 4
	for i := 1; i <= edits; i++ {
		s.followsAnEdit(fmt.Sprint("edit-", i))
	}
	s.quietly("@-web", func() {
		old, err := proto.Marshal(&eventsv1.Event{Kind: "ShturvalServiceConfig", Name: s.fill("@-web"), Generation: 1})
		s.must(err)
		s.must(bus.With(func(js jetstream.JetStream) error {
			for _, queue := range []string{"patch-merger", "helm-executor", "health-prober"} {
				if _, err := js.Publish(t.Context(), "wheelhouse.v1."+queue+".old", old); err != nil {
					return err
				}
			}
			return nil
		}))
	})
	s.has("SSC @-web", "status.observedGeneration", fmt.Sprint(edits))
	s.historyIs("@-web", "3:superseded 4:deployed")
	if stale.Load() == 0 {
		t.Error("no read was stale, so nothing was tested")
	}
}
