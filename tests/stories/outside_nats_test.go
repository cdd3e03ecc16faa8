package stories

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/nats-io/nats.go/jetstream"

	"github.com/wheelhouse-operator/wheelhouse/tests/cluster"
	"github.com/wheelhouse-operator/wheelhouse/tests/parts"
)

// outsideNATS starts a server with JetStream and some more configuration, and returns its address.
func outsideNATS(t *testing.T, config string) (string, *cluster.Process) {
	dir, address := t.TempDir(), cluster.FreeAddress()
	file := filepath.Join(dir, "nats.conf")
	binary, err := parts.NATS(t.Context())
	server := plane.NewProcess("outside-nats", binary, "--config", file)
	if err := errors.Join(err, os.WriteFile(file, fmt.Appendf(nil, "listen: %q\njetstream {store_dir: %q}\n%s", address, dir, config), 0o600), server.Start()); err != nil {
		t.Fatal(err)
	}
	t.Cleanup(server.Kill)
	return address, server
}

// permissionsInTheManual is the block that docs/install.md tells people to give wheelhouse's user.
func permissionsInTheManual(t *testing.T) string {
	manual, err := os.ReadFile("../../docs/install.md")
	block := regexp.MustCompile(`(?ms)^permissions: \{$.*?^\}$`).Find(manual)
	if err != nil || block == nil {
		t.Fatalf("the manual lists no permissions: %v", err)
	}
	return string(block)
}

func TestCaseExternalNATS(t *testing.T) {
	t.Run("a single leaf node", func(t *testing.T) {
		hub := cluster.FreeAddress()
		outsideNATS(t, fmt.Sprintf("leafnodes {listen: %q}", hub))
		leaf, _ := outsideNATS(t, fmt.Sprintf("server_name: leaf\nleafnodes {remotes: [{url: %q}]}", "nats-leaf://"+hub))
		alone(t, cluster.Layout{NATSURL: "nats://" + leaf}, app).followsAnEdit("leaf")
	})
	t.Run("a small account, with the manual's permissions", func(t *testing.T) {
		address, server := outsideNATS(t, `accounts {team {
  jetstream {max_mem: 8MB, max_file: 0, max_streams: 4, max_bytes_required: true, mem_max_stream_bytes: 2MB}
  users: [{user: admin, password: secret}, {user: wheelhouse, password: secret, `+permissionsInTheManual(t)+`}]
}}`)
		metrics := cluster.FreeAddress()
		s := alone(t, cluster.Layout{NATSURL: "nats://wheelhouse:secret@" + address, Flags: []string{"--metrics-secure=false", "--metrics-bind-address", metrics}}, app)
		s.followsAnEdit("one")
		s.restart()
		s.followsAnEdit("two")
		s.returns("ConfigMap @-web")
		s.must(s.holds(fetch("http://"+metrics+"/metrics", "", nil), `wheelhouse_queue_backlog{queue="helm-executor"}`))
		if log := server.Tail(1000); strings.Contains(log, "Violation") {
			t.Errorf("the permissions are not enough:\n%s", log)
		}

		// A restored cluster has another ID, and these permissions allow it no streams of its own.
		replica := s.wheelhouse.Replicas[0]
		s.must(replica.Stop())
		replica.Args = append(replica.Args, "--cluster-id=restored")
		s.must(replica.Start())
		s.eventually(func() error {
			return s.holds(replica.Output(), "another cluster uses this NATS account", "delete the key cluster of the bucket wheelhouse-self-update")
		})
		s.must(s.holds(fmt.Sprint(replica.Probe("/readyz")), "503"))
		s.must((&cluster.NATS{URL: "nats://admin:secret@" + address}).With(func(js jetstream.JetStream) error {
			bucket, err := js.KeyValue(t.Context(), "wheelhouse-self-update")
			if err != nil {
				return err
			}
			return bucket.Delete(t.Context(), "cluster")
		}))
		s.followsAnEdit("restored")
	})
}

func TestCaseSharedNATS(t *testing.T) {
	bus, err := cluster.StartNATS(t.Context(), t.TempDir(), 1)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(bus.Kill)
	streams := func() (names string) {
		_ = bus.With(func(js jetstream.JetStream) error { // a failure leaves the names out
			for name := range js.StreamNames(t.Context()).Name() {
				names += "[" + name + "]"
			}
			return nil
		})
		return names
	}
	first, firstPlane := alone(t, cluster.Layout{NATSURL: bus.URL}, app), plane
	first.followsAnEdit("first")

	// To the bus, a cluster that was restored from a backup is a second cluster too.
	newPlane(t)
	second, secondPlane := alone(t, cluster.Layout{NATSURL: bus.URL, Serve: []string{"watcher,patch-merger", "helm-executor,health-prober"}}, app), plane
	id := second.field("Namespace kube-system", "metadata.uid")
	second.must(second.holds(streams(), "[WHEELHOUSE]", "[WHEELHOUSE-"+id+"]", "[KV_wheelhouse-"+id+"-locks]"))
	bothWork := func(greeting string) {
		plane = firstPlane
		first.followsAnEdit(greeting)
		plane = secondPlane
		second.followsAnEdit(greeting)
		for _, pair := range [][2]*story{{first, second}, {second, first}} {
			file := pair[0].wheelhouse.Serving("helm-executor")[0].RepositoryFile()
			second.eventually(func() error {
				entries, err := os.ReadFile(file)
				if strings.Contains(string(entries), "name: "+pair[1].id) {
					t.Fatalf("a cluster has the other's repository:\n%s", entries)
				}
				return errors.Join(err, pair[0].holds(string(entries), "name: @"))
			})
		}
	}
	bothWork("apart")

	// Either may be the first to find the bus empty.
	second.must(errors.Join(bus.Wipe(), bus.Start(t.Context())))
	bothWork("again")
}

func TestAServiceWhoseRoleHidesTheClustersIDRuns(t *testing.T) {
	s := alone(t, cluster.Layout{Serve: []string{"watcher"}})
	s.namespace("@")
	s.apply(`{apiVersion: v1, kind: ServiceAccount, metadata: {name: older, namespace: "@"}}`)
	token, err := plane.Token(t.Context(), s.id, "older")
	kubeconfig := filepath.Join(t.TempDir(), "kubeconfig")
	s.must(errors.Join(err, plane.WriteKubeconfig(kubeconfig, token)))
	older, err := plane.StartWheelhouse(t.Context(), cluster.Layout{Serve: []string{"patch-merger"}, NATSURL: s.wheelhouse.NATS.URL, Flags: []string{"--kubeconfig", kubeconfig}})
	if older != nil {
		t.Cleanup(older.Kill)
	}
	s.must(err)
	s.must(s.holds(older.Logs(), "pass --cluster-id", `"stream":"WHEELHOUSE"`))
}
