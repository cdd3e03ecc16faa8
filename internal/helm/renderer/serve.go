package renderer

import (
	"context"
	"encoding/gob"
	"errors"
	"io"
	"log"
	"os"
	"os/signal"
	"strconv"
	"syscall"

	"golang.org/x/sys/unix"

	"github.com/wheelhouse-operator/wheelhouse/internal/helm"
)

// ServeIfChild renders for the parent and never returns, if a Pool started this
// process. A program that uses a Pool calls it first in main, or in TestMain.
func ServeIfChild() {
	if len(os.Args) != 3 || os.Args[1] != childFlag {
		return
	}
	memory, err := strconv.ParseInt(os.Args[2], 10, 64)
	if err != nil {
		os.Exit(1)
	}
	// A service manager signals every process of a service. The parent decides what ends.
	signal.Ignore(syscall.SIGINT, syscall.SIGTERM, syscall.SIGHUP)
	// Helm's warnings would push the runtime's last words out of what the parent keeps.
	log.SetOutput(io.Discard)
	closeInherited()
	if unix.Setrlimit(unix.RLIMIT_CORE, &unix.Rlimit{}) != nil { // a core file would hold values
		os.Exit(1)
	}
	limitMemory(memory)

	p := parent{in: make(chan toChild), out: gob.NewEncoder(os.NewFile(replyFD, "replies"))}
	go p.listen()
	p.send(fromChild{})
	for {
		p.send(p.render(<-p.in))
	}
}

// closeInherited closes what the parent was itself started with, and passed on
// unknowingly. Whatever Go has opened is marked close-on-exec.
func closeInherited() {
	entries, _ := os.ReadDir("/dev/fd")
	for _, entry := range entries {
		if fd, _ := strconv.Atoi(entry.Name()); fd > replyFD {
			if flags, err := unix.FcntlInt(uintptr(fd), unix.F_GETFD, 0); err == nil && flags&unix.FD_CLOEXEC == 0 {
				_ = unix.Close(fd)
			}
		}
	}
}

// parent is a child's only way to the outside.
type parent struct {
	in  chan toChild
	out *gob.Encoder
}

// listen also reads during a render. However the parent dies, the kernel closes
// its end of the pipe, and that ends the child.
func (p parent) listen() {
	decoder := gob.NewDecoder(os.Stdin)
	for {
		var message toChild
		if decoder.Decode(&message) != nil {
			os.Exit(0)
		}
		p.in <- message
	}
}

func (p parent) send(message fromChild) {
	if p.out.Encode(message) != nil {
		os.Exit(1)
	}
}

func (p parent) ask(question fromChild) ([]byte, error) {
	p.send(question)
	reply := <-p.in
	if reply.Error != "" {
		return nil, errors.New(reply.Error)
	}
	return reply.Answer, nil
}

func (p parent) render(message toChild) fromChild {
	request := message.Request.Request()
	request.FetchSchema = func(_ context.Context, url string) ([]byte, error) { return p.ask(fromChild{SchemaURL: url}) }
	if message.CanLookup {
		request.Lookup = func(_ context.Context, key helm.LookupKey) ([]byte, error) { return p.ask(fromChild{Lookup: &key}) }
	}
	var wire *helm.WireResult
	result, err := helm.Render(context.Background(), request)
	if err == nil {
		wire, err = result.Wire()
	}
	switch {
	case err != nil && len(err.Error()) > maxResult, err == nil && wire.Size() > maxResult:
		return fromChild{TooLarge: true}
	case err != nil:
		return fromChild{Error: err.Error()}
	default:
		return fromChild{Result: wire}
	}
}
