package renderer

import (
	"context"
	"encoding/gob"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"runtime"
	"strconv"
	"strings"
	"syscall"
	"time"

	"github.com/wheelhouse-operator/wheelhouse/internal/helm"
)

// errCrashed says that a child died, and not at a limit.
var errCrashed = errors.New("the process that rendered the chart ended unexpectedly")

// child is the parent's handle on a process, which renders one chart at a time.
type child struct {
	cmd    *exec.Cmd
	memory int64
	out    *gob.Encoder
	in     *gob.Decoder
	// allowance bounds the next message from the child.
	allowance io.LimitedReader
	// stderr may hold values, and must not be shown. It is complete once exited is closed.
	stderr firstBytes
	exited chan struct{}
	// idle ends the child unless it is stopped.
	idle *time.Timer
}

// startChild returns a child that is ready for a request.
func startChild(ctx context.Context, memory int64) (*child, error) {
	c := &child{memory: memory, exited: make(chan struct{})}
	if err := c.start(); err != nil {
		return nil, fmt.Errorf("start a process to render the chart: %w", err)
	}
	defer context.AfterFunc(ctx, c.kill)()
	if _, err := c.receive(); err != nil {
		return nil, c.death(ctx)
	}
	return c, nil
}

func (c *child) start() error {
	path, err := executable()
	if err != nil {
		return err
	}
	replies, childEnd, err := os.Pipe()
	if err != nil {
		return err
	}
	defer childEnd.Close()
	c.cmd = &exec.Cmd{
		Path: path, Args: []string{os.Args[0], childFlag, strconv.FormatInt(c.memory, 10)},
		Env: environment(), Dir: "/", Stderr: &c.stderr, ExtraFiles: []*os.File{childEnd},
		// In a group of its own, it does not get the terminal's signals.
		SysProcAttr: &syscall.SysProcAttr{Setpgid: true},
	}
	requests, err := c.cmd.StdinPipe()
	if err == nil {
		err = c.cmd.Start()
	}
	if err != nil {
		return errors.Join(err, replies.Close())
	}
	c.allowance.R = replies
	c.out, c.in = gob.NewEncoder(requests), gob.NewDecoder(&c.allowance)
	go func() {
		_ = c.cmd.Wait() // death reads the outcome
		_ = replies.Close()
		close(c.exited)
	}()
	return nil
}

// executable is the running binary. On Linux that holds even if its file was replaced or removed.
func executable() (string, error) {
	if runtime.GOOS == "linux" {
		return "/proc/self/exe", nil
	}
	return os.Executable()
}

// environment holds only settings of the runtime.
func environment() []string {
	// Few threads, and in a build with cgo no heap for each, since they count against the memory limit.
	env := []string{"GOMAXPROCS=2", "MALLOC_ARENA_MAX=1"}
	for _, name := range []string{"GODEBUG", "TZ", "ZONEINFO"} {
		if value, ok := os.LookupEnv(name); ok {
			env = append(env, name+"="+value)
		}
	}
	return env
}

// render sends a request, and answers questions until the last message comes.
// After an error the child is dead. If ctx ended, the error is its cause.
func (c *child) render(ctx context.Context, request helm.Request, wire *helm.WireRequest) (fromChild, error) {
	spare := context.AfterFunc(ctx, c.kill)
	defer spare()
	for next := (toChild{Request: wire, CanLookup: request.Lookup != nil}); ; {
		if c.out.Encode(next) != nil {
			return fromChild{}, c.death(ctx)
		}
		message, err := c.receive()
		if err != nil {
			return fromChild{}, c.death(ctx)
		}
		next = toChild{}
		switch {
		case message.Lookup != nil:
			next.Answer, err = request.Lookup(ctx, *message.Lookup)
		case message.SchemaURL != "":
			next.Answer, err = request.FetchSchema(ctx, message.SchemaURL)
		case ctx.Err() == nil && spare():
			return message, nil
		default:
			// The message may only tell of a question that ctx cut short.
			return fromChild{}, c.death(ctx)
		}
		if err != nil {
			next.Error = err.Error()
		}
	}
}

func (c *child) receive() (message fromChild, err error) {
	c.allowance.N = 2 * maxResult
	err = c.in.Decode(&message)
	return message, err
}

// death ends a child that has stopped answering, and says why it did.
func (c *child) death(ctx context.Context) error {
	c.stop()
	said := func(text string) bool { return strings.Contains(string(c.stderr), text) }
	switch {
	case ctx.Err() != nil:
		return context.Cause(ctx)
	case c.allowance.N <= 0:
		return resultLimit()
	case said("stack overflow"):
		return stackLimit()
	case said("out of memory"), said("cannot allocate memory"), said("pthread_create failed"):
		return memoryLimit(c.memory)
	default:
		return fmt.Errorf("%w (%s)", errCrashed, c.cmd.ProcessState)
	}
}

func (c *child) kill() { _ = c.cmd.Process.Kill() }

// stop returns when the child's memory is free.
func (c *child) stop() {
	c.kill()
	<-c.exited
}

// lowerPriority cannot be undone. It names the group, because Linux keeps a priority for each thread.
func (c *child) lowerPriority() {
	_ = syscall.Setpriority(syscall.PRIO_PGRP, c.cmd.Process.Pid, 5)
}

// firstBytes keeps the start of what is written to it.
type firstBytes []byte

func (b *firstBytes) Write(p []byte) (int, error) {
	*b = append(*b, p[:min(len(p), 4096-len(*b))]...)
	return len(p), nil
}
