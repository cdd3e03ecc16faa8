package checkout_test

import (
	"bufio"
	"fmt"
	"io"
	"io/fs"
	"math/rand/v2"
	"os/exec"
	"runtime/debug"
	"runtime/metrics"
	"testing"
	"time"

	"github.com/wheelhouse-operator/wheelhouse/internal/checkout"
)

// heldMiB is the memory that Go has from the system, and has not given back.
func heldMiB() float64 {
	samples := []metrics.Sample{{Name: "/memory/classes/total:bytes"}, {Name: "/memory/classes/heap/released:bytes"}}
	metrics.Read(samples)
	return float64(samples[0].Value.Uint64()-samples[1].Value.Uint64()) / (1 << 20)
}

// fill commits random files straight into the served repository, which is much quicker than a work tree.
func (r repo) fill(count, size int) {
	cmd := exec.Command("git", "-C", r.BareDir, "fast-import", "--quiet")
	stdin, err := cmd.StdinPipe()
	must(r.t, err)
	must(r.t, cmd.Start())
	w, random := bufio.NewWriter(stdin), rand.NewChaCha8([32]byte{})
	fmt.Fprint(w, "commit refs/heads/main\ncommitter Platform team <platform@example.com> 0 +0000\ndata 0\n")
	for i := range count {
		fmt.Fprintf(w, "M 644 inline apps/%d/release-%d.yaml\ndata %d\n", i/100, i, size)
		_, _ = io.CopyN(w, random, int64(size)) // Flush reports an error
	}
	must(r.t, w.Flush())
	must(r.t, stdin.Close())
	must(r.t, cmd.Wait())
}

// BenchmarkRepositoryOf100MB fetches and reads every file, and reports how much the process grew.
func BenchmarkRepositoryOf100MB(b *testing.B) {
	for _, count := range []int{1, 10_000, 100_000} {
		b.Run(fmt.Sprint(count, "files"), func(b *testing.B) {
			r := newRepo(b)
			r.fill(count, 100_000_000/count)
			debug.FreeOSMemory()
			before, peak := heldMiB(), make(chan float64)
			go func() {
				for most := 0.0; ; most = max(most, heldMiB()) {
					select {
					case peak <- most:
						return
					case <-time.After(5 * time.Millisecond):
					}
				}
			}()
			for b.Loop() {
				snapshot := fetch(b, checkout.Remote{URL: r.URL})
				must(b, fs.WalkDir(snapshot, ".", func(path string, entry fs.DirEntry, err error) error {
					if err != nil || entry.IsDir() {
						return err
					}
					file, err := snapshot.Open(path)
					if err == nil {
						_, err = io.Copy(io.Discard, file)
					}
					return err
				}))
			}
			b.ReportMetric(<-peak-before, "MiB-more")
		})
	}
}
