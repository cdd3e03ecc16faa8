package host

import (
	"context"
	"log/slog"

	corev1 "k8s.io/api/core/v1"
	typedcorev1 "k8s.io/client-go/kubernetes/typed/core/v1"
	"k8s.io/client-go/tools/record"
	"k8s.io/utils/lru"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/wheelhouse-operator/wheelhouse/internal/kube"
)

// Events tells people what a service did: each call gives a log line, and a
// Kubernetes Event that is sent in the background. A message must hold no secret.
type Events struct {
	recorder record.EventRecorder
	log      *slog.Logger
	stop     func()
	warned   *lru.Cache // when WarnDeduplicated last gave each warning
}

func newEvents(c *kube.Client, service string, log *slog.Logger) (*Events, error) {
	core, err := typedcorev1.NewForConfigAndClient(c.Config, c.HTTP)
	if err != nil {
		return nil, err
	}
	broadcaster := record.NewBroadcaster(record.WithCorrelatorOptions(record.CorrelatorOptions{
		// The default allows an object one event in five minutes after a burst,
		// which would hide the upgrade that ends a run of failures.
		BurstSize: 50, QPS: 0.2, LRUCacheSize: 1024,
	}))
	broadcaster.StartRecordingToSink(&typedcorev1.EventSinkImpl{Interface: core.Events("")})
	return &Events{
		recorder: broadcaster.NewRecorder(kube.Scheme, corev1.EventSource{Component: "wheelhouse-" + service}),
		log:      log,
		stop:     broadcaster.Shutdown,
		warned:   lru.New(4096),
	}, nil
}

// Normal reports a change.
func (e *Events) Normal(ctx context.Context, obj client.Object, reason, message string) {
	e.report(ctx, obj, slog.LevelInfo, corev1.EventTypeNormal, reason, message)
}

// Warning reports something that a person may have to fix.
func (e *Events) Warning(ctx context.Context, obj client.Object, reason, message string) {
	e.report(ctx, obj, slog.LevelWarn, corev1.EventTypeWarning, reason, message)
}

func (e *Events) report(ctx context.Context, obj client.Object, level slog.Level, eventType, reason, message string) {
	message = kube.Printable(message)
	name := obj.GetName()
	if obj.GetNamespace() != "" {
		name = obj.GetNamespace() + "/" + name
	}
	e.log.Log(ctx, level, message, "object", name, "reason", reason)
	e.recorder.Event(obj, eventType, reason, message)
}
