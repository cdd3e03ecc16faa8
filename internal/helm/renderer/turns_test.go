package renderer

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"
	"testing"
	"time"
)

func (l *lane) count() (running, waiting int) {
	l.mu.Lock()
	defer l.mu.Unlock()
	return len(l.running), len(l.waiting)
}

// The endless renders cannot end before the test does, so whatever finishes has overtaken them.
func TestEndlessRendersHoldUpNoOther(t *testing.T) {
	p := newPool(t, Limits{Timeout: time.Hour, Memory: roomy.Memory})
	const endless = 5
	var cancels []context.CancelFunc
	var results []<-chan error
	for i := range endless {
		ctx, cancel := context.WithCancel(t.Context())
		defer cancel()
		cancels, results = append(cancels, cancel), append(results, start(ctx, p, jobOf(t, fmt.Sprint("endless-", i), spin)))
	}
	await(t, "every child is taken", func() bool {
		quick, _ := p.quick.count()
		large, waiting := p.large.count()
		return quick == p.quick.size && large == 1 && quick+large+waiting == endless
	})
	mustRender(t, p, jobOf(t, "small", plain))

	for i, done := range results {
		cancels[i]()
		if err := <-done; !errors.Is(err, context.Canceled) {
			t.Errorf("an endless render gives %v", err)
		}
		mustRender(t, p, jobOf(t, fmt.Sprint("endless-", i), plain))
	}
}

func TestALargeChartGoesBeforeInputsThatRanIntoALimit(t *testing.T) {
	p := newPool(t, Limits{Timeout: time.Hour, Memory: roomy.Memory})
	var mu sync.Mutex
	var order []string
	logged := func(owner, template string) Job {
		return onLookup(jobOf(t, owner, template), func(context.Context) {
			mu.Lock()
			defer mu.Unlock()
			order = append(order, owner)
		})
	}
	for i := range 3 {
		job := logged(fmt.Sprint("known-", i), begin+spin)
		r, _ := p.prepare(job)
		p.noteUnfinished(r, history{}, overLimit)
		start(t.Context(), p, job)
		await(t, "it is in the large lane", func() bool {
			running, waiting := p.large.count()
			mu.Lock()
			defer mu.Unlock()
			return running+waiting == i+1 && len(order) == 1
		})
	}
	// Its lookup comes after the string, for which the quick lane has no room.
	mustRender(t, p, logged("large", `{{ $_ := repeat 220000000 "x" }}`+begin))
	mu.Lock()
	defer mu.Unlock()
	if want := []string{"known-0", "large"}; !slices.Equal(order[:2], want) {
		t.Errorf("the order is %v, want %v", order, want)
	}
}

func TestAnInputThatRanIntoALimitIsRemembered(t *testing.T) {
	p := newPool(t, roomy)
	var inLarge []int
	job := onLookup(jobOf(t, "a", begin+`{{ repeat 900000000 "x" }}`), func(context.Context) {
		running, _ := p.large.count()
		inLarge = append(inLarge, running)
	})
	for range 2 {
		if _, err := p.Render(t.Context(), job); err == nil {
			t.Fatal("it rendered")
		}
	}
	job.Values = map[string]any{"text": begin}
	mustRender(t, p, job)
	if want := []int{0, 1, 1, 0}; !slices.Equal(inLarge, want) {
		t.Errorf("the attempts were in the large lane: %v, want %v", inLarge, want)
	}
}

func TestWaitingDoesNotCountAgainstTheTimeout(t *testing.T) {
	p := newPool(t, roomy)
	p.quick.size, p.quick.policy = 1, func(claim, claim, int) time.Duration { return unbounded }
	first, second := jobOf(t, "first", spin), jobOf(t, "second", plain)
	first.Timeout, second.Timeout = 2*time.Second, time.Second
	start(t.Context(), p, first)
	await(t, "the first runs", func() bool { running, _ := p.quick.count(); return running == 1 })
	mustRender(t, p, second)
}

func TestTheQuickLaneTakesOwnersWhoseLastRenderFailedLast(t *testing.T) {
	p := newPool(t, roomy)
	p.quick.size, p.quick.policy = 1, func(claim, claim, int) time.Duration { return unbounded }
	p.owners.Add("suspect", history{unfinished: true})
	blocking, unblock := context.WithCancel(t.Context())
	defer unblock()
	order := make(chan string, 2)
	start(blocking, p, jobOf(t, "blocker", spin))
	await(t, "the lane is full", func() bool { running, _ := p.quick.count(); return running == 1 })
	for i, owner := range []string{"suspect", "other"} {
		start(t.Context(), p, onLookup(jobOf(t, owner, begin), func(context.Context) { order <- owner }))
		await(t, owner+" waits", func() bool { _, waiting := p.quick.count(); return waiting == i+1 })
	}
	unblock()
	if first := <-order; first != "other" {
		t.Errorf("%s went first", first)
	}
}

func TestTurnsInTheLargeLane(t *testing.T) {
	const s = time.Second
	turn := func(used rank, size int, took time.Duration) claim {
		return claim{used, largeTurn(used, size, took, 30*s)}
	}
	fresh := turn(0, 0, 0)
	for _, tt := range []struct {
		name          string
		running, next claim
		want          time.Duration
	}{
		{"a first turn is short", fresh, fresh, 2 * s},
		{"a large chart gets longer", turn(0, 5<<20, 0), fresh, 7 * s},
		{"so does one that took long before", turn(0, 0, 3*s), fresh, 9 * s},
		{"a second turn is longer", turn(1, 0, 0), turn(1, 0, 0), 8 * s},
		{"a third runs to the timeout", turn(2, 0, 0), turn(2, 0, 0), unbounded},
		{"but makes way for a newcomer", turn(2, 0, 0), fresh, 2 * s},
		{"a known failure makes way", turn(overLimit, 0, 0), turn(2, 0, 0), maxQuickTurn},
		{"and evicts nothing", fresh, turn(overLimit, 0, 0), unbounded},
	} {
		if got := largePolicy(tt.running, tt.next, 1); got != tt.want {
			t.Errorf("%s: got %s, want %s", tt.name, got, tt.want)
		}
	}
}
