package cluster

import (
	"context"
	"slices"
	"strings"
	"sync"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/informers"
	"k8s.io/client-go/kubernetes"
	listers "k8s.io/client-go/listers/core/v1"
	"k8s.io/client-go/tools/cache"
	"k8s.io/client-go/util/workqueue"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/wheelhouse-operator/wheelhouse/internal/kube"
)

// Fate is what becomes of a simulated Pod.
type Fate string

// The fates. A Pod whose first image has one of these as its tag meets it; any other Runs.
const (
	// Runs makes a Pod ready, or lets it succeed if it is not to be restarted.
	Runs Fate = "runs"
	// Waits leaves it pending.
	Waits         Fate = "waits"
	Fails         Fate = "fails"
	Crashes       Fate = "crashes"
	CannotPull    Fate = "cannot-pull"
	Unschedulable Fate = "unschedulable"
	// Slow leaves it pending for SlowFor, and then it Runs.
	Slow Fate = "slow"
)

// SlowFor is how long a Slow Pod takes.
const SlowFor = 15 * time.Second

const fateAnnotation = "wheelhouse.dev/simulated"

// Kubelet stands in for the scheduler, the kubelet and a storage provisioner.
// It runs nothing: it only writes the status of Pods and claims. It binds every
// claim but one with the annotation wheelhouse.dev/simulated: waits.
type Kubelet struct {
	client kubernetes.Interface
	pods   listers.PodLister
	claims listers.PersistentVolumeClaimLister
	queue  workqueue.TypedRateLimitingInterface[work]
	stop   func()

	mu    sync.Mutex
	fates map[[2]string]Fate // by namespace and tag
	seen  map[string]map[types.UID]string
	// due has the time at which each Slow Pod runs.
	due sync.Map
}

type work struct {
	cache.ObjectName
	claim bool
}

func startKubelet(c *kube.Client) (*Kubelet, error) {
	clients, err := kubernetes.NewForConfigAndClient(c.Config, c.HTTP)
	if err != nil {
		return nil, err
	}
	ctx, cancel := context.WithCancel(context.Background())
	factory := informers.NewSharedInformerFactory(clients, 0)
	pods, claims := factory.Core().V1().Pods(), factory.Core().V1().PersistentVolumeClaims()
	k := &Kubelet{
		client: clients, pods: pods.Lister(), claims: claims.Lister(),
		queue: workqueue.NewTypedRateLimitingQueue(workqueue.NewTypedItemExponentialFailureRateLimiter[work](5*time.Millisecond, time.Second)),
		fates: map[[2]string]Fate{}, seen: map[string]map[types.UID]string{},
	}
	k.stop = func() { cancel(); k.queue.ShutDown() }
	for claim, informer := range map[bool]cache.SharedIndexInformer{false: pods.Informer(), true: claims.Informer()} {
		add := func(obj any) { k.queue.Add(work{cache.MetaObjectToName(obj.(metav1.Object)), claim}) }
		if _, err := informer.AddEventHandler(cache.ResourceEventHandlerFuncs{AddFunc: add, UpdateFunc: func(_, obj any) { add(obj) }}); err != nil {
			return nil, err
		}
	}
	factory.Start(ctx.Done())
	for range 4 {
		go func() {
			for w, done := k.queue.Get(); !done; w, done = k.queue.Get() {
				if client.IgnoreNotFound(k.sync(ctx, w)) != nil {
					k.queue.AddRateLimited(w)
				}
				k.queue.Done(w)
			}
		}()
	}
	return k, nil
}

// Decree sets the fate of a namespace's Pods with an image tag, those that exist included.
func (k *Kubelet) Decree(namespace, tag string, fate Fate) {
	k.mu.Lock()
	k.fates[[2]string{namespace, tag}] = fate
	k.mu.Unlock()
	pods, _ := k.pods.Pods(namespace).List(labels.Everything()) // a lister does not fail
	for _, pod := range pods {
		k.queue.Add(work{ObjectName: cache.MetaObjectToName(pod)})
	}
}

// Seen counts the Pods that a namespace has ever had whose name holds a text.
func (k *Kubelet) Seen(namespace, part string) int {
	k.mu.Lock()
	defer k.mu.Unlock()
	count := 0
	for _, name := range k.seen[namespace] {
		if strings.Contains(name, part) {
			count++
		}
	}
	return count
}

func (k *Kubelet) fateOf(pod *corev1.Pod) Fate {
	k.mu.Lock()
	defer k.mu.Unlock()
	if k.seen[pod.Namespace] == nil {
		k.seen[pod.Namespace] = map[types.UID]string{}
	}
	k.seen[pod.Namespace][pod.UID] = pod.Name
	image := pod.Spec.Containers[0].Image
	tag := image[strings.LastIndex(image, ":")+1:]
	if fate, ok := k.fates[[2]string{pod.Namespace, tag}]; ok {
		return fate
	}
	if slices.Contains([]Fate{Waits, Fails, Crashes, CannotPull, Unschedulable, Slow}, Fate(tag)) {
		return Fate(tag)
	}
	return Runs
}

func (k *Kubelet) sync(ctx context.Context, w work) error {
	if w.claim {
		claim, err := k.claims.PersistentVolumeClaims(w.Namespace).Get(w.Name)
		if err != nil || claim.Status.Phase == corev1.ClaimBound || claim.Annotations[fateAnnotation] == string(Waits) {
			return err
		}
		claim = claim.DeepCopy()
		claim.Status.Phase = corev1.ClaimBound
		_, err = k.client.CoreV1().PersistentVolumeClaims(w.Namespace).UpdateStatus(ctx, claim, metav1.UpdateOptions{})
		return err
	}
	pod, err := k.pods.Pods(w.Namespace).Get(w.Name)
	if err != nil {
		return err
	}
	fate := k.fateOf(pod)
	if fate == Slow {
		due, _ := k.due.LoadOrStore(pod.UID, time.Now().Add(SlowFor))
		if left := time.Until(due.(time.Time)); left > 0 {
			k.queue.AddAfter(w, left)
			return nil
		}
	}
	ended := pod.Status.Phase == corev1.PodSucceeded || pod.Status.Phase == corev1.PodFailed
	if ended || pod.Annotations[fateAnnotation] == string(fate) || fate == Waits && pod.Annotations[fateAnnotation] == "" {
		return nil
	}
	pod = pod.DeepCopy()
	metav1.SetMetaDataAnnotation(&pod.ObjectMeta, fateAnnotation, string(fate))
	simulate(pod, fate)
	_, err = k.client.CoreV1().Pods(w.Namespace).UpdateStatus(ctx, pod, metav1.UpdateOptions{})
	return err
}

// simulate gives a Pod the status that a kubelet would.
func simulate(pod *corev1.Pod, fate Fate) {
	now := metav1.Now()
	container := corev1.ContainerStatus{Name: pod.Spec.Containers[0].Name, Image: pod.Spec.Containers[0].Image}
	ready := corev1.PodCondition{Type: corev1.PodReady, Status: corev1.ConditionFalse, LastTransitionTime: now}
	s := &pod.Status
	s.Phase, s.Conditions, s.ContainerStatuses = corev1.PodPending, nil, nil
	switch {
	case fate == Unschedulable:
		s.Conditions = []corev1.PodCondition{{
			Type: corev1.PodScheduled, Status: corev1.ConditionFalse, Reason: corev1.PodReasonUnschedulable,
			Message: "0/3 nodes are available: 3 Insufficient memory.",
		}}
		return
	case fate == Waits:
		container.State.Waiting = &corev1.ContainerStateWaiting{Reason: "ContainerCreating"}
	case fate == CannotPull:
		container.State.Waiting = &corev1.ContainerStateWaiting{Reason: "ImagePullBackOff"}
	case fate == Crashes:
		s.Phase, container.RestartCount = corev1.PodRunning, 3
		container.State.Waiting = &corev1.ContainerStateWaiting{Reason: "CrashLoopBackOff"}
		container.LastTerminationState.Terminated = &corev1.ContainerStateTerminated{ExitCode: 137, Reason: "OOMKilled"}
	case fate == Fails:
		s.Phase, container.State.Terminated = corev1.PodFailed, &corev1.ContainerStateTerminated{ExitCode: 1, Reason: "Error", FinishedAt: now}
	case pod.Spec.RestartPolicy != corev1.RestartPolicyAlways:
		s.Phase, container.State.Terminated = corev1.PodSucceeded, &corev1.ContainerStateTerminated{Reason: "Completed", FinishedAt: now}
	default:
		s.Phase, ready.Status, container.Ready = corev1.PodRunning, corev1.ConditionTrue, true
		container.State.Running = &corev1.ContainerStateRunning{StartedAt: now}
	}
	s.Conditions, s.ContainerStatuses = []corev1.PodCondition{ready}, []corev1.ContainerStatus{container}
}
