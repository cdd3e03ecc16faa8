package renderer

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"syscall"
	"testing"
	"time"
)

func TestAChildIsReusedUntilItIdles(t *testing.T) {
	p := newPool(t, roomy)
	first := warmChild(t, p)
	if _, err := p.Render(t.Context(), jobOf(t, "a", `{{ fail "wrong" }}`)); err == nil || !strings.Contains(err.Error(), "wrong") {
		t.Errorf("got %v", err)
	}
	for _, signal := range []os.Signal{syscall.SIGINT, syscall.SIGTERM} {
		if err := first.cmd.Process.Signal(signal); err != nil {
			t.Fatal(err)
		}
	}
	if warmChild(t, p) != first {
		t.Error("the child was replaced")
	}
	p.quick.idleAfter = time.Millisecond
	mustRender(t, p, jobOf(t, "a", plain))
	await(t, "the idle child ends", first.gone)
}

func TestAChildThatDiedWhileIdleFailsNoRender(t *testing.T) {
	p := newPool(t, roomy)
	warmChild(t, p).stop()
	mustRender(t, p, jobOf(t, "a", plain))
}

func TestEndingARenderKillsItsChild(t *testing.T) {
	for _, want := range []error{context.Canceled, errClosed} {
		p := newPool(t, roomy)
		c := warmChild(t, p)
		ctx, cancel := context.WithCancel(t.Context())
		begun := make(chan struct{})
		done := start(ctx, p, onLookup(jobOf(t, "a", begin+spin), func(context.Context) { close(begun) }))
		if <-begun; errors.Is(want, errClosed) {
			p.Close()
		} else {
			cancel()
		}
		if err := <-done; !errors.Is(err, want) || !c.gone() {
			t.Errorf("got %v, want %v; the child is gone: %t", err, want, c.gone())
		}
		cancel()
	}
}

func TestCloseEndsIdleChildren(t *testing.T) {
	p := newPool(t, roomy)
	c := warmChild(t, p)
	p.Close()
	if _, err := p.Render(t.Context(), jobOf(t, "a", plain)); !errors.Is(err, errClosed) || !c.gone() {
		t.Errorf("got %v; the child is gone: %t", err, c.gone())
	}
}

// The test runs a copy of itself as the parent, which has a secret, an open file, and no binary left on disk.
func TestAChildGetsNothingFromItsParentAndDiesWithIt(t *testing.T) {
	if runtime.GOOS != "linux" {
		t.Skip("it reads /proc")
	}
	if os.Getenv("PARENT_SECRET") != "" {
		if err := os.Remove(os.Args[0]); err != nil {
			t.Fatal(err)
		}
		p := newPool(t, roomy)
		c := warmChild(t, p)
		// The pid is printed while the child spins, and not while it waits for the lookup.
		mustRender(t, p, onLookup(jobOf(t, "a", begin+spin), func(context.Context) {
			time.AfterFunc(100*time.Millisecond, func() { fmt.Println(c.cmd.Process.Pid) })
		}))
	}
	dir := t.TempDir()
	binary, err := os.ReadFile("/proc/self/exe")
	if err = errors.Join(err, os.WriteFile(filepath.Join(dir, "parent"), binary, 0o700)); err != nil {
		t.Fatal(err)
	}
	private, err := os.Create(filepath.Join(dir, "private"))
	if err != nil {
		t.Fatal(err)
	}
	defer private.Close()
	parent := exec.CommandContext(t.Context(), filepath.Join(dir, "parent"), "-test.run=^"+t.Name()+"$")
	parent.Env, parent.ExtraFiles = []string{"PARENT_SECRET=hunter2"}, []*os.File{private, private, private}
	out, _ := parent.StdoutPipe()
	if err := parent.Start(); err != nil {
		t.Fatal(err)
	}
	pid, _ := bufio.NewReader(out).ReadString('\n')
	proc := "/proc/" + strings.TrimSpace(pid)

	if env, err := os.ReadFile(proc + "/environ"); err != nil || strings.Contains(string(env), "hunter2") {
		t.Errorf("the child's environment is %q (%v)", env, err)
	}
	descriptors, _ := filepath.Glob(proc + "/fd/*")
	for _, fd := range descriptors {
		if target, _ := os.Readlink(fd); target == private.Name() {
			t.Errorf("the child holds its parent's file as %s", fd)
		}
	}
	_, _ = parent.Process.Kill(), parent.Wait()
	await(t, "the child ends", func() bool {
		stat, err := os.ReadFile(proc + "/stat")
		return err != nil || strings.Contains(string(stat), ") Z ")
	})
}
