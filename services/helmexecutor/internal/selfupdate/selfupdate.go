// Package selfupdate keeps the writes to other releases apart from an update
// of wheelhouse's own, which may replace the executor or the bus under them.
package selfupdate

import (
	"context"
	"errors"
	"log/slog"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/wheelhouse-operator/wheelhouse/internal/bus"
	"github.com/wheelhouse-operator/wheelhouse/internal/kube"
	"github.com/wheelhouse-operator/wheelhouse/internal/serviceconfig"
	api "github.com/wheelhouse-operator/wheelhouse/libs/api/v1beta2"
	"github.com/wheelhouse-operator/wheelhouse/services/helmexecutor/internal/status"
)

// Timing is what the lock's holders may take.
type Timing struct {
	// Cooldown keeps other releases waiting after an update.
	Cooldown time.Duration
	// PendingTimeout is how long a silent operation counts as alive, and HelmTimeout how long a hook may run.
	PendingTimeout, HelmTimeout time.Duration
}

// Lock is the self-update lock, in the words of a service config's conditions.
type Lock struct {
	onBus  *bus.SelfUpdateLock
	timing Timing
	log    *slog.Logger
}

// NewLock makes the lock. A new bus learns of an update under way from the status of wheelhouse's own service config.
func NewLock(b *bus.Bus, c *kube.Client, log *slog.Logger, timing Timing) *Lock {
	seed := func(ctx context.Context) (time.Time, error) {
		self, err := serviceconfig.Get(ctx, c, api.SelfName)
		if self == nil || self.Status.SelfUpdateUntil == nil {
			return time.Time{}, err
		}
		// The time may be by a clock that was ahead, and no update asks for longer than this.
		longest := timing.HelmTimeout + timing.PendingTimeout + timing.Cooldown
		if written := kube.WrittenBefore(self); !written.IsZero() && self.Status.SelfUpdateUntil.Sub(written) > longest {
			return written.Add(longest), nil
		}
		return self.Status.SelfUpdateUntil.Time, nil
	}
	return &Lock{timing: timing, log: log, onBus: &bus.SelfUpdateLock{
		Bus: b, Cooldown: timing.Cooldown, WriterLease: timing.PendingTimeout, MaxWait: timing.HelmTimeout, Seed: seed,
	}}
}

type withoutBusKey struct{}

// WithoutBus lets wheelhouse's own release be written while there is no bus to hold the lock on.
func WithoutBus(ctx context.Context) context.Context {
	return context.WithValue(ctx, withoutBusKey{}, true)
}

// Peek returns a wait if a release could not be written now, which spares it the work of preparing.
func (l *Lock) Peek(ctx context.Context, name string) error {
	if name == api.SelfName {
		return nil
	}
	return l.asWait(name, api.ConditionInstall, l.onBus.Peek(ctx))
}

// Beside runs a write that is no update of wheelhouse, such as a repair. A wait is reported under the given condition.
func (l *Lock) Beside(ctx context.Context, name, condition string, write func() error) error {
	if name == api.SelfName {
		return write()
	}
	unlock, err := l.onBus.TryRLock(ctx)
	if err != nil {
		return l.asWait(name, condition, err)
	}
	defer unlock()
	return write()
}

// Run runs a Helm operation under the lock: its write side for wheelhouse's own
// release, and its read side for any other.
func (l *Lock) Run(ctx context.Context, w *status.Writer, condition string, write func() error) error {
	if w.SSC.Name != api.SelfName {
		return l.Beside(ctx, w.SSC.Name, condition, write)
	}
	if ctx.Value(withoutBusKey{}) == nil || l.onBus.Bus.Ready() == nil {
		unlock, err := l.onBus.TryLock(ctx)
		if err != nil {
			return l.asWait(api.SelfName, condition, err)
		}
		defer unlock()
	}
	// The update may replace the bus, and a new bucket is seeded from the status.
	// It cannot be renewed there, so it allows for one hook and then a recovery.
	lockFor := func(d time.Duration) status.Change {
		until := metav1.NewMicroTime(kube.Now().Add(d + l.timing.Cooldown))
		return func(s *api.ServiceConfigStatus) { s.SelfUpdateUntil = &until }
	}
	if err := w.Patch(ctx, lockFor(l.timing.HelmTimeout+l.timing.PendingTimeout)); err != nil {
		return err
	}
	err := write()
	if err := w.Patch(ctx, lockFor(0)); err != nil {
		l.log.WarnContext(ctx, "cannot record the end of the self-update", "error", err)
	}
	var problem *status.ConditionError
	if errors.As(err, &problem) && problem.Wait == 0 {
		// Each attempt starts a cool-down, so other releases need a turn in between.
		problem.LeastRetry = 2 * l.timing.Cooldown
	}
	return err
}

func (l *Lock) asWait(name, condition string, err error) error {
	var held *bus.LockHeldError
	switch {
	case !errors.As(err, &held):
		return err
	case name == api.SelfName:
		return status.Waiting(condition, api.ReasonWaitingSelfUpdate, held.Retry, "Waiting for the writes to other releases to end")
	}
	return status.Waiting(condition, api.ReasonWaitingSelfUpdate, held.Retry,
		"No release is written while %s updates, nor for %s afterwards", api.SelfName, l.timing.Cooldown)
}
