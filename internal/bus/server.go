package bus

import (
	"errors"
	"fmt"
	"log/slog"
	"os"
	"time"

	"github.com/nats-io/nats-server/v2/server"
	"k8s.io/utils/ptr"
)

// Server is a NATS inside this process.
type Server struct {
	server *server.Server
	dir    string
}

// StartServer starts an embedded NATS with JetStream. It listens on no port.
func StartServer() (*Server, error) {
	return startServer(&server.Options{DontListen: true}, slog.New(slog.DiscardHandler))
}

func startServer(opts *server.Options, log *slog.Logger) (*Server, error) {
	// JetStream insists on a folder, although everything is kept in memory.
	dir, err := os.MkdirTemp("", "wheelhouse-nats-")
	if err != nil {
		return nil, fmt.Errorf("make a folder for NATS (set TMPDIR to a writable one): %w", err)
	}
	opts.JetStream, opts.StoreDir, opts.NoLog, opts.NoSigs = true, dir, true, true
	s, err := server.NewServer(opts)
	if err != nil {
		return nil, errors.Join(fmt.Errorf("configure NATS: %w", err), os.RemoveAll(dir))
	}
	logged := &serverLog{log: log}
	s.SetLogger(logged, false, false)
	s.Start()
	started := &Server{server: s, dir: dir}
	for deadline := time.Now().Add(30 * time.Second); !s.ReadyForConnections(retryEvery); {
		if why := logged.fatal.Load(); why != nil || time.Now().After(deadline) {
			started.Stop()
			return nil, fmt.Errorf("NATS did not start: %s", ptr.Deref(why, "it took too long"))
		}
	}
	return started, nil
}

// Stop ends the server and removes its folder.
func (s *Server) Stop() {
	s.server.Shutdown()
	s.server.WaitForShutdown()
	_ = os.RemoveAll(s.dir) // it holds nothing
}
