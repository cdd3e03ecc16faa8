package cluster

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"net"
	"os"
	"os/exec"
	"strings"
	"sync"
	"syscall"
	"time"
)

// Process is a program that can be stopped and started again with the same arguments.
type Process struct {
	Name string
	// Log is the file that gets its output, from every run.
	Log  string
	Args []string
	Env  []string

	mu     sync.Mutex
	cmd    *exec.Cmd
	exited chan struct{}
}

// Start runs the program, unless it is running.
func (p *Process) Start() error {
	if p.Running() {
		return nil
	}
	log, err := os.OpenFile(p.Log, os.O_CREATE|os.O_APPEND|os.O_WRONLY, 0o600)
	if err != nil {
		return err
	}
	defer log.Close()
	cmd := exec.Command(p.Args[0], p.Args[1:]...)
	cmd.Stdout, cmd.Stderr, cmd.Env, cmd.SysProcAttr = log, log, append(os.Environ(), p.Env...), childAttributes()
	if err := cmd.Start(); err != nil {
		return fmt.Errorf("start %s: %w", p.Name, err)
	}
	exited := make(chan struct{})
	go func() {
		_ = cmd.Wait() // the state is kept in cmd
		close(exited)
	}()
	p.mu.Lock()
	defer p.mu.Unlock()
	p.cmd, p.exited = cmd, exited
	return nil
}

func (p *Process) current() (*exec.Cmd, chan struct{}) {
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.cmd, p.exited
}

// Running reports whether the program has been started and has not ended.
func (p *Process) Running() bool {
	cmd, exited := p.current()
	select {
	case <-exited:
		return false
	default:
		return cmd != nil
	}
}

// PID is the id of the last run.
func (p *Process) PID() int {
	cmd, _ := p.current()
	return cmd.Process.Pid
}

// Signal sends a signal, if the program runs.
func (p *Process) Signal(signal syscall.Signal) {
	if cmd, _ := p.current(); cmd != nil {
		_ = cmd.Process.Signal(signal) // it may just have ended
	}
}

// Kill ends the program at once.
func (p *Process) Kill() {
	if cmd, exited := p.current(); cmd != nil {
		p.Signal(syscall.SIGKILL)
		<-exited
	}
}

// Stop sends SIGTERM, and returns an error unless the program then ends with code 0.
func (p *Process) Stop() error {
	if !p.Running() {
		return nil
	}
	p.Signal(syscall.SIGTERM)
	return p.Wait()
}

// Wait returns an error unless the program ends soon, with code 0.
func (p *Process) Wait() error {
	cmd, exited := p.current()
	select {
	case <-exited:
	case <-time.After(time.Minute):
		p.Kill()
		return fmt.Errorf("%s did not end", p.Name)
	}
	if !cmd.ProcessState.Success() {
		return fmt.Errorf("%s ended with %s:\n%s", p.Name, cmd.ProcessState, p.Tail(10))
	}
	return nil
}

// Tail is the end of the log.
func (p *Process) Tail(lines int) string {
	data, _ := os.ReadFile(p.Log)
	all := strings.Split(strings.TrimSpace(string(data)), "\n")
	return strings.Join(all[max(len(all)-lines, 0):], "\n")
}

// PeakMemory is the largest resident size of the current run so far, in bytes. It needs Linux.
func (p *Process) PeakMemory() (int64, error) {
	status, err := os.ReadFile(fmt.Sprintf("/proc/%d/status", p.PID()))
	if err != nil {
		return 0, err
	}
	var kib int64
	_, after, _ := strings.Cut(string(status), "VmHWM:")
	_, err = fmt.Sscan(after, &kib)
	return kib << 10, err
}

// await waits until a program passes a check, and fails early if it ends.
func (p *Process) await(ctx context.Context, check func() error) error {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	err := Eventually(ctx, 2*time.Minute, func() error {
		if !p.Running() {
			cancel()
			return errors.New("it has ended")
		}
		return check()
	})
	if err != nil {
		return fmt.Errorf("%s did not come up: %w\n%s", p.Name, err, p.Tail(15))
	}
	return nil
}

// Eventually repeats a check until it passes, and returns its last error if time runs out.
func Eventually(ctx context.Context, within time.Duration, check func() error) error {
	ctx, cancel := context.WithTimeout(ctx, within)
	defer cancel()
	for wait := 10 * time.Millisecond; ; wait = min(wait*5/4, 250*time.Millisecond) {
		err := check()
		if err == nil {
			return nil
		}
		select {
		case <-ctx.Done():
			return err
		case <-time.After(wait):
		}
	}
}

var handedOut sync.Map

// FreeAddress returns a loopback address that nothing listens on. Its port is
// below those that the system gives to outgoing connections, so it stays free
// while a program restarts.
func FreeAddress() string {
	for {
		address := fmt.Sprintf("127.0.0.1:%d", 12000+rand.IntN(20000))
		if _, taken := handedOut.LoadOrStore(address, true); taken {
			continue
		}
		if listener, err := net.Listen("tcp", address); err == nil && listener.Close() == nil {
			return address
		}
	}
}
