// Package busserver is the NATS server for those who bring none.
//
// Its credentials are in a Secret that it creates once and never changes, so
// they outlive restarts and upgrades, and all nodes agree on them. Deleting the
// Secret replaces them.
package busserver

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/spf13/pflag"

	"github.com/wheelhouse-operator/wheelhouse/internal/bus"
	"github.com/wheelhouse-operator/wheelhouse/internal/host"
)

const retryEvery = time.Second

type settings struct {
	name string
	node bus.Node
}

// Service is the bus.
func Service() host.Service {
	s := &settings{}
	return host.Service{Name: "bus", Standalone: true, ByNameOnly: true, Flags: s.bind, Run: s.run}
}

func (s *settings) bind(f *pflag.FlagSet) {
	f.StringVar(&s.name, "bus-name", "shturval-services-bus", "the name of the bus's Service, and of the Secret with its credentials")
	f.StringVar(&s.node.Address, "bus-bind-address", ":4222", "where the bus listens")
	f.StringSliceVar(&s.node.Peers, "bus-peers", nil, "for a bus of three nodes: the peer address of each")
	f.StringVar(&s.node.PeerAddress, "bus-peer-bind-address", ":6222", "where the bus listens for its peers")
	f.StringVar(&s.node.Name, "bus-node", "", "this node's name among its peers, the same after each restart")
}

func (s *settings) run(ctx context.Context, env *host.Env) error {
	if peers := len(s.node.Peers); peers > 0 && (peers < 3 || s.node.Name == "") {
		return errors.New("a bus of several nodes needs three addresses in --bus-peers, and --bus-node")
	}
	var server *bus.Server
	stop := func() {
		if server != nil {
			server.Stop()
		}
	}
	defer stop()
	for served := ""; ; {
		// The Secret is checked for a replacement every 15 s, by default.
		node, wait := s.node, env.Settings.AckWait/2
		version, err := loadCredentials(ctx, env, s.name, &node)
		switch {
		case ctx.Err() != nil:
			return nil
		case err != nil:
			env.Log.Warn("cannot get the bus's credentials", "error", err)
			if server == nil {
				env.ReadyWhen(func() error { return err })
				wait = retryEvery
			}
		case version != served:
			env.ReadyWhen(nil)
			stop()
			node.Log = env.Log
			if server, err = bus.StartNode(node); err != nil {
				return fmt.Errorf("check the --bus-* flags: %w", err)
			}
			served = version
			env.ReadyWhen(server.Ready)
			env.Log.Info("listening", "address", node.Address)
		}
		select {
		case <-ctx.Done():
			return nil
		case <-time.After(wait):
		}
	}
}
