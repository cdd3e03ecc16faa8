package helmexecutor

import (
	"context"
	"errors"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/wheelhouse-operator/wheelhouse/internal/bus"
	api "github.com/wheelhouse-operator/wheelhouse/libs/api/v1beta2"
)

// peekGate spares a release the work of rendering while it could not be written anyway.
func (p *pass) peekGate(ctx context.Context) error {
	if p.ssc.Name == api.SelfName {
		return nil
	}
	return p.atGate(api.ConditionInstall, p.gate.Peek(ctx))
}

// atGate turns a closed gate into a wait.
func (p *pass) atGate(condition string, err error) error {
	var closed *bus.LockHeldError
	if !errors.As(err, &closed) {
		return err
	}
	if p.ssc.Name == api.SelfName {
		return waiting(condition, api.ReasonWaitingSelfUpdate, closed.Retry, "Waiting for the writes to other releases to end")
	}
	return waiting(condition, api.ReasonWaitingSelfUpdate, closed.Retry,
		"No release is written while %s updates, nor for %s afterwards", api.SelfName, p.Settings.SelfUpdateCooldown)
}

// throughGate runs a write to the release under the self-update lock: its write
// side for wheelhouse's own release, and its read side for any other.
func (p *pass) throughGate(ctx context.Context, condition string, write func() error) error {
	if p.ssc.Name != api.SelfName {
		leave, err := p.gate.TryRLock(ctx)
		if err != nil {
			return p.atGate(condition, err)
		}
		defer leave()
		return write()
	}

	reopen, err := p.closeGate(ctx)
	if err != nil {
		return p.atGate(condition, err)
	}
	defer reopen()
	// The update may replace the bus, and a new bucket is seeded from the status.
	// It cannot be renewed there, so it allows for one hook and then a recovery.
	closeFor := func(d time.Duration) func(*api.ServiceConfigStatus) {
		until := metav1.NewMicroTime(time.Now().Add(d + p.Settings.SelfUpdateCooldown))
		return func(s *api.ServiceConfigStatus) { s.SelfUpdateUntil = &until }
	}
	if err := p.write(ctx, closeFor(p.Settings.HelmTimeout+p.Settings.PendingTimeout)); err != nil {
		return err
	}
	err = write()
	if err := p.write(ctx, closeFor(0)); err != nil {
		p.Log.WarnContext(ctx, "cannot record the end of the self-update", "error", err)
	}
	var s *setback
	if errors.As(err, &s) && s.wait == 0 {
		// Each attempt starts a cool-down, so other releases need a turn in between.
		s.leastRetry = 2 * p.Settings.SelfUpdateCooldown
	}
	return err
}
