package cluster

import (
	"context"
	"errors"
	"fmt"
	"net"
	"os"
	"path/filepath"
	"strings"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"

	"github.com/wheelhouse-operator/wheelhouse/tests/parts"
)

// NATS is one nats-server process, or a cluster of them, with JetStream.
type NATS struct {
	URL   string
	Nodes []*Process
	// Stores are the nodes' folders.
	Stores []string
}

// StartNATS starts servers that keep their files and logs in dir.
func StartNATS(ctx context.Context, dir string, nodes int) (*NATS, error) {
	binary, err := parts.NATS(ctx)
	if err != nil {
		return nil, err
	}
	if dir, err = os.MkdirTemp(dir, "nats-"); err != nil {
		return nil, err
	}
	var urls, routes []string
	for range nodes {
		urls, routes = append(urls, "nats://"+FreeAddress()), append(routes, "nats://"+FreeAddress())
	}
	n := &NATS{URL: strings.Join(urls, ",")}
	for i := range nodes {
		name := fmt.Sprint("nats-", i)
		_, port, _ := net.SplitHostPort(strings.TrimPrefix(urls[i], "nats://"))
		store := filepath.Join(dir, name)
		args := []string{binary, "--name", name, "--addr", "127.0.0.1", "--port", port, "--jetstream", "--store_dir", store}
		if nodes > 1 {
			args = append(args, "--cluster_name", "test", "--cluster", routes[i], "--routes", strings.Join(routes, ","))
		}
		n.Nodes, n.Stores = append(n.Nodes, &Process{Name: name, Log: store + ".log", Args: args}), append(n.Stores, store)
	}
	if err := n.Start(ctx); err != nil {
		n.Kill()
		return nil, err
	}
	return n, nil
}

// Start starts the nodes that do not run, and waits until JetStream answers.
func (n *NATS) Start(ctx context.Context) error {
	for _, node := range n.Nodes {
		if err := node.Start(); err != nil {
			return err
		}
	}
	return n.Nodes[0].await(ctx, func() error {
		return n.With(func(js jetstream.JetStream) error {
			_, err := js.AccountInfo(ctx)
			return err
		})
	})
}

// Kill ends all nodes at once.
func (n *NATS) Kill() {
	for _, node := range n.Nodes {
		node.Kill()
	}
}

// Wipe kills all nodes and empties their stores.
func (n *NATS) Wipe() (err error) {
	n.Kill()
	for _, store := range n.Stores {
		err = errors.Join(err, os.RemoveAll(store))
	}
	return err
}

// With runs do on a connection of its own.
func (n *NATS) With(do func(jetstream.JetStream) error) error {
	conn, err := nats.Connect(n.URL)
	if err != nil {
		return err
	}
	defer conn.Close()
	js, err := jetstream.New(conn)
	if err != nil {
		return err
	}
	return do(js)
}
