package chartrepo

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"sync"
	"time"
)

const (
	// leastBetween is the least time between two requests for one thing.
	leastBetween = 5 * time.Second
	// patience is how long after a request began callers still wait for it.
	patience = 5 * time.Second
)

// ErrSlow says that a download goes on in the background. Ask again for its result.
var ErrSlow = errors.New("the download is taking long, and goes on")

// flights shares requests between callers, and remembers each for a moment.
type flights struct {
	mu    sync.Mutex
	byKey map[string]*flight
}

type flight struct {
	began time.Time
	done  chan struct{}
	// Both are set before done is closed.
	err   error
	again time.Time // when the same request may be made again
}

func (f *flight) ended() bool {
	select {
	case <-f.done:
		return true
	default:
		return false
	}
}

func (f *flight) over(now time.Time) bool { return f.ended() && !now.Before(f.again) }

// share runs do, or gives the result of the run that is under way or has just
// been made. It also returns when the next run can be had.
func (fs *flights) share(ctx context.Context, key string, do func(context.Context) error) (again time.Time, err error) {
	now := time.Now()
	fs.mu.Lock()
	maps.DeleteFunc(fs.byKey, func(_ string, f *flight) bool { return f.over(now) })
	f := fs.byKey[key]
	if f == nil {
		f = &flight{began: now, done: make(chan struct{})}
		if fs.byKey == nil {
			fs.byKey = map[string]*flight{}
		}
		fs.byKey[key] = f
		go f.run(context.WithoutCancel(ctx), do)
	}
	fs.mu.Unlock()

	waiting, cancel := context.WithDeadline(ctx, f.began.Add(patience))
	defer cancel()
	select {
	case <-f.done:
	case <-waiting.Done():
	}
	select {
	case <-f.done:
		return f.again, f.err
	default:
		if ctx.Err() != nil {
			return now, ctx.Err()
		}
		return now, ErrSlow
	}
}

// forgetSuccess lets a run that has ended well be repeated at once.
func (fs *flights) forgetSuccess(key string) {
	fs.mu.Lock()
	defer fs.mu.Unlock()
	if f := fs.byKey[key]; f != nil && f.ended() && f.err == nil {
		delete(fs.byKey, key)
	}
}

func (f *flight) run(ctx context.Context, do func(context.Context) error) {
	ctx, cancel := context.WithTimeout(ctx, downloadTimeout)
	defer cancel()
	defer close(f.done)
	defer func() {
		if p := recover(); p != nil {
			f.err = fmt.Errorf("panic: %v", p)
		}
		f.again = f.began.Add(leastBetween)
		// Callers that gave up waiting must still get to see the outcome.
		if time.Since(f.began) >= patience {
			f.again = time.Now().Add(leastBetween)
		}
		if f.err == nil {
			return
		}
		var later *LaterError
		if errors.As(f.err, &later) && later.At.After(f.again) {
			f.again = later.At
		}
		f.err = &LaterError{f.err, f.again}
	}()
	f.err = do(ctx)
}
