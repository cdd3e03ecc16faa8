package bus

import (
	"errors"
	"math/rand/v2"
	"time"
)

const (
	firstRetry   = 250 * time.Millisecond
	slowestRetry = time.Minute

	firstLockRetry   = 20 * time.Millisecond
	slowestLockRetry = 2 * time.Second
)

// retryAfter is a handler's request to be run again. It is no failure.
type retryAfter time.Duration

func (r retryAfter) Error() string { return "look again in " + time.Duration(r).String() }

// RetryAfter is what a handler returns to be run again after d, unless an event
// for its key comes first. Joined with an error, it is the least delay before
// that error's retry.
func RetryAfter(d time.Duration) error { return retryAfter(max(d, time.Millisecond)) }

// RetryWithin is RetryAfter, unless a result that is no failure asks to be run sooner.
func RetryWithin(result error, d time.Duration) error {
	if asked, ok := errors.AsType[retryAfter](result); ok {
		d = min(d, time.Duration(asked))
	}
	return RetryAfter(d)
}

// failed reports whether a handler's result is a failure.
func failed(err error) bool {
	_, only := err.(retryAfter) //nolint:errorlint // a wrapped or joined one comes with a failure
	return err != nil && !only
}

// Failure returns a handler's result, or nil if that only asks to be run again.
func Failure(err error) error {
	if failed(err) {
		return err
	}
	return nil
}

// delayAfter is the wait before a handler runs again, after so many failures in a row.
func delayAfter(err error, failures int) time.Duration {
	var asked retryAfter
	errors.As(err, &asked)
	if !failed(err) {
		return time.Duration(asked)
	}
	return max(time.Duration(asked), backoff(firstRetry, slowestRetry, failures))
}

// backoff doubles first with each attempt up to ceiling, less a jitter of up to a quarter.
func backoff(first, ceiling time.Duration, attempt int) time.Duration {
	d := min(first<<min(max(attempt-1, 0), 20), ceiling)
	return d - rand.N(d/4+1)
}
