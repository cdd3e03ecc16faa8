package host

import (
	"context"
	"runtime/debug"
	"runtime/metrics"
	"time"
)

// calmAfter is how long without a garbage collection counts as the end of a burst.
const calmAfter = 5 * time.Second

// trimMemory gives the system back what each burst of work took, until ctx
// ends. Services mostly rest, and the runtime would keep room for the next burst.
func trimMemory(ctx context.Context) {
	collections := func() uint64 {
		sample := []metrics.Sample{{Name: "/gc/cycles/automatic:gc-cycles"}}
		metrics.Read(sample)
		return sample[0].Value.Uint64()
	}
	var seen, trimmed uint64
	for {
		select {
		case <-ctx.Done():
			return
		case <-time.After(calmAfter):
		}
		now := collections()
		if now == seen && now != trimmed {
			debug.FreeOSMemory()
			trimmed = now
		}
		seen = now
	}
}
