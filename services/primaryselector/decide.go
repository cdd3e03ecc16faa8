package primaryselector

import (
	"cmp"
	"slices"
	"strconv"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/wheelhouse-operator/wheelhouse/internal/cloudcontrol/primary"
)

const annotationRevision = "deployment.kubernetes.io/revision"

// workload is a Deployment or a StatefulSet.
type workload struct {
	client.Object  // nil when it does not exist
	kind, name     string
	selector       *metav1.LabelSelector
	updateRevision string
}

func (w workload) wantsPrimary() bool {
	return w.Object != nil && w.GetLabels()[primary.LabelWorkload] == "true"
}

func (w workload) selectsOnLabel() bool {
	_, matched := w.selector.MatchLabels[primary.LabelPrimary]
	return matched || slices.ContainsFunc(w.selector.MatchExpressions, func(r metav1.LabelSelectorRequirement) bool { return r.Key == primary.LabelPrimary })
}

// facts is all that decides one workload's primary. Pods of others may be among them.
type facts struct {
	workload    workload
	pods        []corev1.Pod
	replicaSets map[types.UID]metav1.Object
}

// plan is carried out in this order.
type plan struct {
	demote  []*corev1.Pod
	promote *corev1.Pod
	// vacant is true when a primary is wanted and no Pod can be it.
	vacant bool
}

type candidate struct {
	*corev1.Pod
	// revision is higher for a more recent iteration of the workload.
	revision int
}

func decide(f facts) plan {
	var (
		p        plan
		eligible []candidate
	)
	for i := range f.pods {
		pod := &f.pods[i]
		owner, revision := f.lineage(pod)
		member := owner != nil && owner.Kind == f.workload.kind && owner.Name == f.workload.name
		if member && primary.IsPrimary(pod) || owner == nil && primary.Appointed(pod) {
			p.demote = append(p.demote, pod)
		}
		// The UID tells the Pods of an earlier workload of this name.
		if member && f.workload.wantsPrimary() && owner.UID == f.workload.GetUID() && serves(pod) {
			eligible = append(eligible, candidate{pod, revision})
		}
	}
	if len(eligible) == 0 {
		p.vacant = f.workload.wantsPrimary()
		return p
	}
	best := slices.MinFunc(eligible, preference).Pod
	p.demote = slices.DeleteFunc(p.demote, func(pod *corev1.Pod) bool { return pod == best })
	if !primary.IsPrimary(best) {
		p.promote = best
	}
	return p
}

// preference puts first the most recent revision, then the present primary, then
// the Pod that has been unchanged the longest. That last rule makes two workers
// who read one revision at different moments agree: the later one picks the same
// Pod, unless that has changed, and then the earlier one's write is refused.
func preference(a, b candidate) int {
	challenger := func(c candidate) int {
		if primary.IsPrimary(c) {
			return 0
		}
		return 1
	}
	return cmp.Or(
		cmp.Compare(b.revision, a.revision),
		cmp.Compare(challenger(a), challenger(b)),
		cmp.Compare(len(a.ResourceVersion), len(b.ResourceVersion)), cmp.Compare(a.ResourceVersion, b.ResourceVersion),
	)
}

// lineage follows a Pod's controllers up to its workload, which is nil for an orphan.
func (f facts) lineage(pod *corev1.Pod) (owner *metav1.OwnerReference, revision int) {
	if owner = metav1.GetControllerOfNoCopy(pod); owner == nil {
		return nil, 0
	}
	if set, ok := f.replicaSets[owner.UID]; ok {
		revision, _ = strconv.Atoi(set.GetAnnotations()[annotationRevision]) // without one it is the oldest
		return metav1.GetControllerOfNoCopy(set), revision
	}
	if pod.Labels[appsv1.StatefulSetRevisionLabel] == f.workload.updateRevision {
		revision = 1
	}
	return owner, revision
}

func serves(pod *corev1.Pod) bool {
	return pod.DeletionTimestamp == nil && slices.ContainsFunc(pod.Status.Conditions, func(c corev1.PodCondition) bool {
		return c.Type == corev1.PodReady && c.Status == corev1.ConditionTrue
	})
}
