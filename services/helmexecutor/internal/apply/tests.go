package apply

import (
	"context"
	"fmt"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	corev1client "k8s.io/client-go/kubernetes/typed/core/v1"

	"github.com/wheelhouse-operator/wheelhouse/internal/health"
	"github.com/wheelhouse-operator/wheelhouse/internal/helm/storage"
	"github.com/wheelhouse-operator/wheelhouse/internal/kube"
	"github.com/wheelhouse-operator/wheelhouse/internal/redact"
)

const (
	// leastTestTTL keeps a test's Job, in seconds, until its outcome and its logs have been read.
	leastTestTTL = 300

	// The end of a container's log is kept: this many lines, and at most this many bytes of them.
	testLogLines, testLogBytes = 500, 32 << 10
	// mostLogRead bounds those lines as they are read.
	mostLogRead = 4 << 20
	// mostTestPods is how many Pods of a Job, the newest, have their logs kept.
	mostTestPods = 3
	logsWithin   = 15 * time.Second
)

// StartTest is StartHook for a test.
func (a *Applier) StartTest(ctx context.Context, obj Object, replace bool) error {
	if ttl, expires, _ := unstructured.NestedInt64(obj.Object, "spec", "ttlSecondsAfterFinished"); expires && Runs(obj) {
		child(obj.Object, "spec")["ttlSecondsAfterFinished"] = max(ttl, leastTestTTL)
	}
	return a.StartHook(ctx, obj, replace)
}

// TestState is what a look at a test's Job or Pod has found.
type TestState struct {
	// Gone is true if it has been deleted or evicted, which says nothing of the release.
	Gone bool
	// Ended is true if it has passed or failed, or its time is up.
	Ended bool
	// Age is how long it has existed.
	Age time.Duration

	live Object
}

// CheckTest looks at a test's Job or Pod, and does not wait.
func (a *Applier) CheckTest(ctx context.Context, ref kube.Ref, timeout time.Duration) (TestState, error) {
	live, err := a.Target.Read(ctx, ref)
	if live == nil || live.GetDeletionTimestamp() != nil || ownerOf(live) != a.self() || health.Disrupted(live) {
		return TestState{Gone: true}, err
	}
	verdict, age := health.AssessRun(live), kube.Now().Sub(live.GetCreationTimestamp().Time)
	// Its creation is rounded down to seconds.
	return TestState{Ended: verdict.Healthy() || verdict.Failed || age > timeout+time.Second, Age: age, live: live}, nil
}

// ReadTest returns the result of a test that has ended, with its masked logs. A log that cannot be read fails no test.
func (a *Applier) ReadTest(ctx context.Context, ended TestState) storage.TestResult {
	ctx, cancel := context.WithTimeout(ctx, logsWithin)
	defer cancel()
	verdict := health.AssessRun(ended.live)
	result := storage.TestResult{Object: kube.RefOf(ended.live).String(), Failure: verdict.Problem}
	if !verdict.Healthy() && !verdict.Failed {
		result.Failure = a.whyLate(ctx, ended.live)
	}
	pods, err := a.podsOf(ctx, ended.live)
	if err != nil {
		result.Logs = []storage.TestLog{{Missing: kube.Printable(err.Error())}}
	}
	slices.SortFunc(pods, func(x, y corev1.Pod) int { return x.CreationTimestamp.Compare(y.CreationTimestamp.Time) })
	exit := ""
	for _, pod := range pods[max(len(pods)-mostTestPods, 0):] {
		for _, container := range slices.Concat(pod.Status.InitContainerStatuses, pod.Status.ContainerStatuses) {
			// A termination message may be the end of the log, so only the code is told.
			if end := container.State.Terminated; end != nil && end.ExitCode != 0 && verdict.Failed {
				exit = fmt.Sprintf(" (the container %s exited with the code %d)", container.Name, end.ExitCode)
			}
			log := storage.TestLog{Pod: pod.Name, Container: container.Name}
			if log.Text, err = a.readLog(ctx, &pod, container.Name); err != nil {
				log.Missing = kube.Printable(redact.Text(ctx, err.Error()))
			}
			result.Logs = append(result.Logs, log)
		}
	}
	result.Failure = redact.Text(ctx, result.Failure+exit)
	return result
}

func (a *Applier) readLog(ctx context.Context, pod *corev1.Pod, container string) (string, error) {
	core, err := corev1client.NewForConfigAndClient(a.Target.Config, a.Target.HTTP)
	if err != nil {
		return "", err
	}
	options := &corev1.PodLogOptions{Container: container, TailLines: new(int64(testLogLines)), LimitBytes: new(int64(mostLogRead))}
	data, err := core.Pods(pod.Namespace).GetLogs(pod.Name, options).Do(ctx).Raw()
	if err != nil {
		return "", err
	}
	// It is masked before it is cut, since half a secret is not recognized.
	text := redact.Text(ctx, string(data))
	return text[max(len(text)-testLogBytes, 0):], nil
}
