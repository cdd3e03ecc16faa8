package node

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"slices"
	"strings"
)

// Isolated describes a run of a program as the first process of new network, mount and PID namespaces.
func Isolated(ctx context.Context, args ...string) *exec.Cmd {
	cmd := exec.CommandContext(ctx, "unshare", append(strings.Fields("--net --mount --pid --fork --kill-child --mount-proc --propagation=private"), args...)...)
	cmd.Env = slices.DeleteFunc(os.Environ(), func(variable string) bool {
		name, _, _ := strings.Cut(variable, "=")
		return strings.HasSuffix(strings.ToLower(name), "_proxy")
	})
	return cmd
}

// kernelSettings are what the kubelet would otherwise write to the machine's own kernel.
var kernelSettings = map[string]string{
	"kernel/keys/root_maxbytes": "25000000", "kernel/keys/root_maxkeys": "1000000",
	"kernel/panic": "10", "kernel/panic_on_oops": "1", "vm/overcommit_memory": "1", "vm/panic_on_oom": "0",
}

// prepare gives the namespaces their own folders, kernel settings and network.
func (n *Node) prepare(ctx context.Context) error {
	if os.Getpid() != 1 {
		return errors.New("a node starts only in namespaces of its own")
	}
	commands := []string{"mount --make-rshared /"}
	for _, dir := range []string{"/run", "/var/lib/cni", "/var/lib/kubelet", "/var/log"} {
		commands = append(commands, "mount --mkdir --types tmpfs tmpfs "+dir)
	}
	for name, value := range kernelSettings {
		standIn := n.path(strings.ReplaceAll(name, "/", "."))
		if err := os.WriteFile(standIn, []byte(value+"\n"), 0o644); err != nil {
			return err
		}
		commands = append(commands, "mount --bind "+standIn+" /proc/sys/"+name)
	}
	// Services' addresses need a route, although it leads nowhere.
	commands = append(commands, "ip link set lo up", "ip link add uplink up type bridge",
		"ip address add "+address+"/24 dev uplink", "ip route add default dev uplink")
	for _, command := range commands {
		if err := run(ctx, strings.Fields(command)...); err != nil {
			return err
		}
	}
	return nil
}

func run(ctx context.Context, args ...string) error {
	if out, err := exec.CommandContext(ctx, args[0], args[1:]...).CombinedOutput(); err != nil {
		return fmt.Errorf("%s: %w: %s", strings.Join(args, " "), err, out)
	}
	return nil
}
