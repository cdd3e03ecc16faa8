// Package devbus starts a throwaway NATS with JetStream: in a container where
// there is a Docker engine, and as a process anywhere.
package devbus

import (
	"archive/tar"
	"bytes"
	"context"
	"errors"
	"fmt"
	"net/netip"
	"os"
	"os/exec"
	"strings"
	"time"

	"github.com/moby/moby/api/types/container"
	"github.com/moby/moby/api/types/network"
	"github.com/testcontainers/testcontainers-go"
	natscontainer "github.com/testcontainers/testcontainers-go/modules/nats"

	"github.com/wheelhouse-operator/wheelhouse/tests/cluster"
	"github.com/wheelhouse-operator/wheelhouse/tests/parts"
)

// image is made from the nats-server that go.mod names, so nothing is pulled.
const image = "localhost/wheelhouse-dev-nats:latest"

// ErrNoEngine says that containers cannot be started here.
var ErrNoEngine = errors.New("no Docker engine answers")

// Bus is a running server.
type Bus struct {
	URL  string
	Stop func()
}

// InProcess runs nats-server as a child process.
func InProcess(ctx context.Context) (*Bus, error) {
	dir, err := os.MkdirTemp("", "wheelhouse-dev-")
	if err != nil {
		return nil, err
	}
	server, err := cluster.StartNATS(ctx, dir, 1)
	if err != nil {
		return nil, errors.Join(err, os.RemoveAll(dir))
	}
	return &Bus{server.URL, func() { _, _ = server.Wipe(), os.RemoveAll(dir) }}, nil
}

// InContainer runs nats-server through testcontainers, or returns ErrNoEngine.
func InContainer(ctx context.Context) (*Bus, error) {
	asking, cancel := context.WithTimeout(ctx, 10*time.Second)
	defer cancel()
	if exec.CommandContext(asking, "docker", "info").Run() != nil {
		return nil, ErrNoEngine
	}
	if err := importImage(ctx); err != nil {
		return nil, err
	}
	server, err := natscontainer.Run(ctx, image, testcontainers.WithHostConfigModifier(onLoopback))
	stop := func() { _ = testcontainers.TerminateContainer(server) } // the reaper takes what is left
	var url string
	if err == nil {
		url, err = server.ConnectionString(ctx)
	}
	if err != nil {
		stop()
		return nil, fmt.Errorf("start NATS in a container: %w", err)
	}
	return &Bus{url, stop}, nil
}

// onLoopback keeps the server, which asks for no login, off the machine's other addresses.
func onLoopback(config *container.HostConfig) {
	config.PortBindings = network.PortMap{}
	for _, port := range []string{"4222/tcp", "6222/tcp", "8222/tcp"} {
		config.PortBindings[network.MustParsePort(port)] = []network.PortBinding{{HostIP: netip.MustParseAddr("127.0.0.1")}}
	}
}

func importImage(ctx context.Context) error {
	binary, err := parts.NATSForLinux(ctx)
	if err != nil {
		return err
	}
	program, err := os.ReadFile(binary)
	if err != nil {
		return err
	}
	var layer bytes.Buffer
	files := tar.NewWriter(&layer)
	// Writes to a buffer do not fail.
	_ = files.WriteHeader(&tar.Header{Name: "tmp/", Typeflag: tar.TypeDir, Mode: 0o1777})
	_ = files.WriteHeader(&tar.Header{Name: "nats-server", Mode: 0o755, Size: int64(len(program))})
	_, _ = files.Write(program)
	_ = files.Close()
	cmd := exec.CommandContext(ctx, "docker", "import", "--change", `ENTRYPOINT ["/nats-server"]`, "-", image)
	cmd.Stdin = &layer
	if out, err := cmd.CombinedOutput(); err != nil {
		return fmt.Errorf("docker import: %w: %s", err, strings.TrimSpace(string(out)))
	}
	return nil
}
