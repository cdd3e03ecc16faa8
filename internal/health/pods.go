package health

import (
	"fmt"
	"slices"
	"strings"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime"

	"github.com/wheelhouse-operator/wheelhouse/internal/kube"
)

// Diagnose says what is wrong with the first Pod, by name, that is stuck. It
// returns "" while they are only starting.
func Diagnose(pods []corev1.Pod) string {
	pods = slices.Clone(pods)
	slices.SortFunc(pods, func(a, b corev1.Pod) int { return strings.Compare(a.Name, b.Name) })
	for i := range pods {
		if problem := diagnosePod(&pods[i]); problem != "" && pods[i].DeletionTimestamp == nil {
			return "Pod " + pods[i].Name + " " + problem
		}
	}
	return ""
}

// LeftBehind ends the diagnosis of a Pod that its StatefulSet will not replace.
const LeftBehind = ", and keeps an earlier template until it is deleted"

// DiagnoseOf is Diagnose for a workload's Pods.
//
// A StatefulSet that goes in order waits for a stuck Pod before it updates it, so a corrected template never gets there.
func DiagnoseOf(workload *unstructured.Unstructured, pods []corev1.Pod) string {
	problem, wanted := Diagnose(pods), field(workload, "status", "updateRevision")
	if problem == "" || workload.GroupVersionKind().GroupKind() != statefulSet || wanted == nil ||
		field(workload, "spec", "podManagementPolicy") == "Parallel" || number(workload, "spec", "updateStrategy", "rollingUpdate", "partition") > 0 {
		return problem
	}
	earlier := slices.DeleteFunc(slices.Clone(pods), func(pod corev1.Pod) bool { return pod.Labels[appsv1.StatefulSetRevisionLabel] == wanted })
	if Diagnose(earlier) == problem {
		return problem + LeftBehind
	}
	return problem
}

// PodSelector finds the Pods of an object whose kind RunsPods, and maybe those of others.
func PodSelector(workload *unstructured.Unstructured) (labels.Selector, error) {
	var selector metav1.LabelSelector
	raw, _, _ := unstructured.NestedMap(workload.Object, "spec", "selector")
	if workload.GroupVersionKind().Group == "" { // a ReplicationController has plain labels
		raw = map[string]any{"matchLabels": raw}
	}
	var matching labels.Selector
	err := runtime.DefaultUnstructuredConverter.FromUnstructured(raw, &selector)
	if err == nil {
		matching, err = metav1.LabelSelectorAsSelector(&selector)
	}
	if err != nil {
		return nil, fmt.Errorf("read the selector of %s: %w", kube.RefOf(workload), err)
	}
	return matching, nil
}

// Controls reports whether a Pod is a workload's own. A hook's Pod often has the labels of the chart's Deployment.
func Controls(workload *unstructured.Unstructured, pod *corev1.Pod) bool {
	owner := metav1.GetControllerOfNoCopy(pod)
	if owner != nil && workload.GroupVersionKind().GroupKind() == deployment {
		return owner.Kind == "ReplicaSet" && strings.HasPrefix(owner.Name, workload.GetName()+"-")
	}
	return owner != nil && owner.UID == workload.GetUID()
}

func diagnosePod(pod *corev1.Pod) string {
	if pod.Status.Phase == corev1.PodFailed || pod.Status.Phase == corev1.PodSucceeded {
		return "" // an evicted Pod lingers beside its successor, with its last troubles
	}
	for _, c := range pod.Status.Conditions {
		if c.Type == corev1.PodScheduled && c.Status == corev1.ConditionFalse {
			return "is unschedulable: " + c.Message
		}
	}
	for _, c := range slices.Concat(pod.Status.InitContainerStatuses, pod.Status.ContainerStatuses) {
		var waiting corev1.ContainerStateWaiting
		if c.State.Waiting != nil {
			waiting = *c.State.Waiting
		}
		// The kubelet alternates between a failure and its back-off; both give one text.
		switch waiting.Reason {
		case "ErrImagePull", "ImagePullBackOff", "InvalidImageName", "ErrImageNeverPull":
			return fmt.Sprintf("cannot pull the image %q of container %s (ErrImagePull, ImagePullBackOff)", c.Image, c.Name)
		case "CreateContainerConfigError", "CreateContainerError", "RunContainerError":
			return fmt.Sprintf("cannot start container %s (%s): %s", c.Name, waiting.Reason, waiting.Message)
		}
		// A termination message is the program's own output, and may hold a secret.
		last := c.LastTerminationState.Terminated
		if waiting.Reason == "CrashLoopBackOff" || !c.Ready && c.RestartCount > 1 && last != nil && last.ExitCode != 0 {
			problem := fmt.Sprintf("is in a crash loop (CrashLoopBackOff) in container %s", c.Name)
			if last != nil {
				problem += fmt.Sprintf(", which ends with code %d %s", last.ExitCode, last.Reason)
			}
			return problem
		}
	}
	return ""
}
