package host

import (
	"context"
	"time"

	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/wheelhouse-operator/wheelhouse/internal/digest"
)

// remindAfter is within the hour for which Kubernetes keeps an Event.
const remindAfter = 45 * time.Minute

// WarnDeduplicated is Warning for an object that has no status to remember it in. While
// the object and the message stay the same, it is repeated only to keep the Event alive.
func (e *Events) WarnDeduplicated(ctx context.Context, obj client.Object, reason, message string) {
	key := digest.Of(string(obj.GetUID()), obj.GetResourceVersion(), message)
	if last, ok := e.warned.Get(key); ok && time.Since(last.(time.Time)) < remindAfter {
		return
	}
	e.warned.Add(key, time.Now())
	e.Warning(ctx, obj, reason, message)
}
