// Package primaryselector keeps one label on one Ready Pod of each workload that
// asks for it, so that a Service can send all its traffic there.
//
// The label leaves one Pod before it reaches the next, and each write is
// conditional on the Pod being as it was read.
package primaryselector

import (
	"context"
	"fmt"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/wheelhouse-operator/wheelhouse/internal/bus"
	"github.com/wheelhouse-operator/wheelhouse/internal/cloudcontrol/primary"
	"github.com/wheelhouse-operator/wheelhouse/internal/host"
	"github.com/wheelhouse-operator/wheelhouse/internal/kube"
	"github.com/wheelhouse-operator/wheelhouse/internal/telemetry"
)

// Service is the primary-selector.
func Service() host.Service {
	return host.Service{Name: "primary-selector", Run: func(ctx context.Context, env *host.Env) error {
		env.Consume(ctx, bus.Worker{Queue: bus.QueuePrimaries, Handle: func(ctx context.Context, key bus.Key) error {
			return kube.RetryOnConflict(func() error { return selector{env}.handle(ctx, key) })
		}})
		return nil
	}}
}

type selector struct{ *host.Env }

// handle takes a Deployment or a StatefulSet, which need not exist, or a Pod that neither owns any more.
func (s selector) handle(ctx context.Context, key bus.Key) error {
	f, err := s.gather(ctx, key)
	if err != nil {
		return err
	}
	if f.workload.wantsPrimary() && f.workload.selectsOnLabel() {
		// Moving the label would take Pods away from their controller, which would make more without end.
		s.Events.WarnDeduplicated(ctx, f.workload.Object, "InvalidWorkload", "spec.selector: uses "+primary.LabelPrimary+"; that label belongs in the Service's selector alone")
		return nil
	}
	p := decide(f)
	for _, pod := range p.demote {
		if err := s.label(ctx, pod, false); client.IgnoreNotFound(err) != nil {
			return err
		}
	}
	switch {
	case p.promote != nil:
		err := s.label(ctx, p.promote, true)
		if apierrors.IsNotFound(err) {
			return nil // its deletion is another event
		}
		if err != nil {
			return err
		}
		s.Events.Normal(ctx, f.workload.Object, "PrimarySelected", fmt.Sprintf("Pod %s is the primary", p.promote.Name))
	case p.vacant && len(p.demote) > 0:
		s.Events.Warning(ctx, f.workload.Object, "NoPrimary", "No Pod is Ready, so there is no primary")
	}
	return nil
}

func (s selector) label(ctx context.Context, pod *corev1.Pod, isPrimary bool) error {
	after, step := pod.DeepCopy(), "demote"
	delete(after.Labels, primary.LabelPrimary)
	if isPrimary {
		step = "promote"
		metav1.SetMetaDataLabel(&after.ObjectMeta, primary.LabelPrimary, "true")
	}
	if err := telemetry.Step(ctx, step, func(ctx context.Context) error { return s.Kube.PatchMeta(ctx, pod, after) }); err != nil {
		return fmt.Errorf("%s Pod %s: %w", step, pod.Name, err)
	}
	return nil
}
