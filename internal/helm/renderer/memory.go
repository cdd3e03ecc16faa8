package renderer

import (
	"os"
	"runtime/debug"
	"runtime/metrics"
	"strconv"
	"strings"
	"time"

	"golang.org/x/sys/unix"
)

// limitMemory makes this process die when it needs more than limit bytes.
func limitMemory(limit int64) {
	debug.SetMaxStack(maxStack)
	// The collector works harder well before the limit, since the heap grows in
	// steps of 64 MiB and has gaps. Far from the limit, speed matters more.
	debug.SetMemoryLimit(limit*3/4 - 32<<20)
	debug.SetGCPercent(200)
	if !kernelLimitsMemory || limitAddressSpace(limit) != nil {
		go watchMemory(limit)
	}
}

// limitAddressSpace has the kernel refuse to map more than limit bytes on top of
// what the runtime has reserved. RLIMIT_DATA would not do: Go maps its heap over
// its own reservations, for which Linux lets one request of any size pass.
func limitAddressSpace(limit int64) error {
	statm, err := os.ReadFile("/proc/self/statm")
	if err != nil {
		return err
	}
	size, _, _ := strings.Cut(string(statm), " ")
	pages, err := strconv.ParseUint(size, 10, 64)
	if err != nil {
		return err
	}
	total := pages*uint64(os.Getpagesize()) + uint64(limit)
	return unix.Setrlimit(unix.RLIMIT_AS, &unix.Rlimit{Cur: total, Max: total})
}

// watchMemory stands in for the kernel. A fast render overshoots a little before it is seen.
func watchMemory(limit int64) {
	samples := []metrics.Sample{{Name: "/memory/classes/total:bytes"}, {Name: "/memory/classes/heap/released:bytes"}}
	for range time.Tick(10 * time.Millisecond) {
		metrics.Read(samples)
		if samples[0].Value.Uint64()-samples[1].Value.Uint64() > uint64(limit) {
			_, _ = os.Stderr.WriteString("out of memory\n")
			os.Exit(2)
		}
	}
}
