package parts

import (
	"context"
	"fmt"
	"os/exec"
	"path/filepath"
	"runtime"
	"sync"
)

const natsServer = "github.com/nats-io/nats-server/v2"

var built sync.Map

// Wheelhouse builds the product from the working tree, once per process, and returns the binary.
func Wheelhouse(ctx context.Context) (string, error) {
	return build(ctx, "./services/cmd/wheelhouse", "bin/wheelhouse")
}

// NATS builds nats-server from its Go module, once per process, and returns the binary.
func NATS(ctx context.Context) (string, error) {
	return build(ctx, natsServer, ".tools/bin/nats-server")
}

// NATSForLinux is NATS for a container.
func NATSForLinux(ctx context.Context) (string, error) {
	if runtime.GOOS == "linux" {
		return NATS(ctx)
	}
	return build(ctx, natsServer, ".tools/linux/nats-server", "GOOS=linux")
}

func build(ctx context.Context, pkg, output string, env ...string) (string, error) {
	once, _ := built.LoadOrStore(output, sync.OnceValues(func() (string, error) {
		root, err := Root()
		if err != nil {
			return "", err
		}
		binary := filepath.Join(root, output)
		cmd := exec.CommandContext(ctx, "go", "build", "-trimpath", "-o", binary, pkg)
		// A static binary also runs in a container that holds nothing else.
		cmd.Dir, cmd.Env = root, append(append(cmd.Environ(), "CGO_ENABLED=0"), env...)
		if out, err := cmd.CombinedOutput(); err != nil {
			return "", fmt.Errorf("build %s: %w\n%s", pkg, err, out)
		}
		return binary, nil
	}))
	return once.(func() (string, error))()
}
