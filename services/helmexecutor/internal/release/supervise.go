package release

import (
	"context"
	"errors"
	"sync"
	"time"

	"github.com/wheelhouse-operator/wheelhouse/internal/kube"
	"github.com/wheelhouse-operator/wheelhouse/internal/kube/fence"
)

const (
	// recheckAfter is how long a supervisor's consent to write lasts. Most operations are over sooner.
	recheckAfter = 500 * time.Millisecond
	// reportAfter is how long a wait lasts before it is reported and watched.
	reportAfter = 200 * time.Millisecond
)

// Stage is a part of an operation. What may stop it depends on the part.
type Stage int

// The stages.
const (
	// Writing covers the hooks too, which an edit must not end: one may be a migration.
	Writing Stage = iota
	// AwaitingHealth is the wait before the post-install, post-upgrade or post-rollback hooks.
	AwaitingHealth
)

// Supervisor lets a person stop an operation, and tells them what it waits for.
type Supervisor interface {
	// Check says why the operation must stop now, or returns nil.
	Check(context.Context, Stage) *StoppedError
	// Watch blocks until the operation must stop, and says why. It returns nil when the context ends.
	Watch(context.Context, Stage) *StoppedError
	// Waiting reports a wait. written are the release's objects, once the operation has written them.
	Waiting(ctx context.Context, what string, written []kube.Ref)
}

// StoppedError says that an operation was ended on purpose. It is no failure of the release.
type StoppedError struct {
	// Why completes "because".
	Why string
	// ForEdit is true when it was for new input, and not for a person who is taking over.
	ForEdit bool
}

func (e *StoppedError) Error() string { return "it was stopped, because " + e.Why }

// supervision holds one operation to its supervisor.
type supervision struct {
	supervisor Supervisor
	stop       context.CancelCauseFunc
	// written is set once the objects have been.
	written []kube.Ref

	mu sync.Mutex
	// consented is when the supervisor was last asked.
	consented time.Time
}

// supervise returns a context that ends, and withholds every write, once the supervisor says stop.
func supervise(ctx context.Context, supervisor Supervisor) (context.Context, *supervision) {
	s := &supervision{supervisor: supervisor, consented: time.Now()}
	ctx, s.stop = context.WithCancelCause(ctx)
	return fence.Also(ctx, func(ctx context.Context) error { return s.ask(ctx, Writing, recheckAfter) }), s
}

// Supervised runs writes that wait for nothing, until the supervisor says stop.
func Supervised(ctx context.Context, supervisor Supervisor, write func(context.Context) error) error {
	ctx, s := supervise(ctx, supervisor)
	return s.end(ctx, write(ctx))
}

// ask stops the operation unless the supervisor has consented within the given time, or does so now.
func (s *supervision) ask(ctx context.Context, stage Stage, within time.Duration) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	if now := time.Now(); ctx.Err() == nil && now.Sub(s.consented) >= within {
		if stopped := s.supervisor.Check(ctx, stage); stopped != nil {
			s.stop(stopped)
		}
		s.consented = now
	}
	return context.Cause(ctx)
}

// wait runs something that may take long, and ends it at once if the supervisor says stop.
func (s *supervision) wait(ctx context.Context, stage Stage, what string, until func() error) error {
	waiting, done := context.WithCancel(ctx)
	var watching sync.WaitGroup
	watching.Go(func() {
		select {
		case <-waiting.Done():
			return
		case <-time.After(reportAfter):
		}
		// The status is no part of the release, so it is written whatever the fences say.
		s.supervisor.Waiting(fence.With(waiting, nil), what, s.written)
		if stopped := s.supervisor.Watch(waiting, stage); stopped != nil {
			s.stop(stopped)
		}
	})
	err := until()
	done()
	watching.Wait()
	s.mu.Lock()
	defer s.mu.Unlock()
	s.consented = time.Time{} // a watch may lag, so the next write asks
	return err
}

// end returns the operation's error, or the reason for which it was stopped.
func (s *supervision) end(ctx context.Context, err error) error {
	defer s.stop(nil)
	if stopped, ok := errors.AsType[*StoppedError](context.Cause(ctx)); ok && err != nil {
		return stopped
	}
	return err
}
