package doctor

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/utils/ptr"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/wheelhouse-operator/wheelhouse/internal/health"
)

// workload runs one service, or all.
type workload struct {
	component     string
	ready, wanted int32
	pod           corev1.PodSpec
}

func (e *exam) workload(component string) *workload {
	if i := slices.IndexFunc(e.workloads, func(w workload) bool { return w.component == component }); i >= 0 {
		return &e.workloads[i]
	}
	return nil
}

func (e *exam) services(ctx context.Context) error {
	var deployments appsv1.DeploymentList
	var sets appsv1.StatefulSetList
	for _, list := range []client.ObjectList{&deployments, &sets} {
		if err := e.kube.List(ctx, list, client.InNamespace(e.namespace), ofTheChart); err != nil {
			return err
		}
	}
	for _, d := range deployments.Items {
		e.workloads = append(e.workloads, workload{d.Labels[labelComponent], d.Status.ReadyReplicas, ptr.Deref(d.Spec.Replicas, 1), d.Spec.Template.Spec})
	}
	for _, s := range sets.Items {
		e.workloads = append(e.workloads, workload{s.Labels[labelComponent], s.Status.ReadyReplicas, ptr.Deref(s.Spec.Replicas, 1), s.Spec.Template.Spec})
	}
	if e.workloads == nil {
		return fmt.Errorf("none runs in the namespace %s; install the chart shturval-services, or pass --system-namespace", e.namespace)
	}
	for _, needed := range []string{"watcher", "patch-merger", "helm-executor", "health-prober"} {
		if e.workload(needed) == nil && e.workload("all") == nil {
			e.find(Failed, "%s has no Deployment, and no release gets ready without it; set services.%[1]s.enabled", needed)
		}
	}
	for _, w := range e.workloads {
		if w.component != "bus" {
			e.checkReplicas(ctx, &w, 1)
		}
	}
	return nil
}

// checkReplicas fails a workload that has fewer than least Pods ready.
func (e *exam) checkReplicas(ctx context.Context, w *workload, least int32) {
	state := fmt.Sprintf("%s: %d of %d Pods are ready", w.component, w.ready, w.wanted)
	if w.ready >= max(w.wanted, least) {
		e.find(OK, "%s", state)
		return
	}
	var pods corev1.PodList
	_ = e.kube.List(ctx, &pods, client.InNamespace(e.namespace), client.MatchingLabels{labelComponent: w.component}) // they only add the cause
	advice := fmt.Sprintf("see kubectl -n %s logs -l %s=%s", e.namespace, labelComponent, w.component)
	if w.wanted == 0 {
		advice = "scale it up"
	}
	result := Warning
	if w.ready < least {
		result = Failed
	}
	e.find(result, "%s; %s", state, cmp.Or(health.Diagnose(pods.Items), advice))
}

// bus goes by the executor's readiness, which means that it consumes from the bus.
func (e *exam) bus(ctx context.Context) error {
	if own := e.workload("bus"); own != nil {
		e.checkReplicas(ctx, own, own.wanted/2+1)
	}
	executor := cmp.Or(e.workload("helm-executor"), e.workload("all"))
	if executor == nil {
		return nil
	}
	which := "its embedded NATS"
	if slices.ContainsFunc(executor.pod.Containers[0].Args, func(arg string) bool { return strings.HasPrefix(arg, "--nats-url=") }) {
		which = "the NATS of its --nats-url"
	}
	if executor.ready > 0 {
		e.find(OK, "the executor is ready, so it consumes from %s", which)
	} else {
		e.find(Warning, "not known whether %s answers, since no executor is ready; its log says", which)
	}
	return nil
}
