package notifier

import (
	"context"
	"fmt"
	"testing"
	"testing/synctest"
	"time"
)

func TestReadingsAreSharedAndSpacedByTheNumberOfReleases(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		w, start := newWorld(t, chat), time.Now()
		for i := range 1000 {
			w.set(fmt.Sprint("app", i))
		}
		var readings []time.Duration
		r := &reader{list: func(context.Context) (*facts, error) {
			readings = append(readings, time.Since(start))
			return &w.facts, nil
		}}
		// The clock is the bubble's, so nothing really waits.
		for range 3 {
			woken := time.Now()
			for range 5 {
				if _, err := r.read(t.Context(), woken); err != nil {
					t.Fatal(err)
				}
			}
			time.Sleep(time.Millisecond)
		}
		if got := fmt.Sprint(readings); got != "[0s 3s 6s]" {
			t.Errorf("the cluster was read at %s", got)
		}
	})
}
