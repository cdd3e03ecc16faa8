package helmexecutor

import (
	"context"
	"fmt"
	"time"

	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/wheelhouse-operator/wheelhouse/internal/kube"
	api "github.com/wheelhouse-operator/wheelhouse/libs/api/v1beta2"
)

// setback is why a pass could not do its work, in the words of a condition.
type setback struct {
	condition, reason string
	// syncReason, if set, also makes Sync false: the release is not what was asked for.
	syncReason string
	cause      error
	// wait is set when nothing has failed, and says when to look again unless an event comes first.
	wait time.Duration
	// leastRetry is the shortest delay before a failure is tried again.
	leastRetry time.Duration
}

func (s *setback) Error() string { return s.cause.Error() }
func (s *setback) Unwrap() error { return s.cause }

func failure(condition, reason string, cause error) *setback {
	return &setback{condition: condition, reason: reason, cause: cause}
}

func waiting(condition, reason string, wait time.Duration, format string, args ...any) *setback {
	return &setback{condition: condition, reason: reason, cause: fmt.Errorf(format, args...), wait: max(wait, time.Millisecond)}
}

func (p *pass) report(ctx context.Context, s *setback, message string) error {
	was := meta.FindStatusCondition(p.latest.Status.Conditions, s.condition)
	news := was == nil || was.Reason != s.reason || was.Message != kube.Printable(message)
	err := p.write(ctx, func(status *api.ServiceConfigStatus) {
		p.set(status, s.condition, metav1.ConditionFalse, s.reason, message)
		if s.syncReason != "" {
			p.set(status, api.ConditionSync, metav1.ConditionFalse, s.syncReason, message)
		}
	})
	switch {
	case err != nil || !news:
	case s.wait > 0 && expected[s.reason]:
		p.Events.Normal(ctx, p.latest, s.reason, message)
	default:
		p.Events.Warning(ctx, p.latest, s.reason, message)
	}
	return err
}

// expected are the reasons for which waiting is the ordinary course of things.
var expected = map[string]bool{
	api.ReasonWaitingInstallDependency: true, api.ReasonWaitingUninstallDependency: true,
	api.ReasonServiceUninstalling: true, api.ReasonWaitingSelfUpdate: true, api.ReasonWaitingApproval: true,
}
