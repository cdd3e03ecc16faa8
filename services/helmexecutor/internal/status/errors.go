// Package status writes the executor's fields of a service config's status.
//
// A step that cannot do its work returns a ConditionError, and Run turns that
// into a condition, an Event and the time of the next attempt.
package status

import (
	"errors"
	"fmt"
	"time"

	"github.com/wheelhouse-operator/wheelhouse/internal/bus"
	"github.com/wheelhouse-operator/wheelhouse/internal/helm/chartrepo"
)

// ErrStale ends work on input that has changed. The change is an event of its own.
var ErrStale = errors.New("the service config has changed")

// Recheck is when a service config that waits for an event is looked at anyway.
const Recheck = time.Minute

// ConditionError is an error that makes a condition false.
type ConditionError struct {
	Condition, Reason string
	// SyncReason, if set, also makes Sync false: the release is not what was asked for.
	SyncReason string
	Cause      error
	// Wait is set when nothing has failed, and says when to look again unless an event comes first.
	Wait time.Duration
	// Warn makes the Event a Warning, although waiting for this reason is usually no cause for one.
	Warn bool
	// LeastRetry is the shortest delay before a failure is tried again.
	LeastRetry time.Duration
}

func (e *ConditionError) Error() string { return e.Cause.Error() }
func (e *ConditionError) Unwrap() error { return e.Cause }

// Failed is a failure, which is retried with a growing delay.
func Failed(condition, reason string, cause error) *ConditionError {
	return &ConditionError{Condition: condition, Reason: reason, Cause: cause}
}

// Waiting is no failure. The service config is looked at again after wait, or at its next event.
func Waiting(condition, reason string, wait time.Duration, format string, args ...any) *ConditionError {
	return &ConditionError{Condition: condition, Reason: reason, Cause: fmt.Errorf(format, args...), Wait: max(wait, time.Millisecond)}
}

// NotBefore delays an error's retry until its repository can be asked again.
func NotBefore(err error) error {
	var later *chartrepo.LaterError
	if errors.As(err, &later) {
		return errors.Join(err, bus.RetryAfter(time.Until(later.At)))
	}
	return err
}
