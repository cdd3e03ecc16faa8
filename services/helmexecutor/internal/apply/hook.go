package apply

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/wheelhouse-operator/wheelhouse/internal/health"
	"github.com/wheelhouse-operator/wheelhouse/internal/kube"
	"github.com/wheelhouse-operator/wheelhouse/internal/serviceconfig"
)

// StartHook creates a hook's object, and gives obj the name and the UID that the server chose.
// An object of that name is deleted first if replace is set, or if it is what
// an earlier run of this release's hook left; but never one that may hold data.
func (a *Applier) StartHook(ctx context.Context, obj Object, replace bool) error {
	c := &change{ref: kube.RefOf(obj), desired: obj}
	setMeta(obj, "annotations", serviceconfig.AnnotationHookOf, a.self())
	objects, err := a.Target.For(ctx, c.ref)
	if err != nil {
		return err
	}
	created, err := objects.Create(ctx, obj, metav1.CreateOptions{})
	if apierrors.IsAlreadyExists(err) {
		if neverDeleted(c.ref) || c.ref.GroupKind() == health.Claim {
			return nil
		}
		if keeps(obj) && !Runs(obj) {
			return a.updateKeptHook(ctx, c)
		}
		if err := a.clearHook(ctx, c.ref, replace); err != nil {
			return err
		}
		created, err = objects.Create(ctx, obj, metav1.CreateOptions{})
	}
	if err != nil {
		return describe(ctx, c, err)
	}
	obj.SetName(created.GetName())
	obj.SetUID(created.GetUID())
	if Runs(obj) && valueAt(created.Object, "/spec/suspend") == true {
		child(obj.Object, "spec")["suspend"] = true // a queue's webhook may have set it
	}
	return a.awaitServed(ctx, []*change{c})
}

// updateKeptHook writes a kept object in place. One that is made only at install
// stays as it is: a retry must not draw a new password.
func (a *Applier) updateKeptHook(ctx context.Context, c *change) (err error) {
	if !strings.Contains(c.desired.GetAnnotations()[annotationHook], "upgrade") {
		return nil
	}
	c.known = true
	if c.live, err = a.Target.Read(ctx, c.ref); err == nil {
		_, err = a.write(ctx, c, false)
	}
	return err
}

// DeleteHook deletes a hook's object, and waits until it is gone. A claim that StartHook found there may hold data, and stays.
func (a *Applier) DeleteHook(ctx context.Context, obj Object) error {
	ref := kube.RefOf(obj)
	if neverDeleted(ref) || keeps(obj) && !Runs(obj) || ref.GroupKind() == health.Claim && obj.GetUID() == "" {
		return nil
	}
	return a.clearHook(ctx, ref, false)
}

// clearHook deletes an object that is in a hook's way. With replace, it spares only the ordinary objects of other releases.
func (a *Applier) clearHook(ctx context.Context, ref kube.Ref, replace bool) error {
	var live Object
	err := kube.RetryOnConflict(func() (err error) {
		if live, err = a.Target.Read(ctx, ref); live == nil {
			return err
		}
		// The Helm CLI leaves a hook's object without an owner, but with its annotation.
		owner, wasHook := ownerOf(live), live.GetAnnotations()[annotationHook] != ""
		ours := owner == a.self() || owner == "" && wasHook
		if !ours && (!replace || owner != "" && !wasHook) {
			return fmt.Errorf("%s exists, and is not this release's hook; delete it, or rename the hook", ref)
		}
		return a.deleteLive(ctx, live, metav1.DeletePropagationBackground)
	})
	if err != nil || live == nil {
		return err
	}
	if err := a.Target.Await(ctx, ref, func(now Object) bool { return now == nil || now.GetUID() != live.GetUID() }); err != nil {
		return fmt.Errorf("wait for %s to be deleted: %w", ref, err)
	}
	return nil
}

// Runs reports whether a hook's object is something to wait for.
func Runs(obj Object) bool {
	kind := obj.GroupVersionKind().GroupKind()
	return kind == health.Job || kind == health.Pod
}

// AwaitHook waits for a Job or a Pod to end.
func (a *Applier) AwaitHook(ctx context.Context, obj Object) error {
	ref := kube.RefOf(obj)
	var verdict health.Verdict
	var last Object
	err := a.Target.Await(ctx, ref, func(live Object) bool {
		switch last = live; {
		case live == nil && verdict.Healthy() && health.Expires(obj):
			// It ended and was cleaned up before the first look.
		case live == nil:
			verdict = health.Verdict{Problem: "was deleted before it finished", Failed: true}
		default:
			verdict = health.AssessRun(live)
		}
		return verdict.Healthy() || verdict.Failed
	})
	switch {
	case verdict.Failed:
		return &UnhealthyError{ref, verdict.Problem}
	case err != nil && ctx.Err() == context.DeadlineExceeded:
		return &UnhealthyError{ref, a.whyLate(ctx, last)}
	}
	return err
}

// whyLate describes a hook whose time has run out, and with it ctx. live is nil if it was never seen.
func (a *Applier) whyLate(ctx context.Context, live Object) string {
	if live != nil && health.Suspended(live) {
		return "is suspended, and has not finished in time; resume it, or raise spec.timeout"
	}
	if live != nil {
		ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), 5*time.Second)
		defer cancel()
		pods, _ := a.podsOf(ctx, live) // the timeout is the news
		if cause := health.Diagnose(pods); cause != "" {
			return "has not finished in time: " + cause
		}
	}
	if live != nil && strings.Contains(live.GetAnnotations()["helm.sh/hook"], "test") { // it is deleted, and its log is kept
		return "has not finished in time; read its log, or raise spec.timeout"
	}
	return "has not finished in time; see its Pods, or raise spec.timeout"
}

// DescribeHook names a hook's object that StartHook has created, for a person who waits for it.
func DescribeHook(obj Object) string {
	if health.Suspended(obj) {
		return kube.RefOf(obj).String() + ", which was created suspended"
	}
	return kube.RefOf(obj).String()
}

// RunningHooks returns those of some hooks' Jobs and Pods that have not ended.
func (a *Applier) RunningHooks(ctx context.Context, refs []kube.Ref) ([]Object, error) {
	found, err := a.readAll(ctx, refs)
	return slices.DeleteFunc(found, func(live Object) bool {
		if live == nil || ownerOf(live) != a.self() {
			return true
		}
		verdict := health.AssessRun(live)
		return verdict.Healthy() || verdict.Failed
	}), err
}

// HookSucceeded reports whether a hook's Job or Pod exists, and has ended well.
func (a *Applier) HookSucceeded(ctx context.Context, ref kube.Ref) (bool, error) {
	live, err := a.Target.Read(ctx, ref)
	return live != nil && health.AssessRun(live).Healthy(), err
}

// NeverStarted reports whether no container of a hook has run, as with an image that cannot be pulled, or a Job that is still suspended.
func (a *Applier) NeverStarted(ctx context.Context, hook Object) (bool, error) {
	if valueAt(hook.Object, "/status/failed") != nil || valueAt(hook.Object, "/status/succeeded") != nil {
		return false, nil
	}
	if health.Suspended(hook) {
		return !health.Started(hook), nil
	}
	pods, err := a.podsOf(ctx, hook)
	// With no Pod, or one that is only on its way, it may start at any moment.
	return len(pods) > 0 && !slices.ContainsFunc(pods, func(pod corev1.Pod) bool {
		return pod.Status.Phase != corev1.PodPending || health.Diagnose([]corev1.Pod{pod}) == "" ||
			slices.ContainsFunc(slices.Concat(pod.Status.InitContainerStatuses, pod.Status.ContainerStatuses), func(c corev1.ContainerStatus) bool {
				return c.State.Waiting == nil || c.RestartCount > 0
			})
	}), err
}

// podsOf lists the Pods of a hook's live Job, or the Pod that it is.
func (a *Applier) podsOf(ctx context.Context, hook Object) ([]corev1.Pod, error) {
	var pods corev1.PodList
	var which client.ListOption = client.MatchingFields{"metadata.name": hook.GetName()}
	if hook.GroupVersionKind().GroupKind() == health.Job {
		selector, _, _ := unstructured.NestedStringMap(hook.Object, "spec", "selector", "matchLabels")
		which = client.MatchingLabels(selector)
	}
	err := a.Target.List(ctx, &pods, client.InNamespace(hook.GetNamespace()), which)
	return pods.Items, err
}

// EndHooks deletes some hooks' Jobs and Pods, running or not, and returns those that were there.
func (a *Applier) EndHooks(ctx context.Context, refs []kube.Ref) ([]kube.Ref, error) {
	return a.delete(ctx, refs, Past{})
}
