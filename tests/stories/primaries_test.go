package stories

import (
	"fmt"
	"slices"
	"strings"
	"sync"
	"testing"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/watch"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/wheelhouse-operator/wheelhouse/internal/cloudcontrol/primary"
	"github.com/wheelhouse-operator/wheelhouse/tests/cluster"
)

func stickyWorkload(kind, namespace, name string, replicas int) string {
	return fmt.Sprintf(`
apiVersion: apps/v1
kind: %s
metadata: {name: "%s", namespace: "%s", labels: {cloudcontrol.powerdns.com/rbp-primary: "true"}}
spec:
  replicas: %d
  selector: {matchLabels: {app: web}}
  template:
    metadata: {labels: {app: web}}
    spec: {containers: [{name: app, image: "example.test/app:v1"}]}
`, kind, name, namespace, replicas)
}

func readiness(status string) string {
	return `{"status": {"conditions": [{"type": "Ready", "status": "` + status + `"}]}}`
}

func (s *story) pods(labels client.MatchingLabels) []corev1.Pod {
	s.Helper()
	var pods corev1.PodList
	s.must(plane.Client.List(s.Context(), &pods, client.InNamespace(s.id), labels))
	return pods.Items
}

func (s *story) primariesAre(count int, fit func(corev1.Pod) bool) (pods []corev1.Pod) {
	s.Helper()
	s.eventually(func() error {
		pods = s.pods(client.MatchingLabels{primary.LabelPrimary: "true"})
		if len(pods) != count || slices.ContainsFunc(pods, func(pod corev1.Pod) bool { return fit != nil && !fit(pod) }) {
			return fmt.Errorf("there are %d primaries, want %d that fit", len(pods), count)
		}
		return nil
	})
	return pods
}

// primary waits for a lone primary that runs an image tag and is none of the named Pods.
func (s *story) primary(tag string, not ...string) string {
	s.Helper()
	return s.primariesAre(1, func(pod corev1.Pod) bool {
		return strings.HasSuffix(pod.Spec.Containers[0].Image, tag) && !slices.Contains(not, pod.Name)
	})[0].Name
}

// succession fails the story if two Pods ever have the label, and counts how often one got it.
func (s *story) succession() (count func() int) {
	changes, err := plane.Client.Watch(s.Context(), &corev1.PodList{}, fromCache(), client.InNamespace(s.id), client.MatchingLabels{primary.LabelPrimary: "true"})
	s.must(err)
	var watching sync.WaitGroup
	appointed, labelled := 0, 0
	watching.Go(func() {
		for change := range changes.ResultChan() {
			switch change.Type {
			case watch.Added:
				appointed++
				labelled++
			case watch.Deleted:
				labelled--
			}
			if labelled > 1 {
				s.Error("there were two primaries")
			}
		}
	})
	count = func() int { changes.Stop(); watching.Wait(); return appointed }
	s.Cleanup(func() { count() })
	return count
}

func TestThePrimaryFollowsTheThreeRules(t *testing.T) {
	t.Parallel()
	for _, kind := range []string{"Deployment", "StatefulSet"} {
		t.Run(kind, func(t *testing.T) {
			s := withNamespace(together(t))
			web, appointments := kind+" @-web", s.succession()
			s.apply(stickyWorkload(kind, "@", "@-web", 2))
			s.gets(web, "status.readyReplicas", "2")
			first := s.primary("v1")

			s.patch("Pod "+first, readiness("False"), "status")
			second := s.primary("v1", first)
			s.patch("Pod "+second, readiness("False"), "status")
			s.primariesAre(0, nil)
			s.reported("@-web", "Warning NoPrimary")

			// The first is the primary again, and stays it while the other recovers.
			s.patch("Pod "+first, readiness("True"), "status")
			s.primary("v1", second)
			s.patch("Pod "+second, readiness("True"), "status")
			s.gets(web, "status.readyReplicas", "2")

			s.decree("v2", cluster.Waits)
			s.patch(web, setImage("v2"))
			s.eventually(func() error { return s.holds(s.kubectl("get pods -n @ -o yaml"), "app:v2") })
			want := 4
			switch serving := s.primary("v1"); {
			case serving == first:
			case kind == "StatefulSet": // it replaces a Pod before its successor is ready
				want++
			default:
				t.Errorf("the primary went from %s to %s for no reason", first, serving)
			}
			s.decree("v2", cluster.Runs)
			s.primary("v2")
			s.kubectl("rollout status -n @ " + kind + "/@-web")

			s.patch(web, `metadata: {labels: {cloudcontrol.powerdns.com/rbp-primary: null}}`)
			s.primariesAre(0, nil)
			if got := appointments(); got < 3 || got > want {
				t.Errorf("a primary was appointed %d times, want 3 to %d", got, want)
			}
		})
	}
}

func TestPrimariesBelongToWorkloadsByOwner(t *testing.T) {
	s := withNamespace(together(t))
	s.apply(stickyWorkload("Deployment", "@", "a", 2))
	s.gets("Deployment a", "status.readyReplicas", "2")
	first := s.primary("v1")

	// A second primary, made by hand, goes again.
	for _, pod := range s.pods(nil) {
		s.patch("Pod "+pod.Name, `metadata: {labels: {cloudcontrol.powerdns.com/rbp-service: "true"}}`)
	}
	s.primary("v1")

	// A Pod that is being deleted, or was taken out of its ReplicaSet, is no primary.
	s.patch("Pod "+first, `metadata: {finalizers: [example.test/hold]}`)
	s.delete("Pod " + first)
	second := s.primary("v1", first)
	s.patch("Pod "+second, `metadata: {labels: {pod-template-hash: null}}`)
	s.primary("v1", first, second)

	s.apply(stickyWorkload("StatefulSet", "@", "b", 1))
	s.primariesAre(2, nil)
	s.apply(strings.ReplaceAll(stickyWorkload("Deployment", "@", "@-c", 0), "{app: web}", `{cloudcontrol.powerdns.com/rbp-service: "true"}`))
	s.reported("@-c", "Warning InvalidWorkload", "spec.selector")
}
