package bus

import (
	"errors"
	"fmt"
	"os"
	"time"

	"github.com/nats-io/nats-server/v2/server"
)

// Server is a NATS inside this process. It listens on no port.
type Server struct {
	server *server.Server
	dir    string
}

// StartServer starts an embedded NATS with JetStream.
func StartServer() (*Server, error) {
	// JetStream insists on a folder, although everything is kept in memory.
	dir, err := os.MkdirTemp("", "wheelhouse-nats-")
	if err != nil {
		return nil, fmt.Errorf("make a folder for the embedded NATS (set TMPDIR to a writable one): %w", err)
	}
	s, err := server.NewServer(&server.Options{DontListen: true, JetStream: true, StoreDir: dir, NoLog: true, NoSigs: true})
	if err != nil {
		return nil, errors.Join(fmt.Errorf("configure the embedded NATS: %w", err), os.RemoveAll(dir))
	}
	s.Start()
	embedded := &Server{server: s, dir: dir}
	if !s.ReadyForConnections(30 * time.Second) {
		embedded.Stop()
		return nil, errors.New("the embedded NATS did not start")
	}
	return embedded, nil
}

// Stop ends the server and removes its folder.
func (s *Server) Stop() {
	s.server.Shutdown()
	s.server.WaitForShutdown()
	_ = os.RemoveAll(s.dir) // it holds nothing
}
