package primaryselector

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/wheelhouse-operator/wheelhouse/internal/cloudcontrol/primary"
)

func controller(kind, name string) []metav1.OwnerReference {
	return []metav1.OwnerReference{{Kind: kind, Name: name, UID: types.UID(name), Controller: new(true)}}
}

// web is a Deployment with Pods such as "a 9 ready primary": a name, the
// ReplicaSet's revision, and some words. Each has changed later than the one before.
func web(pods ...string) facts {
	deployment := &appsv1.Deployment{ObjectMeta: metav1.ObjectMeta{UID: "web", Labels: map[string]string{primary.LabelWorkload: "true"}}}
	f := facts{workload: workload{Object: deployment, kind: "Deployment", name: "web"}, replicaSets: map[types.UID]metav1.Object{
		"theirs": &metav1.ObjectMeta{OwnerReferences: controller("Deployment", "other"), Annotations: map[string]string{annotationRevision: "99"}},
	}}
	for _, revision := range []string{"8", "9", "10"} {
		f.replicaSets[types.UID(revision)] = &metav1.ObjectMeta{OwnerReferences: controller("Deployment", "web"), Annotations: map[string]string{annotationRevision: revision}}
	}
	for i, text := range pods {
		words := strings.Fields(text)
		pod := corev1.Pod{ObjectMeta: metav1.ObjectMeta{Name: words[0], ResourceVersion: fmt.Sprint(9 + i), OwnerReferences: controller("ReplicaSet", words[1])}}
		for _, word := range words[2:] {
			switch word {
			case "ready":
				pod.Status.Conditions = []corev1.PodCondition{{Type: corev1.PodReady, Status: corev1.ConditionTrue}}
			case "appointed":
				pod.ManagedFields = []metav1.ManagedFieldsEntry{{Manager: "wheelhouse-primary-selector"}}
				fallthrough
			case "primary":
				pod.Labels = map[string]string{primary.LabelPrimary: "true"}
			case "leaving":
				pod.DeletionTimestamp = &metav1.Time{}
			case "orphan":
				pod.OwnerReferences = nil
			}
		}
		f.pods = append(f.pods, pod)
	}
	return f
}

func (p plan) String() (text string) {
	for _, pod := range p.demote {
		text += "-" + pod.Name
	}
	if p.promote != nil {
		text += "+" + p.promote.Name
	}
	return text
}

func TestDecide(t *testing.T) {
	unlabelled, remade := web("a 9 ready primary", "b 9 ready"), web("a 9 ready primary")
	unlabelled.workload.SetLabels(nil)
	remade.workload.SetUID("later")
	for name, tt := range map[string]struct {
		facts facts
		want  string
	}{
		"the first Ready Pod":                 {web("a 9", "b 9 ready", "c 9 ready"), "+b"},
		"no needless swap":                    {web("a 9 ready", "b 9 ready primary"), ""},
		"an unready primary":                  {web("a 9 primary", "b 9 ready"), "-a+b"},
		"a primary that is being deleted":     {web("a 9 ready primary leaving", "b 9 ready"), "-a+b"},
		"no Ready Pod":                        {web("a 9 primary", "b 9"), "-a"},
		"the newest revision, by number":      {web("a 9 ready primary", "b 10 ready"), "-a+b"},
		"an older one serves meanwhile":       {web("a 9 ready primary", "b 10"), ""},
		"the newest that is Ready":            {web("a 8 ready primary", "b 9 ready", "c 10"), "-a+b"},
		"of two, one stays":                   {web("a 9 ready", "b 9 ready primary", "c 9 ready primary"), "-c"},
		"another workload's Pods":             {web("x theirs ready appointed", "a 9 ready"), "+a"},
		"a primary that left its ReplicaSet":  {web("x 9 ready appointed orphan", "a 9 ready"), "-x+a"},
		"a bare Pod that someone labelled":    {web("x 9 ready primary orphan"), ""},
		"a workload that lost its label":      {unlabelled, "-a"},
		"the Pods of an earlier one so named": {remade, "-a"},
	} {
		if got := decide(tt.facts).String(); got != tt.want {
			t.Errorf("%s: got %q, want %q", name, got, tt.want)
		}
	}
}

func TestALaterWorkerAgreesUnlessTheChosenPodHasChanged(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 1))
	state := func(name int) string { return fmt.Sprint(name, " 9 ", []string{"ready", "unready"}[r.IntN(2)]) }
	for range 500 {
		var before, untouched, changed []string
		for _, name := range r.Perm(5) {
			if before = append(before, state(name)); r.IntN(2) == 0 {
				changed = append(changed, state(name))
			} else {
				untouched = append(untouched, before[len(before)-1])
			}
		}
		later := web(append(untouched, changed...)...)
		r.Shuffle(len(later.pods), func(i, j int) { later.pods[i], later.pods[j] = later.pods[j], later.pods[i] })
		first := decide(web(before...))
		if first.promote != nil && strings.Contains(","+strings.Join(untouched, ","), ","+first.promote.Name) && decide(later).String() != first.String() {
			t.Fatalf("%v gives %s; after %v it gives %s", before, first, changed, decide(later))
		}
	}
}
