package doctor

import (
	"context"

	"github.com/wheelhouse-operator/wheelhouse/internal/notify"
)

// notifiers says nothing of a cluster that has none.
func (e *exam) notifiers(ctx context.Context) error {
	all, err := notify.List(ctx, e.kube)
	if len(all) > 0 && e.workloads != nil && e.workload("notifier") == nil && e.workload("all") == nil {
		e.find(Failed, "there are Notifiers, and the notifier has no Deployment; set services.notifier.enabled")
	}
	for i := range all {
		switch n := &all[i]; {
		case n.Status.ObservedGeneration != n.Generation:
			e.find(Warning, "the notifier service has not looked at Notifier %s as it is now; see its log", n.Name)
		case notify.Failure(n) != "":
			e.find(Warning, "%s. Once that is mended, run wheelhouse notify test %s", notify.Failure(n), n.Name)
		default:
			e.find(OK, "Notifier %s is ready", n.Name)
		}
	}
	return err
}
